// Package journal lets a run go on where an earlier one stopped.
//
// Give a drover.Runner a [Journal], such as a [File]. The run writes down each task as it
// starts and as it ends. A later run with the same journal takes the results of finished
// tasks from there, and runs the rest.
package journal

import (
	"context"
	"errors"

	"github.com/drover/drover/result"
)

var (
	// ErrDiffers means that a run is not the one that its journal is of: a finished task, the
	// extra variables, the tags or check mode have changed. The error's text says what has.
	ErrDiffers = errors.New("the run differs from its journal")
	// ErrLocked means that another run has the journal open.
	ErrLocked = errors.New("another run is using the journal")
	// ErrKey means that the journal is sealed with a key that the run lacks, or that a task needs
	// a secret which was left out of the journal, since there was no key to seal it with.
	ErrKey = errors.New("a journal key is needed")
)

// A Journal keeps the records of one run and of its resumptions, in order. A record is one
// line of JSON without the line end. Its content is the library's, and has a version of its own.
type Journal interface {
	// Open claims the journal for a run, and calls read with each record that it has, oldest
	// first. read does not keep its argument, and its error ends Open. An Open that fails
	// keeps no claim. While the Writer is open, another Open must fail with [ErrLocked], or else make
	// that Writer's calls fail.
	Open(ctx context.Context, read func(record []byte) error) (Writer, error)
}

// A Writer adds to a [Journal]. A run calls one method at a time, and after an error only
// Close. The context outlasts the run's by its CleanupTimeout.
type Writer interface {
	// Append adds records, so that they outlast the process. It may keep them. If it fails, it may have added the first ones.
	Append(ctx context.Context, records [][]byte) error
	// Sync makes all that was appended outlast the machine too. It is called before
	// tasks start. Where Append commits to a database, it has nothing to do.
	Sync(ctx context.Context) error
	// Close gives up the claim.
	Close() error
}

// InFlight is a task, loop item or step that an earlier run began, and of which nobody knows how
// far it got: the run was killed or cancelled, or lost the host.
type InFlight struct {
	result.Origin
	// Item is the label of the loop item, if it is one. Like Origin, it is as events show it.
	Item string
}

// A Choice says what a resumed run does about what was [InFlight].
type Choice int

// The choices.
const (
	// RunAgain runs it from its start.
	RunAgain Choice = iota
	// TakeAsDone goes on as if it had changed something. Its result has no data.
	TakeAsDone
	// Fail fails it, whatever its IgnoreErrors says. If that stops the host, the next run asks again.
	Fail
)
