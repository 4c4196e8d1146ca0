// Package fileplan is what all actions on files share. An action observes paths, adds
// the changes that they need to a [Plan], and has that carry them out in one round
// trip, or only report them in check mode. [UntilUnchanged] starts over if another
// writer got in between.
package fileplan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/result"
)

// A Plan is the changes that a task has decided on.
type Plan struct {
	Changes []remote.Change
	Diffs   []result.Diff
	// adjusted holds the files whose owners may turn out to be right already,
	// under another name.
	adjusted *remote.File
}

// Add plans a change.
func (p *Plan) Add(c remote.Change) { p.Changes = append(p.Changes, c) }

// Adjust gives the existing file f the wanted attributes.
func (p *Plan) Adjust(f *remote.File, want remote.Attrs) {
	need := Lacking(f, want)
	if need == (remote.Attrs{}) {
		return
	}
	p.Add(remote.Change{Op: remote.SetAttrs, Path: RealPath(f), Attrs: need})
	p.adjusted = f
	var before, after strings.Builder
	have := StatusOf(f)
	for _, attr := range [][3]string{
		{"mode", string(have.Mode), string(need.Mode)}, {"owner", have.Owner, need.Owner}, {"group", have.Group, need.Group},
		{"atime", timeText(&f.Atime), timeText(need.Atime)}, {"mtime", timeText(&f.Mtime), timeText(need.Mtime)},
	} {
		if attr[2] != "" && attr[2] != attr[1] {
			fmt.Fprintf(&before, "%s: %s\n", attr[0], attr[1])
			fmt.Fprintf(&after, "%s: %s\n", attr[0], attr[2])
		}
	}
	p.Describe(f.Path+" (file attributes)", before.String(), after.String())
}

func timeText(t *time.Time) string {
	switch {
	case t == nil:
		return ""
	case t.IsZero():
		return "now"
	}
	return t.UTC().Format(time.RFC3339)
}

// Describe adds a diff.
func (p *Plan) Describe(name, before, after string) {
	p.Diffs = append(p.Diffs, result.Diff{BeforeName: name, AfterName: name, Before: before, After: after})
}

// MakeDirs makes dir and each directory between it and the ancestor that exists,
// and gives them all the wanted attributes.
func (p *Plan) MakeDirs(dir, ancestor string, umask fs.FileMode, want remote.Attrs) {
	var dirs []string
	for dir = strings.TrimRight(dir, "/"); dir != "" && path.Clean(dir) != path.Clean(ancestor); dir = ParentOf(dir) {
		if base := path.Base(dir); base != "." && base != ".." {
			dirs = append(dirs, dir)
		}
	}
	// A mode such as g+w keeps the set-group-id bit that a directory inherits, so the target must work it out.
	if attrs := Creating(fs.ModeDir|0o777, umask, want); attrs == Creating(fs.ModeDir|fs.ModeSetgid|0o777, umask, want) {
		want = attrs
	}
	for _, dir := range slices.Backward(dirs) {
		p.Add(remote.Change{Op: remote.Mkdir, Path: dir, Attrs: want})
	}
}

// CarryOut makes the changes, unless in check mode, and returns the outcome. If
// subject is not nil, it is brought up to date.
func (p *Plan) CarryOut(ctx context.Context, req *action.Request, subject *remote.File) (result.Outcome, error) {
	out := result.Outcome{Changed: len(p.Changes) > 0, Diffs: p.Diffs}
	if !out.Changed || req.Check {
		return out, nil
	}
	work := remote.Request{Changes: p.Changes}
	if subject != nil {
		work.Queries = []remote.Query{{Path: subject.Path, Follow: subject.Target != "" && !subject.IsLink() && RealPath(subject) == p.lastPath()}}
	}
	found, err := remote.Do(ctx, req.Conn, &work)
	if refused, ok := errors.AsType[*remote.ValidationError](err); ok {
		return result.Outcome{Data: map[string]any{"exit_status": refused.Code, "stdout": refused.Stdout, "stderr": refused.Stderr}}, err
	}
	if err != nil {
		return result.Outcome{}, err
	}
	if subject != nil {
		if p.adjustsOnly(subject) && StatusOf(subject) == StatusOf(&found[0]) {
			out = result.Outcome{}
		}
		*subject = found[0]
	}
	return out, nil
}

func (p *Plan) lastPath() string { return p.Changes[len(p.Changes)-1].Path }

func (p *Plan) adjustsOnly(f *remote.File) bool {
	return p.adjusted == f && len(p.Changes) == 1 && p.Changes[0].Atime == nil && p.Changes[0].Mtime == nil
}

// MakeDir makes a directory that is yet to be filled. If its mode would prevent that, it is set last.
func (p *Plan) MakeDir(name string, want remote.Attrs) {
	mode, _ := want.Mode.Apply(fs.ModeDir|0o700, 0) // already in octal
	if mode&0o700 != 0o700 {
		p.Add(remote.Change{Op: remote.SetAttrs, Path: name, Attrs: remote.Attrs{Mode: want.Mode}})
		want.Mode = remote.ModeOf(mode | 0o700)
	}
	p.Add(remote.Change{Op: remote.Mkdir, Path: name, Attrs: want})
}

// Sort brings changes of a kind together, so that they share programs and round trips.
func (p *Plan) Sort() {
	order := []remote.Op{remote.Mkdir, remote.Write, remote.Rename, remote.Symlink, remote.SetAttrs}
	rank := func(c remote.Change) int {
		n := 2 * slices.Index(order, c.Op)
		if content, ok := c.Content.(interface{ Len() int }); ok && content.Len() > files.Small {
			n++
		}
		return n
	}
	slices.SortStableFunc(p.Changes, func(a, b remote.Change) int { return rank(a) - rank(b) })
}

// AdjustOnly gives f, whose content is right, the wanted attributes.
func AdjustOnly(ctx context.Context, req *action.Request, f *remote.File, want remote.Attrs) (result.Outcome, error) {
	var todo Plan
	todo.Adjust(f, want)
	return todo.CarryOut(ctx, req, f)
}
