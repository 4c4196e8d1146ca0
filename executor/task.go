package executor

import (
	"fmt"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
)

// Task is one step of a play. It has exactly one of Action, Block and Include.
// A run never changes a task, so plays and runs can share one.
//
// On a block, the fields from When down apply to every task inside. Conditions,
// tags, variables and environments add up; for the others the innermost that is
// set wins, whether it was written in Go or in a playbook.
type Task struct {
	// Name labels the task in events. It is literal text.
	Name string

	// Action is what the task does.
	Action action.ActionPlugin
	// Block makes the task a group of others.
	Block *Block
	// Include returns tasks to run at this point, chosen for each host and loop
	// item at run time. They see the task's Vars and the loop item, and inherit
	// from the blocks around it, but not from its other fields. It is called concurrently.
	Include func(v action.Vars) (Included, error)

	// Args are laid over Action's fields, by name, for each host and loop item. A
	// member is an [action.Value], or any value that may hold Template and Expr values.
	Args map[string]any
	// Register names a variable that takes the result's data.
	Register string
	// Loop repeats the task for each item of a list.
	Loop *Loop
	// Retry repeats the action until it succeeds or a condition holds. On a block it repeats
	// Tasks from the first, and Rescue, Always and Cleanup follow the last attempt. On an
	// include it repeats what each loop item has included.
	Retry *Retry
	// Async detaches the action on the target.
	Async *Async
	// ChangedWhen and FailedWhen replace the action's own verdicts, in that order.
	// They see the result under Register's name and through [action.OnResult]. Neither
	// they nor Retry apply after a timeout, a lost link, a refusal to Become, or
	// a source file or template on the controller that cannot be used.
	ChangedWhen, FailedWhen action.Condition
	// Listen lists topics that notify a handler, beside its name.
	Listen []string

	// When skips the task unless it holds. It is evaluated for each loop item.
	When action.Condition
	// Tags are matched against the Runner's Tags and SkipTags.
	Tags []string
	// Vars are variables for this task alone. They may hold Template and Expr values.
	Vars map[string]any
	// Env is added to the environment of commands. Members are as in Args.
	Env map[string]any
	// Notify lists handlers, by name or topic, to run if the task changes something.
	Notify []string
	// Become runs commands as another user. It replaces the whole of an inherited one.
	// As in Ansible, the host's variables ansible_become, ansible_become_user and
	// their kin beat it, and AsLogin too.
	Become *connection.Become
	// AsLogin cancels an inherited Become.
	AsLogin bool
	// DelegateTo is the host to run on instead: a name, or an [action.Value] that gives one.
	DelegateTo any
	// DelegateFacts gives the facts and variables that the task sets to the delegate.
	DelegateFacts bool
	// RunOnce runs the task on the first host of the batch that gets to it. The
	// others get its registered result and its facts, and fail if it fails.
	RunOnce bool
	// Throttle limits how many hosts run the task at once. Zero means no limit but forks.
	Throttle int
	// Timeout fails the action, and kills its commands, if an attempt takes longer.
	Timeout time.Duration
	// IgnoreErrors lets the host go on after a failure. The result still says failed.
	IgnoreErrors bool
	// IgnoreUnreachable lets the host go on when it cannot be reached.
	IgnoreUnreachable bool
	// AnyErrorsFatal makes one host's failure that of every host in the batch.
	AnyErrorsFatal bool
	// NoLog keeps data, messages, items, diffs and output out of events, but not out of Register.
	NoLog bool
	// Check and Diff override the Runner's modes.
	Check, Diff Switch

	// Source is set by the playbook package, which puts literal keywords in the fields
	// above. It prints the task's position, and holds the keywords that are templates or
	// have no field. A field that the program sets beats them. Leave it as it is.
	Source fmt.Stringer
}

// Switch is a setting that can be left to the enclosing block, play or Runner.
type Switch int8

// The settings.
const (
	Inherit Switch = iota
	On
	Off
)

// Block groups tasks and handles their failure.
type Block struct {
	Tasks []Task
	// Rescue runs if one of Tasks fails, and clears the failure. It can read
	// ansible_failed_task and ansible_failed_result.
	Rescue []Task
	// Always runs after those, after a failure too, but neither on an unreachable host nor after cancellation.
	Always []Task
	// Cleanup runs after Always, on every host that has begun a task of the block, however
	// the host leaves it: also if it is unreachable, is ended or stopped, or the run is
	// cancelled. Cancellation does not stop it, until the Runner's CleanupTimeout has passed.
	// Each of its tasks runs although one before it has failed, and such a failure fails the host.
	Cleanup []Task
}

// Included is what a task's Include returns.
type Included struct {
	// Name identifies the tasks. Hosts that include the same name for the same
	// loop item go through them in lock-step.
	Name  string
	Tasks []Task
	// Handlers are added to the play's.
	Handlers []Task
}

// Loop repeats a task. A failed item does not stop the others; the task fails
// after the last. The registered result lists the items' under "results". If
// nothing registers it and no block may rescue it, only the failed items' are kept
// there, and with none there is no such member. Each item has its
// own event either way.
//
// The items of an [action.Batcher] share round trips where none could tell.
type Loop struct {
	// Items is a slice, or an [action.Value] that gives one.
	Items any
	// Var names the item's variable. Empty means "item".
	Var string
	// IndexVar, if not empty, names a variable that counts the items from 0.
	IndexVar string
	// Label stands for the item in events.
	Label action.Value
	// Pause is the wait between items.
	Pause time.Duration
	// BreakWhen ends the loop after an item for which it holds.
	BreakWhen action.Condition
	// Extended sets ansible_loop, which describes the item's position.
	Extended bool
	// OmitAllItems leaves the whole list out of ansible_loop.
	OmitAllItems bool
	// Parallel, if above 1, is how many items run at once. Results and item events
	// keep the items' order, but an item does not see what earlier ones set. It
	// cannot be combined with Pause or BreakWhen.
	Parallel int
}

// Retry repeats an action with the same arguments, or the tasks of a block or an include.
type Retry struct {
	// Until ends the attempts when it holds. It sees the result as FailedWhen does.
	// Nil means until the action does not fail. A block is repeated after any failure, and
	// otherwise unless Until holds, which sees what the tasks have registered.
	Until action.Condition
	// Retries is how many attempts may follow the first. Zero means 3; a negative
	// number turns retrying off.
	Retries int
	// Delay is the wait between attempts. A negative one means 1 second.
	Delay time.Duration
}

// Async runs an [action.Detacher] as a job that outlives the connection. The job
// file goes in the folder that ansible_async_dir names, by default ~/.ansible_async.
type Async struct {
	// Limit is how long the job may run. It must be positive.
	Limit time.Duration
	// Poll is the wait between looks at the job. With zero the task returns as soon
	// as the job has started, and async_status can follow it.
	Poll time.Duration
}
