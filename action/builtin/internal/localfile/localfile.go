// Package localfile replaces files on the controller.
package localfile

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Replace makes name hold what write writes, in one step or not at all. It makes
// the directories above it. A file that was there passes on its mode and, on Linux,
// its owner, ACL and extended attributes. Nobody else can open the draft and, where
// the system can hold a file with no name, even a killed process leaves none.
func Replace(root *os.Root, name string, write func(io.Writer) error) (err error) {
	dir := filepath.Dir(name)
	if err := root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	hidden := filepath.Join(dir, ".drover-"+rand.Text())
	defer func() { err = errors.Join(err, root.RemoveAll(hidden)) }()
	d, err := newUnnamedDraft(root, hidden)
	if err != nil {
		d, err = newShieldedDraft(root, hidden)
	}
	if err != nil {
		return err
	}
	defer d.Close()
	if err := write(d); err != nil {
		return err
	}
	if old, err := root.Stat(name); err == nil && old.Mode().IsRegular() {
		if err := inherit(d.File, root, name, old); err != nil {
			return err
		}
	}
	if err := errors.Join(d.link(), d.Close()); err != nil {
		return err
	}
	return root.Rename(d.name, name)
}

// A draft is an open file that has its name once link has been called.
type draft struct {
	*os.File
	name string
	link func() error
}

// newShieldedDraft makes a draft in the new private directory dir.
func newShieldedDraft(root *os.Root, dir string) (*draft, error) {
	if err := root.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	name := filepath.Join(dir, "draft")
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return &draft{File: file, name: name, link: func() error { return nil }}, err
}
