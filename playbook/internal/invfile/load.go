// Package invfile reads Ansible's inventories and its files of variables.
package invfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/controller/subproc"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/value"
)

// maxFolderDepth stops a loop of symbolic links.
const maxFolderDepth = 32

// maxEntries stops ranges that are each within their own limit.
const maxEntries = maxRangeHosts

// ErrEmpty is wrapped by the error for a folder that holds no inventory. It may still hold variables.
var ErrEmpty = errors.New("the folder holds no inventory")

// Options says how files are read. The zero value reads the disk, with literal strings.
type Options struct {
	Tree files.Tree
	YAML *yaml.Loader    // its keys and its Template serve INI files and scripts too
	Ctx  context.Context // cancels scripts
	Warn func(string)
	// These say which names in an inventory's folder are passed over. Nil endings are Ansible's.
	IgnoreEndings, IgnorePatterns []string
	// Formats, if not nil, names the inventory plugins whose formats may be read.
	Formats []string
	// Merge merges a variable that is a dictionary with the one that it would replace.
	Merge bool
	// Plugins, if not nil, read the formats that this package lacks.
	Plugins Plugins
}

func (o Options) withDefaults() Options {
	if o.YAML == nil {
		o.YAML = &yaml.Loader{}
	}
	if o.Ctx == nil {
		o.Ctx = context.Background()
	}
	if o.IgnoreEndings == nil {
		o.IgnoreEndings = strings.Fields(".pyc .pyo .swp .bak .rpm .md .txt .rst .orig .cfg .retry")
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	return o
}

// Load adds to g the inventory that source names: a file, a script, a folder, or
// a list of hosts with a comma. varsDir is the folder that may hold its group_vars
// and host_vars, which Load does not read; a list has none. The error for a missing
// source wraps fs.ErrNotExist. After an error g may hold part of the inventory.
func Load(g *hosts.Graph, source string, o Options) (varsDir string, err error) {
	r := reader{Options: o.withDefaults(), graph: g, entries: new(int), files: new(int)}
	name := o.Tree.Abs(source)
	info, err := o.Tree.Stat(name)
	switch {
	case err != nil && strings.Contains(source, ","):
		return "", r.withPlugins(source, "host_list", func() error { return r.hostList(source) })
	case err != nil:
		return "", fmt.Errorf("cannot read inventory: %w", err)
	case source == "":
		return "", fmt.Errorf("cannot read an inventory with no name: %w", fs.ErrNotExist)
	case info.IsDir():
		err := r.folder(name, 0)
		if err == nil && *r.files == 0 {
			err = fmt.Errorf("%s: %w", name, ErrEmpty)
		}
		return name, err
	}
	return path.Dir(name), r.read(name)
}

// reader adds one source to a graph.
type reader struct {
	Options
	graph   *hosts.Graph
	file    string
	dir     any  // nil for a list of hosts
	entries *int // the hosts that have been listed, with ranges and aliases expanded
	files   *int // the files that have been read
}

// allow returns an error unless the inventory plugin of that name is enabled.
func (r reader) allow(plugin string) error {
	enabled := slices.ContainsFunc(r.Formats, func(name string) bool { return plugins.Short(name) == plugin })
	if r.Formats != nil && !enabled {
		return fmt.Errorf("%s needs the inventory plugin %s, which enable_plugins leaves out", r.file, plugin)
	}
	return nil
}

func (r reader) hostList(list string) error {
	r.file = list
	if err := r.allow("host_list"); err != nil {
		return err
	}
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		if entry != "" {
			name, port := cutPort(entry)
			r.addHost(name, port, hosts.Ungrouped)
		}
	}
	return nil
}

func (r reader) folder(dir string, depth int) error {
	entries, err := listFolder(r.Tree, dir, depth)
	if err != nil {
		return err
	}
	for _, name := range entries {
		ignored, err := r.ignores(path.Base(name))
		switch {
		case err != nil:
			return err
		case ignored:
			continue
		case r.Tree.IsDir(name):
			err = r.folder(name, depth+1)
		default:
			err = r.read(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listFolder returns the paths in dir, less hidden files and editors' backups.
func listFolder(tree files.Tree, dir string, depth int) ([]string, error) {
	if depth > maxFolderDepth {
		return nil, fmt.Errorf("%s: folders are nested more than %d deep", dir, maxFolderDepth)
	}
	entries, err := tree.ReadDir(dir)
	var names []string
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") && !strings.HasSuffix(e.Name(), "~") {
			names = append(names, path.Join(dir, e.Name()))
		}
	}
	return names, err
}

func (r reader) ignores(name string) (bool, error) {
	hasEnding := slices.ContainsFunc(r.IgnoreEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	if hasEnding || name == "group_vars" || name == "host_vars" || name == "vars_plugins" {
		return true, nil
	}
	for _, pattern := range r.IgnorePatterns {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, err
		}
		if m, err := re.Search(name); m != nil || err != nil {
			return m != nil, err
		}
	}
	return false, nil
}

func (r reader) read(name string) error {
	*r.files++
	r.file = name
	r.dir = path.Dir(name)
	data, err := r.Tree.ReadFile(name)
	if err != nil {
		return fmt.Errorf("cannot read inventory: %w", err)
	}
	_, textErr := yaml.DecodeText(data)
	script := strings.HasPrefix(string(data), "#!")
	switch {
	// Being executable is not enough: some file systems mark every file so.
	case (script || textErr != nil) && subproc.IsExecutable(r.Tree, name):
		return r.withPlugins(name, "script", r.script)
	case path.Ext(name) == ".toml":
		return r.withPlugins(name, "toml", func() error { return r.byPlugin("toml", "toml") })
	}
	format := "ini"
	if ext := path.Ext(name); ext != "" && slices.Contains(varsExtensions, ext) {
		format = "yaml"
	}
	err = r.withPlugins(name, format, func() error { return r.static(data) })
	if err != nil && script {
		return errors.Join(fmt.Errorf("%s looks like a script, but is not an executable file on disk", name), err)
	}
	return err
}

// static chooses between YAML and INI. A name is only a hint, as in Ansible.
func (r reader) static(data []byte) error {
	ext := strings.ToLower(path.Ext(r.file))
	if !slices.Contains(varsExtensions, ext) {
		return r.ini(data)
	}
	root, err := r.YAML.ParseData(r.file, data)
	if err == nil && root == nil && r.allow("yaml") != nil {
		return r.ini(data) // It has only comments, which both formats take.
	}
	if err == nil && (root == nil || root.Kind == yaml.Map && (ext != "" || hasGroups(root))) {
		return r.yaml(root)
	}
	if ext != ".json" {
		// If it is neither, the error is that of the format which it looks more like.
		iniErr := r.ini(data)
		if iniErr == nil || ext == "" && !looksLikeYAML(data) {
			return iniErr
		}
	}
	if err != nil {
		return err
	}
	return root.Errorf("an inventory must be a mapping of groups")
}

// hasGroups tells an inventory from an INI line that happens to hold ": ".
func hasGroups(root *yaml.Node) bool {
	return slices.ContainsFunc(root.Pairs, func(p yaml.Pair) bool { return p.Value.Kind == yaml.Map || p.Value.IsNull() })
}

func looksLikeYAML(data []byte) bool {
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			return line == "---" || line[0] == '{' || strings.HasSuffix(line, ":")
		}
	}
	return false
}

// addHosts adds every host that an entry such as web[1:3]:2222 stands for.
func (r reader) addHosts(entry, group string, vars *value.Dict) error {
	pattern, port := cutPort(entry)
	names, err := expand(pattern)
	*r.entries += len(names)
	if *r.entries > maxEntries {
		return fmt.Errorf("the inventory lists hosts more than %d times, with its ranges and aliases expanded", maxEntries)
	}
	for _, name := range names {
		r.addHost(name, port, group).Vars.Overlay(vars, r.Merge)
	}
	return err
}

func (r reader) addHost(name string, port int, group string) *hosts.Host {
	h := r.graph.Host(name)
	if h == nil {
		// As in Ansible, only the first mention of a host gives it a port and a source.
		h = r.graph.AddHost(name)
		if port != 0 {
			h.Vars.Set("ansible_port", port)
		}
		h.Vars.Set("inventory_file", r.file)
		h.Vars.Set("inventory_dir", r.dir)
	}
	r.graph.Join(name, group)
	return h
}

func (r reader) setGroupVar(group *hosts.Group, key, val any) error {
	if key != "ansible_group_priority" {
		group.Vars.Overlay(value.NewDict(key, val), r.Merge)
		return nil
	}
	priority, err := strconv.Atoi(fmt.Sprint(val))
	if err != nil {
		return errors.New("ansible_group_priority must be an integer")
	}
	group.Priority = priority
	return nil
}
