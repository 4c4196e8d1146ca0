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

func (p *place) readCall(f *fields, keywords []string) (*call, error) {
	c := &call{place: p, node: f.node}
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
	c.node, c.name = pair.Key, keyOf(pair)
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
		case len(forms) > 1 && suggest(name, keywords) != "" && (!known || len(p.collections) > 0 && !p.isCertain(name)):
			return pair, invalidKeyword(pair, "a Task", keywords)
		case !known && len(forms) == 1:
			return pair, pair.Key.Errorf("couldn't resolve module/action '%s'%s", name, suggest(short(name), append(p.finder.ActionNames(), structural...)))
		case !known:
			return pair, pair.Key.Errorf("'%s' is neither a keyword of a task nor an action; if it is an argument, indent it under the action", name)
		}
	}
	if len(forms) > 1 {
		return forms[1], forms[1].Key.Errorf("conflicting action statements: %s, %s", keyOf(forms[0]), keyOf(forms[1]))
	}
	return forms[0], nil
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
	end := strings.IndexAny(text, " \t\n")
	if strings.HasPrefix(text, "{{") {
		end = strings.Index(text, "}}") + 2
	}
	if end < 2 || end > len(text) {
		end = len(text)
	}
	if c.name = text[:end]; c.name == "" {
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

func (c *call) readText(text string, node *yaml.Node) error {
	isCommand := slices.Contains(commands, short(c.name))
	pairs, raw, err := kv.Parse(text, isCommand)
	if err != nil {
		return err
	}
	wrap := func(text string) any {
		if node.Unsafe {
			return text
		}
		return c.text(text, node.Pos)
	}
	args := value.NewDict()
	for _, pair := range pairs {
		args.Set(pair.Key, wrap(pair.Value))
	}
	if whole, ok := wrap(raw).(*jinja.Template); ok && !isCommand && strings.HasPrefix(raw, "{{") && !c.takesFreeForm() {
		c.args = append(c.args, whole)
	} else if raw != "" {
		args.Set(freeForm, wrap(raw))
	}
	c.args = append(c.args, args)
	return nil
}

func (c *call) takesFreeForm() bool {
	plugin, ok := c.names().Native(c.name)
	if ok {
		_, ok = decode.FieldFor(plugin, freeForm)
	}
	return ok || slices.Contains(structural, short(c.name))
}
