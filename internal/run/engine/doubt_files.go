package engine

import (
	"path"
	"slices"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value/decode"
)

// A dry run finds each file as it is now. This file puts in doubt a task that finds
// nothing to do at a path which an earlier task would change.
//
// The paths are kept among the host's doubtful variables, under keys that no variable can have.

// changedKey is for a file of which some lines or attributes would change.
func changedKey(file string) string { return "changed " + file }

// replacedKey is for a file or a tree of which nothing may be left.
func replacedKey(file string) string { return "replaced " + file }

// namedFile is a path that an action was given.
type namedFile struct {
	host, path string
	changes    bool // the action would change it
	edits      bool // it works on some of the lines, and such actions do not undo each other's work
	keeps      bool // it leaves the content, or the tree, as it is
}

var (
	pathArgs = []string{"path", "dest", "creates", "removes"}
	// editArgs name a part of a file.
	editArgs = []string{"line", "block", "replace", "section", "option"}
)

// noteFiles is scope.Task's Called.
func (d *doubts) noteFiles(call scope.Call) {
	// Later tasks see a change that was really made.
	if call.Changed && !call.Check {
		return
	}
	takes := func(name string) bool {
		_, known := decode.FieldFor(call.Built, name)
		return known || call.Args[name] != nil
	}
	file := namedFile{
		host:    call.Target,
		changes: call.Changed,
		edits:   slices.ContainsFunc(editArgs, takes),
		// An action that can set a file's times is for its attributes, unless it removes or links it.
		keeps: takes("modification_time") && call.Arg("state") != "absent" && call.Args["src"] == nil,
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range pathArgs {
		// A result knows best, as when a file is copied into a folder.
		given, reported := call.Data[name].(string)
		if !reported {
			given, _ = call.Arg(name).(string)
		}
		if given != "" {
			file.path = path.Clean(given)
			d.files = append(d.files, file)
		}
	}
}

// weighFiles adds what the turn's unchanged paths rest on, and records those that it would change.
func (t *turn) weighFiles() {
	t.doubts.mu.Lock()
	files := t.doubts.files
	t.doubts.files = nil
	t.doubts.mu.Unlock()

	storeOf := func(f namedFile) *store { return &t.batch.run.inventory.delegate(f.host).set }
	// These come first, so that a loop does not rest on itself.
	for _, f := range files {
		if !f.changes {
			t.doubts.add(storeOf(f).fileDoubt(f.path, f.edits), nil)
		}
	}
	for _, f := range files {
		switch {
		case !f.changes:
		case f.edits, f.keeps:
			storeOf(f).addDoubt(changedKey(f.path), doubt{t.info.Name})
		default:
			storeOf(f).addDoubt(replacedKey(f.path), doubt{t.info.Name})
		}
	}
}

// fileDoubt returns the tasks that would change file, as far as that matters to an editor or to another task.
func (s *store) fileDoubt(file string, editor bool) (d doubt) {
	if !editor {
		d = s.doubtOf(changedKey(file))
	}
	for ; file != path.Dir(file); file = path.Dir(file) {
		d = d.with(s.doubtOf(replacedKey(file)))
	}
	return d
}
