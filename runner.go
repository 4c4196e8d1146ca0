package drover

import (
	"context"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/engine"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
)

// Short names for what every program writes.
type (
	// Play is a list of tasks and the hosts that run them.
	Play = executor.Play
	// Task is one step of a play.
	Task = executor.Task
	// Block groups tasks and handles their failure.
	Block = executor.Block
	// Expr is a Jinja expression.
	Expr = action.Expr
	// Template is Jinja text.
	Template = action.Template
)

// The verdicts of a run. Its error may match several: test with [errors.Is].
// The recap names the hosts.
var (
	// ErrFailed means that a task failed on some host, and was neither ignored nor rescued.
	ErrFailed = engine.ErrFailed
	// ErrUnreachable means that some host could not be reached, or was lost. What
	// it was doing may or may not have happened.
	ErrUnreachable = engine.ErrUnreachable
	// ErrUnfinished means that some host was stopped short of its tasks without
	// failing: by another's failure, by the strategy, or by cancellation.
	ErrUnfinished = engine.ErrUnfinished
	// ErrNoHosts means that no play matched any host, or that Limit matches none.
	ErrNoHosts = engine.ErrNoHosts
	// ErrNoTask means that no task matched StartAt, so nothing ran.
	ErrNoTask = engine.ErrNoTask
)

// Runner holds the settings of a run. The zero value is ready to use. One Runner
// can serve concurrent runs, which share nothing but what its fields point to.
type Runner struct {
	// Callbacks receive the run's events, each in turn.
	Callbacks []result.Handler
	// Queue tunes the queue that feeds Callbacks.
	Queue result.QueueOptions
	// Executor runs each task on each host. Nil means [executor.Default].
	Executor executor.TaskExecutor
	// Interceptors surround each call of an action, as it will run. The first is outermost.
	Interceptors []executor.Interceptor
	// Connections lends the connections. Nil means a [connection.Pool] that is
	// closed when the run ends. Give a Pool of your own to keep logins across runs.
	Connections connection.Binder
	// Forks is how many tasks run at once. Zero means 50.
	Forks int
	// Check predicts changes instead of making them. Diff publishes what changes in files.
	Check, Diff bool
	// ExtraVars beat every other variable. They may hold Template and Expr values.
	ExtraVars map[string]any
	// Limit is a host pattern that narrows every play. Delegation and hostvars
	// still reach the whole inventory.
	Limit string
	// Only, if not nil, narrows every play as Limit does, to the hosts with exactly
	// these names. A name that the inventory lacks is an error. An empty list that is
	// not nil, such as a recap's, selects no host.
	Only []string
	// Tags, if not empty, selects the tasks that have one of them.
	Tags []string
	// SkipTags leaves out the tasks that have one of them.
	SkipTags []string
	// StartAt passes over all tasks before the first whose name matches. It may hold * and ?.
	StartAt string
	// ForceHandlers sets that field of every play.
	ForceHandlers bool
	// Verbosity is what tasks see as ansible_verbosity.
	Verbosity int
	// MaxOutput is how many bytes of each of a command's streams a result keeps. More
	// is streamed as events, and reported as cut off. Zero means that output which the
	// run reads, as Register and conditions do, is whole or fails the task past 256 MiB.
	// Output that only events show is then whole up to 16 MiB, and an excerpt beyond.
	MaxOutput int
	// Stop, once it is closed, winds the run down: no host begins a play, and those that have
	// begun one finish it. Hosts that are held back make the error match ErrUnfinished.
	Stop <-chan struct{}
	// CleanupTimeout is how long a block's Cleanup, and the steps of [Host.Cleanup], may
	// go on after cancellation. Zero means 30 seconds.
	CleanupTimeout time.Duration
	// Prompt answers builtin.Approve, pause and vars_prompt. Nil means that there is nobody to ask.
	// It is called once Callbacks have handled the events that came before the question.
	Prompt action.Prompter
	// Journal, if not nil, takes a record of each task, and makes the run resume any that it has
	// records of already. If it cannot be written, no further task starts.
	Journal journal.Journal
	// JournalKey, which should be long and random, encrypts the journal. Nil means a loaded
	// project's vault password. With neither, secrets and what NoLog hides are left
	// out of the journal, and a resumed task that needs one fails with [journal.ErrKey].
	JournalKey *connection.Secret
	// ResumeAt, if not empty, has each host that has stopped go back to the last task with this name, and run
	// it and all later ones again. The run is refused if no such host has got to one.
	ResumeAt string
	// InFlight says what to do about a task, loop item or step that an earlier run began and has
	// no result of. Nil means [journal.RunAgain]. It is called concurrently.
	InFlight func(ctx context.Context, work journal.InFlight) journal.Choice
	// Filters, Tests and Lookups add to the builtin ones in every template of the run,
	// and replace any of the same name. A playbook.Loader's own come first in what it loaded.
	Filters, Tests map[string]action.TemplateFunc
	Lookups        map[string]action.Lookup
}

// Run runs the plays in order, and returns when every event has been delivered.
//
// The error is nil only if every host finished without failing. Otherwise it
// matches this package's verdicts, ctx's error, or a callback's. [errors.Is] and
// [errors.As] also find a [result.Error] for each task that failed a host, and the action's own error
// behind it. The recap is nil only if the input was refused, and then no host was touched.
//
// When ctx ends, the commands that are running are killed, and no task starts unless it is
// cleanup. Run changes neither inv nor plays, and they must not change until it returns.
func (r *Runner) Run(ctx context.Context, inv inventory.Inventory, plays ...Play) (*result.Recap, error) {
	return engine.Run(ctx, engine.Config(*r), inv, plays)
}

// Listing is what a play would do.
type Listing struct {
	Name, Pattern string
	// Tags are the play's own, sorted.
	Tags  []string
	Hosts []string
	// Tasks leaves out rescue sections, handlers and what is included at run time.
	Tasks []ListedTask
}

// ListedTask is one task of a [Listing].
type ListedTask struct {
	Name string
	// Tags include the inherited ones, sorted.
	Tags []string
}

// List returns the hosts and tasks that Run would select. It checks its input
// as Run does, but touches no host and publishes no event.
func (r *Runner) List(ctx context.Context, inv inventory.Inventory, plays ...Play) ([]Listing, error) {
	found, err := engine.List(ctx, engine.Config(*r), inv, plays)
	listings := make([]Listing, len(found))
	for i, l := range found {
		listings[i] = Listing{Name: l.Name, Pattern: l.Pattern, Tags: l.Tags, Hosts: l.Hosts}
		for _, task := range l.Tasks {
			listings[i].Tasks = append(listings[i].Tasks, ListedTask(task))
		}
	}
	return listings, err
}
