// Package action defines what a task does: the [ActionPlugin] interface, the
// [Request] that it gets, and the variables and expressions that feed it.
//
// # Arguments
//
// An action is usually a struct whose fields are its arguments. A task's Args,
// and a playbook's, are laid over a copy of it, with Ansible's conversions
// ("yes" is true, "3" is 3, "a,b" is a list, a time.Duration is in seconds).
// A field is named in snake case unless its arg tag says otherwise:
//
//	Path  string `arg:"path,required,alias=dest|name"`
//	State string `arg:"state,choices=present|absent"`
//	FS    fs.FS  `arg:"-"`
//
// The other tag options are freeform (takes a playbook's text without a name),
// rest (a map[string]any that takes arguments with no field), ordered
// (dictionaries in an any keep their order, as opaque values that can be handed
// back in a result, and a null counts as given), and secret (from then on the run masks the value in its
// events and errors, but not in what is registered). A field of type
// [Condition] or [Value] is set unevaluated. An argument with no field is refused
// with an [UnsupportedError]. Empty text is an error for an argument that has
// choices, unless their list ends in a bar.
package action

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// An ActionPlugin does the work of a task on one host. One value serves every
// host at once, so Run must be safe for concurrent use.
type ActionPlugin interface {
	// Info describes the action. It is also called on the zero value.
	Info() Info
	// Run does the work and returns when ctx ends. An error fails the task, or
	// makes the host unreachable if it wraps [connection.ErrUnreachable]; the
	// outcome's data is kept either way. A panic fails this task only.
	Run(ctx context.Context, req *Request) (result.Outcome, error)
}

// Info describes an action to the engine.
type Info struct {
	// Name is what events and playbooks call the action.
	Name string
	// Check promises that Run changes nothing when Request.Check is set.
	// Without it, the task is skipped in check mode.
	Check bool
	// Once runs the action on the first host of a batch for all of them.
	Once bool
	// Holds says that the point of a Once action is to keep hosts waiting. It then runs
	// once for each group of hosts that get to it together, which under a strategy such
	// as Rolling is each host. A question that it has asked is not asked again for them.
	Holds bool
	// Gate says that no host may pass the task without the action's consent. Each host runs it,
	// but a question is asked only once for a batch. RunOnce and IgnoreErrors do not apply
	// to it, and it is selected as if it had the tag "always", unless it has the tag "never".
	Gate bool
	// InOrder runs the action on one host at a time, in the play's order, for an
	// effect in which that order shows.
	InOrder bool
	// Steers, if not empty, says that all the action does is to ask for this control. Its
	// task is not counted in the recap, and inherits neither RunOnce, IgnoreErrors, Notify
	// nor Env. It inherits DelegateTo only for [result.ResetConnection].
	Steers result.Control
	// Prints says that the point of the action is its message, which a console then shows alone.
	Prints bool
	// Sets says which variables the action may set. A dry run that cannot tell whether
	// its task would run, or with what, takes those for uncertain.
	Sets Sets
	// Pure says that the action changes nothing outside the run. A journal then need not
	// be synced before it, and a resumed run does not ask whether to run it again.
	Pure bool
	// Reloads says that the action is pure, and that its result must not or cannot be stored,
	// as with the content of a vault. A resumed run calls it again, although it has finished.
	Reloads bool
	// Gathers says that the action gathers the host's facts. The task's Env may be made
	// from those, so a member that cannot be evaluated yet is left out.
	Gathers bool
}

// Sets is a kind of variables that an action sets, beside the one that its task registers.
// The zero value means none, or only those of [Info.Gathers].
type Sets int

// The kinds of variables.
const (
	SetsArgs   Sets = iota + 1 // those that its arguments are named after
	SetsVars                   // variables whose names only its run can tell
	SetsFacts                  // facts whose names only its run can tell
	SetsGroups                 // the inventory's groups
)

// Request is everything that an action gets beside its arguments. It is valid
// until Run returns. The executor sets every field except Prompt and Actions,
// which may be nil.
type Request struct {
	// Host is the inventory host that the task runs for.
	Host string
	// Target is where Conn leads: Host, or its delegate.
	Target string
	// Conn runs commands on Target, as the become user and with Env. It logs in
	// on first use. The executor closes it.
	Conn connection.Binding
	// Vars are Host's variables.
	Vars Vars
	// Env is the task's environment, which Conn already adds to each command.
	Env map[string]string
	// Check asks for a prediction instead of a change. Diff asks for Outcome.Diffs.
	Check, Diff bool
	// NoLog reports that the task handles secrets. The engine keeps its data out of events.
	NoLog bool
	// Verbosity is the number of -v flags, or the Runner's setting.
	Verbosity int
	// Stdout and Stderr publish live output. They never block.
	Stdout, Stderr io.Writer
	// MaxOutput is how many bytes of each of a command's streams to keep in a result.
	// An action that leaves out more must say so in its result, or fail.
	MaxOutput int
	// Prompt asks the person who started the run.
	Prompt Prompter
	// Actions finds an action by the name that the playbook would use for it.
	Actions func(name string) (ActionPlugin, bool)
}

// A Prompter shows a question and returns the answer, which it does not echo if
// private is set. It returns when ctx ends, and may be called concurrently.
type Prompter func(ctx context.Context, question string, private bool) (string, error)

// FindFile looks for one of the controller's files where the task's role and
// playbook keep them, or else in the working directory. kind is the usual
// subfolder: "files", "templates" or "vars". It returns a file system and the
// name in it; if there is no such file, the error wraps [fs.ErrNotExist].
func (r *Request) FindFile(kind, name string) (fs.FS, string, error) {
	task := scope.Of(r.Vars).Task()
	if err := task.Line.Await(); err != nil {
		return nil, "", err
	}
	search := task.Files
	found, err := search.Find(kind, name)
	if err != nil {
		return nil, "", err
	}
	fsys, inner := search.Split(found)
	return fsys, inner, nil
}

// UnsupportedError reports options that an action does not implement. An action
// returns it only before it has changed anything, so another implementation can
// take over. It matches [errors.ErrUnsupported].
type UnsupportedError struct {
	Action  string
	Options []string
	// Reason, if not empty, says why or when the options are refused.
	Reason string
}

func (e *UnsupportedError) Error() string {
	msg := fmt.Sprintf("Unsupported parameters for (%s) module: %s", e.Action, strings.Join(e.Options, ", "))
	if e.Reason != "" {
		msg += " (" + e.Reason + ")"
	}
	return msg
}

// Unwrap returns [errors.ErrUnsupported].
func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }

// A Batcher is an action whose loop items can share round trips. While one item waits for an
// answer from package remote, the next is started, and their requests travel together. Each still
// gets the answers, and has the effects, that it would have had if the items had run one at a time.
//
// For that, Run has to keep to these rules:
//
//   - It works on the target through package remote, with Request.Conn itself. Anything else that it
//     does with the connection is right too, but waits until the earlier items have ended.
//   - It observes and then makes at most one request that has changes, which is the last that it does on the target.
//   - It has no other effect and sets no variable, since it may be called again for the same item. The
//     first call then gets an error and has its context cancelled, and its outcome is dropped.
//   - It uses its Request on one goroutine, and holds no lock while it does.
//
// A struct that embeds a Batcher is none, since its own Run may do anything. To be one, it holds the other in a named field.
type Batcher interface {
	// Batches reports whether Run, with the arguments that the action now has, keeps to the rules.
	// It is also called before any are bound.
	Batches() bool
}

// A Detacher is an action that can run as an async job. A task with Async
// whose action is not one fails before anything starts.
type Detacher interface {
	// Detach is called instead of Run. It may look at the target but leaves the
	// work to the command that it returns.
	Detach(ctx context.Context, req *Request) (*Detached, error)
}

// Detached is work that the target does on its own, with no controller.
type Detached struct {
	// Cmd is the command. It gets Request.Env too. Its Stdin is read whole before
	// it starts; its Stdout and Stderr are not used. With no Argv there is
	// nothing to do, and the job's result is Data alone.
	Cmd connection.Cmd
	// JSON says that the command prints its result as a JSON object, like an
	// Ansible module; an exit status other than 0 fails it all the same.
	// Otherwise the result is like the command action's: changed,
	// with rc, stdout and stderr, and failed unless rc is 0.
	JSON bool
	// KeepNewlines keeps the line ends that close stdout and stderr.
	KeepNewlines bool
	// Data is added to the job's result. It is stored on the target.
	Data map[string]any
	// Via is as in [result.Outcome].
	Via string
}
