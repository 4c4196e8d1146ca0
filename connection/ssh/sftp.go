package ssh

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/contain"
)

const (
	// sftpTimeout bounds the wait for a subsystem that may never answer.
	sftpTimeout = 10 * time.Second
	// tidyTimeout bounds the removal of a cancelled upload.
	tidyTimeout = 3 * time.Second
)

func (c *conn) Upload(ctx context.Context, dest string, r io.Reader, perm fs.FileMode) error {
	tmp := path.Join(path.Dir(dest), ".drover-"+rand.Text())
	err := c.withSFTP(ctx, func(client *sftp.Client) error {
		if err := writeFile(client, tmp, &watchedReader{ctx: ctx, r: r}, perm); err != nil {
			return err
		}
		return client.PosixRename(path.Join(tmp, "data"), dest)
	})
	if !errors.Is(err, errors.ErrUnsupported) {
		patience := sftpTimeout
		if ctx.Err() != nil {
			patience = tidyTimeout
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_, _ = c.shells.Exec(ctx, &shell.Cmd{Argv: []string{"rm", "-rf", "--", tmp}}) // SFTP may have been cut off.
	}
	return err
}

// writeFile fills dir/data. The directory is private, because a new file starts out readable by all.
func writeFile(client *sftp.Client, dir string, source *watchedReader, perm fs.FileMode) error {
	if err := client.Mkdir(dir); err != nil {
		return err
	}
	if err := client.Chmod(dir, 0o700); err != nil {
		return err
	}
	f, err := client.OpenFile(path.Join(dir, "data"), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	if _, err = f.ReadFromWithConcurrency(source, 0); err == nil {
		err = errors.Join(source.err, f.Chmod(perm))
	}
	if _, ok := client.HasExtension("fsync@openssh.com"); ok && err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// watchedReader keeps its reader's failure: sftp takes io.ErrUnexpectedEOF for the end of the file.
type watchedReader struct {
	ctx context.Context // after which r is the caller's again
	r   io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		w.err = err
		return 0, err
	}
	n, err := contain.IO(w.r.Read, p)
	if err != nil && err != io.EOF { //nolint:errorlint // A Reader ends with io.EOF itself.
		w.err = err
	}
	return n, err
}

// lentWriter is a caller's writer, which a transfer that outlives its call must leave alone.
type lentWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lentWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return contain.IO(l.w.Write, p)
}

func (l *lentWriter) giveBack() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.w = io.Discard
}

func (c *conn) Download(ctx context.Context, src string, w io.Writer) error {
	lent := &lentWriter{w: w}
	defer lent.giveBack()
	return c.withSFTP(ctx, func(client *sftp.Client) error {
		f, err := client.Open(src)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = f.WriteTo(lent)
		return err
	})
}

// withSFTP runs transfer, but does not wait for it once ctx ends: on a silent
// link, closing a channel interrupts nothing, and it lasts as long as the login.
func (c *conn) withSFTP(ctx context.Context, transfer func(*sftp.Client) error) error {
	if c.noSFTP.Load() {
		return errors.ErrUnsupported
	}
	done := make(chan error, 1)
	go func() { done <- c.runSFTP(ctx, transfer) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// runSFTP runs transfer on a channel of its own, which it closes when ctx ends.
func (c *conn) runSFTP(ctx context.Context, transfer func(*sftp.Client) error) error {
	release, err := c.shells.Reserve(ctx)
	if err != nil {
		return err
	}
	defer release()
	ch, err := c.session(ctx)
	if errors.Is(err, shell.ErrFull) {
		return errors.ErrUnsupported
	}
	if err != nil {
		return err
	}
	defer ch.Close()
	defer context.AfterFunc(ctx, func() { ch.Close() })()
	giveUp := time.AfterFunc(sftpTimeout, func() { ch.Close() })
	client, err := startSFTP(ch)
	if giveUp.Stop(); err == nil {
		err = transfer(client)
		ch.Close()
		client.Close()
	}
	return c.transferError(ctx, err)
}

func (c *conn) transferError(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case c.wire.err() != nil:
		return shell.Unreachable(fmt.Errorf("lost the connection during a transfer: %w", c.wire.err()))
	case errors.Is(err, errors.ErrUnsupported):
		c.noSFTP.Store(true)
	}
	return err
}

func startSFTP(ch ssh.Channel) (*sftp.Client, error) {
	if ok, _ := ch.SendRequest("subsystem", true, ssh.Marshal(struct{ Name string }{"sftp"})); !ok {
		return nil, errors.ErrUnsupported
	}
	go func() { _, _ = io.Copy(io.Discard, ch.Stderr()) }()
	client, err := sftp.NewClientPipe(ch, ch)
	if err != nil { // As when an rc file prints something.
		return nil, errors.ErrUnsupported
	}
	if _, ok := client.HasExtension("posix-rename@openssh.com"); !ok {
		client.Close()
		return nil, errors.ErrUnsupported
	}
	return client, nil
}
