package unpack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/webtask"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/urllib"
)

// liesAcrossALink reports whether the archive is, or is to be, on another machine whose files a shell works on.
func (j *unpacking) liesAcrossALink(ctx context.Context) (bool, error) {
	if !j.RemoteSrc || !j.isURL() && !j.from.IsRegular() {
		return false, nil
	}
	if way, _ := scope.Of(j.req.Vars).Reaches(); way != nil {
		if local, ok := way.Target.Dialer.(ability.LocalDialer); ok && local.OnController() {
			return false, nil
		}
	}
	_, noShell, err := connection.As[remote.FileSystem](ctx, j.req.Conn)
	return !noShell, err
}

// readOnTarget is read for an archive that stays on the target.
func (j *unpacking) readOnTarget(ctx context.Context) error {
	folder, err := scratch.Make(ctx, j.req.Conn, ":")
	if err != nil {
		return giveUp(ctx, err)
	}
	j.shop = &workshop{Folder: folder, conn: j.req.Conn}
	if j.isURL() {
		if err := j.download(ctx); err != nil {
			return err
		}
	}
	if err := j.shop.list(ctx, &j.from); err != nil {
		return giveUp(ctx, err)
	}
	j.format = j.shop.format
	return j.choose(j.shop.members)
}

// download has the target fetch the URL into the workshop, and sets from.
func (j *unpacking) download(ctx context.Context) error {
	name := j.shop.Path + "/download"
	if local, ok := strings.CutPrefix(j.Src, "file:///"); ok && !strings.ContainsAny(local, "?#") {
		name = "/" + urllib.Unescape(local)
	} else if err := j.downloadTo(ctx, name); err != nil {
		return err
	}
	found, err := remote.Stat(ctx, j.req.Conn, remote.Query{Path: name, Follow: true, Read: archive.BlockSize})
	if err == nil && !found.IsRegular() {
		err = errors.New("the URL gave no file")
	}
	if err == nil {
		j.from = found
	}
	return giveUp(ctx, err)
}

func (j *unpacking) downloadTo(ctx context.Context, name string) error {
	answers, err := j.shop.run(ctx, "! has curl || say curl; _limit; say free; echo $_free")
	var free int64
	if err == nil {
		_, err = fmt.Sscan(answers["free"], &free)
	}
	if err == nil && !answers.Has("curl") {
		err = errors.New("the target has no curl")
	}
	if err != nil {
		return giveUp(ctx, err)
	}
	saver := &bodySaver{link: j.req.Conn, file: name, room: free * 1024 / 3}
	req := *j.req
	req.Conn = saver
	err = webtask.Stream(ctx, &req, actionName, j.Src, j.ValidateCerts, io.Discard)
	if err != nil && !saver.answered {
		// The controller's client takes some replies that curl does not, and words a failure as Ansible does.
		return giveUp(ctx, err)
	}
	return err
}

// bodySaver is a connection on which the body of each reply stays in a file of the target, and is read as empty.
// It cannot dial, so a request is curl's. Proxies, authorities, logins and redirects remain the web client's business.
type bodySaver struct {
	link connection.Binding
	file string
	// room is how many bytes the file may take.
	room int64
	// answered reports that the latest run of curl has succeeded.
	answered bool
}

// curlConfig is the variable in which the web client hands curl its configuration.
const curlConfig = "DROVER_CURL"

var framing = regexp.MustCompile(`(?im)^(?:content-length|transfer-encoding):.*\n`)

func (s *bodySaver) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	config, isCurl := cmd.Env[curlConfig]
	if !isCurl {
		return s.link.Exec(ctx, cmd)
	}
	saving := *cmd
	saving.Env = maps.Clone(cmd.Env)
	file := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(s.file)
	saving.Env[curlConfig] = config + "no-include\nno-raw\nno-ignore-content-length\ndump-header = \"-\"\noutput = \"" + file + "\"\n"
	saving.Env[curlConfig] += fmt.Sprintf("max-filesize = %d\n", s.room)
	// Before version 8.4, curl applies that only to a length that the reply announces.
	limited := fmt.Sprintf(`ulimit -c 0; ulimit -f %d 2>/dev/null; exec "$@"`, s.room/512)
	saving.Argv = script.Argv(limited, cmd.Argv...)
	saving.Stdout = nil
	out, err := remote.Run(ctx, s.link, saving)
	s.answered = err == nil && out.Code == 0
	if s.answered {
		// With nothing to tell its length, the body ends where the output does.
		_, err = io.Copy(cmd.Stdout, bytes.NewReader(framing.ReplaceAll(out.Stdout, nil)))
	}
	return connection.Exit{Code: out.Code}, err
}

func (s *bodySaver) Reset(ctx context.Context) error { return s.link.Reset(ctx) }

func (s *bodySaver) Close() error { return s.link.Close() }
