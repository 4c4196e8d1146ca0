// Package authkeys adds keys to a user's authorized_keys file, and removes them. The file is
// read whole, edited in Go, and written only if nobody has changed it meanwhile. The lines
// of other keys keep their bytes.
package authkeys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/accounts"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// A Task is the keys that a user is to have or lack. Its fields are those of builtin.AuthorizedKey.
type Task struct {
	User, Key, Path              string
	KeyOptions, Comment          *string
	State                        option.State
	Exclusive, ManageDir, Follow bool
	ValidateCerts                *bool
}

// A job is one run of a Task.
type job struct {
	Task
	req   *action.Request
	keys  []key
	login accounts.Login
	// name is the file's path, and found what was there after the last attempt.
	name  string
	found *remote.File
}

// Apply makes the change or, in check mode, predicts it. It returns what is at the
// file's path afterwards, unless it fails. The outcome has no Data.
func (t Task) Apply(ctx context.Context, req *action.Request) (result.Outcome, *remote.File, error) {
	j := &job{Task: t, req: req}
	text, err := t.keyText(ctx, req)
	if err != nil {
		return result.Outcome{}, nil, err
	}
	if err := j.findUser(ctx); err != nil {
		return result.Outcome{}, nil, err
	}
	if j.keys, err = t.wanted(text); err != nil {
		return result.Outcome{}, nil, err
	}
	done, err := fileplan.AwaitTurn(ctx, req, j.name)
	if err != nil {
		return result.Outcome{}, nil, err
	}
	defer done()
	out, err := fileplan.UntilUnchanged(ctx, j.name, func() (result.Outcome, error) { return j.attempt(ctx) })
	return out, j.found, err
}

func (j *job) findUser(ctx context.Context) (err error) {
	j.login, err = accounts.LoginOf(ctx, j.req.Conn, j.User)
	j.name = cmp.Or(j.Path, fileplan.Within(j.login.Home, ".ssh/authorized_keys"))
	switch {
	case !errors.Is(err, accounts.ErrNoEntry):
		return err
	case !j.req.Check:
		return fmt.Errorf(`Failed to lookup user %s: "getpwnam(): name not found: '%[1]s'"`, j.User)
	case j.Path == "":
		return errors.New("Either user must exist or you must provide full path to key file in check mode")
	}
	// An earlier task might have made the user, had this not been a check.
	return nil
}

func (j *job) attempt(ctx context.Context) (result.Outcome, error) {
	own, file, err := fileplan.ObserveWhole(ctx, j.req, j.name, j.Path != "")
	if err != nil {
		return result.Outcome{}, err
	}
	j.found = own
	if own.IsLink() && !file.Exists {
		j.found = file
	}
	text := j.edited(string(file.Content), j.keys)
	if text == string(file.Content) {
		return result.Outcome{}, nil
	}

	dir, err := j.findDir(ctx, file)
	if err != nil {
		return result.Outcome{}, err
	}
	var todo fileplan.Plan
	if err := j.planDir(&todo, dir); err != nil {
		return result.Outcome{}, err
	}
	private := j.attrs("0600")
	if own.IsLink() && !j.Follow && !j.req.Check {
		return result.Outcome{}, fileplan.ReplaceLink(ctx, j.req, file, private)
	}
	todo.Add(remote.Change{Op: remote.Write, Path: fileplan.RealPath(file), Content: strings.NewReader(text), Attrs: private, IfUnchanged: file})
	if j.req.Diff {
		todo.Diffs = append(todo.Diffs, fileplan.ContentDiff(file.Path, file.Content, []byte(text)))
	}
	if !j.req.Check {
		j.found = own
	}
	return todo.CarryOut(ctx, j.req, j.subject(own))
}

// subject returns what is to be looked at again after the write. Only a result with a path describes the file.
func (j *job) subject(own *remote.File) *remote.File {
	if j.Path == "" || own.IsLink() {
		return nil
	}
	return own
}

func (j *job) attrs(mode remote.Mode) remote.Attrs {
	return remote.Attrs{Mode: mode, Owner: j.login.UID, Group: j.login.GID}
}

// findDir returns the file's directory, once all links on the way have proved safe.
func (j *job) findDir(ctx context.Context, file *remote.File) (*remote.File, error) {
	parent := fileplan.ParentOf(file.Path)
	if parent == "" && j.ManageDir {
		return nil, fmt.Errorf("manage_dir would give the directory %q to %s; name another in path, or set it to false", path.Dir(file.Path), j.User)
	}
	name := cmp.Or(parent, path.Dir(file.Path))
	// A link to nothing that is only replaced gives nothing away.
	end := name
	if j.Follow || file.Exists {
		end = file.Path
	}
	links := linkCheck{conn: j.req.Conn, found: map[string]*remote.File{}}
	if err := links.walk(ctx, end, 0); err != nil {
		return nil, err
	}
	dir := links.found[name]
	return dir, dir.Err
}

// planDir makes the file's directory if need be, and with ManageDir makes it the user's alone.
func (j *job) planDir(todo *fileplan.Plan, dir *remote.File) error {
	name := dir.Path
	switch {
	case dir.Exists && !dir.IsDir():
		return fmt.Errorf("%s is not a directory", name)
	case dir.Exists && j.ManageDir:
		if need := fileplan.Lacking(dir, j.attrs("0700")); need != (remote.Attrs{}) {
			todo.Add(remote.Change{Op: remote.SetAttrs, Path: fileplan.RealPath(dir), Attrs: need})
		}
	case dir.Exists:
	case !j.ManageDir:
		todo.MakeDirs(name, dir.Ancestor, dir.Umask, remote.Attrs{})
	case fileplan.LacksParent(dir) && !j.req.Check:
		return fmt.Errorf("Failed to create directory %s : [Errno 2] No such file or directory: '%[1]s'", name)
	default:
		todo.Add(remote.Change{Op: remote.Mkdir, Path: name, Attrs: j.attrs("0700")})
	}
	return nil
}
