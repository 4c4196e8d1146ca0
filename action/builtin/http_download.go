package builtin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// A download is a response on its way to a file. It reads as the body does, but
// ends with an error instead of io.EOF if the file is not to be replaced.
type download struct {
	body      io.Reader
	dest      *remote.File
	sha1, md5 hash.Hash
	// check, if not nil, must come to the sum want.
	check hash.Hash
	want  string
}

var errSameContent = errors.New("the file has this content already")

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	switch {
	case err == nil:
	case err != io.EOF: //nolint:errorlint // A failure that wraps io.EOF is not the end.
		err = fmt.Errorf("the download broke off: %w", err)
	case d.check != nil && value.HashText(d.check) != d.want:
		err = fmt.Errorf("The checksum for %s did not match %s; it was %s.", d.dest.Path, d.want, value.HashText(d.check))
	case value.HashText(d.sha1) == d.dest.Sum:
		err = errSameContent
	}
	return n, err
}

// locate observes the file that resp is to go to, given what is at the path that the task names.
func (d *download) locate(ctx context.Context, req *action.Request, named *remote.File, resp *http.Response) (err error) {
	if d.dest = named; named.IsDir() {
		d.dest = new(remote.File)
		if *d.dest, err = remote.Stat(ctx, req.Conn, downloadQuery(req, within(named.Path, offeredName(resp)), false)); err != nil {
			return err
		}
	}
	switch {
	case d.dest.Exists && !d.dest.IsRegular():
		return fmt.Errorf("%s is not a regular file", d.dest.Path)
	case req.Check:
	case !d.dest.Exists && strings.HasSuffix(d.dest.Path, "/"), lacksParent(d.dest):
		return fmt.Errorf("Destination %s does not exist", parentOf(d.dest.Path))
	}
	return nil
}

func downloadQuery(req *action.Request, name string, expand bool) remote.Query {
	q := remote.Query{Path: name, Expand: expand, Follow: true, Hash: "sha1"}
	if req.Diff {
		q.Read = maxDiff + 1
	}
	return q
}

// save streams body to the file, and brings dest up to date. It returns the name of any backup.
func (d *download) save(ctx context.Context, req *action.Request, body io.Reader, want remote.Attrs, backup bool) (result.Outcome, string, error) {
	d.sha1, d.md5 = value.NewHash("sha1"), value.NewHash("md5")
	sums := io.MultiWriter(d.sha1, d.md5)
	if d.check != nil {
		sums = io.MultiWriter(sums, d.check)
	}
	d.body = io.TeeReader(body, sums)
	content, start, err := d.begin(req)
	if err == nil {
		write := remote.Change{Op: remote.Write, Path: d.dest.Path, Content: content, Attrs: inheriting(d.dest, want)}
		if d.dest.Target != "" {
			write.Attrs = replacing(d.dest, want)
		}
		if backup && d.dest.Exists && !req.Check {
			write.Backup = backupName(d.dest.Path)
		}
		todo := plan{changes: []remote.Change{write}, diffs: []result.Diff{writeDiff(d.dest, start)}}
		var out result.Outcome
		if out, err = todo.carryOut(ctx, req, d.dest); err == nil {
			return out, write.Backup, nil
		}
	}
	if !errors.Is(err, errSameContent) {
		return result.Outcome{}, "", err
	}
	out, err := adjustOnly(ctx, req, d.dest, want)
	return out, "", err
}

// begin reads enough to judge a small file before anything is sent. In check
// mode, it reads whatever the prediction needs.
func (d *download) begin(req *action.Request) (content io.Reader, start []byte, err error) {
	r := bufio.NewReaderSize(d, maxDiff+1)
	peeked, err := r.Peek(maxDiff + 1)
	switch text := string(peeked); {
	case err == io.EOF: //nolint:errorlint // A failure that wraps io.EOF is not the end.
		return strings.NewReader(text), peeked, nil
	case err == nil && req.Check && d.dest.Exists:
		_, err = io.Copy(io.Discard, r)
		return r, []byte(text), err
	default:
		return r, []byte(text), err
	}
}

// adjustOnly gives f, whose content is right, the wanted attributes.
func adjustOnly(ctx context.Context, req *action.Request, f *remote.File, want remote.Attrs) (result.Outcome, error) {
	var todo plan
	todo.adjust(f, want)
	return todo.carryOut(ctx, req, f)
}
