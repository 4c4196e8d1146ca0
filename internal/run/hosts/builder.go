package hosts

import (
	"errors"
	"fmt"
)

// Builder makes a graph from declarations in any order, and checks them.
type Builder struct {
	hosts, groups []declaration
}

type declaration struct {
	name            string
	links, children []string
}

// Host declares a host and the groups that it is in.
func (b *Builder) Host(name string, groups []string) {
	b.hosts = append(b.hosts, declaration{name: name, links: groups})
}

// Group declares a group and its members.
func (b *Builder) Group(name string, hosts, children []string) {
	b.groups = append(b.groups, declaration{name, hosts, children})
}

// Build returns the graph, or the first mistake in the declarations.
func (b *Builder) Build() (*Graph, error) {
	g := New()
	if err := declare("host", b.hosts, func(name string) { g.AddHost(name) }); err != nil {
		return nil, err
	}
	if err := declare("group", b.groups, func(name string) { g.AddGroup(name) }); err != nil {
		return nil, err
	}
	for _, group := range b.groups {
		if err := fill(g, group); err != nil {
			return nil, fmt.Errorf("inventory: group %q: %w", group.name, err)
		}
	}
	for _, host := range b.hosts {
		for _, group := range host.links {
			if group == "" {
				return nil, fmt.Errorf("inventory: host %q is in a group with no name", host.name)
			}
			g.Join(host.name, group)
		}
	}
	return g, nil
}

func declare(kind string, list []declaration, add func(name string)) error {
	seen := make(map[string]bool, len(list))
	for i, d := range list {
		if d.name == "" {
			return fmt.Errorf("inventory: %s %d has no name", kind, i)
		}
		if seen[d.name] {
			return fmt.Errorf("inventory: duplicate %s %q", kind, d.name)
		}
		seen[d.name] = true
		add(d.name)
	}
	return nil
}

func fill(g *Graph, group declaration) error {
	for _, host := range group.links {
		if g.Host(host) == nil {
			return fmt.Errorf("no host is named %q", host)
		}
		g.Join(host, group.name)
	}
	for _, child := range group.children {
		if child == "" {
			return errors.New("a child has no name")
		}
		if _, err := g.Nest(group.name, child); err != nil {
			return err
		}
	}
	return nil
}
