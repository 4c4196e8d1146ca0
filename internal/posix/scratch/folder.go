package scratch

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
)

// A Folder is a temporary folder on a target that lasts until [Folder.Remove].
type Folder struct {
	// Path is absolute.
	Path string
	conn connection.Connection
}

// Make makes a private folder in the task's $TMPDIR, or /tmp, in one round trip.
// prepare is a shell command that is run on "$_scratch" in the same trip. If it fails,
// so does Make, and no folder stays.
func Make(ctx context.Context, conn connection.Connection, prepare string) (Folder, error) {
	text := script.Adopt("TMPDIR") + Functions + `_scratch_remove_at_exit
_scratch_make "${TMPDIR:-/tmp}" || exit
` + prepare + ` || exit
printf %s "$_scratch" && _scratch=`
	said, err := run(ctx, conn, text)
	folder := Folder{Path: said, conn: conn}
	named, _ := path.Match(namePattern, path.Base(said)) // The pattern is valid.
	named = named && path.IsAbs(said)
	switch {
	case err == nil && named:
		return folder, nil
	case err == nil:
		err = fmt.Errorf("the answer %q is not its name", said)
	case named:
		// The script had already let go of the folder, as when ctx ends at the last moment.
		folder.Remove(ctx)
	}
	return Folder{}, fmt.Errorf("making a temporary folder on the target: %w", err)
}

// Remove removes the folder and all that it holds, in one round trip. It does its
// best for a few seconds, even when ctx has ended.
func (f Folder) Remove(ctx context.Context) {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	// What the task itself came to matters more than a failure here.
	_, _ = run(ctx, f.conn, Functions+"_scratch=$1; _scratch_remove", f.Path)
}

// run runs a script and returns what it printed, even if it failed.
func run(ctx context.Context, conn connection.Connection, text string, args ...string) (string, error) {
	var stdout, stderr firstBytes
	exit, err := conn.Exec(ctx, &connection.Cmd{
		Argv:   script.Argv(script.Tools+text, args...),
		Env:    script.Env(),
		Stdout: &stdout,
		Stderr: &stderr,
	})
	if err == nil && exit.Code != 0 {
		complaint := cmp.Or(strings.TrimSpace(string(stderr)), "no reason was given")
		err = fmt.Errorf("%s (exit status %d)", complaint, exit.Code)
	}
	return string(stdout), err
}

// firstBytes keeps enough of a stream for any path or message, and drops the rest.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const limit = 16 << 10
	*b = append(*b, p[:min(len(p), limit-len(*b))]...)
	return len(p), nil
}
