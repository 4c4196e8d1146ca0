package batch

import (
	"context"
	"errors"
	"io/fs"

	"github.com/drover/drover/connection"
)

// Neither of these reaches a result.
var (
	errVoid    = errors.New("the action is to begin again, after the loop's earlier items")
	errDropped = errors.New("the loop has ended before this item")
)

// State is why a seat is parked.
type State int

// The states.
const (
	Waiting State = iota + 1 // it has called Await
	Asking                   // it has a question
	Ended                    // its action has returned
	Failed                   // its action has returned a failure
	Gone                     // its goroutine has ended, as that of a skipped item does at once
)

// A Question is something that an item asks of the target.
type Question interface {
	// Shares reports whether questions can go together over c. If it cannot reach the target, it answers the question with that.
	Shares(ctx context.Context, c connection.Connection) bool
	// Carry answers as many as it can of the questions of seats, of which this is the first one's.
	// A question that it leaves open is the item's own to send, in its turn. kept is from the last round's End, or nil.
	Carry(ctx context.Context, seats []*Seat, kept any) End
}

// End is how a round has ended.
type End struct {
	// Settled counts the leading seats whose answers hold.
	Settled int
	// Stop says that there is no use in another round.
	Stop bool
	// Kept is what the round knows of the target as it has left it. The next one gets it, unless an item has called Await since.
	Kept any
}

// A File is one of the controller's that an action has looked for. Info is nil if it was not there.
// A relative Name was looked for in any number of folders.
type File struct {
	Name string
	Info fs.FileInfo
}

// A Seat is one item's place in a [Line]. Await and Ahead take a nil Seat for an item whose turn it is.
type Seat struct {
	// Conn is the item's connection, for the carrying of a round. Unlike the action's, it does not wait.
	Conn connection.Connection
	// Way is comparable, and equal for seats whose commands would run alike.
	Way any
	// OnTurn, if not nil, is called before the action changes anything or ends, once all earlier items have
	// ended. No other item's changes go with this one's. An error takes the place of the action's outcome.
	OnTurn func() error
	// Edits says that of a regular file, the action needs no more than its content, size, mode and owners.
	Edits bool
	// Holds is how many bytes of content the action keeps in memory while it waits.
	Holds int
	// Files are those that the action has looked for on the controller.
	Files []File

	line     *Line
	item     Item
	wake     chan struct{}
	state    State
	question Question
	trying   bool  // it is within Try
	void     bool  // what its action has found out no longer holds
	settled  bool  // a round has taken it in
	inTurn   bool  // all earlier items have ended
	barred   error // why it may do nothing more
	// giveUp ends the context of its action's latest run.
	giveUp context.CancelCauseFunc
}

// Holder is the connection of an action that may have a seat.
type Holder interface{ Seat() *Seat }

// Of returns the seat of the action whose own connection c is, if that is ahead of its turn. Otherwise it returns nil.
func Of(c connection.Connection) *Seat {
	if holder, ok := c.(Holder); ok && holder.Seat().Ahead() {
		return holder.Seat()
	}
	return nil
}

// Ahead reports whether the item has not yet been given its turn.
func (s *Seat) Ahead() bool { return s != nil && !s.inTurn }

// Await returns once all earlier items have ended. No later one runs until this one has ended too.
// After an error, the caller must not do what it has waited for.
func (s *Seat) Await() error {
	if s == nil {
		return nil
	}
	err := s.park(Waiting)
	if s.inTurn {
		s.line.acted.Store(true)
	}
	return err
}

// Ask returns once q has been answered, or else it is the item's turn. Its error is as that of Await.
func (s *Seat) Ask(q Question) error {
	s.question = q
	defer func() { s.question = nil }() // Its answer may be large.
	return s.park(Asking)
}

// Read notes that an item that is ahead has looked for a file on the controller, which may be the target too.
// It reports false outside the action, where nothing could be done about an earlier item's change to the file.
func (s *Seat) Read(name string, info fs.FileInfo) bool {
	s.Files = append(s.Files, File{name, info})
	return s.trying
}

// Try calls run, which runs the item's action and reports whether that failed, until a call is not void.
// It returns in the item's turn. After an error, the outcome of no call counts.
func (s *Seat) Try(ctx context.Context, run func(context.Context) (failed bool)) error {
	s.trying = true
	defer func() { s.trying = false }()
	for {
		if err := s.park(s.attempt(ctx, run)); !errors.Is(err, errVoid) {
			return err
		}
	}
}

func (s *Seat) attempt(ctx context.Context, run func(context.Context) (failed bool)) State {
	s.void = false
	s.Edits = false
	s.Holds = 0
	s.Files = nil
	ctx, s.giveUp = context.WithCancelCause(ctx)
	defer s.giveUp(nil)
	if run(ctx) {
		return Failed
	}
	return Ended
}

// park lets the line go on, unless it is the item's turn or it has to give up.
func (s *Seat) park(state State) error {
	if !s.inTurn && !s.void && s.barred == nil {
		s.state = state
		s.line.parked <- struct{}{}
		<-s.wake
	}
	if s.inTurn {
		_ = s.Begin() // It is kept in barred.
	}
	err := s.barred
	if err == nil && s.void {
		err = errVoid
	}
	// An action that tries again after an error must not do so for ever.
	if err != nil && s.giveUp != nil {
		s.giveUp(err)
	}
	return err
}

// The rest is for a round to call.

// State returns why the seat is parked.
func (s *Seat) State() State { return s.state }

// Question returns what a seat that is Asking asks.
func (s *Seat) Question() Question { return s.question }

// Begin calls OnTurn, unless that is done, for the first of a round's seats. After an error the item may change nothing.
func (s *Seat) Begin() error {
	if onTurn := s.OnTurn; onTurn != nil {
		s.OnTurn = nil
		s.barred = onTurn()
	}
	return s.barred
}

// Resume lets an item whose question has been answered run on, until it parks again.
func (s *Seat) Resume() { s.line.resume(s) }

// Void has the item's action begin again, although the round settles it. It then runs in its turn.
func (s *Seat) Void() { s.void = s.trying }
