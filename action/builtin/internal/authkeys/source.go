package authkeys

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/webtask"
	"github.com/drover/drover/action/remote"
)

// keyText returns the lines that Key holds, or that the target finds at its URL.
func (t Task) keyText(ctx context.Context, req *action.Request) (string, error) {
	scheme, rest, _ := strings.Cut(t.Key, "://")
	switch scheme {
	case "http", "https":
		return t.download(ctx, req)
	case "file":
		// As in Ansible, a host's name means nothing here.
		_, name, _ := strings.Cut(rest, "/")
		return readKeys(ctx, req, "/"+name)
	}
	return t.Key, nil
}

func (t Task) download(ctx context.Context, req *action.Request) (string, error) {
	var body boundedText
	err := webtask.Stream(ctx, req, "authorized_key", strings.TrimSpace(t.Key), t.ValidateCerts, &body)
	if _, refused := errors.AsType[*action.UnsupportedError](err); err != nil && !refused {
		err = fmt.Errorf("Error getting key from: %s: %w", t.Key, err)
	}
	return body.text.String(), err
}

// A boundedText takes no more than a file that is held whole may have.
type boundedText struct{ text strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > fileplan.MaxWhole {
		return 0, fileplan.TooLarge("the reply")
	}
	return b.text.Write(p)
}

func readKeys(ctx context.Context, req *action.Request, name string) (string, error) {
	f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: name, Follow: true, Read: fileplan.MaxWhole + 1})
	switch {
	case err != nil:
		return "", err
	case !f.Exists:
		return "", fmt.Errorf("Path to a key file not found: %s", name)
	case f.IsDir():
		return "", fmt.Errorf("Path to a key is a directory and must be a file: %s", name)
	}
	return string(f.Content), fileplan.CheckWhole(&f)
}
