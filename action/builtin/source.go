package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"sync/atomic"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
)

// smallFile is the size up to which comparing content beats asking for a hash.
const smallFile = 32 << 10

// A source is what a file is to hold: data, or else a file on the controller or the target.
type source struct {
	size int64
	mode fs.FileMode
	data []byte
	open func() (fs.File, error)
	// from is the path of a file on the target.
	from string
	// sum is the SHA-1, once it is known. Sending the content sets it too.
	sum atomic.Pointer[string]
}

func dataSource(data []byte) *source { return &source{size: int64(len(data)), data: data} }

// remoteSource takes a file that was observed with its SHA-1.
func remoteSource(f *remote.File) *source {
	s := &source{size: f.Size, mode: f.Mode, from: f.Path, data: f.Content}
	s.sum.Store(&f.Sum)
	return s
}

func (s *source) inMemory() bool { return s.open == nil && s.from == "" }

func (s *source) checksum(ctx context.Context) (string, error) {
	if s.inMemory() {
		return value.Digest("sha1", s.data), nil
	}
	if s.sum.Load() == nil {
		if _, err := io.Copy(io.Discard, s.reader(ctx)); err != nil {
			return "", err
		}
	}
	return *s.sum.Load(), nil
}

// matches reports whether f, observed with its content or SHA-1, holds the same.
func (s *source) matches(ctx context.Context, f *remote.File) (bool, error) {
	switch {
	case !f.IsRegular() || f.Err != nil || f.Size != s.size && s.from == "":
		return false, nil
	case f.Sum == "":
		return bytes.Equal(f.Content, s.data), nil
	}
	sum, err := s.checksum(ctx)
	return sum == f.Sum, err
}

// write returns the change that puts the content at dest.
func (s *source) write(ctx context.Context, dest string, attrs remote.Attrs) remote.Change {
	c := remote.Change{Op: remote.Write, Path: dest, From: s.from, Attrs: attrs}
	if s.from == "" {
		c.Content = s.reader(ctx)
	}
	return c
}

// reader returns the content, with its length. A file is open only from the
// first read until its last byte, or the end of ctx.
func (s *source) reader(ctx context.Context) io.Reader {
	if s.inMemory() {
		return bytes.NewReader(s.data)
	}
	return &fileReader{ctx: ctx, source: s, left: s.size, hash: value.NewHash("sha1")}
}

// start returns up to n of the first bytes.
func (s *source) start(ctx context.Context, n int64) ([]byte, error) {
	if s.open == nil {
		return s.data, nil
	}
	ctx, done := context.WithCancel(ctx)
	defer done()
	return io.ReadAll(io.LimitReader(s.reader(ctx), n))
}

type fileReader struct {
	ctx    context.Context
	source *source
	file   fs.File
	stop   func() bool
	left   int64
	hash   hash.Hash
}

func (r *fileReader) Len() int { return int(r.left) }

func (r *fileReader) Read(p []byte) (n int, err error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	if r.file == nil {
		file, err := r.source.open()
		if err != nil {
			return 0, err
		}
		r.file, r.stop = file, context.AfterFunc(r.ctx, func() { file.Close() })
	}
	n, err = r.file.Read(p[:min(int64(len(p)), r.left)])
	r.hash.Write(p[:n])
	switch r.left -= int64(n); {
	case r.left == 0:
		r.source.sum.Store(new(value.HashText(r.hash)))
		if r.stop() {
			r.file.Close()
		}
		return n, nil
	case errors.Is(err, io.EOF):
		return n, fmt.Errorf("the source shrank while it was read: %w", io.ErrUnexpectedEOF)
	}
	return n, err
}

// controller is where a task's source files are.
type controller struct {
	files.Search
	keys vault.Keyring
	// confined keeps every name inside the mounted file system.
	confined bool
	decrypt  bool
}

// controllerOf returns fsys or, if that is nil, the places where the task's role and playbook keep files.
func controllerOf(req *action.Request, fsys fs.FS, decrypt *bool) controller {
	task := scope.Of(req.Vars).Task()
	c := controller{Search: task.Files, keys: task.Keys, confined: fsys != nil, decrypt: orTrue(decrypt)}
	if c.confined {
		c.Search = files.Search{Tree: files.Tree{Mount: fsys}, Dirs: []string{files.MountPoint}}
	}
	return c
}

// rooted returns name as it is to be searched for.
func (c controller) rooted(name string) string {
	if c.confined {
		return files.MountPoint + path.Clean("/"+name)
	}
	return name
}

// find returns the full name of a file or directory that a task names.
func (c controller) find(name string) (string, error) {
	found, err := c.Find("files", c.rooted(name))
	return found, scope.Mistake(err)
}

func (c controller) openFile(name string) (fs.File, error) {
	if c.OnDisk(name) {
		return os.Open(name) // An fs.FS takes only UTF-8 names.
	}
	fsys, inner := c.Split(name)
	return fsys.Open(inner)
}

func (c controller) readLink(name string) (string, error) {
	if c.OnDisk(name) {
		return os.Readlink(name)
	}
	return fs.ReadLink(c.Split(name))
}

// findSource is find and then source.
func (c controller) findSource(ctx context.Context, name string) (*source, error) {
	found, err := c.find(name)
	if err != nil {
		return nil, err
	}
	return c.source(ctx, found)
}

// source reads a file that is small or encrypted, and leaves any other to be streamed.
func (c controller) source(ctx context.Context, name string) (*source, error) {
	info, err := c.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	s := &source{size: info.Size(), mode: info.Mode(), open: func() (fs.File, error) { return c.openFile(name) }}
	if s.size > smallFile {
		if start, err := s.start(ctx, 64); err != nil || !c.decrypt || !vault.IsEncrypted(start) {
			return s, err
		}
	}
	if s.data, err = c.ReadLimited(name, math.MaxInt); err == nil && c.decrypt {
		s.data, err = c.keys.Open(s.data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s.size, s.open = int64(len(s.data)), nil
	return s, nil
}
