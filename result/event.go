package result

import "time"

// An Event is a snapshot of something that happened in a run. It is a pointer
// to one of this package's event types and can be encoded as JSON. Handlers
// share it, so they may keep it but must not change it. Later versions may add
// event types.
type Event interface{ event() }

// TaskInfo describes a task as it was resolved for one host.
type TaskInfo struct {
	// ID is shared by the hosts that run the same step, and unique in the run.
	ID int `json:"id"`
	// Key tells the task from all others that a host runs in the play. It is the same in
	// every run of that play, whatever the strategy, the limit or the tags. With a journal,
	// that of a task which a loop includes is the same only in that journal's runs. Compare it
	// whole: its form may change between versions.
	Key string `json:"key,omitempty"`
	// Name is the task's name, or its action's if it has none, after any "role : ".
	Name   string `json:"name"`
	Action string `json:"action"`
	// Parent is, for a step of drover.Steps, the ID of the task that ran it. A step's
	// Name starts with that task's, and its events come between that task's start and result.
	Parent int `json:"parent,omitempty"`
	// Kind is empty for an ordinary task.
	Kind Kind   `json:"kind,omitempty"`
	Play string `json:"play,omitempty"`
	// Position is "file:line" for a task from a playbook.
	Position string `json:"position,omitempty"`
	// Handler reports that the task runs because it was notified.
	Handler bool `json:"handler,omitempty"`
	// Check reports that the task runs in check mode.
	Check bool `json:"check,omitempty"`
	// Replayed reports that an earlier run has finished the task, loop item or step, and that its result is from the journal.
	Replayed bool `json:"replayed,omitempty"`
	// NoLog reports that the task's data and messages were removed from the event.
	NoLog bool `json:"no_log,omitempty"`
}

// Kind marks the tasks that a report may want to show in a way of their own.
type Kind string

// The kinds.
const (
	ControlTask Kind = "control" // it only steers the play, as meta does
	IncludeTask Kind = "include" // it brings in more tasks, which [Included] events report
	MessageTask Kind = "message" // its point is its message, as debug's is
)

// Origin says when, where and for which task an event happened.
type Origin struct {
	Time time.Time `json:"time"`
	// Host is the inventory host that the task runs for.
	Host string `json:"host,omitempty"`
	// Delegate is where the task runs, if that is not Host.
	Delegate string   `json:"delegate,omitempty"`
	Task     TaskInfo `json:"task,omitzero"`
}

// PlayStart opens a play, or each serial batch of one.
type PlayStart struct {
	Time time.Time `json:"time"`
	// Index is the play's position in the run, from 0.
	Index   int    `json:"index,omitempty"`
	Name    string `json:"name"`
	Pattern string `json:"pattern"`
	// Hosts is the batch, less hosts that failed earlier.
	Hosts []string `json:"hosts"`
	// NoMatch reports that the pattern matched no host at all.
	NoMatch bool `json:"no_match,omitempty"`
	Check   bool `json:"check,omitempty"`
}

// TaskStart reports that a host begins a task.
type TaskStart struct{ Origin }

// Stream names one of a command's outputs.
type Stream string

// The streams.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// Output is a piece of what a command wrote, sent while it runs. Pieces end
// anywhere, not only at lines. It is the only event that a full queue drops.
type Output struct {
	Origin
	Stream Stream `json:"stream"`
	Data   []byte `json:"data,omitempty"`
	// Dropped counts the bytes of this stream that were dropped just before Data.
	Dropped int `json:"dropped,omitempty"`
}

// ItemResult reports one loop item. An unreachable item has the status [Failed].
type ItemResult struct {
	Origin
	Report
	// Index is the item's position in the loop, from 0.
	Index int `json:"index"`
	// Label is the item as text, or the loop's label for it.
	Label string `json:"label"`
}

// Retry reports an attempt that did not satisfy its task, before the pause.
type Retry struct {
	Origin
	Report
	// Attempt counts from 1. Left is how many more may follow.
	Attempt int `json:"attempt"`
	Left    int `json:"left"`
}

// AsyncPoll reports that a polled job is still running.
type AsyncPoll struct {
	Origin
	JobID string `json:"job_id"`
}

// AsyncDone reports that a polled job ended or ran out of time.
type AsyncDone struct {
	Origin
	JobID  string `json:"job_id"`
	Failed bool   `json:"failed,omitempty"`
}

// FileDiff reports a change in diff mode, before the result that it belongs to.
type FileDiff struct {
	Origin
	Diff
}

// Notified reports that a task marked a handler to run.
type Notified struct {
	Origin
	// Handler is the name or topic that was notified.
	Handler string `json:"handler"`
}

// Included reports that tasks were added to a host's play at run time.
type Included struct {
	Origin
	// Name is the file, role or name of what was included.
	Name string `json:"name"`
	// Label is the loop item's label, if the include has a loop.
	Label string `json:"label,omitempty"`
}

// Warning reports something doubtful. One about the run as a whole has no host or task.
type Warning struct {
	Origin
	Msg string `json:"msg"`
}

// HostDone reports that a host has nothing more to do in a play.
type HostDone struct {
	Time time.Time `json:"time"`
	Host string    `json:"host"`
	Play string    `json:"play"`
	// Status is [OK], [Failed], [Unreachable], or [Cancelled] if the host was
	// stopped short by another's failure, the strategy or cancellation.
	Status Status `json:"status"`
}

// Recap is the last event of a run, and what the run returns.
type Recap struct {
	Time time.Time `json:"time"`
	// Hosts has the counts of every host that got a result.
	Hosts map[string]Counts `json:"hosts"`
	// Failed, Unreachable and Unfinished list, sorted, the hosts that ended the
	// run in that state. An unfinished host did not fail, but was stopped short
	// or has a place in a play that never began. A run never leaves one nil, so each
	// can be the next run's Only. To join them, append to one of them: slices.Concat,
	// or append to a nil slice, gives nil for empty lists, which selects every host.
	Failed      []string `json:"failed,omitzero"`
	Unreachable []string `json:"unreachable,omitzero"`
	Unfinished  []string `json:"unfinished,omitzero"`
	// Stats holds custom statistics by host; the run's are under "_run".
	Stats map[string]map[string]any `json:"stats,omitempty"`
	// Aborted is the error that cut the run short, if it was neither a host's
	// failure nor cancellation.
	Aborted string `json:"aborted,omitempty"`
	// Registered has the hosts' registered results. It is empty in the event.
	Registered Registered `json:"-"`
}

// Counts is one host's line of the recap, counted as Ansible counts: OK
// includes changed and ignored tasks.
type Counts struct {
	OK          int `json:"ok"`
	Changed     int `json:"changed"`
	Unreachable int `json:"unreachable"`
	Failed      int `json:"failed"`
	Skipped     int `json:"skipped"`
	Rescued     int `json:"rescued"`
	Ignored     int `json:"ignored"`
}

func (*PlayStart) event()  {}
func (*TaskStart) event()  {}
func (*Output) event()     {}
func (*ItemResult) event() {}
func (*Retry) event()      {}
func (*AsyncPoll) event()  {}
func (*AsyncDone) event()  {}
func (*FileDiff) event()   {}
func (*Notified) event()   {}
func (*Included) event()   {}
func (*Warning) event()    {}
func (*TaskResult) event() {}
func (*HostDone) event()   {}
func (*Recap) event()      {}
