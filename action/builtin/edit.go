package builtin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// EditResult is what [LineInFile], [BlockInFile] and [Replace] register.
type EditResult struct {
	// BackupFile is the backup's name. LineInFile gives it as Backup too.
	BackupFile string `json:"backup_file"`
	Backup     string `json:"backup"`
	// Found is how many lines LineInFile removed.
	Found int `json:"found"`
	// RC is 256 for a directory, and 257 for a file that does not exist.
	RC int `json:"rc"`
}

// An edit changes a file that is held whole.
type edit struct {
	path           string
	attrs          remote.Attrs
	validate       []string
	create, backup bool
	// noun is what a message calls a missing file.
	noun string
	// ifMissing, if not empty, is the message of a task that has no need of the file.
	ifMissing string
	// apply returns the new text, and what to say of it. A missing file is made only if there is something to say.
	apply func(text string, exists bool) (edited, msg string, err error)
}

// check takes the options that may be wrong.
func (e *edit) check(a action.ActionPlugin, mode Mode, owner, group string, unsafeWrites bool, validate, encoding string) (err error) {
	if err := checkEncoding(a, encoding); err != nil {
		return err
	}
	if e.attrs, err = wantedAttrs(a, mode, owner, group, unsafeWrites); err == nil {
		e.validate, err = fileplan.Validator(validate)
	}
	return err
}

func checkEncoding(a action.ActionPlugin, encoding string) error {
	if !slices.Contains([]string{"", "utf-8", "utf8"}, strings.ToLower(encoding)) {
		return unsupported(a, "encoding", "text is taken as UTF-8, and other bytes are kept as they are")
	}
	return nil
}

// run returns an outcome whose Data is a map, which has backup_file if there is one.
func (e *edit) run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	done, err := fileplan.AwaitTurn(ctx, req, e.path)
	if err != nil {
		return result.Outcome{}, err
	}
	defer done()
	return fileplan.UntilUnchanged(ctx, e.path, func() (result.Outcome, error) { return e.attempt(ctx, req) })
}

// attempt reads the file, and writes it unless another writer has meanwhile.
func (e *edit) attempt(ctx context.Context, req *action.Request) (result.Outcome, error) {
	f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: e.path, Expand: true, Follow: true, Read: MaxFileSize + 1})
	data := map[string]any{}
	switch {
	case err != nil:
	case f.IsDir():
		data["rc"], err = 256, fmt.Errorf("Path %s is a directory !", f.Path)
	case f.Exists:
		err = fileplan.CheckWhole(&f)
	case e.ifMissing != "":
		return result.Outcome{Msg: e.ifMissing, Data: data}, nil
	case !e.create:
		data["rc"], err = 257, fmt.Errorf("%s %s does not exist !", cmp.Or(e.noun, "Path"), f.Path)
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
		todo.Adjust(f, e.attrs)
	}
	if f.Exists && fileplan.Lacking(f, e.attrs) != (remote.Attrs{}) {
		msg = strings.TrimPrefix(msg+" and ownership, perms or SE linux context changed", " and ")
	}
	out, err := todo.CarryOut(ctx, req, nil)
	if err == nil {
		data["msg"], out.Data = msg, data
	}
	return out, err
}

func (e *edit) rewrite(req *action.Request, todo *fileplan.Plan, f *remote.File, text string) (backup string) {
	if fileplan.LacksParent(f) {
		todo.MakeDirs(fileplan.ParentOf(f.Path), f.Ancestor, f.Umask, remote.Attrs{})
	}
	if e.backup && f.Exists && !req.Check {
		backup = fileplan.BackupName(f.Path)
	}
	todo.Add(remote.Change{
		Op: remote.Write, Path: fileplan.RealPath(f), Content: strings.NewReader(text),
		Attrs: fileplan.Inheriting(f, e.attrs), Validate: e.validate, Backup: backup, IfUnchanged: f,
	})
	if req.Diff {
		todo.Diffs = append(todo.Diffs, fileplan.ContentDiff(f.Path, f.Content, []byte(text)))
	}
	return backup
}
