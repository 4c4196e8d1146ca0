package finder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/helper"
	"github.com/drover/drover/result"
)

// pluginHost does for one call of an action plugin what that asks of its target. It implements helper.Host.
type pluginHost struct {
	place  Place
	req    *action.Request
	scope  *scope.Scope
	nester authored.Nester
	// become is nil for the login, and if the way to the target cannot be worked out.
	become *connection.Become
	async  bool

	temps   []string
	job     *action.Detached
	refusal error
}

var errOnlyPredicted = errors.New("the action plugin needs a real command or transfer, which an interceptor keeps in check mode")

func newPluginHost(place Place, req *action.Request, async bool) (*pluginHost, error) {
	h := &pluginHost{place: place, req: req, scope: scope.Of(req.Vars), nester: authored.NesterOf(req), async: async}
	if h.nester == nil {
		return nil, errors.New("an action plugin written in Python runs only under the default executor")
	}
	// A plugin that stays on the controller needs no way. Any other gets the error when it does.
	target, _ := h.nester.Target()
	h.become = target.Become
	return h, nil
}

// task describes the task, whose action is written as name.
func (h *pluginHost) task(ctx context.Context, name string, args *value.Dict) helper.Task {
	req := h.req
	text := func(host, variable string) string {
		found, _ := h.scope.Setting(host, variable) // The connection reports a setting that is broken.
		return found
	}
	orNone := func(text string) any {
		if text == "" {
			return nil
		}
		return text
	}
	as := cmp.Or(h.become, &connection.Become{})
	become := value.NewDict("become", h.become != nil, "become_user", cmp.Or(as.User, "root"), "become_method", cmp.Or(as.Method, "sudo"))
	keywords := h.nester.Keywords()
	keywords.Update(become)
	keywords.Update(value.NewDict(
		"action", name, "args", args, "environment", []any{value.Of(req.Env)}, "check_mode", req.Check, "diff", req.Diff, "no_log", req.NoLog,
		"collections", value.Of(append([]string{}, h.place.Collections...)),
	))
	settings := value.NewDict(
		"connection", cmp.Or(plugins.Short(text(req.Target, "ansible_connection")), "ssh"),
		"remote_addr", cmp.Or(text(req.Target, "ansible_host"), req.Target),
		"remote_user", orNone(text(req.Target, "ansible_user")), "port", nil,
		"private_key_file", orNone(text(req.Target, "ansible_ssh_private_key_file")), "owns_temp", h.ownsTemp(),
	)
	if port, err := decode.As[int](text(req.Target, "ansible_port")); err == nil && port != 0 {
		settings.Set("port", port)
	}
	settings.Update(become)
	return helper.Task{
		Keywords: keywords, Settings: settings, SearchPath: h.scope.Task().Files.Dirs, Position: ability.CallerOf(ctx).Position,
		RoleName: text(req.Host, "role_name"), RolePath: text(req.Host, "role_path"), Verbosity: req.Verbosity,
	}
}

func (h *pluginHost) Hide() { h.nester.Hide() }

func (h *pluginHost) ShowDiffs() { h.nester.ShowDiffs() }

func (h *pluginHost) Print(text string) { fmt.Fprintln(h.req.Stdout, text) }

func (h *pluginHost) Reset(ctx context.Context) error { return h.req.Conn.Reset(ctx) }

func (h *pluginHost) Run(ctx context.Context, work helper.Work) (*value.Dict, error) {
	found, args, err := h.find(work)
	if err != nil {
		return nil, err
	}
	req := *h.req
	req.Env = work.Env
	req.Check = work.Check
	req.Diff = work.Diff
	req.NoLog = req.NoLog || work.NoLog
	if work.Vars != nil {
		req.Vars = action.Vars(h.scope.Over([]jinja.Vars{work.Vars}).Handle())
	}
	if work.Detach && h.async {
		return h.detach(ctx, &req, found, args)
	}
	settled := authored.Settled{Action: found.Plain(), Args: args, Module: found.Behind()}
	res, diffs := h.nester.Nest(ctx, authored.Nested{Settled: settled, Request: req, AsLogin: work.AsLogin})
	if scope.IsMistake(res.Err) {
		h.refusal = res.Err
	}
	if res.Task.Check && !req.Check {
		// The plugin would take a prediction for what it has asked for.
		h.refusal = cmp.Or(h.refusal, errOnlyPredicted)
		return nil, errOnlyPredicted
	}
	if scope.IsMistake(res.Err) || res.Status == result.Unreachable || shell.NoAnswer(res.Err) {
		return nil, res.Err
	}
	return resultForPlugin(res, diffs, work.Module), nil
}

// find returns what does a plugin's work, and the arguments for it.
func (h *pluginHost) find(work helper.Work) (Action, map[string]any, error) {
	place := h.place
	place.modulesOnly = true
	name := work.Name
	args := value.Map(work.Args)
	// These tell a module of its task, and Ansible writes over what a plugin gives.
	maps.DeleteFunc(args, func(option string, _ any) bool { return strings.HasPrefix(option, "_ansible_") })
	if work.Module && plugins.Short(name) == "command" {
		if usesShell, _ := decode.Bool(args["_uses_shell"]); usesShell {
			name = "ansible.builtin.shell"
		}
		delete(args, "_uses_shell")
	}
	found, known := place.Action(name)
	if !known {
		return found, nil, fmt.Errorf("The module %s was not found.", name)
	}
	if found.Native == nil {
		return found, args, nil
	}
	if !work.Module {
		return found, args, h.markExpressions(found.Native, args, work.Trusted)
	}
	if name := found.Native.Info().Name; senderOptions[name] != "" && args["src"] != nil {
		args["remote_src"] = true // The plugin has sent the file.
	}
	if work.Lenient {
		maps.DeleteFunc(args, func(option string, _ any) bool {
			_, has := decode.FieldFor(found.Native, option)
			return !has
		})
	}
	return found, args, nil
}

// markExpressions turns the text in args into conditions and expressions, where the action takes those.
func (h *pluginHost) markExpressions(native action.ActionPlugin, args map[string]any, trusted []string) error {
	for name, arg := range args {
		field, _ := decode.FieldFor(native, name)
		isCondition := field.Type == reflect.TypeFor[action.Condition]()
		if !isCondition && field.Type != reflect.TypeFor[action.Value]() {
			continue
		}
		all := action.All{}
		for _, item := range decode.Items(arg) {
			holds, isBool := item.(bool)
			text := decode.Text(item)
			switch {
			case isBool:
				all = append(all, action.Bool(holds))
			case slices.Contains(trusted, text) || h.scope.Task().Env.Authored(text):
				all = append(all, action.Expr(text))
			default:
				return fmt.Errorf("argument '%s': text that was computed or came from a host is not evaluated", name)
			}
		}
		args[name] = all
		if !isCondition {
			args[name] = action.Expr(decode.Text(arg))
		}
	}
	return nil
}

// detach makes the work the task's async job, which starts when the plugin has returned.
func (h *pluginHost) detach(ctx context.Context, req *action.Request, found Action, args map[string]any) (*value.Dict, error) {
	if h.job != nil {
		return nil, errors.New("an action plugin can start only one async job")
	}
	bound, err := action.Bind(found.Standalone(), req.Vars, args)
	if err != nil {
		return nil, err
	}
	detacher, ok := bound.(action.Detacher)
	if !ok {
		return nil, authored.NoAsync(found.Name())
	}
	h.job, err = detacher.Detach(ctx, req)
	return value.NewDict("changed", true, "started", true, "finished", false), err
}
