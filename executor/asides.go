package executor

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// An outcome's warnings and diffs become events. Ansible also registers them, so they are added
// to a result that the task's own keywords can read. They are taken from the outcome as the
// interceptors have left it, and are kept out of other results, which a journal would store.

// addAsides gives res the members warnings and diff, unless a module has, and a loop item's invocation.
func (w *work) addAsides(res *result.TaskResult, out result.Outcome) {
	if !w.nested && (w.scope.Task().Step != nil || !w.keywordsReadResult()) {
		return
	}
	// A module has registered its own, and its deprecations apart from them.
	if len(out.Warnings) > 0 && out.Via == "" && res.Data["warnings"] == nil {
		res.Data["warnings"] = value.Of(out.Warnings)
	}
	if w.last.action == nil {
		return
	}
	if (w.task.Loop != nil || w.nested) && w.source.Call != nil && !w.last.action.Info().Pure {
		res.Data["invocation"] = value.NewDict("module_args", w.subjectArgs())
	}
	if out.Via != "" || res.Status != result.OK && res.Status != result.Changed {
		return
	}
	dest, _ := res.Data["dest"].(string)
	path, _ := res.Data["path"].(string)
	path = cmp.Or(dest, path)
	if path == "" && w.resultType == editResult {
		path, _ = decode.Given(w.last.action)["path"].(string)
	}
	changes := changesOf(path, out.Diffs)
	if w.task.NoLog {
		changes.content = nil // A later task that shows the result is not under no_log.
	}
	if diff := changes.as(decode.NameIn(reflect.TypeOf(w.last.action), builtinPackage), w.task.Diff == On); diff != nil {
		res.Data["diff"] = diff
	}
}

// subjects are the arguments that say what a task worked on. Later tasks read these from a loop's
// results. Ansible has the others there too, but those are where contents, tokens and passwords go.
var subjects = []string{"dest", "group", "mode", "name", "owner", "path", "paths", "src", "state"}

// subjectArgs returns those of the evaluated arguments that are subjects, under their main names too.
func (w *work) subjectArgs() *value.Dict {
	args := value.NewDict()
	for _, name := range subjects {
		arg, given := w.bound.Args[name]
		field, _ := decode.FieldFor(w.bound.Built, name)
		if !given || field.Secret {
			continue
		}
		args.Set(name, value.Of(arg))
		if field.Name != "" {
			args.Set(field.Name, value.Of(arg))
		}
	}
	return args
}

// changes is the diffs of a builtin action, sorted by what they describe.
type changes struct {
	path       string
	content    []result.Diff
	attributes []result.Diff // in lines of "name: value"
}

const attributesSuffix = " (file attributes)"

func changesOf(path string, diffs []result.Diff) changes {
	c := changes{path: path}
	for _, diff := range diffs {
		if strings.HasSuffix(diff.AfterName, attributesSuffix) {
			c.attributes = append(c.attributes, diff)
		} else {
			c.content = append(c.content, diff)
		}
	}
	return c
}

// as returns the diff member of the builtin type of that name, or nil. Each of Ansible's modules has a shape of its own.
func (c changes) as(builtin string, diffMode bool) any {
	if !diffMode {
		c.content = nil
	}
	switch builtin {
	case "Copy", "Template":
		if diffMode && c.content == nil {
			return c.ofPath(c.attributes)
		}
		return c.list()
	case "AptRepository":
		return c.list()
	case "LineInFile", "BlockInFile":
		return []any{c.edit(), c.editedAttributes()}
	case "INIFile":
		return c.edit()
	case "File":
		if diffMode {
			return c.ofPath(slices.Concat(c.content, c.attributes))
		}
	case "Synchronize":
		if diffMode {
			return value.NewDict("prepared", cmp.Or(c.content...).Note)
		}
	case "Apt", "Assemble", "AuthorizedKey", "Cron", "Hostname", "Replace":
		if c.content != nil {
			return sidesOf(c.content[0])
		}
	}
	return nil
}

func (c changes) list() []any {
	list := []any{}
	for _, diff := range c.content {
		list = append(list, sidesOf(diff))
	}
	return list
}

// sidesOf returns a diff under Ansible's names.
func sidesOf(diff result.Diff) *value.Dict {
	sides := value.NewDict("before", diff.Before, "after", diff.After)
	for _, member := range [][2]string{{"before_header", diff.BeforeName}, {"after_header", diff.AfterName}, {"prepared", diff.Note}} {
		if member[1] != "" {
			sides.Set(member[0], member[1])
		}
	}
	return sides
}

// edit describes the content of an edited file. Both sides are empty if it is not to be shown, or has not changed.
func (c changes) edit() *value.Dict {
	var diff result.Diff
	if c.content != nil {
		diff = c.content[0]
	}
	diff.BeforeName = c.path + " (content)"
	diff.AfterName = diff.BeforeName
	return sidesOf(diff)
}

func (c changes) editedAttributes() *value.Dict {
	sides := value.NewDict("before_header", c.path+attributesSuffix, "after_header", c.path+attributesSuffix)
	if c.attributes != nil {
		sides.Set("before", withLines(value.NewDict(), c.attributes[0].Before))
		sides.Set("after", withLines(value.NewDict(), c.attributes[0].After))
	}
	return sides
}

// ofPath describes the path by the attributes that diffs change.
func (c changes) ofPath(diffs []result.Diff) *value.Dict {
	before := value.NewDict("path", c.path)
	after := value.NewDict("path", c.path)
	for _, diff := range diffs {
		// The others are of what a directory holds.
		if strings.TrimSuffix(diff.AfterName, attributesSuffix) == c.path {
			withLines(before, diff.Before)
			withLines(after, diff.After)
		}
	}
	return value.NewDict("before", before, "after", after)
}

// withLines sets a member of d for each line of "name: value", and returns d.
func withLines(d *value.Dict, text string) *value.Dict {
	for line := range strings.Lines(text) {
		if name, content, ok := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); ok {
			d.Set(name, content)
		}
	}
	return d
}
