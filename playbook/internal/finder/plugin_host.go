package finder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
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

// tempCleanupLimit bounds the removal of a plugin's temporary folders, which goes on after a cancellation.
const tempCleanupLimit = 10 * time.Second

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

// ownsTemp reports whether a temporary folder must be the become user's, who could not read the login's.
func (h *pluginHost) ownsTemp() bool {
	return h.become != nil && h.become.User != "" && h.become.User != "root"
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
	caller := ability.CallerOf(ctx)
	keywords := value.NewDict(
		"action", name, "name", caller.Task, "args", args, "environment", []any{value.Of(req.Env)},
		"check_mode", req.Check, "diff", req.Diff, "no_log", req.NoLog, "async_val", 0,
		"collections", value.Of(append([]string{}, h.place.Collections...)), "delegate_facts", h.scope.Running().DelegateFacts,
	)
	keywords.Update(become)
	if req.Target != req.Host {
		keywords.Set("delegate_to", req.Target)
	}
	if h.async {
		keywords.Set("async_val", 1)
	}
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
		Keywords: keywords, Settings: settings, SearchPath: h.scope.Task().Files.Dirs, Position: caller.Position,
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
	if h.refusal != nil || res.Status == result.Unreachable || shell.NoAnswer(res.Err) {
		return nil, cmp.Or(h.refusal, res.Err)
	}
	return resultForPlugin(res, diffs, work.Module), nil
}

// find returns what does a plugin's work, and the arguments for it.
func (h *pluginHost) find(work helper.Work) (Action, map[string]any, error) {
	place := h.place
	place.modulesOnly = true
	name := work.Name
	args := value.Map(work.Args)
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
	if !work.Module || found.Native == nil {
		return found, args, nil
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

// makeTemp follows the rule of modules' temporary folders.
const makeTemp = `d=~/.ansible/tmp; [ -d "$d" ] && [ -w "$d" ] || d=${TMPDIR:-/tmp}; mktemp -d "$d/ansible-tmp-XXXXXXXXXX"`

func (h *pluginHost) MakeTemp(ctx context.Context) (string, error) {
	dir, err := h.shell(ctx, makeTemp, !h.ownsTemp())
	if err != nil {
		return "", fmt.Errorf("making a temporary folder: %w", err)
	}
	// It is removed with all that it holds, so a stub's or a login script's words must not pass for it.
	if !strings.HasPrefix(dir, "/") || !strings.HasPrefix(path.Base(dir), "ansible-tmp-") || strings.Contains(dir, "\n") {
		return "", fmt.Errorf("making a temporary folder: mktemp has printed %q", dir)
	}
	h.temps = append(h.temps, dir+"/")
	return dir + "/", nil
}

func (h *pluginHost) RemoveTemp(ctx context.Context, dir string) error {
	dir = strings.TrimSuffix(dir, "/") + "/"
	if !slices.Contains(h.temps, dir) {
		return nil
	}
	h.temps = slices.DeleteFunc(h.temps, func(other string) bool { return other == dir })
	// As the become user, who may have put things in it.
	if _, err := h.shell(ctx, "rm -rf -- "+quote.Word(dir), false); err != nil {
		return fmt.Errorf("removing the temporary folder %s: %w", dir, err)
	}
	return nil
}

// removeTemps removes the folders that the plugin has left, also if it has crashed.
func (h *pluginHost) removeTemps(ctx context.Context) (err error) {
	if len(h.temps) == 0 || h.job != nil { // A job may need its files.
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tempCleanupLimit)
	defer cancel()
	for _, dir := range slices.Clone(h.temps) {
		err = errors.Join(err, h.RemoveTemp(ctx, dir))
	}
	return err
}

// shell returns the output of a command that must succeed.
func (h *pluginHost) shell(ctx context.Context, text string, asLogin bool) (string, error) {
	got, err := h.Run(ctx, helper.Work{Name: "ansible.builtin.shell", Args: value.NewDict("cmd", text), AsLogin: asLogin})
	if err != nil {
		return "", err
	}
	if _, failed := got.Get("failed"); failed {
		return "", errors.New(decode.Text(cmp.Or(member(got, "stderr"), member(got, "msg"))))
	}
	return decode.Text(member(got, "stdout")), nil
}
