package playbook

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/invfile"
)

// This file has the survey's way into the files that are read only during a run.

// include notes what a run-time include would bring in.
func (v *survey) include(in *include, t *executor.Task) {
	if v == nil {
		return
	}
	pos := jinja.Pos(in.call.node.Pos)
	v.loop(pos, t)
	v.pending = append(v.pending, func(ctx context.Context) {
		if in.isRole {
			v.includeRole(ctx, pos, in)
			return
		}
		args := value.Map(in.args)
		name := cmp.Or(sourceOf(args["file"]), sourceOf(args[freeForm]))
		v.examine(pos, name, in.place.taskDirs(false), func(file string) error {
			_, err := in.read(ctx, tasksArgs{File: file}, nil)
			return err
		})
	})
}

func (v *survey) includeRole(ctx context.Context, pos jinja.Pos, in *include) {
	written := value.Map(in.args)
	resolved, err := decodeArgs(roleArgs{AllowDuplicates: true}, in.args)
	if err != nil || slices.ContainsFunc(slices.Collect(maps.Values(written)), deferred) {
		name := cmp.Or(sourceOf(written["name"]), sourceOf(written["role"]))
		v.add(pos, needKey{"file", name, Unknown, "which role or file it includes is worked out during the run"})
		return
	}
	if v.seen[resolved] {
		return
	}
	v.seen[resolved] = true
	if _, err := in.read(ctx, resolved, nil); err != nil {
		v.add(pos, needKey{"file", resolved.Name, Missing, firstLine(err)})
	}
}

// varsFiles notes a play's vars_files.
func (v *survey) varsFiles(p *place, pos jinja.Pos, entries []any) {
	if v == nil {
		return
	}
	v.pending = append(v.pending, func(ctx context.Context) {
		for _, entry := range flat(entries) {
			v.examine(pos, sourceOf(entry), []string{path.Join(p.dir, "vars"), p.dir}, v.readVars(ctx))
		}
	})
}

// filesOf notes the templates or variables that a task reads.
func (v *survey) filesOf(ctx context.Context, p *place, pos jinja.Pos, action string, args map[string]any) {
	within := func(kind string) (dirs []string) {
		for _, dir := range p.search().Dirs {
			dirs = append(dirs, path.Join(dir, kind), dir)
		}
		return dirs
	}
	switch action {
	case "template":
		v.examine(pos, sourceOf(args["src"]), within("templates"), v.readTemplate)
	case "include_vars":
		// A template for the last part stands for every file of the folder.
		name := cmp.Or(sourceOf(args["file"]), sourceOf(args[freeForm]), path.Join(sourceOf(args["dir"]), "{{ any }}"))
		v.examine(pos, name, within("vars"), v.readVars(ctx))
	}
}

func (v *survey) readVars(ctx context.Context) func(string) error {
	return func(file string) error {
		_, err := invfile.ReadVarsFile(v.read(ctx), file)
		return err
	}
}

func (v *survey) readTemplate(file string) error {
	data, err := v.tree.ReadFile(file)
	if err != nil {
		return err
	}
	text, _, err := v.yaml.Text(file, data)
	if err != nil {
		return err
	}
	_, _, _, err = v.template(jinja.NewFile(text, jinja.Pos{File: file}, jinja.FileOptions{})).Uses()
	return err
}

// examine reads, once, each file in dirs that name could mean.
func (v *survey) examine(pos jinja.Pos, name string, dirs []string, read func(file string) error) {
	guessed := jinja.HasTemplate(name)
	matches := v.matches(name, dirs)
	if guessed {
		v.add(pos, needKey{"file", name, Unknown, "its name is a template; the files that could match were examined"})
	} else if len(matches) == 0 {
		v.add(pos, needKey{"file", name, Unknown, "it does not exist before the run"})
	}
	for _, file := range matches {
		if v.seen[file] {
			continue
		}
		err := read(file)
		// A guess may well hit a file of another kind, which is then still to be examined as that.
		v.seen[file] = err == nil || !guessed
		if err != nil && !guessed {
			v.add(pos, needKey{"file", name, Unknown, firstLine(err)})
		}
	}
}

var templated = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*%\}`)

// matches returns what name matches in the first of dirs where it matches anything.
func (v *survey) matches(name string, dirs []string) []string {
	name = templated.ReplaceAllString(strings.TrimSpace(name), "*")
	if files.IsAbs(name) {
		dirs = []string{""}
	} else if rest, ok := strings.CutPrefix(name, "*/"); ok {
		// A leading variable is usually the role's or the playbook's folder.
		return slices.Concat(v.matches(rest, dirs), v.find(dirs, name))
	}
	return v.find(dirs, name)
}

func (v *survey) find(dirs []string, pattern string) []string {
	for _, dir := range dirs {
		found := []string{cmp.Or(dir, "/")}
		for part := range strings.SplitSeq(pattern, "/") {
			found = v.below(found, part)
		}
		found = slices.DeleteFunc(found, func(file string) bool { return !v.tree.IsFile(file) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// below returns the paths in dirs that one part of a pattern matches.
func (v *survey) below(dirs []string, part string) (found []string) {
	for _, dir := range dirs {
		if !strings.Contains(part, "*") {
			found = append(found, path.Join(dir, part))
			continue
		}
		entries, _ := v.tree.ReadDir(dir)
		for _, entry := range entries {
			if glob.MatchPath(part, entry.Name()) {
				found = append(found, path.Join(dir, entry.Name()))
			}
		}
	}
	return found
}

// sourceOf returns text as the author wrote it.
func sourceOf(v any) string {
	if t, ok := v.(*jinja.Template); ok {
		return t.Source()
	}
	text, _ := v.(string)
	return text
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
