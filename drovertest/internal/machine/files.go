package machine

import (
	"cmp"
	"io/fs"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/drovertest/internal/memfs"
)

// A File has the fields of drovertest.File.
type File struct {
	Path, Content string
	Mode          fs.FileMode
	Owner, Group  string
	Link          string
}

// FileOf returns what there is to say of f, whose Content is whole.
func FileOf(f remote.File) File {
	return File{Path: f.Path, Content: string(f.Content), Mode: f.Mode, Owner: f.Owner, Group: f.Group, Link: f.Target}
}

// place makes a file, a link or a directory, and the directories above it.
func (t *turn) place(f File) error {
	attrs := remote.Attrs{Owner: f.Owner, Group: f.Group}
	if f.Mode.Perm() != 0 {
		attrs.Mode = remote.ModeOf(f.Mode)
	}
	switch {
	case f.Link != "":
		return t.root.Symlink(f.Link, f.Path)
	case f.Mode.IsDir():
		return t.root.Apply(remote.Change{Op: remote.Mkdir, Path: f.Path, Attrs: attrs})
	}
	return t.root.WriteFile(f.Path, f.Content, attrs)
}

func (t *turn) exists(name string) bool { return t.root.Stat(remote.Query{Path: name}).Exists }

// copyTree copies what is in one directory to another, which exists.
func (t *turn) copyTree(from, to string, owner remote.Attrs) (err error) {
	for _, entry := range t.root.List(from, -1) {
		file := FileOf(t.root.Lstat(entry.Path))
		file.Path = to + strings.TrimPrefix(entry.Path, strings.TrimRight(from, "/"))
		err = cmp.Or(err, t.place(file), t.root.Apply(remote.Change{Op: remote.SetAttrs, Path: file.Path, Attrs: owner}))
	}
	return err
}

// Identify returns a user's numbers and home, as they are now. Becoming that user has not left the login's directory.
func (m *Machine) Identify(name, login string) (memfs.User, error) {
	a := readAccounts(m.Files.AsRoot())
	user, err := a.identify(name)
	if e := a.users.named(login); e != nil {
		user.Dir = e[pwHome]
	}
	return user, err
}
