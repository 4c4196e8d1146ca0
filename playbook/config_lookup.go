package playbook

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/template/lookup"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// configLookup is the config lookup, for the settings that drover has.
func (s *session) configLookup(req *lookup.Request) (found []any, err error) {
	onMissing := "error"
	var kind, plugin string
	for name, v := range req.Options.All() {
		switch name {
		case "on_missing":
			onMissing = decode.Text(v)
		case "plugin_type":
			kind = decode.Text(v)
		case "plugin_name":
			plugin = decode.Text(v)
		case "show_origin":
			return nil, fmt.Errorf("the option '%v' is not supported", name)
		default:
			s.warn(fmt.Sprintf("The lookup plugin 'config' has no option '%v', and passes it over.", name))
		}
	}
	names := decode.Texts(req.Terms)
	var settings map[string]any
	switch {
	case (kind == "") != (plugin == ""):
		return nil, errors.New("plugin_type and plugin_name must be given together")
	case plugin == "":
		settings = s.settingsByName()
	default:
		if settings, err = s.optionsByName(req, kind, short(plugin), names); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		v, known := settings[name]
		switch {
		case known:
			found = append(found, value.Of(v))
		case onMissing == "warn":
			s.warn(fmt.Sprintf("drover has no setting named %s", name))
		case onMissing != "skip":
			return nil, fmt.Errorf("drover has no setting named %s", name)
		}
	}
	return found, nil
}

func (s *session) settingsByName() map[string]any {
	c := &s.Config
	ofSSH := s.connectionDefaults()
	port, _ := strconv.Atoi(ofSSH.SSH("port")) // Zero stands for none.
	checking, isSet := setting.Bool(ofSSH.SSH("host_key_checking"))
	return map[string]any{
		"ALLOW_BROKEN_CONDITIONALS": c.AllowBrokenConditionals,
		"ANY_ERRORS_FATAL":          c.AnyErrorsFatal,
		"BECOME_ALLOW_SAME_USER":    c.BecomeSameUser,
		"CACHE_PLUGIN":              c.FactCache.plugin(),
		"CACHE_PLUGIN_CONNECTION":   orNone(c.FactCache.Dir),
		"CACHE_PLUGIN_TIMEOUT":      int(c.FactCache.timeout().Seconds()),
		"COLLECTIONS_PATHS":         c.CollectionsPath,
		"CONFIG_FILE":               orNone(c.File),
		"DEFAULT_BECOME":            c.Become,
		"DEFAULT_BECOME_METHOD":     cmp.Or(c.BecomeMethod, "sudo"),
		"DEFAULT_BECOME_USER":       cmp.Or(c.BecomeUser, c.generalBecomeUser, "root"),
		"DEFAULT_FORCE_HANDLERS":    c.ForceHandlers,
		"DEFAULT_GATHERING":         cmp.Or(c.Gathering, "implicit"),
		"DEFAULT_HASH_BEHAVIOUR":    cmp.Or(c.HashBehaviour, "replace"),
		"DEFAULT_JINJA2_EXTENSIONS": c.JinjaExtensions,
		"DEFAULT_LOG_PATH":          orNone(c.LogPath),
		"DEFAULT_MANAGED_STR":       cmp.Or(c.AnsibleManaged, "Ansible managed"),
		"DEFAULT_MODULE_PATH":       c.Library,
		"DEFAULT_MODULE_UTILS_PATH": c.ModuleUtils,
		"DEFAULT_PRIVATE_KEY_FILE":  orNone(ofSSH.SSH("private_key_file")),
		"DEFAULT_PRIVATE_ROLE_VARS": c.PrivateRoleVars,
		"DEFAULT_REMOTE_PORT":       orNone(port),
		"DEFAULT_REMOTE_USER":       orNone(ofSSH.SSH("remote_user")),
		"DEFAULT_ROLES_PATH":        c.RolesPath,
		"DEFAULT_STRATEGY":          cmp.Or(c.Strategy, "linear"),
		"DEFAULT_TIMEOUT":           ofSSH.TimeoutSeconds(),
		"DEFAULT_TRANSPORT":         ofSSH.Kind(),
		"DEFAULT_VAULT_IDENTITY":    c.vaultIdentity(),
		"DUPLICATE_YAML_DICT_KEY":   cmp.Or(c.DuplicateKeys, "warn"),
		"ERROR_ON_MISSING_HANDLER":  !c.AllowMissingHandlers,
		"HOST_KEY_CHECKING":         checking || !isSet,
		"HOST_PATTERN_MISMATCH":     cmp.Or(c.HostPatternMismatch, "warning"),
		"INJECT_FACTS_AS_VARS":      !c.NoFactVariables,
		"INTERPRETER_PYTHON":        cmp.Or(c.PythonInterpreter, "auto"),
		"TASK_TIMEOUT":              int(c.TaskTimeout.Seconds()),
	}
}

// orNone returns nil for zero, as Ansible shows a setting that nobody gave.
func orNone[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}
