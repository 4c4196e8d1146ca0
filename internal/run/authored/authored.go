// Package authored carries what only playbooks need from the loader to the
// engine. It sits behind the Source fields of tasks, plays and inventories. The
// type parameters stand for executor.Task and executor.Play, which import it.
package authored

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// Stage is a moment at which some of a task's keywords are evaluated.
type Stage int

// The stages, in the order that they come.
const (
	Start Stage = iota // before the host starts: name, run_once, throttle, any_errors_fatal
	Items              // before the loop: loop_control
	Guard              // before each item's condition: delegate_to, no_log, ignore_errors
	Run                // once the condition holds: the action, its arguments and the rest

	Notice // once for a handler, with no host: name and listen
)

// Task is the source of a task or block.
type Task[T any] struct {
	Pos jinja.Pos
	// Action, if not empty, is the action's name as it was written. Title stands in for a missing name.
	Action, Title string
	// Resolve sets the keywords of one stage on a private copy of the task.
	Resolve func(t *T, s *scope.Scope, stage Stage) error
	// Connect is how the task's own keywords and the host's variables reach a host.
	Connect Connect
	// Implied returns what a pass over the task, on delegate unless that is empty,
	// sees of connection variables that nobody set.
	Implied func(s *scope.Scope, delegate string) jinja.Vars
	// Files is where the task looks for files.
	Files files.Search
	// Magic holds role_path, ansible_search_path and their kin.
	Magic *value.Dict
	// Role is the role that the task is in, or nil.
	Role *Role
	// Enters is set on the block that holds all of Role's own tasks.
	Enters bool
	// Exposes lists roles that the whole play sees once this block is included.
	Exposes []*Role
}

// String returns the task's position.
func (t *Task[T]) String() string { return fmt.Sprintf("%s:%d", t.Pos.File, t.Pos.Line) }

// Connect completes r.Target from keywords and connection variables.
type Connect func(r *Route) error

// Route is what decides how a task reaches a host.
type Route struct {
	// Target has its Host, and the Dialer and Become that Go values give, if any.
	Target connection.Target
	// Task has the task's variables, for its keywords. Host has those of
	// Target.Host, which may be a delegate.
	Task, Host *scope.Scope
	// Localhost is the inventory's way to the controller, if it has one.
	Localhost connection.Dialer
}

// Role is one use of a role. Its layers include those of its dependencies and
// of the roles that need it.
type Role struct {
	// ShortName is Name without its collection.
	Name, ShortName string
	// Dependencies names the roles that it needs, directly or not.
	Dependencies []string
	// Key is equal for uses that count as the same: a host runs those once.
	Key string
	// Repeatable lets a host run the role again.
	Repeatable bool
	// Defaults, Vars and Params are seen by the role's tasks.
	Defaults, Vars, Params *value.Dict
	// PublicDefaults and PublicVars are what the rest of the play may see.
	PublicDefaults, PublicVars *value.Dict
}

// Play is the source of a play.
type Play[P, T any] struct {
	Pos  jinja.Pos
	Env  *jinja.Env
	Keys vault.Keyring
	// Root holds the play's keywords, for tasks that were not loaded with it.
	Root *Task[T]
	// Shared holds magic variables like playbook_dir, which hostvars shows too.
	Shared *value.Dict
	// Defaults are variables that the configuration sets, below all others.
	Defaults *value.Dict
	// Roles are those that the whole play sees from its start.
	Roles []*Role
	// Gather is the task that gathers facts, less its action.
	Gather T
	// OpensPlaybook marks the first play of a playbook, which starts only if no host has been lost.
	OpensPlaybook bool
	// GatherOnce passes over hosts whose facts the run has gathered.
	GatherOnce bool
	// FactsApart leaves facts in ansible_facts, and makes no variables of them.
	FactsApart bool
	// Prompt asks for vars_prompt's variables.
	Prompt func(ctx context.Context, s *scope.Scope, extra *value.Dict, ask action.Prompter) (*value.Dict, error)
	// VarsFiles returns the variables of vars_files, whose names may depend on the host.
	// naming gives the scope of those names, which has the files read so far.
	VarsFiles func(naming func(fromFiles jinja.Vars) *scope.Scope) (jinja.Vars, error)
	// Resolve sets the play's templated keywords on a private copy of it.
	Resolve func(p *P, s *scope.Scope) error
	// VarsDir reads the group_vars and host_vars beside the playbook.
	VarsDir VarsDir
	// Actions finds an action by name.
	Actions func(name string) (action.ActionPlugin, bool)
}

// String returns the play's position.
func (p *Play[P, T]) String() string { return fmt.Sprintf("%s:%d", p.Pos.File, p.Pos.Line) }

// Inventory is the source of an inventory.
type Inventory struct {
	Sources  []string
	VarsDirs []VarsDir
	// Connect serves plays that have none of their own.
	Connect Connect
	// Reload reads the sources again.
	Reload func(ctx context.Context) (*hosts.Graph, error)
}

// String returns the inventory's sources.
func (i *Inventory) String() string { return fmt.Sprint(i.Sources) }

// VarsDir reads one folder's group_vars and host_vars. It is safe for concurrent use.
type VarsDir interface {
	GroupVars(group string) (*value.Dict, error)
	HostVars(host string) (*value.Dict, error)
}

// Value returns the canonical form of a Go value that the play's author wrote.
func Value(task *scope.Task, v any) any {
	return scope.Authored[action.Template, action.Expr](task, v)
}

// Vars is Value for a set of variables. It returns nil for none.
func Vars(task *scope.Task, vars map[string]any) *value.Dict {
	if len(vars) == 0 {
		return nil
	}
	return Value(task, vars).(*value.Dict)
}

// Eval evaluates an action.Value, or the templates within any other value.
func Eval(s *scope.Scope, x any) (any, error) {
	if computed, ok := x.(action.Value); ok {
		return computed.Eval(action.Vars(s.Handle()))
	}
	return s.Resolve(Value(s.Task(), x))
}

// LoadError says that what a run-time include names could not be loaded, which ignore_errors does not excuse.
type LoadError struct {
	Err error
	// Malformed reports a mistake within the files, which ends the run as it would in the playbook itself.
	Malformed bool
}

func (e *LoadError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *LoadError) Unwrap() error { return e.Err }

// Named is an expression from a playbook whose text may itself be a template.
type Named interface {
	Name(v action.Vars) (string, error)
	// EvalMarked evaluates it, with the text that mark gives for each undefined member.
	EvalMarked(v action.Vars, mark func(error) string) (any, error)
}

// Cause returns the message of an undefined-variable error without its position.
func Cause(err error) string {
	if undefined, ok := errors.AsType[*jinja.UndefinedError](err); ok {
		return undefined.Msg
	}
	return err.Error()
}
