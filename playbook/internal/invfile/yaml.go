package invfile

import (
	"fmt"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/value"
)

func (r reader) yaml(root *yaml.Node) error {
	if plugin, ok := root.Get("plugin").Text(); ok {
		return errorAt(root.Get("plugin"), r.byPlugin("auto", plugin))
	}
	if err := r.allow("yaml"); err != nil {
		return err
	}
	return eachEntry(root, "an inventory", r.yamlGroup)
}

// eachEntry visits a mapping with names as keys. A null has no entries.
func eachEntry(n *yaml.Node, what string, visit func(name string, key, val *yaml.Node) error) error {
	if n.IsNull() {
		return nil
	}
	if n.Kind != yaml.Map {
		return n.Errorf("%s must be a mapping", what)
	}
	for _, p := range n.Pairs {
		name, err := nameOf(p.Key)
		if err == nil {
			err = visit(name, p.Key, p.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func nameOf(n *yaml.Node) (string, error) {
	name, _ := n.Text()
	if name == "" {
		return "", n.Errorf("a name must be text that is not empty; put a number in quotes")
	}
	return name, nil
}

// eachMember is eachEntry where a lone name may stand for the mapping.
func eachMember(n *yaml.Node, what string, visit func(name string, key, val *yaml.Node) error) error {
	if name, _ := n.Text(); name != "" {
		return visit(name, n, nil)
	}
	return eachEntry(n, what, visit)
}

func (r reader) yamlGroup(group string, _, body *yaml.Node) error {
	r.graph.AddGroup(group)
	return eachEntry(body, "group '"+group+"'", func(section string, key, val *yaml.Node) error {
		switch section {
		case "vars":
			return r.groupVars(group, val)
		case "hosts":
			return r.yamlHosts(group, val)
		case "children":
			return r.yamlChildren(group, val)
		}
		r.Warn(fmt.Sprintf("%s: Skipping unexpected key '%s' in group '%s': only vars, children and hosts are valid",
			key.Pos, section, group))
		return nil
	})
}

func (r reader) groupVars(group string, n *yaml.Node) error {
	vars, err := variables(n)
	for key, val := range vars.All() {
		if err := r.setGroupVar(r.graph.Group(group), key, val); err != nil {
			return n.Errorf("%w", err)
		}
	}
	return err
}

func (r reader) yamlHosts(group string, n *yaml.Node) error {
	return eachMember(n, "a group's hosts", func(entry string, key, val *yaml.Node) error {
		vars, err := variables(val)
		if err != nil {
			return err
		}
		return errorAt(key, r.addHosts(entry, group, vars))
	})
}

func (r reader) yamlChildren(group string, n *yaml.Node) error {
	return eachMember(n, "a group's children", func(child string, key, val *yaml.Node) error {
		if err := r.yamlGroup(child, key, val); err != nil {
			return err
		}
		_, err := r.graph.Nest(group, child)
		return errorAt(key, err)
	})
}

func errorAt(n *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return n.Errorf("%w", err)
}

// variables returns a mapping's value, or nil for null and the empty list.
func variables(n *yaml.Node) (*value.Dict, error) {
	if n.IsNull() || n.Kind == yaml.List && len(n.Items) == 0 {
		return nil, nil
	}
	vars, ok := n.Value().(*value.Dict)
	if !ok {
		return nil, n.Errorf("variables must be a mapping of names to values, as in `name: value`")
	}
	return vars, nil
}
