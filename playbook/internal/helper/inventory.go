package helper

import (
	"errors"
	"fmt"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// Source is a source of inventory, as a plugin gets it.
type Source struct {
	// Name is a full path, or else the text that the user gave.
	Name string
	// Earlier are the sources that have been read.
	Earlier []string
	// Basedir is the playbook's folder, or else the working directory.
	Basedir   string
	ExtraVars *value.Dict
	// Refresh says that the plugin must not use its cache.
	Refresh bool
}

// Parse has the inventory plugin change g, and reports whether it takes the source. c is for the plugin's templates.
func (p Plugin) Parse(c jinja.Context, g *hosts.Graph, source Source) (bool, error) {
	members := value.NewDict(
		"source", source.Name, "earlier", value.Of(append([]string{}, source.Earlier...)), "basedir", source.Basedir,
		"extra_vars", source.ExtraVars.Clone(), "refresh", source.Refresh, "inventory", describeGraph(g),
	)
	reply, err := p.run(c.Ctx, call{do: "inventory", members: members, jinja: c})
	if reply == nil || err != nil {
		return false, err
	}
	described, err := dictionary(reply)
	if err != nil {
		return false, err
	}
	return true, rebuild(g, described)
}

// describeGraph lists each host as its name and variables, and each group as those, its priority, hosts and children.
func describeGraph(g *hosts.Graph) *value.Dict {
	allHosts := []any{}
	for _, h := range g.Hosts() {
		allHosts = append(allHosts, []any{h.Name, h.Vars.Clone()})
	}
	groups := []any{}
	for _, group := range g.Groups() {
		members := []any{}
		children := []any{}
		// Ansible fills in ungrouped only after the last source.
		if group.Name != hosts.Ungrouped {
			for _, h := range group.Hosts() {
				members = append(members, h.Name)
			}
		}
		for _, child := range group.Nested() {
			children = append(children, child.Name)
		}
		groups = append(groups, []any{group.Name, group.Vars.Clone(), group.Priority, members, children})
	}
	return value.NewDict("hosts", allHosts, "groups", groups)
}

// rebuild undoes describeGraph. It starts afresh, since a plugin may remove hosts and groups.
func rebuild(g *hosts.Graph, described *value.Dict) error {
	g.Clear()
	for _, entry := range field[[]any](described, "hosts") {
		parts := decode.Items(entry)
		vars, _ := parts[1].(*value.Dict)
		host := g.AddHost(decode.Text(parts[0]))
		for name, v := range vars.All() {
			if _, omitted := v.(value.Omit); !omitted {
				host.Vars.Set(name, v)
			}
		}
	}
	groups := field[[]any](described, "groups")
	for _, entry := range groups {
		parts := decode.Items(entry)
		group := g.AddGroup(decode.Text(parts[0]))
		vars, _ := parts[1].(*value.Dict)
		group.Vars.Update(vars)
		group.Priority, _ = parts[2].(int)
		for _, host := range decode.Texts(decode.Items(parts[3])) {
			g.Join(host, group.Name)
		}
	}
	for _, entry := range groups {
		parts := decode.Items(entry)
		for _, child := range decode.Texts(decode.Items(parts[4])) {
			if _, err := g.Nest(decode.Text(parts[0]), child); err != nil {
				return fmt.Errorf("the plugin's groups: %w", err)
			}
		}
	}
	return nil
}

// Folder is what a vars plugin is asked about.
type Folder struct {
	// Path is that of an inventory's folder if OfInventory is set, and otherwise a playbook's.
	Path        string
	OfInventory bool
	Basedir     string
	authored.Entities
}

// Variables returns what the vars plugin has for a folder. enabled says that the settings name the plugin, without which some do not run.
func (p Plugin) Variables(c jinja.Context, folder Folder, enabled bool) (*value.Dict, error) {
	members := value.NewDict(
		"source", folder.Path, "of_inventory", folder.OfInventory, "basedir", folder.Basedir, "enabled", enabled,
		"groups", value.Of(append([]string{}, folder.Groups...)), "host", folder.Host, "version", folder.Version,
	)
	reply, err := p.run(c.Ctx, call{do: "vars", members: members, jinja: c, inventory: folder.Inventory})
	if err != nil {
		return nil, err
	}
	return dictionary(reply)
}

// dictionary returns a plugin's reply, which must be a dictionary, with lists for its tuples.
func dictionary(reply any) (*value.Dict, error) {
	d, ok := withoutTuples(reply).(*value.Dict)
	if !ok {
		return nil, errors.New("the plugin has returned something that is no dictionary")
	}
	return d, nil
}

// withoutTuples changes a decoded value in place.
func withoutTuples(v any) any {
	switch v := v.(type) {
	case jinja.Tuple:
		return withoutTuples([]any(v))
	case []any:
		for i := range v {
			v[i] = withoutTuples(v[i])
		}
	case *value.Dict:
		for key, member := range v.All() {
			v.Set(key, withoutTuples(member))
		}
	}
	return v
}
