package playbook

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/invfile"
)

// locateRole finds a role's folder, in the order in which Ansible looks.
func (p *place) locateRole(r *role) error {
	name := files.ExpandHome(r.Name)
	if name == "" {
		return fmt.Errorf("the role has no name")
	}
	// The empty one is for a name that is already a full one.
	for _, collection := range append([]string{""}, p.collections...) {
		full := strings.TrimPrefix(collection+"."+name, ".")
		if root, collection := p.names().InCollection(full, "roles"); root != "" && p.tree.IsDir(root) {
			r.name = full
			r.root = root
			r.collection = collection
			return nil
		}
	}
	dirs := p.roleDirs(r.parent)
	for _, dir := range dirs {
		if root := path.Join(p.abs(dir), name); !files.IsAbs(name) && p.tree.IsDir(root) {
			r.name = name
			r.root = root
			return nil
		}
	}
	// Last, the name may be a path.
	if root := p.abs(name); p.tree.IsDir(root) {
		r.name = name
		r.root = root
		return nil
	}
	if parts := strings.Split(name, "."); len(parts) >= 3 && !strings.Contains(name, "/") {
		if stem, _ := p.names().InCollection(name, "roles"); stem == "" {
			return fmt.Errorf("the role '%s' was not found in %s, and the collection %s.%s is not installed: %w",
				name, strings.Join(dirs, ":"), parts[0], parts[1], fs.ErrNotExist)
		}
	}
	return fmt.Errorf("the role '%s' was not found in %s: %w", name, strings.Join(dirs, ":"), fs.ErrNotExist)
}

// roleDirs lists where a role is looked for that parent, which may be nil, needs or includes.
func (p *place) roleDirs(parent *role) []string {
	dirs := append([]string{path.Join(p.dir, "roles")}, p.Config.RolesPath...)
	if parent != nil {
		dirs = append(dirs, path.Dir(parent.root))
	}
	return append(dirs, p.dir)
}

// roleFile returns the role's file of a kind, or "" if it has no main one.
func (p *place) roleFile(r *role, kind, from string) (string, error) {
	dir := path.Join(r.root, kind)
	names := []string{"main.yml", "main.yaml", "main.json", "main"}
	if from != "" {
		names = []string{from, from + ".yml", from + ".yaml", from + ".json"}
	}
	for _, name := range names {
		// A name with .. must not lead out of the role.
		if file := path.Join(dir, name); p.tree.IsFile(file) && strings.HasPrefix(file, r.root+"/") {
			return file, nil
		}
	}
	if from != "" {
		return "", fmt.Errorf("Could not find specified file in role: %s/%s", kind, from)
	}
	return "", nil
}

func (p *place) readRole(ctx context.Context, r *role) (err error) {
	r.meta = &fields{}
	if file, _ := p.roleFile(r, "meta", ""); file != "" {
		node, err := p.parseOnce(p.expansion, file)
		if err == nil && node != nil {
			r.meta, err = onlyFields(node, "a RoleMetadata", metaKeywords)
		}
		if err != nil {
			return err
		}
		p.warnUnused(r.meta, "a role's metadata", keywordsBut("name", "collections"))
	}
	// An import or include has an argument for this, and the metadata does not count.
	if !r.included {
		r.AllowDuplicates, _ = decode.Bool(r.meta.get("allow_duplicates").Value())
	}
	if r.defaults, err = p.roleVars(ctx, r, "defaults", r.DefaultsFrom); err != nil {
		return err
	}
	r.vars, err = p.roleVars(ctx, r, "vars", r.VarsFrom)
	return err
}

func (p *place) roleVars(ctx context.Context, r *role, kind, from string) (*value.Dict, error) {
	dir := path.Join(r.root, kind)
	if from != "" && !p.tree.IsDir(path.Join(dir, from)) {
		// Unlike main, a file that was asked for must exist.
		if _, err := p.roleFile(r, kind, from); err != nil {
			return nil, err
		}
	}
	return remembered(&p.expansion.roleVars, [2]string{dir, from}, func() (*value.Dict, error) {
		return invfile.ReadRoleVars(p.read(ctx), dir, cmp.Or(from, "main"))
	})
}
