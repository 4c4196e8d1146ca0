package engine

import (
	"slices"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
)

// exposedVars is what the whole play sees of its roles. It is immutable.
type exposedVars struct {
	defaults, vars *value.Dict
	names          *value.Dict // role_names and its kin

	roles, dependencies []string
}

// expose lets the whole play see roles that were included. The caller holds run.mu.
func (p *play) expose(roles []*authored.Role) {
	if len(roles) > 0 {
		p.exposed.Store(p.exposed.Load().with(roles, false, p.root.project().MergeVars))
	}
}

// with returns e and more roles, of which the later win. Unless repeats is set, a name is listed once.
func (e *exposedVars) with(roles []*authored.Role, repeats, merge bool) *exposedVars {
	now := &exposedVars{
		defaults: e.defaults.Clone(), vars: e.vars.Clone(), roles: slices.Clone(e.roles), dependencies: slices.Clone(e.dependencies),
	}
	for _, role := range roles {
		now.defaults.Overlay(role.PublicDefaults, merge)
		now.vars.Overlay(role.PublicVars, merge)
		if repeats || !slices.Contains(now.roles, role.Name) {
			now.roles = append(now.roles, role.Name)
		}
		for _, name := range role.Dependencies {
			if !slices.Contains(now.dependencies, name) {
				now.dependencies = append(now.dependencies, name)
			}
		}
	}
	own := value.Of(now.roles)
	now.names = value.NewDict("role_names", own, "ansible_play_role_names", own, "ansible_dependent_role_names", value.Of(now.dependencies),
		"ansible_role_names", value.Of(distinct(slices.Concat(now.roles, now.dependencies))))
	return now
}

type roleProgress struct{ ran, done bool }

// ranIn notes that a task of the role, other than a meta task, has succeeded or failed.
func (m *member) ranIn(key string) {
	if m.roles == nil {
		m.roles = map[string]roleProgress{}
	}
	m.roles[key] = roleProgress{ran: true, done: m.roles[key].done}
}

// finishRole counts a role as run, if any of its tasks has.
func (m *member) finishRole(key string) {
	if m.roles[key].ran {
		m.roles[key] = roleProgress{ran: true, done: true}
	}
}

// endRole leaves the innermost role.
func (m *member) endRole() {
	for i, f := range slices.Backward(m.stack) {
		if f.section == inTasks && f.parent.enters() != nil {
			m.abandon(i)
			m.finishRole(f.parent.enters().Key)
			return
		}
	}
}
