package playbook

import (
	"cmp"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/routes"
)

// newProject returns what it takes to render templates and to reach hosts. dir is
// the playbook's folder, or empty for the project of an inventory.
func (s *session) newProject(dir string) *authored.Project {
	c := &s.Config
	defaults := authored.Defaults{
		Become:         c.Become,
		BecomeFlags:    c.BecomeFlags,
		BecomeSameUser: c.BecomeSameUser,
		Options:        s.options,
		As:             connection.Become{User: c.BecomeUser, Method: c.BecomeMethod, Password: c.BecomePassword, Exe: c.BecomeExe},
	}
	project := &authored.Project{
		Env: s.env, Keys: s.keys, Router: s.newRouter(dir), Defaults: defaults, HasConnectors: len(s.Connections) > 0,
		MergeVars: c.mergesVars(), MissingHandlersWarn: c.AllowMissingHandlers, FactCache: c.FactCache.open(),
	}
	if version, ok := authored.VersionVar(cmp.Or(c.AnsibleVersion, authored.ReferenceVersion)); ok {
		project.Shared = value.NewDict("ansible_version", version)
	}
	return project
}

// configVars are the variables whose defaults the configuration sets.
func (s *session) configVars() *value.Dict {
	vars := value.NewDict()
	if s.Config.AnsibleManaged != "" {
		vars.Set("ansible_managed", managedTemplate(s.Config.AnsibleManaged))
	}
	if s.Config.NoTargetSyslog {
		vars.Set("ansible_no_target_syslog", true)
	}
	for _, v := range []struct{ name, text string }{
		{"ansible_shell_executable", s.Config.Executable},
		{"ansible_python_interpreter", s.Config.PythonInterpreter},
		{"ansible_syslog_facility", s.Config.SyslogFacility},
		{"ansible_async_dir", s.options["sh"]["async_dir"]},
		{"ansible_remote_tmp", s.options["sh"]["remote_tmp"]},
	} {
		if v.text != "" {
			vars.Set(v.name, v.text)
		}
	}
	return vars
}

func (s *session) newRouter(dir string) *routes.Router {
	router := &routes.Router{Defaults: s.connectionDefaults(), Own: map[string]routes.Connector{}, Warn: s.Warn}
	for name, connector := range s.Connections {
		router.Own[name] = connector
	}
	// Ansible runs local commands in the playbook's folder, which an embedded playbook lacks.
	if dir != "" && s.tree.OnDisk(dir) {
		router.Dir = dir
	}
	return router
}

func (s *session) connectionDefaults() routes.Defaults {
	return routes.Defaults{Connection: s.Config.Connection, Options: s.options}
}
