package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/value"
)

func (r *Request) check() error {
	for i := range r.Changes {
		if err := r.Changes[i].check(); err != nil {
			return err
		}
	}
	for _, q := range r.Queries {
		if err := checkPath(q.Path); err != nil {
			return err
		}
		if q.Hash != "" && value.NewHash(q.Hash) == nil {
			return fmt.Errorf("unknown hash algorithm %q", q.Hash)
		}
	}
	return nil
}

func (c *Change) check() error {
	switch {
	case c.Op < Write || c.Op > SetAttrs:
		return fmt.Errorf("the change to %q has no valid Op", c.Path)
	case c.Op != Write && (c.Content != nil || c.Backup != "" || c.Validate != nil || c.IfUnchanged != nil):
		return fmt.Errorf("the change to %q has Content, Backup, Validate or IfUnchanged but is no Write", c.Path)
	case c.IfUnchanged != nil && c.IfUnchanged.Exists && !c.IfUnchanged.knownWhole():
		return fmt.Errorf("the change to %q has an IfUnchanged with neither a regular file's whole Content nor its SHA-1", c.Path)
	case c.Op == Symlink && c.Mode != "":
		return fmt.Errorf("the symbolic link %q cannot have a mode", c.Path)
	case (c.Op == Symlink || c.Op == Link || c.Op == Rename) && c.From == "":
		return fmt.Errorf("the change to %q has no From", c.Path)
	case strings.ContainsAny(c.Owner+c.Group, ":\x00"):
		return fmt.Errorf("%q and %q cannot name an owner and a group", c.Owner, c.Group)
	case strings.Contains(c.From+c.Backup+strings.Join(c.Validate, ""), "\x00"):
		return fmt.Errorf("the change to %q holds a NUL byte", c.Path)
	}
	_, err := c.Mode.Apply(0, 0)
	return errors.Join(err, checkPath(c.Path))
}

const sha1Length = 40

// knownWhole reports whether f tells a regular file's content from any other.
func (f *File) knownWhole() bool {
	return f.IsRegular() && (len(f.Sum) == sha1Length || int64(len(f.Content)) >= f.Size)
}

// sha1 returns the digest of a file that is known whole, or "" for one that is absent.
func (f *File) sha1() string {
	switch {
	case !f.Exists:
		return ""
	case len(f.Sum) == sha1Length:
		return f.Sum
	}
	return value.Digest("sha1", f.Content)
}

func checkPath(name string) error {
	if name == "" || strings.Contains(name, "\x00") {
		return fmt.Errorf("%q cannot be a path", name)
	}
	return nil
}

// sibling returns an unused, hidden name beside name. It keeps the extension,
// by which some validators tell a file's format.
func sibling(name string) string {
	dir, base := path.Split(name)
	ext := path.Ext(base)
	if len(ext) > 16 {
		ext = ""
	}
	return dir + ".drover-" + rand.Text() + ext
}

func (c *Change) validator(file string) []string {
	argv := slices.Clone(c.Validate)
	for i, arg := range argv {
		argv[i] = strings.ReplaceAll(arg, "%s", file)
	}
	return argv
}

// delegate hands req to a FileSystem, running validators for it.
func delegate(ctx context.Context, c connection.Connection, own FileSystem, req *Request) ([]File, error) {
	changes := req.Changes
	for {
		i := slices.IndexFunc(changes, func(c Change) bool { return len(c.Validate) > 0 })
		if i < 0 {
			break
		}
		if err := Apply(ctx, c, changes[:i]...); err != nil {
			return nil, err
		}
		if err := writeValidated(ctx, c, changes[i]); err != nil {
			return nil, err
		}
		changes = changes[i+1:]
	}
	changes = slices.Clone(changes)
	for i, c := range changes {
		if c.IfUnchanged != nil {
			changes[i].IfUnchanged = &File{Path: c.Path, Exists: c.IfUnchanged.Exists, Sum: c.IfUnchanged.sha1()}
		}
	}
	found, err := own.Files(ctx, &Request{Changes: changes, Queries: req.Queries})
	if err == nil && len(found) != len(req.Queries) {
		return nil, fmt.Errorf("%T answered %d of %d queries", own, len(found), len(req.Queries))
	}
	return found, err
}

func writeValidated(ctx context.Context, c connection.Connection, change Change) (err error) {
	draft := change
	draft.Path = sibling(change.Path)
	draft.Backup = ""
	draft.Validate = nil
	draft.IfUnchanged = nil
	if err := Apply(ctx, c, draft); err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, Apply(context.WithoutCancel(ctx), c, Change{Op: Remove, Path: draft.Path}))
	}()
	out, err := Run(ctx, c, connection.Cmd{Argv: change.validator(draft.Path)})
	if err != nil {
		return err
	}
	if out.Code != 0 {
		return &ValidationError{Code: out.Code, Stdout: string(out.Stdout), Stderr: string(out.Stderr)}
	}
	change.From = draft.Path
	change.Content = nil
	change.Validate = nil
	return Apply(ctx, c, change)
}
