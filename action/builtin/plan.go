package builtin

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

// A plan is the changes that a task has decided on.
type plan struct {
	changes []remote.Change
	diffs   []result.Diff
	// adjusted holds the files whose owners may turn out to be right already,
	// under another name.
	adjusted *remote.File
}

func (p *plan) add(c remote.Change) { p.changes = append(p.changes, c) }

// adjust gives the existing file f the wanted attributes.
func (p *plan) adjust(f *remote.File, want remote.Attrs) {
	need := lacking(f, want)
	if need == (remote.Attrs{}) {
		return
	}
	p.add(remote.Change{Op: remote.SetAttrs, Path: realPath(f), Attrs: need})
	p.adjusted = f
	var before, after strings.Builder
	have := statusOf(f)
	for _, attr := range [][3]string{
		{"mode", string(have.Mode), string(need.Mode)}, {"owner", have.Owner, need.Owner}, {"group", have.Group, need.Group},
		{"atime", timeText(&f.Atime), timeText(need.Atime)}, {"mtime", timeText(&f.Mtime), timeText(need.Mtime)},
	} {
		if attr[2] != "" && attr[2] != attr[1] {
			fmt.Fprintf(&before, "%s: %s\n", attr[0], attr[1])
			fmt.Fprintf(&after, "%s: %s\n", attr[0], attr[2])
		}
	}
	p.describe(f.Path+" (file attributes)", before.String(), after.String())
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

func (p *plan) describe(name, before, after string) {
	p.diffs = append(p.diffs, result.Diff{BeforeName: name, AfterName: name, Before: before, After: after})
}

// makeDirs makes dir and each directory between it and the ancestor that exists,
// and gives them all the wanted attributes.
func (p *plan) makeDirs(dir, ancestor string, umask fs.FileMode, want remote.Attrs) {
	var dirs []string
	for dir = strings.TrimRight(dir, "/"); dir != "" && path.Clean(dir) != path.Clean(ancestor); dir = parentOf(dir) {
		if base := path.Base(dir); base != "." && base != ".." {
			dirs = append(dirs, dir)
		}
	}
	// A mode such as g+w keeps the set-group-id bit that a directory inherits, so the target must work it out.
	if attrs := creating(fs.ModeDir|0o777, umask, want); attrs == creating(fs.ModeDir|fs.ModeSetgid|0o777, umask, want) {
		want = attrs
	}
	for _, dir := range slices.Backward(dirs) {
		p.add(remote.Change{Op: remote.Mkdir, Path: dir, Attrs: want})
	}
}

// carryOut makes the changes, unless in check mode, and returns the outcome. If
// subject is not nil, it is brought up to date.
func (p *plan) carryOut(ctx context.Context, req *action.Request, subject *remote.File) (result.Outcome, error) {
	out := result.Outcome{Changed: len(p.changes) > 0, Diffs: p.diffs}
	if !out.Changed || req.Check {
		return out, nil
	}
	work := remote.Request{Changes: p.changes}
	if subject != nil {
		work.Queries = []remote.Query{{Path: subject.Path, Follow: subject.Target != "" && !subject.IsLink() && realPath(subject) == p.lastPath()}}
	}
	found, err := remote.Do(ctx, req.Conn, &work)
	if refused, ok := errors.AsType[*remote.ValidationError](err); ok {
		return result.Outcome{Data: map[string]any{"exit_status": refused.Code, "stdout": refused.Stdout, "stderr": refused.Stderr}}, err
	}
	if err != nil {
		return result.Outcome{}, err
	}
	if subject != nil {
		if p.adjustsOnly(subject) && statusOf(subject) == statusOf(&found[0]) {
			out = result.Outcome{}
		}
		*subject = found[0]
	}
	return out, nil
}

func (p *plan) lastPath() string { return p.changes[len(p.changes)-1].Path }

func (p *plan) adjustsOnly(f *remote.File) bool {
	return p.adjusted == f && len(p.changes) == 1 && p.changes[0].Atime == nil && p.changes[0].Mtime == nil
}

// makeDir makes a directory that is yet to be filled. If its mode would prevent that, it is set last.
func (p *plan) makeDir(name string, want remote.Attrs) {
	mode, _ := want.Mode.Apply(fs.ModeDir|0o700, 0) // already in octal
	if mode&0o700 != 0o700 {
		p.add(remote.Change{Op: remote.SetAttrs, Path: name, Attrs: remote.Attrs{Mode: want.Mode}})
		want.Mode = remote.ModeOf(mode | 0o700)
	}
	p.add(remote.Change{Op: remote.Mkdir, Path: name, Attrs: want})
}

// sort brings changes of a kind together, so that they share programs and round trips.
func (p *plan) sort() {
	order := []remote.Op{remote.Mkdir, remote.Write, remote.Rename, remote.Symlink, remote.SetAttrs}
	rank := func(c remote.Change) int {
		n := 2 * slices.Index(order, c.Op)
		if content, ok := c.Content.(interface{ Len() int }); ok && content.Len() > files.Small {
			n++
		}
		return n
	}
	slices.SortStableFunc(p.changes, func(a, b remote.Change) int { return rank(a) - rank(b) })
}
