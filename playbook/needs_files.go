package playbook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/invfile"
)

// This file has the survey's way into the files of tasks and variables that are read only during a run.

// A mention is a file's name as it is written, and how to read what it means.
type mention struct {
	jinja.Reference
	// as is equal for mentions that would get the same out of a file.
	as   any
	read func(ctx context.Context, file string) error
}

type readingKey struct {
	file string
	as   any
}

// include notes what a run-time include would bring in.
func (v *survey) include(in *include, t *executor.Task) {
	if v == nil {
		return
	}
	pos := jinja.Pos(in.call.node.Pos)
	v.loop(in.place, pos, t)
	for _, args := range passes(t, value.Map(in.args)) {
		if in.isRole {
			v.readLater(func(ctx context.Context) { v.includeRole(ctx, pos, in, args) })
		} else {
			v.includeTasks(pos, in, args)
		}
	}
}

func (v *survey) includeTasks(pos jinja.Pos, in *include, args map[string]any) {
	m := mention{as: "tasks", read: func(ctx context.Context, file string) error {
		_, err := in.read(ctx, tasksArgs{File: file}, nil, nil)
		return err
	}}
	m.Name = cmp.Or(sourceOf(args["file"]), sourceOf(args[freeForm]))
	m.Pos = pos
	v.examine(m, v.matches(in.place.origin(), m.Name, in.place.taskDirs(false)))
}

func (v *survey) includeRole(ctx context.Context, pos jinja.Pos, in *include, written map[string]any) {
	resolved := roleArgs{AllowDuplicates: true}
	err := decode.Args(&resolved, written)
	if err != nil || slices.ContainsFunc(slices.Collect(maps.Values(written)), deferred) {
		name := cmp.Or(sourceOf(written["name"]), sourceOf(written["role"]))
		v.add(pos, needKey{"file", name, Unknown, "which role or file it includes is worked out during the run"})
		v.guessRoles(pos, in, name, sourceOf(written["tasks_from"]))
		return
	}
	// The same name may mean another role elsewhere.
	r := &role{roleRequest: roleRequest{roleArgs: resolved}, parent: in.place.role}
	err = in.place.locateRole(r)
	if err == nil && v.first(readingKey{r.root, resolved}) {
		_, err = in.read(ctx, resolved, nil, nil)
	}
	if _, undefined := errors.AsType[*jinja.UndefinedError](err); undefined {
		// A run may have what is lacking now, such as a loop's item.
		v.add(pos, needKey{"file", resolved.Name, Unknown, firstLine(err)})
	} else if err != nil {
		v.add(pos, needKey{"file", resolved.Name, Missing, firstLine(err)})
	}
}

// goesOnWithout reports whether loading can go on although r could not be located. If so, r is now an empty role.
func (v *survey) goesOnWithout(p *place, r *role, err error) bool {
	if v == nil || !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	v.add(jinja.Pos(r.node.Pos), needKey{"file", r.Name, Missing, firstLine(err)})
	r.roleArgs = roleArgs{Name: r.Name}
	r.name = r.Name
	r.root = path.Join(p.dir, "roles", r.Name)
	return true
}

// guessRoles examines the roles and files of tasks that an include could mean.
func (v *survey) guessRoles(pos jinja.Pos, in *include, name, tasksFrom string) {
	var found bool
	for _, meant := range v.roleNames(in.place, name) {
		r := &role{roleRequest: roleRequest{roleArgs: roleArgs{Name: meant}}, parent: in.place.role}
		if in.place.locateRole(r) != nil {
			continue
		}
		found = true
		// A role with no tasks to guess at still brings its plugins.
		v.guessed.readings = append(v.guessed.readings, func(ctx context.Context) {
			if err := v.finder.AddRole(ctx, r.root, r.collection != ""); err != nil {
				v.add(pos, needKey{"file", name, Unknown, firstLine(err)})
			}
		})
		dir := path.Join(r.root, "tasks")
		m := mention{Reference: jinja.Reference{Name: name, Pos: pos}, as: "role", read: func(ctx context.Context, file string) error {
			_, err := in.read(ctx, roleArgs{Name: meant, TasksFrom: strings.TrimPrefix(file, dir+"/"), AllowDuplicates: true}, nil, nil)
			return err
		}}
		for _, extension := range []string{"", ".yml", ".yaml", ".json"} {
			v.guess(m, v.matches(origin{}, cmp.Or(tasksFrom, "main")+extension, []string{dir}).files)
		}
	}
	if !found && jinja.HasTemplate(name) && !inCollection.MatchString(name) {
		v.skippedRole = cmp.Or(v.skippedRole, name)
	}
}

// inCollection matches the name of a collection's role, which has no plugins of its own.
var inCollection = regexp.MustCompile(`^\w+\.\w+\.`)

// varsFiles notes a play's vars_files.
func (v *survey) varsFiles(p *place, pos jinja.Pos, entries []any) {
	if v == nil {
		return
	}
	for _, entry := range flat(entries) {
		v.variables(p, pos, sourceOf(entry), []string{path.Join(p.dir, "vars"), p.dir})
	}
}

// filesOf notes the templates or variables that a task reads.
func (v *survey) filesOf(p *place, pos jinja.Pos, c *call, t *executor.Task) {
	var note func(p *place, pos jinja.Pos, args map[string]any)
	switch {
	case c.meaning.Name() == "template":
		note = v.templateAction
	case c.meaning.Name() == "include_vars":
		note = v.includeVars
	case c.meaning.Native == nil:
		note = v.guessTemplates
	default:
		return
	}
	for _, args := range passes(t, c.writtenArgs()) {
		note(p, pos, args)
	}
}

func (v *survey) templateAction(p *place, pos jinja.Pos, args map[string]any) {
	options := map[string]string{}
	for name, given := range args {
		options[name] = sourceOf(given)
	}
	if name := options["src"]; name != "" {
		v.render(p.origin(), jinja.Reference{Name: name, Pos: pos, Options: options})
	}
}

func (v *survey) includeVars(p *place, pos jinja.Pos, args map[string]any) {
	from := p.origin()
	if name := cmp.Or(sourceOf(args["file"]), sourceOf(args[freeForm])); name != "" {
		v.variables(p, pos, name, from.within("vars"))
		return
	}
	dir := sourceOf(args["dir"])
	m := v.variablesMention(pos, cmp.Or(dir, "{{ ... }}"))
	choosing := maps.Clone(args)
	choosing["dir"] = from.fill(m.Name)
	// These two say where the variables go, and not which files are read.
	delete(choosing, "name")
	delete(choosing, "hash_behaviour")
	if jinja.HasTemplate(from.fill(m.Name)) || slices.ContainsFunc(slices.Collect(maps.Values(choosing)), deferred) {
		v.add(pos, needKey{"file", m.Name, Unknown, "which files it reads is worked out during the run; those that could match were examined"})
		// A template for the last part stands for every file of the folder.
		m.Name = path.Join(dir, "{{ ... }}")
		v.guess(m, v.matchesBut(v.isList, from, m.Name, from.within("vars")).files)
		return
	}
	var action includeVars
	var files []string
	err := decode.Args(&action, choosing)
	if err == nil {
		files, err = action.files(p.search())
	}
	if errors.Is(err, fs.ErrNotExist) {
		v.examine(m, match{})
	} else if err != nil {
		v.add(pos, needKey{"file", dir, Unknown, firstLine(err)})
	}
	for _, file := range files {
		v.examine(m, match{files: []string{file}})
	}
}

// guessTemplates examines the .j2 files that arguments name, since an action plugin may render them.
func (v *survey) guessTemplates(p *place, pos jinja.Pos, args map[string]any) {
	for _, option := range slices.Sorted(maps.Keys(args)) {
		for _, given := range flat([]any{args[option]}) {
			if name := sourceOf(given); strings.HasSuffix(name, ".j2") {
				from := p.origin()
				v.guess(v.templateMention(from, jinja.Reference{Name: name, Pos: pos}), v.matches(from, name, from.within("templates")).files)
			}
		}
	}
}

func (v *survey) variables(p *place, pos jinja.Pos, name string, dirs []string) {
	v.examine(v.variablesMention(pos, name), v.matchesBut(v.isList, p.origin(), name, dirs))
}

func (v *survey) variablesMention(pos jinja.Pos, name string) mention {
	return mention{Reference: jinja.Reference{Name: name, Pos: pos}, as: "vars", read: func(ctx context.Context, file string) error {
		vars, err := invfile.ReadVarsFile(v.read(ctx), file)
		v.waysIn(vars, func() string { return file })
		return err
	}}
}

// examine has the files that a mention could mean read, each once.
func (v *survey) examine(m mention, found match) {
	switch {
	case found.guessed && len(found.files) == 0:
		v.add(m.Pos, needKey{"file", m.Name, Unknown, "its name is a template, and no file could match before the run"})
	case found.guessed:
		v.add(m.Pos, needKey{"file", m.Name, Unknown, "its name is a template; the files that could match were examined"})
		v.guess(m, found.files)
	case len(found.files) > 0:
		v.readLater(func(ctx context.Context) {
			if err := v.readOnce(ctx, m, found.files[0]); err != nil {
				v.add(m.Pos, needKey{"file", m.Name, Unknown, firstLine(err)})
			}
		})
	case !m.Optional:
		v.add(m.Pos, needKey{"file", m.Name, Unknown, "it does not exist before the run"})
	}
}

// guess has files read that a run may never get to.
func (v *survey) guess(m mention, files []string) {
	// A name with no extension hits files of every kind, so a failure says nothing.
	anyKind := m.as != "role" && strings.HasSuffix(m.Name, "}}")
	v.guessed.readings = append(v.guessed.readings, func(ctx context.Context) {
		for _, file := range files {
			if err := v.readOnce(ctx, m, file); err != nil && !anyKind {
				v.add(m.Pos, needKey{"file", m.Name, Unknown, fmt.Sprintf("it could be %s, which does not load: %s", file, firstLine(err))})
			}
		}
	})
}

func (v *survey) readOnce(ctx context.Context, m mention, file string) error {
	if !v.first(readingKey{file, m.as}) {
		return nil
	}
	return m.read(ctx, file)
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
