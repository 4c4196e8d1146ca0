package batch

import (
	"context"
	"io/fs"
	"sync/atomic"
)

// The bounds of how many items a round takes. The upper one limits
// how long an item's event can be kept waiting by later items.
const (
	minWindow = 2
	maxWindow = 100
)

// MaxHeld is the bytes of content past which a round takes no more items. Every host of a run may have a round under way.
const MaxHeld = 256 << 10

// An Item is the work of one seat.
type Item struct {
	// Run does the work, on the seat's goroutine.
	Run func()
	// Done is called in the item's turn, after Run has ended, on the goroutine of [Line.Run].
	Done func()
}

// A Line is the items of one loop that have started and not ended. On a nil Line, no item is ever ahead.
type Line struct {
	next  func(*Seat) (Item, bool)
	seats []*Seat
	// running is the seat that has been woken and has not yet parked.
	running atomic.Pointer[Seat]
	parked  chan struct{}
	window  int
	// stopped says that sharing has proved useless, so that each item now waits for its turn.
	stopped bool
	// kept and keptWay are of the last round. acted says that an item has since done something by itself, which may have outdated that.
	kept, keptWay any
	acted         atomic.Bool
}

// NewLine returns a line that gets its items from next, which reports false when there are no more.
func NewLine(next func(*Seat) (Item, bool)) *Line {
	return &Line{next: next, parked: make(chan struct{}), window: maxWindow}
}

// Ahead is [Seat.Ahead] for the item that is running.
func (l *Line) Ahead() bool { return l != nil && l.running.Load().Ahead() }

// Await is [Seat.Await] for the item that is running.
func (l *Line) Await() error {
	if l == nil {
		return nil
	}
	return l.running.Load().Await()
}

// Read is [Seat.Read] for the item that is running.
func (l *Line) Read(name string, info fs.FileInfo) bool { return l.running.Load().Read(name, info) }

// Run takes the items to their ends. Once ctx has ended, only the first and those that a round has
// settled get that far. The others have done nothing, and are dropped with no call of Done.
func (l *Line) Run(ctx context.Context) {
	defer l.dropAll() // also if a Done panics
	for first := true; len(l.seats) > 0 && l.seats[0].settled || first || ctx.Err() == nil; first = false {
		if len(l.seats) == 0 && !l.add() {
			return
		}
		head := l.seats[0]
		if !head.settled && !l.stopped {
			l.round(ctx)
		}
		head.inTurn = true
		l.resume(head)
		l.seats = l.seats[1:]
		head.item.Done()
		for _, s := range l.seats {
			s.void = s.void || s.trying && !s.settled
		}
	}
}

// add starts the next item, and reports false if there is none.
func (l *Line) add() bool {
	s := &Seat{line: l, wake: make(chan struct{}), inTurn: l.stopped && len(l.seats) == 0}
	item, ok := l.next(s)
	if !ok {
		return false
	}
	s.item = item
	l.seats = append(l.seats, s)
	go func() {
		defer func() {
			s.state = Gone
			l.parked <- struct{}{}
		}()
		<-s.wake
		item.Run()
	}()
	l.resume(s)
	return true
}

// resume lets s run until it parks or is gone.
func (l *Line) resume(s *Seat) {
	if s.state == Gone {
		return
	}
	l.running.Store(s)
	s.wake <- struct{}{}
	<-l.parked
	l.running.Store(nil)
}

// refresh has s begin its action again if that is void.
func (l *Line) refresh(s *Seat) {
	if s.void {
		l.resume(s)
	}
}

// round has the questions of the leading seats carried, unless the first would gain nothing by that.
func (l *Line) round(ctx context.Context) {
	head := l.seats[0]
	l.refresh(head)
	if head.state != Asking {
		return
	}
	if !head.question.Shares(ctx, head.Conn) {
		l.stopped = true
		return
	}
	seats, askers := l.gather(ctx)
	if l.acted.Swap(false) || head.Way != l.keptWay {
		l.kept = nil
	}
	if askers == 1 && l.kept == nil {
		return
	}
	end := head.question.Carry(ctx, seats, l.kept)
	l.kept = end.Kept
	l.keptWay = head.Way
	for _, s := range seats[:end.Settled] {
		s.settled = true
	}
	l.stopped = end.Stop
	// Actions that are void have run for nothing. This keeps such runs in proportion to the others.
	if end.Settled < len(seats) {
		l.window = max(minWindow, l.window/2, min(l.window, 2*end.Settled))
	} else {
		l.window = min(maxWindow, 2*l.window)
	}
}

// gather starts items until the window is full or one cannot go with the first. It returns those that can, and how many of them ask.
func (l *Line) gather(ctx context.Context) (seats []*Seat, askers int) {
	askers = 1
	held := l.seats[0].Holds
	n := 1
	for ; n < l.window && held <= MaxHeld && ctx.Err() == nil && (n < len(l.seats) || l.add()); n++ {
		s := l.seats[n]
		l.refresh(s)
		if s.state == Asking && s.Way == l.seats[0].Way {
			askers++
			held += s.Holds
		} else if s.state != Gone {
			break
		}
	}
	return l.seats[:n], askers
}

func (l *Line) dropAll() {
	for _, s := range l.seats {
		s.barred = errDropped
		l.resume(s)
	}
	l.seats = nil
}
