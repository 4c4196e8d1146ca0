package helper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// answer returns what a plugin has asked for.
func (c *conversation) answer(ctx context.Context, question string, q *value.Dict) (any, error) {
	for key, member := range q.All() {
		// Only these may hold templates.
		member, err := c.decode(member, key == "variables" || key == "environment")
		if err != nil {
			return nil, err
		}
		q.Set(key, member)
	}
	switch question {
	case "get":
		return c.member(q)
	case "has":
		key, _ := q.Get("key")
		_, has := c.mapping(q).Get(key)
		return has, nil
	case "keys":
		return c.mapping(q).keys(), nil
	case "evaluate":
		return c.evaluate(q)
	case "parse":
		return c.parse(q)
	case "decrypt":
		data, _ := q.Get("data")
		if text, isText := data.(string); isText {
			data = []byte(text)
		}
		sealed, _ := data.([]byte)
		return c.helper.project.YAML.Keys.Open(sealed)
	case "inventory":
		var described *value.Dict
		c.inventory(func(g *hosts.Graph) { described = describeGraph(g) })
		return described, nil
	case "show":
		c.show(field[string](q, "level"), field[string](q, "text"))
		return nil, nil
	}
	if c.host == nil {
		return nil, fmt.Errorf("only an action plugin can reach a host (it asked for %s)", question)
	}
	return c.answerAction(ctx, question, q)
}

// remote is a mapping that a plugin reads on need: variables, or hostvars.
type remote struct {
	vars  jinja.Vars
	hosts value.Mapping
}

// mapping returns the mapping that a question is about, which is empty if it names none.
func (c *conversation) mapping(q *value.Dict) remote {
	if number, named := get[int](q, "of"); named {
		switch v := c.handedValue(number).(type) {
		case jinja.Scoped:
			return remote{vars: v.Vars}
		case value.Mapping:
			return remote{vars: scope.Layers{}, hosts: v}
		}
	}
	return remote{vars: scope.Layers{}}
}

func (r remote) Get(key any) (any, bool) {
	if r.hosts != nil {
		return r.hosts.Get(key)
	}
	name, _ := key.(string)
	return r.vars.Var(name)
}

func (r remote) keys() []any {
	if r.hosts == nil {
		return value.NewNames(r.vars.Names()).Items()
	}
	keys := []any{}
	for key := range r.hosts.All() {
		keys = append(keys, key)
	}
	return keys
}

// member returns a tuple that has the member of a mapping, or is empty.
func (c *conversation) member(q *value.Dict) (any, error) {
	from := c.mapping(q)
	key, _ := q.Get("key")
	v, ok := from.Get(key)
	if !ok {
		return jinja.Tuple{}, nil
	}
	if field[bool](q, "raw") {
		return jinja.Tuple{v}, nil
	}
	within := c.jinja
	within.Vars = from.vars
	v, err := within.ResolveForeign(v)
	return jinja.Tuple{v}, err
}

// without is variables less those that a plugin has deleted from its copy.
type without struct {
	jinja.Vars
	names []string
}

func (w without) Var(name string) (any, bool) {
	if slices.Contains(w.names, name) {
		return nil, false
	}
	return w.Vars.Var(name)
}

func (w without) Names() []string {
	return slices.DeleteFunc(slices.Clone(w.Vars.Names()), func(name string) bool { return slices.Contains(w.names, name) })
}

// variables returns the variables that a question describes.
func (c *conversation) variables(q *value.Dict) jinja.Vars {
	base := without{c.mapping(q).vars, decode.Texts(field[[]any](q, "without"))}
	return scope.Layers{scope.Dict{Dict: field[*value.Dict](q, "variables")}, base}
}

// evaluate renders a template, an expression or a condition.
func (c *conversation) evaluate(q *value.Dict) (any, error) {
	within := c.jinja
	within.Vars = c.variables(q)
	within.Load = c.includes(decode.Texts(field[[]any](q, "searchpath")))
	task := scope.TaskOf(within.Ctx)
	if text, ok := get[string](q, "template"); ok {
		if field[bool](q, "file") {
			return within.Resolve(jinja.NewFile(text, jinja.Pos{}, jinja.FileOptions{Native: true, Load: within.Load}))
		}
		return within.Resolve(task.Compile(text, false))
	}
	if text, ok := get[string](q, "own"); ok {
		return within.Resolve(task.Compile(text, true))
	}
	text, isCondition := get[string](q, "condition")
	if !isCondition {
		text = field[string](q, "expression")
	}
	// A task's arguments have lost their marks, but drover knows what the author wrote.
	authored := within.Env != nil && within.Env.Authored != nil && within.Env.Authored(text)
	switch {
	case !authored && !field[bool](q, "trusted"):
		return nil, errors.New("Encountered untrusted template or expression.")
	case isCondition:
		return within.Condition(task.Compile(text, true))
	}
	return within.Resolve(task.Compile(text, true))
}

// includes finds the templates that another includes, in the templar's folders.
func (c *conversation) includes(dirs []string) jinja.Loader {
	project := c.helper.project
	return func(name string) (src, found string, err error) {
		for _, dir := range dirs {
			found = path.Join(dir, name)
			if path.IsAbs(name) {
				found = name
			}
			if !project.Installed.Tree.IsFile(found) {
				continue
			}
			data, err := project.Installed.Tree.ReadFile(found)
			if err == nil {
				data, err = project.YAML.Keys.Open(data)
			}
			return string(data), found, err
		}
		return "", "", fmt.Errorf("'%s' is not in %v: %w", name, dirs, fs.ErrNotExist)
	}
}

// parse reads YAML. Beside its value it returns the strings that are no templates,
// but are the author's to use as expressions, if the text is trusted.
func (c *conversation) parse(q *value.Dict) (any, error) {
	loader := *c.helper.project.YAML
	loader.Template = nil
	written := []any{}
	if field[bool](q, "trusted") {
		loader.Template = func(src string, pos yaml.Pos) any {
			if jinja.HasTemplate(src) {
				return jinja.NewTemplate(src, jinja.Pos(pos))
			}
			written = append(written, src)
			return src
		}
	}
	root, err := loader.ParseData(field[string](q, "file"), []byte(field[string](q, "text")))
	if err != nil {
		return nil, err
	}
	parsed := root.Value()
	return jinja.Tuple{parsed, written}, nil
}

// show passes on what a plugin displays.
func (c *conversation) show(level, text string) {
	switch {
	case level == "output" && c.host != nil:
		c.host.Print(text)
	case c.jinja.Warn != nil:
		c.jinja.Warn(text)
	}
}
