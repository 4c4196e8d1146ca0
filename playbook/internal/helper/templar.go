package helper

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// This file does the work of Ansible's templar and loader.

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
	trusted := c.isAuthored(text) || field[bool](q, "trusted")
	switch {
	case !trusted && field[bool](q, "or_text"):
		return text, nil
	case !trusted:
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
		if c.parsed == nil {
			c.parsed = map[string]bool{}
		}
		loader.Template = func(src string, pos yaml.Pos) any {
			if jinja.HasTemplate(src) {
				return jinja.NewTemplate(src, jinja.Pos(pos))
			}
			written = append(written, src)
			c.parsed[src] = true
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
