package playbook

import (
	"context"
	"path"
	"strings"
	"sync"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/helper"
	"github.com/drover/drover/playbook/internal/invfile"
)

// varsDir reads the group_vars and host_vars of one folder, each file once, and has vars plugins read it.
type varsDir struct {
	session       *session
	path          string
	ofInventory   bool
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
	d, _ := s.dirs.LoadOrStore(dir, &varsDir{session: s, path: dir, ofInventory: s.forInventory, groups: folder("group_vars"), hosts: folder("host_vars")})
	return d.(*varsDir)
}

func (d *varsDir) forget() { d.known.Clear() }

// Version implements authored.VarsDir.
func (d *varsDir) Version(ctx context.Context) int {
	return d.session.finder.CountPlugins(ctx, helper.Vars)
}

// Read implements authored.VarsDir.
func (d *varsDir) Read(c jinja.Context, dir authored.VarsDir, about authored.Entities) ([]*value.Dict, error) {
	var layers []*value.Dict
	for _, name := range d.session.varsPlugins(c.Ctx) {
		more, err := d.runPlugin(c, name, dir.(*varsDir), about)
		if err != nil {
			return nil, err
		}
		layers = append(layers, more...)
	}
	return layers, nil
}

func (d *varsDir) readFiles(about authored.Entities) ([]*value.Dict, error) {
	folder, names := d.groups, about.Groups
	if about.Host != "" {
		folder, names = d.hosts, []string{about.Host}
	}
	var layers []*value.Dict
	for _, name := range names {
		vars, err := d.read(folder, name)
		if err != nil {
			return nil, err
		}
		if vars.Len() > 0 {
			layers = append(layers, vars)
		}
	}
	return layers, nil
}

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
