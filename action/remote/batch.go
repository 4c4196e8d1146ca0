package remote

import (
	"context"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/batch"
)

// This file carries the requests of a loop's items together. One script, from batch_look.go, answers all their queries.
// Each item then decides, in order, and batch_plan.go takes it in unless the changes before it may have made its answers
// wrong. One more script, from batch_script.go, makes the changes in the items' order. It ends by
// looking again for the next items that were left out, so that changes which go one at a time take one round trip each.

// A question is the request of an item that is ahead of its turn.
type question struct {
	*Request
	answered bool
	found    []File
	err      error
}

// ask has req carried with other items' requests. If it is not answered, it is the item's turn to send it.
func ask(seat *batch.Seat, req *Request) *question {
	q := &question{Request: req}
	err := seat.Ask(q)
	if err == nil && !q.answered && len(req.Changes) == 0 {
		// The action may have chosen its queries for a round. It begins again, just as if there were none.
		seat.Void()
		err = seat.Await()
	}
	if err != nil {
		q.answer(nil, err)
	}
	return q
}

func (q *question) answer(found []File, err error) {
	q.answered = true
	q.found = found
	q.err = err
}

// Shares implements batch.Question.
func (q *question) Shares(ctx context.Context, c connection.Connection) bool {
	// A FileSystem could not say which of several items' changes has failed.
	_, own, err := connection.As[FileSystem](ctx, c)
	if err != nil {
		q.answer(nil, err)
	}
	return err == nil && !own
}

// Carry implements batch.Question.
func (*question) Carry(ctx context.Context, seats []*batch.Seat, kept any) batch.End {
	r := &round{conn: seats[0].Conn, known: map[Query]answer{}, plan: newPlan()}
	if known, ok := kept.(map[Query]answer); ok {
		r.known = known
	}
	for _, seat := range seats {
		r.members = append(r.members, &member{Seat: seat})
	}
	n := 0
	for n < len(r.members) && !r.plan.closed && r.follow(ctx, r.members[n:]) && r.plan.admit(r.members[n], n) {
		n++
	}
	switch {
	case len(r.plan.steps) > 0:
		return r.send(ctx, n)
	case n == len(seats):
		return batch.End{Settled: n}
	case n > 0 && r.members[n].changing():
		// Its changes go with no others, and so first in the next round.
		r.forgetAllBut(r.members[n:])
		return batch.End{Settled: n, Stop: r.stop, Kept: r.known}
	}
	// With no change before it, the answers of the item that could not join hold too, and it goes on by itself.
	return batch.End{Settled: n + 1, Stop: r.stop}
}

// A round is one passage of several items' requests.
type round struct {
	conn    connection.Connection
	members []*member
	known   map[Query]answer // as it was before any of the round's changes
	plan    *plan
	stop    bool // see batch.End
}

// A member is an item in a round.
type member struct {
	*batch.Seat
	seen []sighting
}

// A sighting is an answer that a member was given, without its Content.
type sighting struct {
	File
	query Query
	// ancestor is the one that the target named, which the plan may since have made others below.
	ancestor string
	// rewrite, if not nil, is the step whose content it has.
	rewrite *step
}

// question returns what m asks, or nil.
func (m *member) question() *question {
	if m.State() != batch.Asking {
		return nil
	}
	return m.Question().(*question)
}

// looking returns m's question if that has no changes, and otherwise nil.
func (m *member) looking() *question {
	if q := m.question(); q != nil && len(q.Changes) == 0 {
		return q
	}
	return nil
}

// changing reports whether m asks for changes.
func (m *member) changing() bool {
	q := m.question()
	return q != nil && len(q.Changes) > 0
}
