package playbook

import (
	"strconv"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/template/lookup"
)

// pluginOptions returns PluginOptions with the connection fields laid over it. Those for
// become are the defaults of keywords instead, so that a program sees them in its tasks.
func (c *Config) pluginOptions() setting.Values {
	fields := map[string]string{
		"remote_user":      c.RemoteUser,
		"password":         c.Password,
		"private_key_file": c.PrivateKeyFile,
		"ssh_args":         c.SSHArgs,
		"ssh_common_args":  c.SSHCommonArgs,
		"ssh_extra_args":   c.SSHExtraArgs,
	}
	if c.RemotePort != 0 {
		fields["port"] = strconv.Itoa(c.RemotePort)
	}
	if c.ConnectTimeout != 0 {
		fields["timeout"] = strconv.FormatFloat(c.ConnectTimeout.Seconds(), 'f', -1, 64)
	}
	if c.InsecureIgnoreHostKeys {
		fields["host_key_checking"] = "false"
	}

	all := setting.Values{}
	for plugin, options := range c.PluginOptions {
		for name, text := range options {
			all.Set(plugin, name, text)
		}
	}
	for name, text := range fields {
		for plugin := range setting.Connections {
			if text != "" && setting.Plugins[plugin].Find(name) != nil {
				all.Set(plugin, name, text)
			}
		}
	}
	return all
}

// configuredURL returns the url lookup with the options that variables and the configuration
// give it, where a call names none.
func (s *session) configuredURL(fetch lookup.Func) lookup.Func {
	return func(req *lookup.Request) ([]any, error) {
		vars := &authored.Evaluator{Scope: scope.New(req.Call.Ctx, scope.TaskOf(req.Call.Ctx), req.Call.Vars)}
		o := authored.Options{Plugin: "url", Vars: vars, Configured: s.options}
		o.CheckRefused()
		own := *req
		own.Options = req.Options.Clone()
		for _, option := range setting.Plugins["url"] {
			if _, named := own.Options.Get(option.Name); named || option.Class != setting.Implemented {
				continue
			}
			var v any
			if authored.Option(o, &v, option.Name) {
				own.Options.Set(option.Name, v)
			}
		}
		if vars.Err != nil {
			return nil, vars.Err
		}
		return fetch(&own)
	}
}
