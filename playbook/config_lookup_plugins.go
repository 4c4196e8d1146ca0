package playbook

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/template/lookup"
)

// optionDefaults has the plugins whose options the config lookup gives, by type and name. Each
// has the defaults that are not null. They also tell an option's type, which is otherwise text.
var optionDefaults = map[[2]string]map[string]any{
	{"shell", "sh"}: {"remote_tmp": "~/.ansible/tmp", "async_dir": "~/.ansible_async"},
	{"connection", "ssh"}: {
		"host_key_checking": true, "password_mechanism": "ssh_askpass", "pkcs11_provider": "", "reconnection_retries": 0,
		"ssh_args": "-C -o ControlMaster=auto -o ControlPersist=60s", "ssh_common_args": "", "ssh_extra_args": "",
		"ssh_executable": "ssh", "sshpass_prompt": "", "timeout": 10,
	},
	{"become", "sudo"}: {"become_exe": "sudo", "become_flags": "-H -S -n", "become_user": "root"},
	{"become", "su"}:   {"become_exe": "su", "become_flags": "", "become_user": "root"},
	{"lookup", "url"}: {
		"follow_redirects": "urllib2", "force": false, "force_basic_auth": false, "http_agent": "ansible-httpget", "timeout": 10.0,
	},
}

// optionsByName returns those options of a plugin that are among names and take effect, as the call's variables see them.
func (s *session) optionsByName(req *lookup.Request, kind, plugin string, names []string) (map[string]any, error) {
	defaults, known := optionDefaults[[2]string{kind, plugin}]
	if !known {
		return nil, fmt.Errorf("drover cannot look up the options of the %s plugin '%s'", kind, plugin)
	}
	configured := s.options
	if kind == "become" {
		configured = s.becomeOptions(plugin)
	}
	vars := &authored.Evaluator{Scope: scope.New(req.Call.Ctx, scope.TaskOf(req.Call.Ctx), req.Call.Vars)}
	o := authored.Options{Plugin: plugin, Vars: vars, Configured: configured}
	found := map[string]any{}
	for _, option := range setting.Plugins[plugin] {
		if option.Class == setting.Implemented && slices.Contains(names, option.Name) {
			found[option.Name] = typedOption(o, option.Name, defaults[option.Name])
		}
	}
	return found, vars.Err
}

// becomeOptions returns a become method's options with the fields of Config laid over them.
func (s *session) becomeOptions(method string) setting.Values {
	c := &s.Config
	own := s.options[method]
	return setting.Values{method: {
		"become_user":  cmp.Or(c.BecomeUser, own["become_user"]),
		"become_pass":  cmp.Or(c.BecomePassword, own["become_pass"]),
		"become_exe":   cmp.Or(c.BecomeExe, own["become_exe"]),
		"become_flags": cmp.Or(c.BecomeFlags, own["become_flags"]),
		"sudo_chdir":   own["sudo_chdir"],
	}}
}

func typedOption(o authored.Options, name string, fallback any) any {
	switch fallback.(type) {
	case bool:
		return optionAs[bool](o, name, fallback)
	case int:
		return optionAs[int](o, name, fallback)
	case float64:
		return optionAs[float64](o, name, fallback)
	}
	if name == "port" {
		return optionAs[int](o, name, fallback)
	}
	return optionAs[string](o, name, fallback)
}

func optionAs[T any](o authored.Options, name string, fallback any) any {
	var v T
	if authored.Option(o, &v, name) {
		return v
	}
	return fallback
}
