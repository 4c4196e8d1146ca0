package connection

import (
	"bytes"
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

	"github.com/drover/drover/internal/shell"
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
		err = transferStep(ctx, c, `[ -e "$1" ] || exit 66; exec cat <"$1"`, nil, w, src)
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

// uploadByExec renames in a second command, since to cat a lost link looks like the end of the file.
func uploadByExec(ctx context.Context, c Connection, dest string, r io.Reader, perm fs.FileMode) error {
	tmp := path.Join(path.Dir(dest), ".drover-"+rand.Text())
	counted := &countingReader{r: r}
	var stdin io.Reader = counted
	if sized, ok := r.(interface{ Len() int }); ok {
		stdin = r
		counted.n.Store(int64(sized.Len()))
	}
	err := transferStep(ctx, c, `umask 077; set -C; exec cat >"$1"`, stdin, nil, tmp)
	if err == nil {
		err = transferStep(ctx, c, `[ ! -d "$2" ] || { echo "is a directory" >&2; exit 1; }
[ $(wc -c <"$1") = "$3" ] || { echo "the copy is incomplete" >&2; exit 1; }
chmod "$4" "$1" && exec mv -f "$1" "$2"`, nil, nil, tmp, dest, strconv.FormatInt(counted.n.Load(), 10), fmt.Sprintf("%o", perm))
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_ = transferStep(ctx, c, `exec rm -f "$1"`, nil, nil, tmp) // The first failure is the one to report.
	}
	return err
}

// transferStep runs script with args, none of which may pass for an option.
func transferStep(ctx context.Context, c Connection, script string, stdin io.Reader, stdout io.Writer, args ...string) error {
	argv := []string{"/bin/sh", "-c", "PATH=$PATH:/usr/bin:/bin; " + script, "drover"} // A task's own PATH may lack the basic tools.
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			arg = "./" + arg
		}
		argv = append(argv, arg)
	}
	var stderr firstBytes
	exit, err := c.Exec(ctx, &Cmd{Argv: argv, Stdin: stdin, Stdout: stdout, Stderr: &stderr})
	switch {
	case err != nil || exit.Code == 0:
		return err
	case exit.Code == 66:
		return fs.ErrNotExist
	}
	return fmt.Errorf("exit status %d: %s", exit.Code, shell.Printable(stderr.kept.String()))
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

// firstBytes keeps enough of a stream for an error message.
type firstBytes struct{ kept bytes.Buffer }

func (f *firstBytes) Write(p []byte) (int, error) {
	f.kept.Write(p[:min(len(p), 1024-f.kept.Len())])
	return len(p), nil
}
