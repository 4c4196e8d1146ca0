package routes

import (
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// impliedVars answers for connection variables that nobody set, such as
// ansible_host and ansible_user, with the settings by which the task connects.
type impliedVars struct {
	defaults *Defaults
	keywords authored.Keywords
	scope    *scope.Scope
	delegate string
}

// Implied implements authored.Router.
func (rt *Router) Implied(s *scope.Scope, k authored.Keywords, delegate string) jinja.Vars {
	return &impliedVars{defaults: &rt.Defaults, keywords: k, scope: s, delegate: delegate}
}

// Names lists none: as in Ansible, hostvars does not show them either.
func (*impliedVars) Names() []string { return nil }

func (v *impliedVars) Var(name string) (any, bool) {
	var found any
	switch name {
	case "ansible_host", "ansible_ssh_host":
		found = v.address()
	case "ansible_user", "ansible_ssh_user":
		found = v.first(authored.RemoteUser, v.defaults.SSH("remote_user"), "ansible_ssh_user", "ansible_user")
	case "ansible_port", "ansible_ssh_port":
		found = v.first("", nil, "ansible_ssh_port", "ansible_port")
	case "ansible_connection":
		found = v.first(authored.Connection, v.defaults.Kind(), name)
	case "ansible_private_key_file", "ansible_ssh_private_key_file":
		found = v.first("", v.defaults.SSH("private_key_file"), "ansible_ssh_private_key_file", "ansible_private_key_file")
	case "ansible_timeout", "ansible_ssh_timeout":
		found = v.first("", v.defaults.TimeoutSeconds(), "ansible_ssh_timeout", "ansible_timeout")
	case "ansible_shell_executable":
		found = "/bin/sh"
	}
	// A setting that nobody gave stays undefined, so that the default filter applies.
	return found, found != nil && found != ""
}

func (v *impliedVars) address() any {
	if hosts.IsLocalhost(v.delegate) {
		return v.delegate
	}
	own, _ := v.scope.Var("inventory_hostname")
	if v.delegate != "" {
		own = v.delegate
	}
	return v.first("", own, "ansible_ssh_host", "ansible_host")
}

// first returns the first of the target's variables that is set, or else the keyword, or else preset.
func (v *impliedVars) first(keyword authored.Keyword, preset any, names ...string) any {
	target := v.scope.Jinja()
	if v.delegate != "" {
		target.Vars = v.varsOf(v.delegate)
	}
	for _, name := range names {
		if raw, ok := target.Vars.Var(name); ok {
			resolved, err := target.Resolve(raw)
			if err != nil {
				// Only a template that uses the variable fails.
				return jinja.Broken{Err: err}
			}
			return resolved
		}
	}
	e := &authored.Evaluator{Scope: v.scope, Keywords: v.keywords}
	authored.Get(e, &preset, keyword)
	if e.Err != nil {
		return jinja.Broken{Err: e.Err}
	}
	return preset
}

func (v *impliedVars) varsOf(host string) jinja.Vars {
	hostvars, _ := v.scope.Var("hostvars")
	if all, ok := hostvars.(value.Mapping); ok {
		found, _ := all.Get(host)
		if own, ok := found.(jinja.Scoped); ok {
			return own.Vars
		}
	}
	return scope.Dict{}
}
