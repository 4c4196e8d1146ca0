package invoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// Ansible does some builtins' work on the controller, in their action plugins.
// This file has what stands between such a name and a real module.

// controllerOnly names the builtins for which no module does the work.
var controllerOnly = strings.Fields(`add_host approve assert async_status async_wrapper debug fail fetch group_by import_playbook
import_role import_tasks include_role include_tasks include_vars meta pause raw reboot script set_fact set_stats synchronize
template validate_argument_spec wait_for_connection`)

// HasModule reports whether a module can do the work of the builtin name, for some arguments.
func HasModule(name string) bool { return !slices.Contains(controllerOnly, name) }

// Obstacle says why no module can do the work of the builtin name with these arguments, or returns nil.
func Obstacle(name string, args map[string]any) error {
	if part := controllerPart(name, args); part != "" {
		return fmt.Errorf("Ansible's %s is an action plugin, and its module alone does not handle %s", name, part)
	}
	return nil
}

func controllerPart(name string, args map[string]any) string {
	flag := func(option string, absent bool) bool {
		b, err := decode.Bool(args[option])
		return b && err == nil || absent && args[option] == nil
	}
	remote := flag("remote_src", name == "assemble") || name == "unarchive" && !flag("copy", true)
	switch {
	case !HasModule(name):
		return "all its work"
	case name == "copy" && args["content"] != nil:
		return "content"
	case name == "unarchive" && args["creates"] != nil:
		return "creates"
	case !remote && (name == "copy" || name == "unarchive" || name == "assemble" || name == "uri" && args["src"] != nil):
		return "a src without remote_src"
	case !remote && name == "uri" && args["body_format"] == "form-multipart" && namesFile(args["body"]):
		return "a form's file without remote_src"
	}
	return ""
}

// namesFile reports whether a field of a multipart form takes its content from a file.
func namesFile(body any) bool {
	fields, _ := decode.As[map[string]any](body) // The module refuses any other body.
	for _, field := range fields {
		if part, _ := field.(map[string]any); part["filename"] != nil && part["content"] == nil {
			return true
		}
	}
	return false
}

// resolve returns the module that does the call's work, and its arguments.
func (c Call) resolve(ctx context.Context, req *action.Request) (*catalog.Module, map[string]any, error) {
	m, err := c.findUsable(req)
	if err != nil || !m.Builtin {
		return m, c.Args, err
	}
	args := map[string]any{}
	maps.Copy(args, c.Args)
	name, err := c.standIn(ctx, req, m.Name, args)
	if err != nil || name == m.Name {
		return m, args, err
	}
	if c.BackEndDefaults != nil && (m.Name == "package" || m.Name == "service") {
		if err := c.BackEndDefaults(name, args); err != nil {
			return nil, nil, err
		}
	}
	m, err = c.find(name)
	return m, args, err
}

// findUsable returns the call's module if that can do the work, and has the run mask the secrets among its arguments.
func (c Call) findUsable(req *action.Request) (*catalog.Module, error) {
	m, err := c.find(c.Name)
	if err != nil || !m.Builtin {
		return m, err
	}
	if err := Obstacle(m.Name, c.Args); err != nil {
		return nil, &NotRunError{err}
	}
	declareSecrets(scope.Of(req.Vars).Task().Secrets, m.Name, c.Args)
	return m, nil
}

// urlArgs names the argument by which a builtin takes a URL.
var urlArgs = map[string]string{"uri": "url", "get_url": "url", "unarchive": "src", "apt": "deb"}

// declareSecrets has the run mask the credentials of a builtin's request, as its
// native action would. The module leaves some of them in its result.
func declareSecrets(secrets *secret.Set, name string, args map[string]any) {
	if urlArgs[name] == "" {
		return
	}
	text := func(aliases ...string) string {
		for _, alias := range aliases {
			if args[alias] != nil {
				return decode.Text(args[alias])
			}
		}
		return ""
	}
	secrets.AddURL(text(urlArgs[name]))
	secrets.AddLogin(text("url_username", "username", "user"), text("url_password", "password"))
	headers, _ := decode.As[map[string]string](args["headers"]) // The module refuses any other headers.
	for header, content := range headers {
		secrets.AddHeader(header, content)
	}
}

func (c Call) find(name string) (*catalog.Module, error) {
	m, err := c.Library.Find(name, c.Search)
	if err == nil && m.Action != "" {
		err = fmt.Errorf("'%s' is an action plugin written in Python, which runs only as a task of a loaded playbook", name)
	}
	if err != nil {
		return nil, &NotRunError{err}
	}
	return m, nil
}

// standIn returns the module that a builtin hands its work to, and adapts args to it.
func (c Call) standIn(ctx context.Context, req *action.Request, name string, args map[string]any) (string, error) {
	switch name {
	case "command", "shell":
		if cmd := args["cmd"]; cmd != nil && args[decode.FreeFormKey] == nil {
			args[decode.FreeFormKey] = cmd
			delete(args, "cmd")
		}
		args["_uses_shell"] = name == "shell"
		return "ansible.builtin.command", nil
	case "gather_facts":
		delete(args, "parallel")
		return "ansible.builtin.setup", nil
	case "unarchive":
		delete(args, "copy")
		args["remote_src"] = true
	case "package":
		return c.packageManager(ctx, req, take(args, "use"))
	case "dnf", "yum":
		manager, err := c.manager(ctx, req, "pkg_mgr", take(args, "use_backend"))
		backends := map[string]string{"yum": "yum", "yum4": "dnf", "dnf": "dnf", "dnf4": "dnf", "dnf5": "dnf5"}
		return cmp.Or(backends[manager], name), err
	case "service":
		manager, err := c.manager(ctx, req, "service_mgr", take(args, "use"))
		if manager == "systemd" {
			for _, unused := range []string{"pattern", "runlevel", "sleep", "arguments", "args"} {
				delete(args, unused)
			}
		}
		if _, missing := c.find(manager); missing == nil {
			return manager, err
		}
		return name, err
	}
	return name, nil
}

func take(args map[string]any, name string) string {
	text, _ := args[name].(string)
	delete(args, name)
	return text
}

// packageManager returns the back end that the use option names, or else ansible_package_use, or else the target's.
func (c Call) packageManager(ctx context.Context, req *action.Request, chosen string) (string, error) {
	if chosen == "" || chosen == "auto" {
		var err error
		chosen, err = action.Get[string](req.Vars, "ansible_package_use")
		if err != nil && !errors.Is(err, action.ErrUndefined) {
			return "", err
		}
	}
	return c.manager(ctx, req, "pkg_mgr", chosen)
}

// manager returns the chosen package or service manager, or else the target's.
func (c Call) manager(ctx context.Context, req *action.Request, fact, chosen string) (string, error) {
	if chosen != "" && chosen != "auto" {
		return chosen, nil
	}
	vars, err := scope.Of(req.Vars).On(req.Target)
	if err != nil {
		return "", err
	}
	found, _ := action.Get[string](action.Vars(vars.Handle()), "ansible_facts", fact)
	if found == "" {
		c.Name, c.Args = "ansible.builtin.setup", map[string]any{"gather_subset": []any{"!all", "!min", fact}}
		out, err := c.Run(ctx, req)
		if err != nil {
			return "", err
		}
		gathered, _ := out.Data.(*value.Dict).Get("ansible_facts")
		facts, _ := gathered.(*value.Dict)
		v, _ := facts.Get("ansible_" + fact)
		found, _ = v.(string)
	}
	// A host's word may pick a manager, but not any module at all.
	if slices.Contains(managers[fact], found) {
		return found, nil
	} else if fact == "service_mgr" {
		return "service", nil
	}
	return "", fmt.Errorf("could not detect a package manager (the host says %q); name one with the use option", found)
}

var managers = map[string][]string{
	"pkg_mgr": strings.Fields(`apk apt apt_rpm dnf dnf5 homebrew installp macports openbsd_pkg opkg pacman pkg5 pkgin pkgng
		portage sorcery svr4pkg swdepot swupd urpmi xbps yum zypper`),
	"service_mgr": strings.Fields("openwrt_init runit systemd sysvinit"),
}
