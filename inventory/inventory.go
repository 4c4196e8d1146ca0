// Package inventory describes the hosts that plays run on, and their groups.
package inventory

import (
	"fmt"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/hosts"
)

// Inventory is plain data. A run works on its own copy, so runs can share one
// Inventory and none changes it.
type Inventory struct {
	Hosts []Host
	// Groups need only list those with variables, children or hosts of their own.
	// "all" and "ungrouped" always exist.
	Groups []Group
	// Localhost reaches the controller when a play or a delegation names
	// "localhost" and Hosts does not list it. Usually it is local.Dialer{}.
	// Among the fakes of package drovertest, nil means a fake controller.
	Localhost connection.Dialer
	// Source is set by the playbook package, which adds group_vars, host_vars and
	// connection variables through it. Leave it as it is.
	Source fmt.Stringer
}

// Host is one target.
type Host struct {
	// Name is what patterns, events and inventory_hostname call the host.
	Name string
	// Dialer reaches the host. It may be nil only if the inventory or every play
	// was loaded from files; then connection variables decide.
	Dialer connection.Dialer
	// Groups lists the groups that the host is in.
	Groups []string
	// Vars beat the variables of the host's groups. They may hold action.Template values.
	Vars map[string]any
}

// Group is a named set of hosts and other groups.
type Group struct {
	Name string
	// Hosts come first in the group, before those that name it themselves.
	Hosts    []string
	Children []string
	// Vars beat those of the group's parents.
	Vars map[string]any
	// Priority orders groups of equal depth: the higher one's variables win. Zero means 1.
	Priority int
}

// Match returns the names of the hosts that an Ansible host pattern selects, such
// as "web:&prod:!web3", in the order that a play would take them. It returns an
// error if the pattern or the inventory is malformed.
func (inv Inventory) Match(pattern string) ([]string, error) {
	g, err := inv.graph()
	if err != nil {
		return nil, err
	}
	names, _, err := g.Match(pattern)
	return names, err
}

func (inv Inventory) graph() (*hosts.Graph, error) {
	var b hosts.Builder
	for _, h := range inv.Hosts {
		b.Host(h.Name, h.Groups)
	}
	for _, g := range inv.Groups {
		b.Group(g.Name, g.Hosts, g.Children)
	}
	return b.Build()
}
