package remote

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/batch"
)

// This file carries the requests of a loop's items together. One script answers all their queries. Each item
// then decides, in order, and batch_plan.go takes it in unless the changes before it may have made its answers
// wrong. One more script, from batch_script.go, makes the changes in the items' order. It ends by
// looking again for the next items that were left out, so that changes which go one at a time take one round trip each.

// maxSharedRead bounds what a round holds of one file. An item that needs more goes alone.
const maxSharedRead = 256 << 10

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
	r := &round{conn: seats[0].Conn, known: map[Query]File{}, plan: newPlan()}
	if known, ok := kept.(map[Query]File); ok {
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
		return batch.End{Settled: n, Stop: r.stop, Kept: r.knownTo(r.members[n:])}
	}
	// With no change before it, the answers of the item that could not join hold too, and it goes on by itself.
	return batch.End{Settled: n + 1, Stop: r.stop}
}

// knownTo returns the answers that members have had or have asked for. Keeping all would let them pile up.
func (r *round) knownTo(members []*member) map[Query]File {
	kept := map[Query]File{}
	for _, q := range askedBy(members) {
		if f, ok := r.known[q]; ok {
			kept[q] = f
		}
	}
	return kept
}

// askedBy returns the queries that members have been told the answers to, or wait for, each once.
func askedBy(members []*member) []Query {
	asked := map[Query]bool{}
	for _, m := range members {
		for _, s := range m.seen {
			asked[s.query.shared()] = true
		}
		if q := m.looking(); q != nil && allShared(q.Queries) {
			for _, query := range q.Queries {
				asked[query.shared()] = true
			}
		}
	}
	return inGroups(slices.SortedFunc(maps.Keys(asked), func(a, b Query) int { return strings.Compare(a.Path, b.Path) }))
}

// A round is one passage of several items' requests.
type round struct {
	conn    connection.Connection
	members []*member
	known   map[Query]File // as it was before any of the round's changes
	plan    *plan
	stop    bool // see batch.End
}

// A member is an item in a round.
type member struct {
	*batch.Seat
	seen []sighting
}

// A sighting is an answer that a member was given.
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

// isShared reports whether the answer to q depends on no more than its path.
func (q Query) isShared() bool { return q.Depth == 0 && !q.Clock }

// shared returns q as a round asks it.
func (q Query) shared() Query {
	q.Read = min(q.Read, maxSharedRead)
	return q
}

// follow answers the first of members until it no longer looks, and reports whether it could.
func (r *round) follow(ctx context.Context, members []*member) bool {
	m := members[0]
	for q := m.looking(); q != nil; q = m.looking() {
		if !allShared(q.Queries) {
			return false
		}
		if !r.knows(q) && !r.observe(ctx, members) {
			return false
		}
		if !r.tell(m, q, r.plan) {
			r.stop = true // The next items' files are likely to be the same.
			return false
		}
	}
	return true
}

func allShared(queries []Query) bool {
	return !slices.ContainsFunc(queries, func(q Query) bool { return !q.isShared() })
}

func (r *round) knows(q *question) bool {
	return !slices.ContainsFunc(q.Queries, func(query Query) bool {
		_, known := r.known[query.shared()]
		return !known
	})
}

// tell gives m the answers that are known, as foresight expects them to be, and lets it go on. It reports false if it may not.
func (r *round) tell(m *member, q *question, foresight *plan) bool {
	found := make([]File, len(q.Queries))
	seen := make([]sighting, len(q.Queries))
	for i, query := range q.Queries {
		f := r.known[query.shared()]
		// Why a file could not be read is told in words that may be about other items' files too.
		if f.Exists && f.Err != nil || query.Read > maxSharedRead && len(f.Content) == maxSharedRead {
			return false
		}
		seen[i] = foresight.foresee(m, query, f)
		found[i] = seen[i].File
		found[i].Content = slices.Clone(found[i].Content)
	}
	m.seen = append(m.seen, seen...)
	q.answer(found, nil)
	m.Resume()
	return true
}

// observe asks the target what members want to know next, and reports whether it has answered.
func (r *round) observe(ctx context.Context, members []*member) bool {
	for _, m := range members {
		q := m.looking()
		for q != nil && r.knows(q) && r.tell(m, q, newPlan()) {
			q = m.looking()
		}
	}
	queries := slices.DeleteFunc(askedBy(members), func(q Query) bool {
		_, known := r.known[q]
		return known
	})
	found, err := byShell(ctx, r.conn, &Request{Queries: queries})
	switch {
	case err == nil:
		for i, query := range queries {
			r.known[query] = found[i]
		}
	case len(r.plan.steps) == 0 && (ctx.Err() != nil || errors.Is(err, connection.ErrUnreachable)):
		members[0].looking().answer(nil, err)
	default:
		r.stop = true // It may be the fault of any one query.
	}
	return err == nil
}

// inGroups brings the queries that differ only in their paths together, so that they share programs.
func inGroups(queries []Query) []Query {
	var kinds []Query
	groups := map[Query][]Query{}
	for _, q := range queries {
		kind := q
		kind.Path = ""
		kind.Expand = q.expands()
		if groups[kind] == nil {
			kinds = append(kinds, kind)
		}
		groups[kind] = append(groups[kind], q)
	}
	queries = queries[:0]
	for _, kind := range kinds {
		queries = append(queries, groups[kind]...)
	}
	return queries
}
