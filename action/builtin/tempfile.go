package builtin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

// Tempfile makes a new file or directory that only its owner may use. It is
// skipped in check mode. Its result is a [FileResult].
type Tempfile struct {
	// State is RegularFile, the default, or Directory.
	State State `arg:"state,choices=file|directory"`
	// Path is the directory to make it in. The default is the target's $TMPDIR, or /tmp.
	Path string
	// Prefix starts the name. Nil means "ansible.".
	Prefix *string
	Suffix string
}

// Info implements [action.ActionPlugin].
func (Tempfile) Info() action.Info { return action.Info{Name: "tempfile"} }

// Run implements [action.ActionPlugin].
func (t Tempfile) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if req.Check {
		return notInCheckMode(t), nil
	}
	name := *cmp.Or(t.Prefix, new("ansible.")) + strings.ToLower(rand.Text()[:12]) + t.Suffix
	if strings.Contains(name+t.Path, "\x00") {
		return result.Outcome{}, errors.New("a path cannot hold a NUL byte")
	}
	maker, ok, err := connection.As[ability.TempMaker](ctx, req.Conn)
	switch {
	case err != nil:
		return result.Outcome{}, err
	case ok:
		name, err = maker.MakeTemp(ctx, ability.Temp{Dir: t.Path, Name: name, Directory: t.State == Directory})
	default:
		name, err = t.createByShell(ctx, req, name)
	}
	if err != nil {
		return result.Outcome{}, fmt.Errorf("cannot make a temporary %s: %w", cmp.Or(t.State, RegularFile), err)
	}
	made, err := remote.Stat(ctx, req.Conn, remote.Query{Path: name})
	return result.Outcome{Changed: true, Data: FileResult{Path: name, FileStatus: statusOf(&made)}}, err
}

// createByShell makes it private from the start, and never takes over what exists.
// A default ACL overrides the umask, but not the mode that mktemp gives. That has
// no portable way to add a suffix, so what it makes is then renamed.
func (t Tempfile) createByShell(ctx context.Context, req *action.Request, name string) (string, error) {
	dir := `${TMPDIR:-/tmp}; [ -d "$_dir" ] || _dir=/tmp`
	if t.Path != "" {
		dir = quote.Expanded(t.Path)
	}
	option := ""
	if t.State == Directory {
		option = "-d"
	}
	text := script.Tools + script.Whole + script.Adopt("TMPDIR") + "_dir=" + dir + `
case $_dir in /*) ;; *) _dir=$PWD/$_dir ;; esac
[ ! -e "$_dir/$1" ] && [ ! -L "$_dir/$1" ] || { echo "$_dir/$1 exists" >&2; exit 1; }
_whole mktemp ` + option + ` "$_dir/.drover-XXXXXXXX" || exit
mv -f "$_answer" "$_dir/$1" && [ ! -e "$_answer" ] || { rm -rf "$_answer"; exit 1; }
printf %s "$_dir/$1"`
	out, err := remote.Run(ctx, req.Conn, scriptCmd(text, name))
	return strings.ReplaceAll(string(out.Stdout), "//", "/"), cmp.Or(err, out.Err())
}
