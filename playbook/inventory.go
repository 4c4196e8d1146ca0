package playbook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"sync"

	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook/internal/invfile"
)

// Inventory reads and merges inventories. A source is an INI, YAML or JSON file,
// a script, a folder of those, or a list of hosts with a comma in it.
//
// The hosts have no Dialer: their connection variables decide for each task. One
// that the caller sets is used instead. Values in Vars may be opaque, and
// group_vars and host_vars are not among them.
func (l *Loader) Inventory(ctx context.Context, sources ...string) (inventory.Inventory, error) {
	s := l.session()
	source := &authored.Inventory{Project: s.newProject("")}
	for _, name := range sources {
		if full := s.abs(name); !strings.Contains(name, ",") || s.tree.IsFile(full) || s.tree.IsDir(full) {
			name = full
		}
		source.Sources = append(source.Sources, name)
	}
	graph, dirs, err := s.loadGraph(ctx, source.Sources)
	if err != nil {
		return inventory.Inventory{}, err
	}
	source.VarsDirs = dirs
	source.Reload = func(ctx context.Context) (*hosts.Graph, error) {
		graph, _, err := s.loadGraph(ctx, source.Sources)
		for _, dir := range dirs {
			dir.(*varsDir).forget()
		}
		return graph, err
	}
	inv := flatten(graph)
	inv.Source = source
	return inv, nil
}

func (s *session) loadGraph(ctx context.Context, sources []string) (*hosts.Graph, []authored.VarsDir, error) {
	graph := hosts.New()
	var dirs []authored.VarsDir
	options := s.read(ctx)
	options.IgnoreEndings = s.Config.InventoryIgnoreExtensions
	options.IgnorePatterns = s.Config.InventoryIgnorePatterns
	for _, name := range sources {
		dir, err := invfile.Load(graph, name, options)
		if err != nil {
			return nil, nil, public(fmt.Errorf("inventory: %w", err))
		}
		if dir != "" {
			dirs = append(dirs, s.varsDir(dir))
		}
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

// varsDir reads the group_vars and host_vars of one folder, each file once.
type varsDir struct {
	session       *session
	groups, hosts string // empty if there is no such folder
	known         sync.Map
}

func (s *session) varsDir(dir string) *varsDir {
	folder := func(name string) string {
		if full := path.Join(dir, name); s.tree.IsDir(full) {
			return full
		}
		return ""
	}
	d, _ := s.dirs.LoadOrStore(dir, &varsDir{session: s, groups: folder("group_vars"), hosts: folder("host_vars")})
	return d.(*varsDir)
}

func (d *varsDir) GroupVars(group string) (*value.Dict, error) { return d.read(d.groups, group) }
func (d *varsDir) HostVars(host string) (*value.Dict, error)   { return d.read(d.hosts, host) }
func (d *varsDir) forget()                                     { d.known.Clear() }

func (d *varsDir) read(folder, name string) (*value.Dict, error) {
	// A name may come from a host, through add_host or group_by: it must not lead elsewhere.
	if folder == "" || name == "." || name == ".." || strings.ContainsAny(name, `/\`) {
		return nil, nil
	}
	key := [2]string{folder, name}
	if vars, ok := d.known.Load(key); ok {
		return vars.(*value.Dict), nil
	}
	vars, err := invfile.ReadVars(d.session.read(context.Background()), folder, name)
	if err != nil {
		return nil, public(err)
	}
	d.known.Store(key, vars)
	return vars, nil
}

// Vars reads variables in the forms that --extra-vars takes: key=value pairs,
// a YAML or JSON mapping, or @ and the name of a file. Later ones win. The text
// is trusted like a playbook's, so templates in it are evaluated; values may be opaque.
func (l *Loader) Vars(ctx context.Context, specs ...string) (map[string]any, error) {
	s := l.session()
	all := map[string]any{}
	for _, spec := range specs {
		vars, err := s.extraVars(ctx, spec)
		if err != nil {
			return nil, public(fmt.Errorf("extra variables: %w", err))
		}
		maps.Copy(all, value.Map(vars))
	}
	return all, nil
}

const extraVarsFile = "<extra variables>"

func (s *session) extraVars(ctx context.Context, spec string) (*value.Dict, error) {
	switch {
	case strings.HasPrefix(spec, "@"):
		return invfile.ReadVarsFile(s.read(ctx), s.abs(spec[1:]))
	case strings.HasPrefix(spec, "/"), strings.HasPrefix(spec, "."):
		return nil, fmt.Errorf("Please prepend extra_vars filename '%s' with '@'", spec)
	case strings.HasPrefix(spec, "{"), strings.HasPrefix(spec, "["):
		node, err := s.yaml.ParseData(extraVarsFile, []byte(spec))
		if err != nil {
			return nil, err
		}
		return mapping(node, "the value")
	}
	pairs, rest, err := kv.Parse(spec, false)
	if err == nil && rest != "" {
		err = errors.New("some of the text is not key=value; quote a value that has spaces")
	}
	vars := value.NewDict()
	for _, pair := range pairs {
		vars.Set(pair.Key, s.text(pair.Value, yaml.Pos{File: extraVarsFile}))
	}
	return vars, err
}
