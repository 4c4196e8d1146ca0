package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// registry is a run's own copy of the inventory.
type registry struct {
	source    *authored.Inventory
	localhost connection.Dialer
	enclosure enclosure
	// forPlugins is what vars plugins run in. It lasts as long as the run.
	forPlugins jinja.Context

	mu      sync.RWMutex
	graph   *hosts.Graph
	hosts   map[string]*host
	version int // of the graph's variables and nesting

	// What tasks have done to the graph, to repeat after a refresh.
	additions []addition
	joins     []groupJoin
}

// addition is a host that a task adds.
type addition struct {
	result.AddHost
	merge bool // its dictionaries are merged with those that the host has
}

// groupJoin is a host's joining of a group.
type groupJoin struct {
	host string
	result.JoinGroup
}

func newRegistry(inv inventory.Inventory, task *scope.Task) (*registry, error) {
	var b hosts.Builder
	for _, h := range inv.Hosts {
		b.Host(h.Name, h.Groups)
	}
	for _, g := range inv.Groups {
		b.Group(g.Name, g.Hosts, g.Children)
	}
	graph, err := b.Build()
	if err != nil {
		return nil, err
	}
	reg := &registry{graph: graph, localhost: inv.Localhost, hosts: make(map[string]*host, len(inv.Hosts))}
	reg.forPlugins = jinja.Context{Ctx: context.Background(), Cache: task.Cache}
	reg.enclosure.noteInventory(inv)
	reg.source, _ = inv.Source.(*authored.Inventory)
	if reg.source == nil {
		reg.source = &authored.Inventory{}
	}
	for _, h := range inv.Hosts {
		graph.Host(h.Name).Vars = authored.Vars(task, h.Vars)
		reg.hosts[h.Name] = &host{name: h.Name, dialer: h.Dialer}
	}
	for _, g := range inv.Groups {
		group := graph.Group(g.Name)
		group.Vars = authored.Vars(task, g.Vars)
		group.Priority = cmp.Or(g.Priority, 1)
	}
	return reg, nil
}

// host returns the state of any host, making it for one that is only delegated to.
func (reg *registry) host(name string) *host {
	reg.mu.RLock()
	h := reg.hosts[name]
	reg.mu.RUnlock()
	if h != nil {
		return h
	}
	reg.mu.Lock()
	defer reg.mu.Unlock()
	// Another turn may have made it between the two locks.
	if reg.hosts[name] == nil {
		reg.hosts[name] = &host{name: name}
	}
	return reg.hosts[name]
}

// known returns every host that has state, sorted by name.
func (reg *registry) known() []*host {
	reg.mu.RLock()
	defer reg.mu.RUnlock()
	return slices.SortedFunc(maps.Values(reg.hosts), func(a, b *host) int { return strings.Compare(a.name, b.name) })
}

// listed reports whether the inventory has the host.
func (reg *registry) listed(name string) bool {
	_, ok := reg.entry(name)
	return ok
}

// entry returns the variables that the inventory lists with the host itself.
func (reg *registry) entry(name string) (*value.Dict, bool) {
	reg.mu.RLock()
	defer reg.mu.RUnlock()
	if h := reg.graph.Host(name); h != nil {
		return h.Vars, true
	}
	return nil, false
}

func (reg *registry) dialer(h *host) connection.Dialer {
	reg.mu.RLock()
	defer reg.mu.RUnlock()
	if h.dialer == nil && hosts.IsLocalhost(h.name) && reg.graph.Host(h.name) == nil {
		return reg.localhost
	}
	return h.dialer
}

func (reg *registry) match(pattern string) (names, unmatched []string, err error) {
	reg.mu.RLock()
	defer reg.mu.RUnlock()
	return reg.graph.Match(pattern)
}

// controllerName returns the one name of the host that alias, a name of the controller, stands for.
func (reg *registry) controllerName(alias string) string {
	reg.mu.RLock()
	defer reg.mu.RUnlock()
	return reg.graph.Localhost(alias)
}

// delegate returns the host that a task means when it delegates to name. As in a
// pattern, the controller's names all stand for one host, which the inventory may
// list. A Dialer that the program gave for the controller beats that entry.
func (reg *registry) delegate(name string) *host {
	if !hosts.IsLocalhost(name) || reg.listed(name) {
		return reg.host(name)
	}
	one := reg.controllerName(name)
	if reg.localhost != nil && reg.listed(one) {
		return reg.host(name)
	}
	return reg.host(one)
}

// keepController has later patterns know the implicit localhost by the name that it has among names.
func (reg *registry) keepController(names []string) {
	if i := slices.IndexFunc(names, hosts.IsLocalhost); i >= 0 {
		reg.mu.Lock()
		defer reg.mu.Unlock()
		reg.graph.Implicit = cmp.Or(reg.graph.Implicit, names[i])
	}
}

// members returns a group's hosts, or nil if there is no such group.
func (reg *registry) members(group string) *value.Names {
	reg.mu.RLock()
	defer reg.mu.RUnlock()
	if reg.graph.Group(group) == nil {
		return nil
	}
	return reg.graph.Members(group)
}

// hostNames lists the inventory's hosts in the order that they were added.
func (reg *registry) hostNames() []string {
	reg.mu.RLock()
	defer reg.mu.RUnlock()
	var names []string
	for _, h := range reg.graph.Hosts() {
		names = append(names, h.Name)
	}
	return names
}

func (reg *registry) groupNames() []string {
	reg.mu.RLock()
	defer reg.mu.RUnlock()
	var names []string
	for _, g := range reg.graph.Groups() {
		names = append(names, g.Name)
	}
	return names
}

func implicitLocalhost() *value.Dict {
	return value.NewDict("ansible_connection", "local", "ansible_host", "127.0.0.1",
		"ansible_python_interpreter", jinja.NewTemplate("{{ ansible_playbook_python | default('python3') }}", jinja.Pos{}))
}
