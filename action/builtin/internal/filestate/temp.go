package filestate

import (
	"cmp"
	"context"
	"strings"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/run/ability"
)

// MakeTemp makes a new file or directory that only its owner may use, and returns its path.
func MakeTemp(ctx context.Context, conn connection.Connection, t ability.Temp) (string, error) {
	maker, ok, err := connection.As[ability.TempMaker](ctx, conn)
	switch {
	case err != nil:
		return "", err
	case ok:
		return maker.MakeTemp(ctx, t)
	}
	return tempByShell(ctx, conn, t)
}

// tempByShell makes it private from the start, and never takes over what exists.
// A default ACL overrides the umask, but not the mode that mktemp gives. That has
// no portable way to add a suffix, so what it makes is then renamed.
func tempByShell(ctx context.Context, conn connection.Connection, t ability.Temp) (string, error) {
	dir := `${TMPDIR:-/tmp}; [ -d "$_dir" ] || _dir=/tmp`
	if t.Dir != "" {
		dir = quote.Expanded(t.Dir)
	}
	flag := ""
	if t.Directory {
		flag = "-d"
	}
	text := script.Tools + script.Whole + script.Adopt("TMPDIR") + "_dir=" + dir + `
case $_dir in /*) ;; *) _dir=$PWD/$_dir ;; esac
[ ! -e "$_dir/$1" ] && [ ! -L "$_dir/$1" ] || { echo "$_dir/$1 exists" >&2; exit 1; }
_whole mktemp ` + flag + ` "$_dir/.drover-XXXXXXXX" || exit
mv -f "$_answer" "$_dir/$1" && [ ! -e "$_answer" ] || { rm -rf "$_answer"; exit 1; }
printf %s "$_dir/$1"`
	out, err := remote.Run(ctx, conn, probe.Cmd(text, t.Name))
	return strings.ReplaceAll(string(out.Stdout), "//", "/"), cmp.Or(err, out.Err())
}
