package result

// An Effect asks the engine to change the run's state. Control travels only
// here, never in result data, so a host cannot forge it. Every string in an
// effect is literal.
type Effect interface{ effect() }

// SetFacts records what was learned from a host. Each fact is readable in
// ansible_facts, without any "ansible_" prefix, and under its own name unless
// that would set a connection or magic variable.
type SetFacts struct {
	// Host is whose facts these are. Empty means the task's host, or its
	// delegate when the task has DelegateFacts.
	Host  string
	Facts map[string]any
}

// SetVars sets variables on a host for the rest of the run, as set_fact does.
type SetVars struct {
	// Host is as in [SetFacts].
	Host string
	Vars map[string]any
	// Weak gives the variables include_vars' precedence, just below set_fact's.
	Weak bool
}

// AddHost adds a host to the run's copy of the inventory, or updates one.
type AddHost struct {
	Name   string
	Groups []string
	Vars   map[string]any
	// Dialer, if not nil, is the connection.Dialer that reaches the host.
	Dialer any
}

// JoinGroup puts the task's host in a group, which is made if need be.
type JoinGroup struct {
	Group   string
	Parents []string
}

// Notify marks handlers, by name or topic, to run at the host's next flush. It
// counts only if the task changed something.
type Notify struct{ Handlers []string }

// SetStats records custom statistics in the [Recap].
type SetStats struct {
	Stats map[string]any
	// PerHost files them under the task's host instead of the run.
	PerHost bool
	// Aggregate adds to earlier values instead of replacing them.
	Aggregate bool
}

// Control steers the play, as Ansible's meta tasks do.
type Control string

// The controls.
const (
	Noop             Control = "noop"
	FlushHandlers    Control = "flush_handlers"    // run the host's notified handlers now
	EndHost          Control = "end_host"          // end the play for the host, without failing it
	EndRole          Control = "end_role"          // pass over the rest of the current role
	EndBatch         Control = "end_batch"         // end the current serial batch
	EndPlay          Control = "end_play"          // end the play, later batches included
	ClearFacts       Control = "clear_facts"       // forget the batch's facts
	ClearHostErrors  Control = "clear_host_errors" // bring failed and unreachable hosts back
	ResetConnection  Control = "reset_connection"  // log out of the host; the next task logs in again
	RefreshInventory Control = "refresh_inventory" // read a loaded inventory's sources again
)

func (SetFacts) effect()  {}
func (SetVars) effect()   {}
func (AddHost) effect()   {}
func (JoinGroup) effect() {}
func (Notify) effect()    {}
func (SetStats) effect()  {}
func (Control) effect()   {}
