package executor

import (
	"fmt"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/strategy"
)

// Play is a list of tasks and the hosts that run them.
type Play struct {
	// Name labels the play in events. Empty means Hosts.
	Name string
	// Hosts is an Ansible host pattern, such as "all" or "web:&prod".
	Hosts string
	// Vars may hold Template and Expr values.
	Vars map[string]any
	// Facts, if not nil, runs first as "Gathering Facts". Usually it is builtin.Setup{}.
	// It has the play's Tags or, if there are none, the tag "always".
	Facts action.ActionPlugin

	// PreTasks, Tasks and PostTasks run in that order. Notified handlers run after each list.
	PreTasks, Tasks, PostTasks []Task
	// Handlers run in this order, once for any number of notifications.
	Handlers []Task
	// ForceHandlers runs notified handlers on a host that has failed.
	ForceHandlers bool

	// Strategy schedules the hosts. Nil means [strategy.Linear].
	Strategy strategy.Strategy
	// Serial cuts the hosts into batches that each run the whole play in turn. Its
	// last share repeats. A batch in which every host fails ends the run.
	Serial []Share
	// Order is the order of the hosts. Empty means [InventoryOrder].
	Order Order
	// MaxFailPercentage, if not nil, ends the run once more than that share of a batch has failed.
	MaxFailPercentage *float64

	// These apply to every task, as on a block: see [Task].
	Tags              []string
	Env               map[string]any
	Become            *connection.Become
	AsLogin           bool
	RunOnce           bool
	Throttle          int
	Timeout           time.Duration
	IgnoreErrors      bool
	IgnoreUnreachable bool
	AnyErrorsFatal    bool
	NoLog             bool
	Check, Diff       Switch

	// Source is set by the playbook package, as in [Task]. Leave it as it is.
	Source fmt.Stringer
}

// Share is the size of a serial batch: a number of hosts, or a percentage of the
// play's, rounded down to at least one. The zero value is all that are left.
type Share struct {
	Hosts   int
	Percent float64
}

// Order is how a play's hosts are sorted.
type Order string

// The orders.
const (
	InventoryOrder   Order = "inventory"
	ReverseInventory Order = "reverse_inventory"
	Sorted           Order = "sorted"
	ReverseSorted    Order = "reverse_sorted"
	Shuffle          Order = "shuffle"
)
