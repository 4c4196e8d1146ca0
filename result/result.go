// Package result defines what tasks produce and the events that report it.
//
// A run publishes [Event]s to one [Queue], which hands them in order to each
// [Handler]. For one host, a task gives a [TaskStart]; then [Output],
// [FileDiff], [ItemResult], [Retry] and [AsyncPoll] events as they happen; then
// exactly one [TaskResult]. Use [On] to subscribe to one type.
package result

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// Status is how a task or loop item ended.
type Status string

// The statuses.
const (
	OK          Status = "ok"          // ran and changed nothing
	Changed     Status = "changed"     // ran and changed something
	Skipped     Status = "skipped"     // did not run
	Failed      Status = "failed"      // ran, or was meant to, and failed
	Unreachable Status = "unreachable" // the link failed; the work may or may not have happened
	Cancelled   Status = "cancelled"   // the run was stopped; the work may have been partly done
)

// Outcome is what an action hands back. The zero value means ok, unchanged.
type Outcome struct {
	// Changed reports that the target changed or, in check mode, would.
	Changed bool
	// Failed fails the task. Returning an error does the same; Data is kept either way.
	Failed bool
	// Skipped reports that the action chose not to run.
	Skipped bool
	// Msg is a line for people. It is registered as msg unless it is empty.
	Msg string
	// Data is a struct or a map whose members are registered. Struct fields are
	// named by their json tags, or else in snake case.
	Data any
	// Diffs are published when the task runs in diff mode.
	Diffs []Diff
	// Warnings are published as [Warning] events.
	Warnings []string
	// Effects change the run's state, unless the task fails.
	Effects []Effect
	// Show asks a console to print Data even when it is not verbose.
	Show bool
	// Via names what did the work when it was not the native action, such as "python".
	Via string
	// Prediction says what the real run would do, and counts only in check mode. There a
	// skip without one is taken for [Prediction.Unknown], so an action that would skip
	// in the real run too gives an empty one.
	Prediction *Prediction
}

// Diff is the state of one thing before and after a change.
type Diff struct {
	// BeforeName and AfterName label the two sides, usually with a path.
	BeforeName string `json:"before_name,omitempty"`
	AfterName  string `json:"after_name,omitempty"`
	Before     string `json:"before,omitempty"`
	After      string `json:"after,omitempty"`
	// Note stands in for content that cannot be shown, or is a ready-made diff.
	Note string `json:"note,omitempty"`
}

// Report is the verdict on a task, a loop item or one attempt, with its data.
type Report struct {
	Status Status `json:"status"`
	// Changed is also set when a task changed something and then failed.
	Changed bool   `json:"changed,omitempty"`
	Msg     string `json:"msg,omitempty"`
	// Data is what register stores. In an event it holds only maps, slices and
	// scalars; elsewhere nested values may be opaque. [Get] and [Decode] read both.
	Data map[string]any `json:"data,omitempty"`
	// Show and Via are the action's: see [Outcome].
	Show bool   `json:"show,omitempty"`
	Via  string `json:"via,omitempty"`
	// Prediction is set only by check mode, and is nil if that has nothing to add to Status.
	Prediction *Prediction `json:"prediction,omitempty"`
}

// TaskResult is the final result of one task on one host, and the event that reports it.
type TaskResult struct {
	Origin
	Report
	// Items is the number of [ItemResult] events that came before.
	Items int `json:"items,omitempty"`
	// Steps is the number of steps that the task ran. Those are counted in the recap, and
	// the task itself then only if it fails.
	Steps int `json:"steps,omitempty"`
	// Ignored reports that a failure or an unreachable host was forgiven.
	Ignored bool `json:"ignored,omitempty"`
	// Rescued reports that a block's rescue section takes over from this failure. So do
	// a block's next attempt, and the function that ran a step.
	Rescued  bool          `json:"rescued,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
	// Effects are for the engine to apply. They are not part of the event.
	Effects []Effect `json:"-"`
	// Err is the error behind a failure, if there was one, for the run's error to
	// match. It is not part of the event either.
	Err error `json:"-"`
}

// Get returns a member of r's data as a T. More keys lead further in, as in
// Get[bool](r, "stat", "exists"). It is an error if there is no such member.
func Get[T any](r Report, key string, keys ...string) (T, error) {
	v, ok := r.Data[key]
	if !ok {
		v, ok = r.withLines()[key]
	}
	v = value.Of(v)
	for i := 0; ok && i < len(keys); i++ {
		key += "." + keys[i]
		var parent value.Mapping
		parent, ok = v.(value.Mapping)
		if ok {
			v, ok = parent.Get(keys[i])
		}
	}
	if !ok {
		var none T
		return none, fmt.Errorf("the result has no %q", key)
	}
	return decode.As[T](v)
}

// Decode returns r's data as a T, usually the action's result struct. Members
// that T has no field for are passed over, and fields with no member stay zero.
// It is an error if NoLog hid the data, or if the data is not a T's at all, as
// after a skip, a timeout, a loop or another action: action.Get has the rules.
func Decode[T any](r Report) (T, error) {
	if _, hidden := r.Data["censored"]; hidden {
		var none T
		return none, errors.New("the result's data was hidden by no_log")
	}
	return decode.Result[T](value.Of(r.withLines()))
}

// withLines returns r's data with the lists of lines that events leave out of long output.
func (r Report) withLines() map[string]any {
	data := r.Data
	for _, stream := range [...]string{"stdout", "stderr"} {
		if text, ok := data[stream].(string); ok && data[stream+"_lines"] == nil {
			data = maps.Clone(data)
			data[stream+"_lines"] = value.Lines(text)
		}
	}
	return data
}
