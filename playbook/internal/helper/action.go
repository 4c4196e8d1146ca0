package helper

import (
	"context"
	"fmt"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// Host is what an action plugin can have done for its task.
type Host interface {
	// Run runs an action or a module, and returns its result as a task would register it.
	Run(ctx context.Context, work Work) (*value.Dict, error)
	// MakeTemp makes a private folder on the target, and RemoveTemp removes one that it has made.
	MakeTemp(ctx context.Context) (string, error)
	RemoveTemp(ctx context.Context, dir string) error
	// Reset retires the target's login.
	Reset(ctx context.Context) error
	// Hide turns on no_log for the task, and ShowDiffs diff mode.
	Hide()
	ShowDiffs()
	// Print shows a line as the task's output.
	Print(text string)
}

// Work is an action or a module that a plugin runs.
type Work struct {
	Name string
	// Args are resolved.
	Args *value.Dict
	// Trusted are the texts among them that the plugin has marked as the author's.
	Trusted []string
	// Module says that Name means a module, which looks for all its files on the target, and no action.
	Module bool
	// Vars, if not nil, are the variables that the plugin has given an action.
	Vars jinja.Vars
	// Env is the task's environment, and the others are its modes, as the plugin has left them.
	Env                map[string]string
	Check, Diff, NoLog bool
	// AsLogin turns become off.
	AsLogin bool
	// Detach asks for the work as the task's async job.
	Detach bool
	// Lenient says that arguments which the module lacks are to be left out.
	Lenient bool
}

// Task is what an action plugin is told of its task.
type Task struct {
	// Keywords has the attributes of Ansible's Task, and Settings those of its PlayContext.
	Keywords, Settings *value.Dict
	// SearchPath lists where files are looked for. The last is the playbook's folder.
	SearchPath []string
	// RoleName and RolePath are empty outside a role.
	RoleName, RolePath string
	Position           string
	Verbosity          int
}

// Act runs the action plugin with the variables of c, and returns its result, which is resolved.
func (p Plugin) Act(ctx context.Context, c jinja.Context, task Task, host Host) (*value.Dict, error) {
	members := value.NewDict(
		"task", task.Keywords, "settings", task.Settings, "position", task.Position, "verbosity", task.Verbosity,
		"search_path", value.Of(append([]string{}, task.SearchPath...)), "basedir", ".", "role", nil,
	)
	if n := len(task.SearchPath); n > 0 {
		members.Set("basedir", task.SearchPath[n-1])
	}
	if task.RolePath != "" {
		members.Set("role", []any{task.RoleName, task.RolePath})
	}
	reply, err := p.run(ctx, call{do: "action", members: members, jinja: c, host: host})
	if err == nil {
		reply, err = c.Resolve(reply)
	}
	returned, _ := reply.(*value.Dict) // The helper has checked that.
	return returned, err
}

func (c *conversation) answerAction(ctx context.Context, question string, q *value.Dict) (any, error) {
	switch question {
	case "run":
		work, err := c.work(q)
		if err != nil {
			return nil, err
		}
		return c.host.Run(ctx, work)
	case "make_temp":
		return c.host.MakeTemp(ctx)
	case "remove_temp":
		return nil, c.host.RemoveTemp(ctx, field[string](q, "path"))
	case "reset":
		return nil, c.host.Reset(ctx)
	case "show_diffs":
		c.host.ShowDiffs()
		return nil, nil
	case "hide":
		c.host.Hide()
		return nil, nil
	}
	return nil, fmt.Errorf("Python has asked the unknown question %q", question)
}

func (c *conversation) work(q *value.Dict) (Work, error) {
	flag := func(key string) bool {
		v, _ := q.Get(key)
		return jinja.Truthy(v)
	}
	work := Work{
		Name: field[string](q, "name"), Module: flag("module"), AsLogin: flag("login"), Detach: flag("detach"),
		Check: flag("check"), Diff: flag("diff"), NoLog: flag("no_log"), Lenient: flag("lenient"),
		Trusted: decode.Texts(field[[]any](q, "trusted")),
	}
	if _, ofTask := get[int](q, "of"); ofTask || field[*value.Dict](q, "variables") != nil {
		work.Vars = c.variables(q)
	}
	// They hold no templates, but may hold tuples, undefined values and omit.
	args, err := c.jinja.Resolve(field[*value.Dict](q, "args"))
	if err != nil {
		return work, err
	}
	work.Args, _ = args.(*value.Dict)
	env, err := c.jinja.Resolve(field[*value.Dict](q, "environment"))
	if err != nil {
		return work, err
	}
	work.Env, err = decode.As[map[string]string](env)
	return work, err
}
