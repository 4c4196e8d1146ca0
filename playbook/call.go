package playbook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/finder"
)

const freeForm = decode.FreeFormKey

var (
	structural = strings.Fields("import_tasks import_role include_tasks include_role")
	// commands take free text, in which only a few key=value pairs are options.
	commands = strings.Fields("command shell raw script win_command win_shell ansible.windows.win_command ansible.windows.win_shell")
)

// call is a task's action and its arguments, in whichever form they were written.
type call struct {
	*place
	node  *yaml.Node
	name  string
	local bool
	// args has mappings, and templates that give one; the last wins.
	args []any
	// meaning is what name means. It is set by bind.
	meaning finder.Action
	// dynamic is set if the action or the names of its arguments are known only at run time.
	dynamic bool
}

// readCall reads the action of a task that may have these keywords.
func (p *place) readCall(f *fields, keywords []string) (*call, error) {
	c := &call{place: p, node: f.node}
	// The args keyword comes first, since Ansible lets the action's own arguments beat it.
	if node := f.get("args"); !node.IsNull() {
		c.args = append(c.args, node.Value())
	}
	forms := slices.Clone(f.other)
	for _, keyword := range []string{"action", "local_action"} {
		if pair, ok := f.known[keyword]; ok {
			forms = append(forms, pair)
		}
	}
	pair, err := p.soleAction(f, forms, keywords)
	if err != nil {
		return nil, err
	}
	c.node = pair.Key
	c.name = keyOf(pair)
	if c.name == "action" || c.name == "local_action" {
		c.local = c.name == "local_action"
		return c, at(pair.Value, c.readNamed(pair.Value))
	}
	return c, at(pair.Key, c.readArgs(pair.Value))
}

// soleAction picks the action from the keys that are not keywords, or explains why it cannot.
func (p *place) soleAction(f *fields, forms []yaml.Pair, keywords []string) (yaml.Pair, error) {
	if len(forms) == 0 {
		return yaml.Pair{}, f.node.Errorf("no module/action detected in task")
	}
	for _, pair := range forms {
		name := keyOf(pair)
		if slices.Contains(keywords, name) || slices.Contains(structural, short(name)) {
			continue
		}
		_, known := p.action(name)
		switch {
		case short(name) == "include":
			return pair, pair.Key.Errorf("the 'include' action was removed from Ansible; use include_tasks or import_tasks")
		case len(forms) > 1 && p.isMisspeltKeyword(name, keywords):
			return pair, invalidKeyword(pair, "a Task", keywords)
		case !known && len(forms) == 1:
			hint := suggest(short(name), append(p.finder.ActionNames(), structural...))
			return pair, pair.Key.Errorf("couldn't resolve module/action '%s'%s", name, hint)
		case !known:
			return pair, pair.Key.Errorf("'%s' is neither a keyword of a task nor an action; if it is an argument, indent it under the action", name)
		}
	}
	if len(forms) > 1 {
		return forms[1], forms[1].Key.Errorf("conflicting action statements: %s, %s", keyOf(forms[0]), keyOf(forms[1]))
	}
	return forms[0], nil
}

// isMisspeltKeyword reports whether a key is near a keyword, and is not sure to be an action.
func (p *place) isMisspeltKeyword(name string, keywords []string) bool {
	if suggest(name, keywords) == "" {
		return false
	}
	_, known := p.action(name)
	// Under the collections keyword, any name could be a module.
	return !known || len(p.collections) > 0 && !p.isCertain(name)
}

// isCertain reports whether name is an action by more than the collections keyword.
func (p *place) isCertain(name string) bool {
	outside := *p
	outside.collections = nil
	_, known := outside.action(name)
	return known
}

// readNamed reads the value of action or local_action, which names the action itself.
func (c *call) readNamed(node *yaml.Node) error {
	text, isText := node.Text()
	if !isText {
		text, _ = node.Get("module").Text()
	}
	text = strings.TrimSpace(text)
	// The name is the first word, or a whole template, which may have spaces in it.
	end := strings.IndexAny(text, " \t\n")
	if strings.HasPrefix(text, "{{") {
		end = strings.Index(text, "}}") + 2
	}
	if end < 2 || end > len(text) {
		end = len(text)
	}
	c.name = text[:end]
	if c.name == "" {
		return fmt.Errorf("no module/action detected in task")
	}
	if given, ok := node.Value().(*value.Dict); ok {
		args := given.Clone()
		if inner, ok := args.Get("args"); ok {
			c.args = append(c.args, inner)
		}
		args.Delete("module")
		args.Delete("args")
		c.args = append(c.args, args)
	}
	return c.readText(strings.TrimSpace(text[end:]), node)
}

func (c *call) readArgs(node *yaml.Node) error {
	if text, ok := node.Text(); ok {
		return c.readText(text, node)
	}
	switch v := node.Value().(type) {
	case nil:
	case *value.Dict:
		c.args = append(c.args, v)
	case value.Secret:
		c.args = append(c.args, value.NewDict(freeForm, v))
	default:
		return fmt.Errorf("the arguments of '%s' must be a mapping or text", c.name)
	}
	return nil
}

// readText reads arguments that are written as key=value pairs, free text or both.
func (c *call) readText(text string, node *yaml.Node) error {
	key := argumentText{node, text, c.name, c.takesFreeForm()}
	layers, err := remembered(&c.expansion.arguments, key, func() ([]any, error) { return c.parseText(text, node) })
	c.args = append(c.args, layers...)
	return err
}

// argumentText is all that decides what a text of arguments means. Through an alias, two actions may have one node.
type argumentText struct {
	node         *yaml.Node
	text, action string
	freeForm     bool
}

func (c *call) parseText(text string, node *yaml.Node) ([]any, error) {
	isCommand := slices.Contains(commands, short(c.name))
	pairs, raw, err := kv.Parse(text, isCommand)
	if err != nil {
		return nil, err
	}
	asValue := func(text string) any {
		// Text that is tagged !unsafe holds no templates.
		if node.Unsafe {
			return text
		}
		return c.text(text, node.Pos)
	}
	args := value.NewDict()
	for _, pair := range pairs {
		args.Set(pair.Key, asValue(pair.Value))
	}
	whole, isTemplate := asValue(raw).(*jinja.Template)
	if isTemplate && !isCommand && strings.HasPrefix(raw, "{{") && !c.takesFreeForm() {
		// Ansible takes `copy: "{{ args }}"` as a mapping of arguments, below the key=value pairs.
		return []any{whole, args}, nil
	}
	if raw != "" {
		args.Set(freeForm, asValue(raw))
	}
	return []any{args}, nil
}

// takesFreeForm reports whether the action takes text without a name.
func (c *call) takesFreeForm() bool {
	plugin, ok := c.names().Native(c.name)
	if ok {
		_, ok = decode.FieldFor(plugin, freeForm)
	}
	return ok || slices.Contains(structural, short(c.name))
}
