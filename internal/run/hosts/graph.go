// Package hosts is the graph of an inventory's hosts and groups, and the
// patterns that select from it.
package hosts

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/drover/drover/internal/value"
)

// The groups that every graph has.
const (
	All       = "all"
	Ungrouped = "ungrouped"
)

// Host is one machine of the inventory.
type Host struct {
	Name string
	Vars *value.Dict

	groups []*Group
}

// Groups returns the groups that h joined itself. The caller must not change the list.
func (h *Host) Groups() []*Group { return h.groups }

func (h *Host) ungrouped() bool {
	return !slices.ContainsFunc(h.groups, func(g *Group) bool { return g.Name != All && g.Name != Ungrouped })
}

// Group is a named set of hosts and other groups.
type Group struct {
	Name string
	Vars *value.Dict
	// Priority orders groups of one depth: the higher one's variables win. It starts at 1.
	Priority int

	graph    *Graph
	depth    int
	hosts    []*Host
	parents  []*Group
	children []*Group
}

// Children returns the groups directly under g; those with no other parent are
// under "all". The caller must not change the list.
func (g *Group) Children() []*Group {
	if g.Name != All {
		return g.children
	}
	children := slices.Clone(g.children)
	for _, other := range g.graph.groups {
		if other != g && len(other.parents) == 0 {
			children = append(children, other)
		}
	}
	return children
}

// Nested is Children without those that are under "all" only for want of another parent.
func (g *Group) Nested() []*Group { return g.children }

// Hosts returns the hosts directly in g; those with no other group are in
// "ungrouped". The caller must not change the list.
func (g *Group) Hosts() []*Host {
	if g.Name != Ungrouped {
		return g.hosts
	}
	hosts := slices.DeleteFunc(slices.Clone(g.hosts), func(h *Host) bool { return !h.ungrouped() })
	for _, h := range g.graph.hosts {
		if h.ungrouped() && !slices.Contains(h.groups, g) {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// Graph holds hosts and groups. Any number of goroutines may read it at once;
// AddHost, AddGroup, Join, JoinController and Nest need exclusive access.
type Graph struct {
	// Implicit, once set, is the name of the localhost that the graph does not list.
	Implicit string

	// controller is the implicit localhost, once it has joined a group. It is in that
	// group and those above it, but not in "all", and not among the hosts.
	controller *Host

	hosts       []*Host
	groups      []*Group
	hostByName  map[string]*Host
	groupByName map[string]*Group

	mu      sync.Mutex
	members map[*Group]*value.Names
}

// New returns a graph with only the groups "all" and "ungrouped".
func New() *Graph {
	g := new(Graph)
	g.Clear()
	return g
}

// Clear makes g as New returns it. It needs exclusive access.
func (g *Graph) Clear() {
	*g = Graph{hostByName: map[string]*Host{}, groupByName: map[string]*Group{}}
	all := g.AddGroup(All)
	ungrouped := g.AddGroup(Ungrouped)
	all.depth = 0
	link(all, ungrouped)
}

// Host returns the named host, or nil.
func (g *Graph) Host(name string) *Host { return g.hostByName[name] }

// Group returns the named group, or nil.
func (g *Graph) Group(name string) *Group { return g.groupByName[name] }

// Hosts returns the hosts in order of definition. The caller must not change the list.
func (g *Graph) Hosts() []*Host { return g.hosts }

// Groups returns the groups in order of definition. The caller must not change the list.
func (g *Graph) Groups() []*Group { return g.groups }

// AddHost returns the named host, adding it if it is new.
func (g *Graph) AddHost(name string) *Host {
	h := g.hostByName[name]
	if h == nil {
		h = &Host{Name: name, Vars: &value.Dict{}}
		if g.isController(name) {
			h = g.controller // which is listed from now on, and keeps its groups
			g.controller = nil
		}
		g.hostByName[name] = h
		g.hosts = append(g.hosts, h)
		g.members = nil
	}
	return h
}

// AddGroup returns the named group, adding it if it is new.
func (g *Graph) AddGroup(name string) *Group {
	group := g.groupByName[name]
	if group == nil {
		group = &Group{Name: name, Vars: &value.Dict{}, Priority: 1, graph: g, depth: 1}
		g.groupByName[name] = group
		g.groups = append(g.groups, group)
	}
	return group
}

// Join puts a host in a group, adding either if it is new.
func (g *Graph) Join(host, group string) (changed bool) {
	return g.join(g.AddHost(host), g.AddGroup(group))
}

// JoinController puts the implicit localhost in a group, without listing it as a host.
func (g *Graph) JoinController(name, group string) {
	if g.controller == nil {
		g.controller = &Host{Name: name, Vars: &value.Dict{}}
	}
	g.join(g.controller, g.AddGroup(group))
}

func (g *Graph) isController(name string) bool {
	return g.controller != nil && g.controller.Name == name
}

func (g *Graph) join(h *Host, to *Group) (changed bool) {
	if slices.Contains(h.groups, to) {
		return false
	}
	h.groups = append(h.groups, to)
	to.hosts = append(to.hosts, h)
	g.members = nil
	return true
}

// Nest puts child under parent, adding either if it is new. It refuses a cycle.
func (g *Graph) Nest(parent, child string) (changed bool, err error) {
	if parent == child {
		return false, fmt.Errorf("group '%s' cannot be its own child", child)
	}
	p := g.AddGroup(parent)
	c := g.AddGroup(child)
	if slices.Contains(c.parents, p) {
		return false, nil
	}
	if child == All || slices.Contains(reach([]*Group{p}, parentsOf), c) {
		return false, fmt.Errorf("group '%s' cannot be a child of '%s': that makes a cycle", child, parent)
	}
	link(p, c)
	g.members = nil
	return true, nil
}

func link(parent, child *Group) {
	parent.children = append(parent.children, child)
	child.parents = append(child.parents, parent)
	child.deepen(parent.depth + 1)
}

func (g *Group) deepen(depth int) {
	if depth <= g.depth {
		return
	}
	g.depth = depth
	for _, child := range g.children {
		child.deepen(depth + 1)
	}
}

// Members returns the hosts of a group and of its descendants, nearest first.
// An unknown group has none. The result is shared until the graph changes.
func (g *Graph) Members(group string) *value.Names {
	root := g.groupByName[group]
	if root == nil {
		return value.NewNames(nil)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.members == nil {
		g.members = map[*Group]*value.Names{}
	}
	if g.members[root] == nil {
		g.members[root] = value.NewNames(memberNames(root))
	}
	return g.members[root]
}

func memberNames(root *Group) []string {
	var names []string
	for _, group := range reach([]*Group{root}, (*Group).Children) {
		for _, h := range group.Hosts() {
			if root.Name != All || h != root.graph.controller {
				names = append(names, h.Name)
			}
		}
	}
	return Distinct(names)
}

// GroupsOf returns every group that holds the host, weakest variables first:
// by depth, priority and name. An unknown host has only "all".
func (g *Graph) GroupsOf(host string) []*Group {
	direct := []*Group{g.groupByName[All]}
	h := g.hostByName[host]
	if g.isController(host) {
		h = g.controller
	}
	if h == nil {
		return direct
	}
	if h.ungrouped() {
		direct = append(direct, g.groupByName[Ungrouped])
	}
	for _, group := range h.groups {
		if group.Name != All && group.Name != Ungrouped {
			direct = append(direct, group)
		}
	}
	groups := reach(direct, parentsOf)
	slices.SortFunc(groups, func(a, b *Group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name))
	})
	return groups
}

func parentsOf(g *Group) []*Group { return g.parents }

// reach extends groups, breadth first, with all that next leads to.
func reach(groups []*Group, next func(*Group) []*Group) []*Group {
	seen := map[*Group]bool{}
	for _, g := range groups {
		seen[g] = true
	}
	for i := 0; i < len(groups); i++ {
		for _, g := range next(groups[i]) {
			if !seen[g] {
				seen[g] = true
				groups = append(groups, g)
			}
		}
	}
	return groups
}

// Distinct removes repeats in place, keeping the first of each.
func Distinct(names []string) []string {
	seen := make(map[string]bool, len(names))
	return slices.DeleteFunc(names, func(name string) bool {
		repeat := seen[name]
		seen[name] = true
		return repeat
	})
}
