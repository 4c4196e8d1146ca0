package source

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/run/batch"
	"github.com/drover/drover/internal/run/scope"
)

// A Controller is where a task's source files are.
type Controller struct {
	files.Search
	Keys vault.Keyring
	// confined keeps every name inside the mounted file system.
	confined bool
	decrypt  bool
	// line is told which files an item has read ahead of its turn.
	line *batch.Line
}

// ControllerOf returns fsys or, if that is nil, the places where the task's role and playbook keep files.
func ControllerOf(req *action.Request, fsys fs.FS, decrypt *bool) Controller {
	task := scope.Of(req.Vars).Task()
	c := Controller{Search: task.Files, Keys: task.Keys, confined: fsys != nil, decrypt: option.OrTrue(decrypt), line: task.Line}
	if c.confined {
		c.Search = files.Search{Tree: files.Tree{Mount: fsys}, Dirs: []string{files.MountPoint}}
	}
	return c
}

// Rooted returns name as it is to be searched for.
func (c Controller) Rooted(name string) string {
	if c.confined {
		return files.MountPoint + path.Clean("/"+name)
	}
	return name
}

// Locate returns the full name of a file or directory that a task names.
func (c Controller) Locate(name string) (string, error) {
	c.Note("files", name)
	found, err := c.Find("files", c.Rooted(name))
	return found, scope.Mistake(err)
}

// Note is called before a file is searched for and read. The loop's earlier items may be about to make or change it.
func (c Controller) Note(kind, name string) {
	if !c.line.Ahead() {
		return
	}
	for _, candidate := range c.Candidates(kind, c.Rooted(name)) {
		info, err := c.Stat(candidate)
		c.line.Read(candidate, info)
		if err == nil {
			return
		}
	}
}

func (c Controller) openFile(name string) (fs.File, error) {
	if c.OnDisk(name) {
		return os.Open(name) // An fs.FS takes only UTF-8 names.
	}
	fsys, inner := c.Split(name)
	return fsys.Open(inner)
}

// ReadLink returns the text of a link, by its full name.
func (c Controller) ReadLink(name string) (string, error) {
	if c.OnDisk(name) {
		return os.Readlink(name)
	}
	return fs.ReadLink(c.Split(name))
}

// LocateAndLoad is Locate and then Load.
func (c Controller) LocateAndLoad(ctx context.Context, name string) (*Content, error) {
	found, err := c.Locate(name)
	if err != nil {
		return nil, err
	}
	return c.Load(ctx, found)
}

// Load reads a file that is small or encrypted, and leaves any other to be streamed.
func (c Controller) Load(ctx context.Context, name string) (*Content, error) {
	info, err := c.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	s := &Content{Size: info.Size(), Mode: info.Mode(), Open: func() (fs.File, error) { return c.openFile(name) }}
	if s.Size > Small {
		if start, err := s.Start(ctx, 64); err != nil || !c.decrypt || !vault.IsEncrypted(start) {
			return s, err
		}
	}
	if s.Data, err = c.ReadLimited(name, math.MaxInt); err == nil && c.decrypt {
		s.Data, err = c.Keys.Open(s.Data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s.Size = int64(len(s.Data))
	s.Open = nil
	return s, nil
}
