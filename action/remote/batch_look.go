package remote

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/connection"
)

// This file answers the queries of a round's members.

const (
	// maxSharedRead is the most that a round reads of one file. An item that needs more goes alone.
	maxSharedRead = 256 << 10
	// maxSharedReads is how many files one script reads that far. Where it has more, they share those bytes.
	maxSharedReads = 4
)

// isShared reports whether the answer to q depends on no more than its path.
func (q Query) isShared() bool { return q.Depth == 0 && !q.Clock }

func allShared(queries []Query) bool {
	return !slices.ContainsFunc(queries, func(q Query) bool { return !q.isShared() })
}

// follow answers the first of members until it no longer looks, and reports whether it could.
func (r *round) follow(ctx context.Context, members []*member) bool {
	m := members[0]
	for q := m.looking(); q != nil; q = m.looking() {
		if !allShared(q.Queries) {
			return false
		}
		if !r.has(q) && !r.observe(ctx, members) {
			return false
		}
		// A file was longer than its share, which is larger among fewer.
		if r.suits(q) && !r.hasWhole(q) && !r.observe(ctx, members[:min(len(members), maxSharedReads)]) {
			return false
		}
		if !r.suits(q) || !r.hasWhole(q) {
			// If the next item's files are no better, looking together only adds a round trip to each.
			r.stop = len(members) > 1 && members[1].looking() != nil && !r.suits(members[1].looking())
			return false
		}
		r.tell(m, q, r.plan)
	}
	return true
}

// has reports whether the target has answered all of q.
func (r *round) has(q *question) bool {
	return !slices.ContainsFunc(q.Queries, func(query Query) bool {
		_, known := r.known[query]
		return !known
	})
}

// hasWhole is has, and false too if a file was not read as far as q asks.
func (r *round) hasWhole(q *question) bool {
	return r.has(q) && !slices.ContainsFunc(q.Queries, func(query Query) bool { return r.known[query].cut })
}

// suits reports whether a round can give the answers to q at all, as far as they are known.
func (r *round) suits(q *question) bool {
	return !slices.ContainsFunc(q.Queries, func(query Query) bool {
		f := r.known[query]
		// Why a file could not be read is told in words that may be about other items' files too.
		return f.Exists && f.Err != nil || f.cut && min(f.Size, query.Read) >= maxSharedRead
	})
}

// tell gives m the answers that are known, as foresight expects them to be, and lets it go on.
func (r *round) tell(m *member, q *question, foresight *plan) {
	found := make([]File, len(q.Queries))
	for i, query := range q.Queries {
		seen := foresight.foresee(m, query, r.known[query].File)
		found[i] = seen.File
		found[i].Content = slices.Clone(seen.Content)
		seen.Content = nil
		m.seen = append(m.seen, seen)
	}
	q.answer(found, nil)
	m.Resume()
}

// observe asks the target what members want to know next, and reports whether it has answered.
func (r *round) observe(ctx context.Context, members []*member) bool {
	var queries []Query
	for _, m := range members {
		q := m.looking()
		// An item may have to learn one thing before it can ask the next. Content would pile up in those that wait.
		for q != nil && r.hasWhole(q) && r.suits(q) && !slices.ContainsFunc(q.Queries, Query.reads) {
			r.tell(m, q, newPlan())
			q = m.looking()
		}
		if q != nil && allShared(q.Queries) && !r.hasWhole(q) && r.suits(q) {
			queries = append(queries, q.Queries...)
		}
	}
	r.forgetAllBut(r.members[slices.Index(r.members, members[0]):])
	look := newLook(queries)
	found, err := byShell(ctx, r.conn, &Request{Queries: look.sent})
	switch {
	case err == nil:
		look.record(r.known, found)
	case len(r.plan.steps) == 0 && (ctx.Err() != nil || errors.Is(err, connection.ErrUnreachable)):
		members[0].looking().answer(nil, err)
	default:
		r.stop = true // It may be the fault of any one query.
	}
	return err == nil
}

func (q Query) reads() bool { return q.Read > 0 }

// forgetAllBut drops the answers that members have no use for.
func (r *round) forgetAllBut(members []*member) {
	wanted := map[Query]bool{}
	for _, q := range askedBy(members) {
		wanted[q] = true
	}
	maps.DeleteFunc(r.known, func(q Query, _ answer) bool { return !wanted[q] })
}

// askedBy returns the queries that members have been told the answers to, or wait for.
func askedBy(members []*member) (queries []Query) {
	for _, m := range members {
		for _, s := range m.seen {
			queries = append(queries, s.query)
		}
		if q := m.looking(); q != nil && allShared(q.Queries) {
			queries = append(queries, q.Queries...)
		}
	}
	return queries
}

// An answer is what the target has said to a query.
type answer struct {
	File
	cut bool // the file may be longer than was read, and the query asks for more
}

// A look is several members' queries, each once.
type look struct {
	// sent are those in asked, with no more than their share to read.
	asked, sent []Query
}

func newLook(queries []Query) look {
	distinct := map[Query]bool{}
	reads := 0
	for _, q := range queries {
		if q.reads() && !distinct[q] {
			reads++
		}
		distinct[q] = true
	}
	l := look{asked: inGroups(slices.SortedFunc(maps.Keys(distinct), func(a, b Query) int { return strings.Compare(a.Path, b.Path) }))}
	share := maxSharedRead * maxSharedReads / int64(max(reads, maxSharedReads))
	for _, q := range l.asked {
		q.Read = min(q.Read, share)
		l.sent = append(l.sent, q)
	}
	return l
}

// record puts the target's answers in known.
func (l look) record(known map[Query]answer, found []File) {
	for i, q := range l.asked {
		read := int64(len(found[i].Content))
		known[q] = answer{found[i], q.Read > read && read == l.sent[i].Read}
	}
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
