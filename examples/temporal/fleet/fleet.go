// Package fleet runs drover's plays on Temporal, for fleets that are too large or
// too scattered for one controller, and rollouts that must outlive theirs.
//
// A workflow cuts the hosts into slices, and each slice is one run on a [Worker].
// Plays, credentials and output stay on the workers: Temporal sees only names and counts.
package fleet

import (
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/result"
)

// Rollout says what to run, and how. Zero fields have the defaults.
type Rollout struct {
	// Job is the name that workers load the plays and the inventory by.
	Job string
	// Limit is a host pattern that narrows every play.
	Limit string
	// Check predicts changes instead of making them.
	Check bool

	// SliceSize is the most hosts in a slice. The default is 500.
	SliceSize int
	// QueueVar, if not empty, is the inventory variable that names each host's task
	// queue. Hosts that lack it go to the workflow's own.
	QueueVar string
	// MaxInFlight is how many slices run at once. The default is 4, and the most is 1000.
	MaxInFlight int
	// MaxFailures is how many hosts may end without finishing. After one more, no
	// new slice starts. Negative means no limit.
	MaxFailures int
	// RerunUnknown is how often to run a dead worker's unknown hosts again, from
	// their first task. Use it only if the plays are idempotent. A slice that can
	// go on from its journal does that instead; see [Worker.Journals].
	RerunUnknown int

	// WorkerTimeout is how long a worker may be silent before it counts as dead. The default is 30 seconds.
	WorkerTimeout time.Duration
	// QueueTimeout is how long a slice may wait for a worker. The default is an hour.
	QueueTimeout time.Duration
	// SliceTimeout is how long a slice may run. The default is a day.
	SliceTimeout time.Duration
}

const mostInFlight = 1000 // Temporal allows 2,000 pending activities.

func (r *Rollout) validate() error {
	switch {
	case r.Job == "":
		return errors.New("the rollout names no Job")
	case min(r.SliceSize, r.MaxInFlight, r.RerunUnknown) < 0 || min(r.WorkerTimeout, r.QueueTimeout, r.SliceTimeout) < 0:
		return errors.New("a size, count or timeout of the rollout is negative")
	case r.MaxInFlight > mostInFlight:
		return fmt.Errorf("MaxInFlight is above %d", mostInFlight)
	}
	return nil
}

// Summary is the merged recaps of a rollout's slices.
type Summary struct {
	// Hosts is how many the rollout has, and Finished how many ran every task without failing.
	Hosts, Finished int
	// Tasks adds up the hosts' counts.
	Tasks result.Counts
	// Failed, Unreachable and Unfinished are as in [result.Recap].
	Failed, Unreachable, Unfinished Hosts
	// Unknown hosts were in a slice whose worker died, and that no other saw to its end:
	// any of their tasks may or may not have run.
	Unknown Hosts
	// NotStarted hosts were never touched.
	NotStarted Hosts
	// Running is how many hosts are in slices that have not ended, and are not counted above.
	Running int
}

// Hosts counts hosts, and names the first few hundred.
type Hosts struct {
	Count int
	Names []string `json:",omitempty"`
}

func (h *Hosts) add(name string) {
	const mostNames = 200 // Five such lists of the longest DNS names stay below Temporal's warning at 256 KiB.
	if h.Count++; len(h.Names) < mostNames {
		h.Names = append(h.Names, name)
	}
}

// lost counts the hosts that have ended without finishing.
func (s *Summary) lost() int {
	return s.Failed.Count + s.Unreachable.Count + s.Unfinished.Count + s.Unknown.Count + s.NotStarted.Count
}

// A state is how far one host has got.
type state = byte

const (
	unknown     state = '?'
	finished    state = '.'
	failed      state = 'F'
	unreachable state = 'U'
	unfinished  state = 'S'
	notStarted  state = '-'
)

// progress is a slice's heartbeat, and in the end its result.
type progress struct {
	// States has one for each of the slice's hosts, in order.
	States string
	Tasks  result.Counts
	// Journaled means that the slice has a journal.
	Journaled bool `json:",omitempty"`
	// Interrupted means that the run was cancelled before its hosts had ended.
	Interrupted bool `json:",omitempty"`
}

func (s *Summary) add(host string, st state) {
	switch st {
	case finished:
		s.Finished++
	case failed:
		s.Failed.add(host)
	case unreachable:
		s.Unreachable.add(host)
	case unfinished:
		s.Unfinished.add(host)
	case notStarted:
		s.NotStarted.add(host)
	default:
		s.Unknown.add(host)
	}
}

func addCounts(sum *result.Counts, more result.Counts) {
	sum.OK += more.OK
	sum.Changed += more.Changed
	sum.Unreachable += more.Unreachable
	sum.Failed += more.Failed
	sum.Skipped += more.Skipped
	sum.Rescued += more.Rescued
	sum.Ignored += more.Ignored
}
