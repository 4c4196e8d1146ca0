package playbook

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook/internal/invfile"
)

// Inventory reads and merges inventories. A source is an INI, YAML or JSON file,
// a script, a file for an inventory plugin, a folder of those, or a list of hosts with a comma in it.
//
// The hosts have no Dialer: their connection variables decide for each task. One
// that the caller sets is used instead. Values in Vars may be opaque, and
// group_vars and host_vars are not among them.
func (l *Loader) Inventory(ctx context.Context, sources ...string) (inventory.Inventory, error) {
	s := l.session()
	s.forInventory = true
	err := s.prepare()
	if dir := s.Config.PlaybookDir; dir != "" && err == nil {
		err = s.finder.AddPlaybookDir(ctx, s.abs(dir), false)
	}
	if err != nil {
		return inventory.Inventory{}, err
	}
	source := &authored.Inventory{Project: s.newProject("")}
	for _, name := range sources {
		// A name with a comma is a list of hosts, unless there is such a file.
		full := s.abs(name)
		if !strings.Contains(name, ",") || s.tree.IsFile(full) || s.tree.IsDir(full) {
			name = full
		}
		source.Sources = append(source.Sources, name)
	}
	graph, dirs, err := s.loadGraph(ctx, source.Sources, false)
	if err != nil {
		return inventory.Inventory{}, err
	}
	source.VarsDirs = dirs
	source.Reload = func(ctx context.Context) (*hosts.Graph, error) {
		graph, _, err := s.loadGraph(ctx, source.Sources, true)
		for _, dir := range dirs {
			dir.(*varsDir).forget()
		}
		return graph, err
	}
	inv := flatten(graph)
	inv.Source = source
	return inv, nil
}

func (s *session) loadGraph(ctx context.Context, sources []string, refresh bool) (*hosts.Graph, []authored.VarsDir, error) {
	ctx, end := withPython(ctx)
	defer end()
	graph := hosts.New()
	var dirs []authored.VarsDir
	options := s.read(ctx)
	options.IgnoreEndings = s.Config.InventoryIgnoreExtensions
	options.IgnorePatterns = s.Config.InventoryIgnorePatterns
	options.Formats = s.Config.InventoryPlugins
	options.Plugins = s.inventoryPlugins(ctx, refresh)
	anyRead := false
	for _, name := range sources {
		dir, err := invfile.Load(graph, name, options)
		anyRead = anyRead || err == nil
		tolerated := errors.Is(err, invfile.ErrEmpty) && !s.Config.RequireEveryInventory
		if err != nil && !tolerated {
			return nil, nil, public(fmt.Errorf("inventory: %w", err))
		}
		if dir != "" {
			dirs = append(dirs, s.varsDir(dir))
			s.warnOfUnusedVarsPlugins(dir)
		}
	}
	if !anyRead && s.Config.RequireInventory {
		return nil, nil, errors.New("No inventory was parsed, and the settings require one")
	}
	return graph, dirs, nil
}

func flatten(graph *hosts.Graph) (inv inventory.Inventory) {
	for _, h := range graph.Hosts() {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: h.Name, Vars: value.Map(h.Vars)})
	}
	for _, g := range graph.Groups() {
		group := inventory.Group{Name: g.Name, Vars: value.Map(g.Vars), Priority: g.Priority}
		for _, h := range g.Hosts() {
			group.Hosts = append(group.Hosts, h.Name)
		}
		for _, child := range g.Children() {
			group.Children = append(group.Children, child.Name)
		}
		inv.Groups = append(inv.Groups, group)
	}
	return inv
}
