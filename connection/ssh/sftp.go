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
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/internal/shell"
)

// sftpTimeout bounds the wait for a subsystem that may never answer.
const sftpTimeout = 10 * time.Second

func (c *conn) Upload(ctx context.Context, dest string, r io.Reader, perm fs.FileMode) error {
	tmp := path.Join(path.Dir(dest), ".drover-"+rand.Text())
	err := c.withSFTP(ctx, func(client *sftp.Client) error {
		if err := writeFile(client, tmp, r, perm); err != nil {
			return err
		}
		return client.PosixRename(path.Join(tmp, "data"), dest)
	})
	if !errors.Is(err, errors.ErrUnsupported) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sftpTimeout)
		defer cancel()
		_, _ = c.shells.Exec(ctx, &shell.Cmd{Argv: []string{"rm", "-rf", "--", tmp}}) // SFTP may have been cut off.
	}
	return err
}

// writeFile fills dir/data. The directory is private, because a new file starts out readable by all.
func writeFile(client *sftp.Client, dir string, r io.Reader, perm fs.FileMode) error {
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
	source := &watchedReader{Reader: r}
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
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}

func (c *conn) Download(ctx context.Context, src string, w io.Writer) error {
	return c.withSFTP(ctx, func(client *sftp.Client) error {
		f, err := client.Open(src)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = f.WriteTo(w)
		return err
	})
}

// withSFTP runs transfer on a channel of its own, which it closes when ctx ends.
func (c *conn) withSFTP(ctx context.Context, transfer func(*sftp.Client) error) error {
	if c.noSFTP.Load() {
		return errors.ErrUnsupported
	}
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
