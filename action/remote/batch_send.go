package remote

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/batch"
)

// This file sends the script of a round, and tells each item how far that got.

// errOutdated reports that an item's answers no longer held when the script came to it.
var errOutdated = errors.New("an earlier item has changed what this one has observed")

// lastLook is how long a cancelled round waits to hear what its finished changes have led to.
const lastLook = 3 * time.Second

// send carries out the plan, which has taken in that many members.
func (r *round) send(ctx context.Context, admitted int) batch.End {
	s := &sharedTrip{trip: newTrip(), folders: map[string]bool{}}
	s.shared = true
	s.private = true
	s.addSteps(r.plan.steps)
	next := r.members[admitted:]
	ahead := newLook(askedBy(next[:min(len(next), 2*admitted)]))
	s.addGroups(ahead.sent)
	out, err := s.run(ctx, r.conn)
	end := batch.End{Settled: admitted, Stop: r.stop}
	printed := bytes.SplitAfter(out.Stdout, []byte(s.nonce+"Z"))
	done := min(len(printed)-1, len(s.parts))
	if done < len(s.parts) {
		out.Stdout = printed[done]
		// What the earlier items' tools have said is no part of this one's error.
		if i := bytes.LastIndex(out.Stderr, []byte(s.nonce+"\n")); i >= 0 {
			out.Stderr = out.Stderr[i+len(s.nonce)+1:]
		}
		s.blame(s.parts[done:], out, err, &end)
	} else if found, err := readAnswers(Output{Stdout: printed[done]}, s.nonce, ahead.sent); err == nil && len(found) > 0 {
		for i := range found {
			found[i].Umask = r.plan.steps[0].seen[0].Umask
		}
		known := map[Query]answer{}
		ahead.record(known, found)
		end.Kept = known
	}
	s.tellDone(ctx, r.conn, printed[:done])
	return end
}

// blame deals with the parts that did not end. out is of the first, and err is that of the whole command.
func (s *sharedTrip) blame(left []part, out Output, err error, end *batch.End) {
	// Only a script that has failed by itself is known not to have gone on.
	stopped := err == nil && out.Code != 0 || errors.Is(err, connection.ErrNotStarted)
	if err == nil {
		_, err = readAnswers(out, s.nonce, nil)
	}
	var steps []*step
	for _, p := range left {
		if !p.looks {
			steps = append(steps, p.steps...)
		}
	}
	switch {
	case len(steps) == 0:
	case !stopped:
		// These might have altered what an earlier item has yet to hear of its own change.
		if i := slices.IndexFunc(left, func(p part) bool { return p.looks }); i >= 0 && i < len(left)-1 {
			deal(left[i].steps, nil, err)
		}
		for _, st := range steps {
			if len(st.changes) > 0 {
				st.question().answer(nil, err)
			} else {
				st.Void()
			}
		}
	case left[0].looks, errors.Is(err, errOutdated) && len(left) < len(s.parts):
		end.Settled = steps[0].index
	case errors.Is(err, errOutdated), len(left[0].steps) > 1, len(steps[0].changes) == 0:
		// Nothing has been done for it, and only by itself can it find out why.
		end.Settled = steps[0].index + 1
		end.Stop = true
		steps[0].Void()
	default:
		end.Settled = steps[0].index + 1
		end.Stop = end.Stop || errors.Is(err, ErrChanged) // Rivals get through only if they queue for the file.
		steps[0].question().answer(nil, err)
	}
}

// tellDone answers the items whose changes were made. printed is the output of each part that has ended.
func (s *sharedTrip) tellDone(ctx context.Context, c connection.Connection, printed [][]byte) {
	var done []*step
	for i, p := range s.parts[:len(printed)] {
		if !p.looks {
			done = append(done, p.steps...)
		} else if found, err := readAnswers(Output{Stdout: printed[i]}, s.nonce, queriesOf(p.steps)); err == nil {
			deal(p.steps, found, nil)
		}
	}
	done = slices.DeleteFunc(done, func(st *step) bool { return len(st.changes) == 0 || st.question().answered })
	if ctx.Err() != nil {
		// These changes are made, and would otherwise pass for cancelled ones.
		var release context.CancelFunc
		ctx, release = context.WithTimeout(context.WithoutCancel(ctx), lastLook)
		defer release()
	}
	// Nothing that the script has done since could have altered the answers that it did not get to.
	found, err := byShell(ctx, c, &Request{Queries: queriesOf(done)})
	deal(done, found, err)
}

// deal gives each step its share of the answers.
func deal(steps []*step, found []File, err error) {
	for _, st := range steps {
		q := st.question()
		n := len(q.Queries)
		switch {
		case n == 0:
			q.answer(nil, nil)
		case err != nil:
			q.answer(nil, err)
		default:
			for i := range found[:n] {
				found[i].Umask = st.seen[0].Umask
			}
			q.answer(found[:n:n], nil)
			found = found[n:]
		}
	}
}
