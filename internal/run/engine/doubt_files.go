package engine

import (
	"cmp"
	"iter"
	"maps"
	"path"
	"slices"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// A dry run finds each file as it is now. This file puts in doubt a task that finds
// nothing to do at a path which an earlier task would change.
//
// The paths are kept among the host's doubtful variables, under keys that no variable can have.

// changedKey is for a file of which some lines or attributes would change.
func changedKey(file string) string { return "changed " + file }

// replacedKey is for a file or a tree of which nothing may be left.
func replacedKey(file string) string { return "replaced " + file }

// editors change some lines of a file, and do not undo each other's work.
var editors = []string{"lineinfile", "blockinfile", "replace", "ini_file"}

var pathArgs = []string{"path", "dest", "creates", "removes"}

// weighFiles records the paths that res would change or, if there are none, adds what it rests on.
func (t *turn) weighFiles(res *result.TaskResult) {
	task := &t.job.Task
	// Later tasks see a change that was really made.
	if task.Action == nil || res.Changed && !res.Task.Check {
		return
	}
	// A task that no condition let run has not looked at its paths.
	if res.Data["skip_reason"] != nil || task.Loop != nil && res.Status == result.Skipped {
		return
	}
	files := &t.member.set
	if res.Delegate != "" {
		files = &t.batch.run.inventory.delegate(res.Delegate).set
	}
	name := actionName(task)
	edits := slices.Contains(editors, name)
	// Templates and conversions may call the program's code. What cannot be evaluated is left out.
	_ = t.batch.run.workers.call(func() error {
		for file, state := range t.namedFiles(res) {
			switch {
			case !res.Changed:
				t.doubts.add(files.fileDoubt(file, edits), nil)
			case edits, name == "file" && state != "absent":
				files.addDoubt(changedKey(file), doubt{t.info.Name})
			default:
				files.addDoubt(replacedKey(file), doubt{t.info.Name})
			}
		}
		return nil
	})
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

// namedFiles returns the paths that the task names, each with the state that it asks for.
func (t *turn) namedFiles(res *result.TaskResult) map[string]string {
	args := decode.Given(t.job.Task.Action)
	maps.Copy(args, t.job.Task.Args)
	if !slices.ContainsFunc(pathArgs, func(name string) bool { return args[name] != nil }) {
		return nil
	}
	files := map[string]string{}
	for s := range t.itemScopes() {
		eval := func(name string) string {
			v, _ := authored.Eval(s, args[name])
			text, _ := value.Plain(v).(string)
			return text
		}
		for _, name := range pathArgs {
			// A result knows best, as when a file is copied into a folder.
			file, reported := res.Data[name].(string)
			if !reported {
				file = eval(name)
			}
			if file != "" {
				files[path.Clean(file)] = eval("state")
			}
		}
	}
	return files
}

// itemScopes yields the variables of each of the task's items, or its own if it has no loop.
// The items are evaluated again, since a loop need not keep their results.
func (t *turn) itemScopes() iter.Seq[*scope.Scope] {
	return func(yield func(*scope.Scope) bool) {
		loop := t.job.Task.Loop
		if loop == nil {
			yield(t.scope)
			return
		}
		v, _ := authored.Eval(t.scope, loop.Items)
		items, _ := v.([]any)
		for _, item := range items {
			if !yield(t.scope.With(value.NewDict(cmp.Or(loop.Var, "item"), item))) {
				return
			}
		}
	}
}
