package memfs

import (
	"context"
	"io"
	"io/fs"
	"math"
	"path"
	"strings"

	"github.com/drover/drover/action/remote"
)

// Upload implements connection.Transferer.
func (v View) Upload(_ context.Context, dest string, r io.Reader, perm fs.FileMode) error {
	return v.Apply(remote.Change{Op: remote.Write, Path: dest, Content: r, Attrs: remote.Attrs{Mode: remote.ModeOf(perm)}})
}

// Download implements connection.Transferer.
func (v View) Download(_ context.Context, src string, w io.Writer) error {
	text, err := v.ReadFile(src)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}

// WriteFile stores a file, and makes the directories above it.
func (v View) WriteFile(name, text string, attrs remote.Attrs) error {
	return v.Apply(
		remote.Change{Op: remote.Mkdir, Path: path.Dir(name)},
		remote.Change{Op: remote.Write, Path: name, Content: strings.NewReader(text), Attrs: attrs})
}

// Symlink makes name a link to target, and the directories above it.
func (v View) Symlink(target, name string) error {
	return v.Apply(remote.Change{Op: remote.Mkdir, Path: path.Dir(name)}, remote.Change{Op: remote.Symlink, Path: name, From: target})
}

// Remove removes name and all below it, if it exists.
func (v View) Remove(name string) error { return v.Apply(remote.Change{Op: remote.Remove, Path: name}) }

// ReadFile returns a file's content, following links.
func (v View) ReadFile(name string) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	data, err := v.content(name)
	return string(data), err
}

// Lstat describes name without following a link. Its Content is whole.
func (v View) Lstat(name string) remote.File {
	return v.Stat(remote.Query{Path: name, Read: math.MaxInt64})
}

// List describes what lies below a directory, down to that depth, or all if it is negative.
func (v View) List(dir string, depth int) []remote.File {
	return v.Stat(remote.Query{Path: dir + "/", Depth: depth}).Entries
}
