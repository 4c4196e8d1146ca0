package aptsource

import (
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// A rewrite gives a list new text. A list that has none left is removed.
type rewrite struct {
	old  *remote.File
	text string
	// mode, if not empty, replaces the list's own.
	mode remote.Mode
}

func (r rewrite) adds() bool    { return len(r.old.Content) == 0 }
func (r rewrite) removes() bool { return r.text == "" }
func (r rewrite) linked() bool  { return r.old.Target != "" }

func (r rewrite) diff() result.Diff {
	diff := fileplan.ContentDiff(r.old.Path, r.old.Content, []byte(r.text))
	if r.adds() {
		diff.BeforeName = "/dev/null"
	}
	if r.removes() {
		diff.AfterName = "/dev/null"
	}
	return diff
}

func (r rewrite) changes() []remote.Change {
	remove := remote.Change{Op: remote.Remove, Path: r.old.Path}
	if r.removes() && r.linked() {
		// What the link leads to is not apt's, and stays.
		return []remote.Change{remove}
	}
	var todo fileplan.Plan
	if fileplan.LacksParent(r.old) {
		todo.MakeDirs(fileplan.ParentOf(r.old.Path), r.old.Ancestor, r.old.Umask, remote.Attrs{})
	}
	todo.Add(r.write(r.text, fileplan.Inheriting(r.old, remote.Attrs{Mode: r.mode}), r.old))
	if r.removes() {
		// Only a write can state what it read, so the list is emptied first.
		todo.Add(remove)
	}
	return todo.Changes
}

// undo returns the changes that put the old list back, unless someone has written it since.
func (r rewrite) undo() []remote.Change {
	if r.removes() && r.linked() {
		return []remote.Change{{Op: remote.Symlink, Path: r.old.Path, From: r.old.Target}}
	}
	now := &remote.File{Path: r.old.Path, Exists: !r.removes(), Content: []byte(r.text), Size: int64(len(r.text))}
	if !r.old.Exists {
		return []remote.Change{r.write("", remote.Attrs{}, now), {Op: remote.Remove, Path: fileplan.RealPath(r.old)}}
	}
	want := remote.Attrs{Mode: remote.ModeOf(r.old.Mode)}
	if r.removes() {
		want.Owner = strconv.Itoa(r.old.UID)
		want.Group = strconv.Itoa(r.old.GID)
	}
	return []remote.Change{r.write(string(r.old.Content), want, now)}
}

func (r rewrite) write(text string, want remote.Attrs, seen *remote.File) remote.Change {
	return remote.Change{Op: remote.Write, Path: fileplan.RealPath(r.old), Content: strings.NewReader(text), Attrs: want, IfUnchanged: seen}
}
