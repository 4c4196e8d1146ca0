package playbook

import (
	"context"
	"path"
	"strings"
	"sync"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/invfile"
)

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
