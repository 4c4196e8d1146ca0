// Package invoke runs Ansible modules on a target: those written for
// module_utils in a kept Python, and the others from a temporary folder.
package invoke

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Via is what results say of a module.
const Via = "python"

// Call is a module with its arguments.
type Call struct {
	Library *catalog.Library
	Search  catalog.Search
	Name    string
	// Args are evaluated, canonical values.
	Args map[string]any
	// BackEndDefaults, if not nil, adds to args the defaults of the module that
	// package or service hands its work to.
	BackEndDefaults func(name string, args map[string]any) error
	// Reason, if not nil, is why a native action has left its work to the module.
	Reason error
}

// NotRunError reports that the module certainly did nothing, because it or its interpreter is missing.
type NotRunError struct{ Err error }

func (e *NotRunError) Error() string { return e.Err.Error() }

func (e *NotRunError) Unwrap() error { return e.Err }

// prepared is a call that is ready to send.
type prepared struct {
	*catalog.Module
	req            *action.Request
	args, internal *value.Dict
	py             interpreter
}

// Run runs the module.
func (c Call) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	p, err := c.prepare(ctx, req)
	if err != nil {
		return result.Outcome{}, err
	}
	run := p.runPython
	if p.Style != catalog.Python {
		run = p.runProgram
	}
	out, err := run(ctx)
	scope.Of(req.Vars).Task().Secrets.Add(printed.TakeSecrets(&out)...)
	out.Via, out.Warnings = Via, slices.Concat(p.Warnings, out.Warnings)
	return out, err
}

// Detach returns a command that runs the module with no help from a kept Python.
func (c Call) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	p, err := c.prepare(ctx, req)
	if err != nil {
		return nil, err
	}
	work := &action.Detached{JSON: true, Via: Via}
	if p.Style != catalog.Python {
		work.Cmd, err = p.program()
		return work, err
	}
	// The job has the variables too, but the shell that finds Python resets some, such as IFS.
	input := slices.Concat(server, newRequest(p.Bundle, p.args, p.internal, req.Env, true).encode(0, map[string]bool{}))
	work.Cmd = connection.Cmd{Argv: p.py.argv(), Stdin: bytes.NewReader(input)}
	return work, nil
}

// Admit returns an error if the target runs no modules, or cannot be asked. Run and Detach call it themselves.
func (c Call) Admit(ctx context.Context, req *action.Request) error {
	refuser, refuses, err := connection.As[ability.ModuleRefuser](ctx, req.Conn)
	if !refuses {
		return err
	}
	m := ability.Module{Name: c.Name, Args: c.Args, Foreign: c.Library.IsForeign(c.Name, c.Search), Action: c.Name, Reason: c.Reason}
	if running := scope.Of(req.Vars).Running(); running != nil {
		m.Action = running.Action
	}
	return refuser.RefuseModule(ctx, m)
}

func (c Call) prepare(ctx context.Context, req *action.Request) (*prepared, error) {
	if err := c.Admit(ctx, req); err != nil {
		if shell.NoAnswer(err) {
			// That the module could run on no host is the more useful answer.
			_, missing := c.findUsable(req)
			err = cmp.Or(missing, err)
		}
		return nil, err
	}
	m, args, err := c.resolve(ctx, req)
	if err != nil {
		return nil, err
	}
	p := &prepared{Module: m, req: req, args: value.NewDict()}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if strings.HasPrefix(name, "_ansible_") {
			return nil, fmt.Errorf("the argument %s is reserved: a task cannot set it", name)
		}
		p.args.Set(name, args[name])
	}
	if _, raw := args[decode.FreeFormKey]; raw && (!m.Builtin || m.Name != "command") {
		return nil, fmt.Errorf("Action '%s' does not support raw params.", c.Name)
	}
	core, _ := c.Library.Core() // only the style Python needs it, and then it was found
	if m.Style == catalog.Python {
		warnOfCore(req, core)
	}
	if p.py, err = interpreterFor(req, core); err != nil {
		return nil, err
	}
	p.internal, err = internalArgs(req, c.Name, core)
	return p, err
}

// coreWarning is the key under which a run remembers that it has given the warning.
type coreWarning string

// warnOfCore gives core's warning, if it has one, once in a run. A task
// under no_log leaves it to the next, since its warnings cannot be read.
func warnOfCore(req *action.Request, core *catalog.Core) {
	msg := core.Warning()
	task := scope.Of(req.Vars).Task()
	if msg == "" || req.NoLog || task.Warn == nil || task.Cache == nil {
		return
	}
	if _, given := task.Cache.LoadOrStore(coreWarning(msg), nil); !given {
		task.Warn(msg)
	}
}

// internalArgs returns the arguments that tell a module about its task.
func internalArgs(req *action.Request, name string, core *catalog.Core) (*value.Dict, error) {
	version := "2.20.3"
	if core != nil {
		version = core.Version
	}
	noSyslog, err := scope.Of(req.Vars).Setting(req.Target, "ansible_no_target_syslog")
	if err != nil {
		return nil, err
	}
	// All that a module does for no_log is to keep its arguments out of the host's log.
	unlogged, _ := setting.Bool(noSyslog)
	args := value.NewDict(
		"_ansible_check_mode", req.Check, "_ansible_no_log", req.NoLog || unlogged, "_ansible_debug", false, "_ansible_diff", req.Diff,
		"_ansible_verbosity", req.Verbosity, "_ansible_version", version, "_ansible_module_name", name,
		"_ansible_syslog_facility", "LOG_USER", "_ansible_selinux_special_fs", []any{"fuse", "nfs", "vboxsf", "ramfs", "9p", "vfat"},
		"_ansible_socket", nil, "_ansible_shell_executable", "/bin/sh", "_ansible_keep_remote_files", false,
		"_ansible_tmpdir", nil, "_ansible_remote_tmp", nil,
	)
	for _, variable := range []string{"ansible_remote_tmp", "ansible_syslog_facility", "ansible_shell_executable"} {
		text, err := scope.Of(req.Vars).Setting(req.Target, variable)
		if err != nil {
			return nil, err
		} else if text != "" {
			args.Set("_"+variable, text)
		}
	}
	return args, nil
}

func (p *prepared) runPython(ctx context.Context) (result.Outcome, error) {
	for name, text := range p.req.Env {
		if strings.Contains(text, "\x00") {
			return result.Outcome{}, fmt.Errorf("the environment variable %s holds a NUL", name)
		}
	}
	r := newRequest(p.Bundle, p.args, p.internal, p.req.Env, false)
	if err := p.vacate(ctx, r); err != nil {
		return result.Outcome{}, err
	}
	got, err := exchange(ctx, p.req.Conn, p.py, r)
	if err != nil {
		return result.Outcome{}, err
	}
	out, err := outcome(got.stdout, got.stderr, got.rc)
	if err == nil && len(p.py.command) == 0 {
		p.noteDiscovery(&out, got.python)
	}
	return out, err
}

// vacate is [shell.Client.Vacate] for a run, which is no command of the connection's.
func (p *prepared) vacate(ctx context.Context, r *request) error {
	kept, ok, err := connection.As[shell.Keeper](ctx, p.req.Conn)
	if !ok || kept.Shells() == nil {
		return err
	}
	text := r.fields
	if p.Builtin && p.Name == "user" {
		text = "usermod " + text
	}
	kept.Shells().Vacate(ctx, text)
	return nil
}

func outcome(stdout, stderr []byte, rc int) (result.Outcome, error) {
	if len(stdout) >= maxStream {
		return result.Outcome{}, printed.TooLong("the module's stdout", maxStream)
	}
	out := printed.Result(stdout, stderr, rc)
	if _, shown := out.Data.(*value.Dict).Get("module_stderr"); shown && len(stderr) >= maxStream {
		return result.Outcome{}, printed.TooLong("the module's stderr", maxStream)
	}
	return out, nil
}

// noteDiscovery records which Python was found, as a fact that nothing here relies on.
func (p *prepared) noteDiscovery(out *result.Outcome, python string) {
	const fact = "discovered_interpreter_python"
	if known, _ := action.Get[string](p.req.Vars, "ansible_facts", fact); known != python && p.req.Target == p.req.Host {
		out.Effects = append(out.Effects, result.SetFacts{Facts: map[string]any{fact: python}})
	}
}
