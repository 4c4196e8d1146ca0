package connection

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/posix/shell"
)

// A Transferer is a Connection with its own way to move files, such as SFTP. Its
// methods mean what [Upload] and [Download] do. One that returns
// [errors.ErrUnsupported], having read and written nothing, is replaced by Exec.
type Transferer interface {
	Upload(ctx context.Context, dest string, r io.Reader, perm fs.FileMode) error
	Download(ctx context.Context, src string, w io.Writer) error
}

// Upload makes dest on the target a new file with r's content and the permission
// bits of perm. dest changes in one step, or not at all. Its directory must
// exist; a relative path starts at the login's, and "~" is not expanded.
func Upload(ctx context.Context, c Connection, dest string, r io.Reader, perm fs.FileMode) error {
	err := transfer(ctx, c, func(t Transferer) error { return t.Upload(ctx, dest, r, perm.Perm()) })
	if errors.Is(err, errors.ErrUnsupported) {
		err = uploadByExec(ctx, c, dest, r, perm.Perm())
	}
	return transferError("upload", dest, err)
}

// Download copies the target's file src to w. The error wraps [fs.ErrNotExist] if there is no such file.
func Download(ctx context.Context, c Connection, src string, w io.Writer) error {
	err := transfer(ctx, c, func(t Transferer) error { return t.Download(ctx, src, w) })
	if errors.Is(err, errors.ErrUnsupported) {
		err = downloadByExec(ctx, c, src, w)
	}
	return transferError("download", src, err)
}

func transfer(ctx context.Context, c Connection, f func(Transferer) error) error {
	t, ok, err := As[Transferer](ctx, c)
	switch {
	case err != nil:
		return err
	case !ok:
		return errors.ErrUnsupported
	}
	return f(t)
}

func transferError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// downloadScript prints the file, and then on standard error the size that it had
// at the start and has at the end. A pipe has none, and is read only once.
const downloadScript = `[ -e "$1" ] || exit 66
[ -f "$1" ] || exec cat <"$1"
{ _whole wc -c; } <"$1" || exit
_before=$_answer
cat <"$1" && { _whole wc -c; } <"$1" && echo "sizes:" $_before $_answer >&2`

// downloadByExec holds the length against the file's, which may grow or shrink meanwhile.
func downloadByExec(ctx context.Context, c Connection, src string, w io.Writer) error {
	counted := &countingWriter{w: cmp.Or(w, io.Discard)}
	said, err := transferStep(ctx, c, downloadScript, nil, counted, src)
	_, sizes, measured := strings.Cut(said, "sizes:")
	if err != nil || !measured {
		return err
	}
	var before, after int64
	if _, err := fmt.Sscan(sizes, &before, &after); err != nil {
		return fmt.Errorf("reading the file's size: %w", err)
	}
	if counted.n < before && counted.n != after {
		return fmt.Errorf("the copy is incomplete: %d of %d bytes came", counted.n, before)
	}
	return nil
}

// uploadByExec renames in a second command, since to cat a lost link looks like the end of the file.
// The draft lies in a private directory, since a default ACL overrides the umask.
func uploadByExec(ctx context.Context, c Connection, dest string, r io.Reader, perm fs.FileMode) error {
	shield := path.Join(path.Dir(dest), ".drover-"+rand.Text())
	counted := &countingReader{r: r}
	var stdin io.Reader = counted
	if sized, ok := r.(interface{ Len() int }); ok {
		stdin = r
		counted.n.Store(int64(sized.Len()))
	}
	_, err := transferStep(ctx, c, `umask 077; set -C; mkdir "$1" && chmod u+rwx,go-rwx "$1" && exec cat >"$1/draft"`, stdin, nil, shield)
	if err == nil {
		_, err = transferStep(ctx, c, `[ ! -d "$2" ] || { echo "is a directory" >&2; exit 1; }
[ $(wc -c <"$1/draft") = "$3" ] || { echo "the copy is incomplete" >&2; exit 1; }
chmod "$4" "$1/draft" && mv -f "$1/draft" "$2" && exec rmdir "$1"`, nil, nil, shield, dest, strconv.FormatInt(counted.n.Load(), 10), fmt.Sprintf("%o", perm))
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_, _ = transferStep(ctx, c, `exec rm -rf "$1"`, nil, nil, shield) // The first failure is the one to report.
	}
	return err
}

// transferStep runs text with args, none of which may pass for an option. It returns the start of its standard error.
func transferStep(ctx context.Context, c Connection, text string, stdin io.Reader, stdout io.Writer, args ...string) (string, error) {
	argv := script.Argv(script.Tools + script.Whole + text)
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			arg = "./" + arg
		}
		argv = append(argv, arg)
	}
	var stderr firstBytes
	exit, err := c.Exec(ctx, &Cmd{Argv: argv, Env: script.Env(), Stdin: stdin, Stdout: stdout, Stderr: &stderr})
	switch {
	case err != nil || exit.Code == 0:
		return stderr.kept.String(), err
	case exit.Code == 66:
		return "", fs.ErrNotExist
	}
	return "", fmt.Errorf("exit status %d: %s", exit.Code, shell.Printable(stderr.kept.String()))
}

type countingReader struct {
	r io.Reader
	n atomic.Int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n.Add(int64(n))
	return n, err
}

type countingWriter struct {
	w io.Writer
	n int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.n += int64(n)
	return n, err
}

// firstBytes keeps enough of a stream for an error message.
type firstBytes struct{ kept bytes.Buffer }

func (f *firstBytes) Write(p []byte) (int, error) {
	f.kept.Write(p[:min(len(p), 1024-f.kept.Len())])
	return len(p), nil
}
