package playbook

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/drover/drover/internal/template/jinja"
)

// This file has the survey's way into templates, and from one template to the next.

// template notes what t, a value in a YAML file, uses, and returns t. One that does
// not parse is passed over: it may be text that is never rendered.
func (v *survey) template(t *jinja.Template) *jinja.Template {
	if v == nil {
		return t
	}
	uses, _ := t.Uses()
	v.pluginsOf(t.Pos(), uses)
	for _, ref := range uses.Rendered {
		v.readLater(func(context.Context) { v.renderValue(ref) })
	}
	return t
}

type originKey struct{ origin }

// enter notes the place of a play or of a use of a role.
func (v *survey) enter(p *place) {
	if v == nil {
		return
	}
	home := p.dir
	if p.role != nil {
		home = p.role.root
	}
	if from := p.origin(); v.first(originKey{from}) {
		v.origins[home] = append(v.origins[home], from)
	}
}

// renderValue examines the template that a lookup in a YAML value names. A variable is rendered by
// whichever task reads it. That is mostly one of the role or playbook that has the variable.
func (v *survey) renderValue(ref jinja.Reference) {
	dir := path.Dir(ref.Pos.File)
	home := dir
	for v.origins[home] == nil && home != path.Dir(home) {
		home = path.Dir(home)
	}
	var found bool
	for _, from := range v.origins[home] {
		from.dirs += "\x00" + dir
		if len(v.matches(from, ref.Name, from.within("templates")).files) > 0 {
			v.render(from, ref)
			found = true
		}
	}
	if !found {
		v.renderElsewhere(ref)
	}
}

// renderElsewhere guesses that a lookup is rendered by a task of any role or playbook that has its file.
func (v *survey) renderElsewhere(ref jinja.Reference) {
	if jinja.HasTemplate(ref.Name) {
		v.examine(mention{Reference: ref}, match{guessed: true})
		return
	}
	reason := "it does not exist before the run"
	for _, home := range slices.Sorted(maps.Keys(v.origins)) {
		from := v.origins[home][0]
		if found := v.matches(from, ref.Name, from.within("templates")).files; len(found) > 0 {
			v.guess(v.templateMention(from, ref), found)
			reason = "which file it is depends on the task that renders it; those that could match were examined"
		}
	}
	v.add(ref.Pos, needKey{"file", ref.Name, Unknown, reason})
}

// render examines a template file that is rendered for a task.
func (v *survey) render(from origin, ref jinja.Reference) {
	v.examine(v.templateMention(from, ref), v.matches(from, ref.Name, from.within("templates")))
}

// rendering is all that decides what a template file leads to, other than its text.
type rendering struct {
	from                     origin
	block, variable, comment [2]string // the delimiters
	// beside is the folder of the outermost template, where the files that it loads may be. It is empty for that one.
	beside string
}

func (v *survey) templateMention(from origin, ref jinja.Reference) mention {
	delimiters := func(kind string) [2]string {
		return [2]string{ref.Options[kind+"_start_string"], ref.Options[kind+"_end_string"]}
	}
	r := rendering{from: from, block: delimiters("block"), variable: delimiters("variable"), comment: delimiters("comment")}
	options := jinja.FileOptions{
		BlockStart: r.block[0], BlockEnd: r.block[1],
		VariableStart: r.variable[0], VariableEnd: r.variable[1],
		CommentStart: r.comment[0], CommentEnd: r.comment[1],
	}
	return mention{ref, r, func(_ context.Context, file string) error {
		inner := r
		inner.beside = path.Dir(file)
		return v.readTemplate(inner, file, func(src string, pos jinja.Pos) *jinja.Template { return jinja.NewFile(src, pos, options) })
	}}
}

func (v *survey) readTemplate(r rendering, file string, compile func(src string, pos jinja.Pos) *jinja.Template) error {
	data, err := v.tree.ReadFile(file)
	if err != nil {
		return err
	}
	text, _, err := v.yaml.Text(file, data)
	if err != nil {
		return err
	}
	t := compile(text, jinja.Pos{File: file})
	uses, err := t.Uses()
	v.pluginsOf(t.Pos(), uses)
	for _, ref := range uses.Rendered {
		v.render(r.from, ref)
	}
	loading := r.from
	loading.dirs += "\x00" + r.beside
	for _, ref := range uses.Loaded {
		read := func(_ context.Context, file string) error { return v.readTemplate(r, file, t.Loading) }
		v.examine(mention{ref, r, read}, v.matches(loading, ref.Name, loading.within("templates")))
	}
	return err
}
