package engine

import (
	"context"
	"fmt"
	"reflect"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// This file changes the run's inventory, for add_host, group_by and refresh_inventory.

// addHost reports whether the inventory lacked any of add.
func (reg *registry) addHost(add addition) (changed bool, _ error) {
	dialer, ok := add.Dialer.(connection.Dialer)
	if add.Name == "" || add.Dialer != nil && !ok {
		return false, fmt.Errorf("cannot add host %q: it needs a name, and its Dialer must be a connection.Dialer", add.Name)
	}
	reg.enclosure.note(dialer)
	h := reg.host(add.Name)
	// Converting may call the program's code, so it is not done under the lock.
	add.Vars = value.Map(value.Of(add.Vars).(*value.Dict))
	reg.mu.Lock()
	defer reg.mu.Unlock()
	if dialer != nil {
		h.dialer = dialer
	}
	reg.version++
	reg.additions = append(reg.additions, add)
	return addTo(reg.graph, add), nil
}

func addTo(g *hosts.Graph, add addition) (changed bool) {
	if g.Host(add.Name) == nil {
		changed = g.Join(add.Name, hosts.All) // which, as in Ansible, lists it before the hosts of all's subgroups
	}
	entry := g.AddHost(add.Name)
	for name, v := range add.Vars {
		had, known := entry.Vars.Get(name)
		changed = changed || !known || !reflect.DeepEqual(value.Plain(had), value.Plain(v))
	}
	// Running tasks read the old variables without the lock.
	entry.Vars = entry.Vars.Clone()
	entry.Vars.Overlay(value.Of(add.Vars).(*value.Dict), add.merge)
	for _, group := range add.Groups {
		joined := g.Join(add.Name, group)
		changed = changed || joined
	}
	return changed
}

func (reg *registry) joinGroup(name string, effect result.JoinGroup) error {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	reg.version++
	join := groupJoin{name, effect}
	if err := join.applyTo(reg.graph); err != nil {
		return err
	}
	reg.joins = append(reg.joins, join)
	return nil
}

func (join groupJoin) applyTo(g *hosts.Graph) error {
	listed := g.Host(join.host) != nil
	if !listed && !hosts.IsLocalhost(join.host) {
		return nil // A refresh has taken the host out, and its groups must not bring it back.
	}
	for _, parent := range join.Parents {
		if _, err := g.Nest(parent, join.Group); err != nil {
			return err
		}
	}
	if listed {
		g.Join(join.host, join.Group)
	} else {
		g.JoinController(join.host, join.Group)
	}
	return nil
}

// refresh reads the inventory's sources again. The hosts and groups that tasks added outlast it.
func (reg *registry) refresh(ctx context.Context) error {
	if reg.source.Reload == nil {
		return nil
	}
	graph, err := reg.source.Reload(ctx)
	if err != nil {
		return err
	}
	// The sources' groups come before those of tasks, which decides the order of all's hosts.
	for _, group := range graph.Group(hosts.All).Children() {
		if _, err := graph.Nest(hosts.All, group.Name); err != nil {
			return err
		}
	}
	reg.mu.Lock()
	defer reg.mu.Unlock()
	// As in Ansible, all hosts are added before any joins a group.
	for _, add := range reg.additions {
		addTo(graph, add)
	}
	for _, join := range reg.joins {
		if err := join.applyTo(graph); err != nil {
			return err
		}
	}
	graph.Implicit = reg.graph.Implicit
	reg.graph = graph
	reg.version++
	return nil
}
