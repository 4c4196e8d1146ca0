// Package textedit changes part of a text file, for lineinfile, blockinfile and replace.
// The file is read whole, edited in Go, and written only if nobody has changed it
// meanwhile. What is not edited keeps its bytes, line endings included.
//
// An outcome's Data is a map with the keys of builtin.EditResult.
package textedit

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// A File is the one to edit, and how to write it.
type File struct {
	Path           string
	Attrs          remote.Attrs
	Validate       []string
	Create, Backup bool
}

// An edit changes a file that is held whole.
type edit struct {
	File
	// noun is what a message calls a missing file.
	noun string
	// ifMissing, if not empty, is the message of a task that has no need of the file.
	ifMissing string
	// apply returns the new text, and what to say of it. A missing file is made only if there is something to say.
	apply func(text string, exists bool) (edited, msg string, err error)
}

// run returns an outcome whose Data is a map, which has backup_file if there is one.
func (e *edit) run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	return fileplan.Edit(ctx, req, e.Path, func() (result.Outcome, error) { return e.attempt(ctx, req) })
}

// attempt reads the file, and writes it unless another writer has meanwhile.
func (e *edit) attempt(ctx context.Context, req *action.Request) (result.Outcome, error) {
	f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: e.Path, Expand: true, Follow: true, Read: fileplan.MaxWhole + 1})
	data := map[string]any{}
	switch {
	case err != nil:
	case f.IsDir():
		data["rc"] = 256
		err = fmt.Errorf("Path %s is a directory !", f.Path)
	case f.Exists:
		err = fileplan.CheckWhole(&f)
	case e.ifMissing != "":
		return result.Outcome{Msg: e.ifMissing, Data: data}, nil
	case !e.Create:
		data["rc"] = 257
		err = fmt.Errorf("%s %s does not exist !", cmp.Or(e.noun, "Path"), f.Path)
	}
	if err != nil {
		return result.Outcome{Data: data}, err
	}
	return e.change(ctx, req, &f)
}

func (e *edit) change(ctx context.Context, req *action.Request, f *remote.File) (result.Outcome, error) {
	text, msg, err := e.apply(string(f.Content), f.Exists)
	if err != nil {
		return result.Outcome{}, err
	}
	var todo fileplan.Plan
	data := map[string]any{}
	if text != string(f.Content) || !f.Exists && msg != "" {
		if backup := e.rewrite(req, &todo, f, text); backup != "" {
			data["backup_file"] = backup
		}
	} else if f.Exists {
		todo.Adjust(f, e.Attrs)
	}
	if f.Exists && fileplan.Lacking(f, e.Attrs) != (remote.Attrs{}) {
		msg = strings.TrimPrefix(msg+" and ownership, perms or SE linux context changed", " and ")
	}
	out, err := todo.CarryOut(ctx, req, nil)
	if err == nil {
		data["msg"] = msg
		out.Data = data
	}
	return out, err
}

func (e *edit) rewrite(req *action.Request, todo *fileplan.Plan, f *remote.File, text string) (backup string) {
	if fileplan.LacksParent(f) {
		todo.MakeDirs(fileplan.ParentOf(f.Path), f.Ancestor, f.Umask, remote.Attrs{})
	}
	if e.Backup && f.Exists && !req.Check {
		backup = fileplan.BackupName(f.Path)
	}
	todo.Add(remote.Change{
		Op: remote.Write, Path: fileplan.RealPath(f), Content: strings.NewReader(text),
		Attrs: fileplan.Inheriting(f, e.Attrs), Validate: e.Validate, Backup: backup, IfUnchanged: f,
	})
	if req.Diff {
		todo.Diffs = append(todo.Diffs, fileplan.ContentDiff(f.Path, f.Content, []byte(text)))
	}
	return backup
}
