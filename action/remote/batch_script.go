package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/batch"
)

// errOutdated reports that an item's answers no longer held when the script came to it.
var errOutdated = errors.New("an earlier item has changed what this one has observed")

// A part is a stretch of a shared script that ends by saying so. It either makes changes, or looks at their results.
type part struct {
	// steps are one, or the edits of one file that are written as one. In a part that looks, they are those whose queries it asks.
	steps []*step
	looks bool
}

// A sharedTrip is the script that makes the changes of several items.
type sharedTrip struct {
	*trip
	parts []part
	// owed are the steps whose queries are put off, so that one stat answers them all.
	owed []*step
	// folders are those whose entries have changed. They are the script's arguments.
	folders map[string]bool
}

// send carries out the plan, which has taken in that many members.
func (r *round) send(ctx context.Context, admitted int) batch.End {
	s := &sharedTrip{trip: newTrip(), folders: map[string]bool{}}
	s.shared = true
	s.private = true
	s.addSteps(r.plan.steps)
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
	}
	s.tellDone(ctx, r.conn, printed[:done])
	return end
}

func (s *sharedTrip) addSteps(steps []*step) {
	s.changes = true
	s.line(s.use("_arm"), "; set --")
	s.screen(steps)
	for first := true; len(steps) > 0; first = false {
		n := 1 + mergeable(steps)
		s.addPart(steps[:n], !first)
		steps = steps[n:]
	}
	s.payLooks()
}

// screen asks once for all new files whether they can be written directly. A new directory has an ACL only if the one above it has.
func (s *sharedTrip) screen(steps []*step) {
	s.screened = map[string]bool{}
	folders := map[string]bool{}
	for _, st := range steps {
		for _, c := range st.changes {
			_, direct := umaskFor(&c)
			if seen := st.absence(c.Path); c.Op == Write && direct && seen != nil {
				s.screened[c.Path] = true
				folders[seen.ancestorWord()] = true
			}
		}
	}
	if len(folders) > 0 {
		s.line(append([]string{s.use("_screen")}, slices.Sorted(maps.Keys(folders))...)...)
	}
}

// mergeable counts the steps after the first that edit the same file, and have no use for its states in between.
func mergeable(steps []*step) int {
	quiet := func(st *step) bool {
		return len(st.changes) == 0 || st.onlyRewrites() && st.changes[0].Backup == "" && len(st.question().Queries) == 0
	}
	last := steps[0]
	if len(last.changes) == 0 || !quiet(last) {
		return 0
	}
	for n, st := range steps[1:] {
		other := slices.ContainsFunc(st.seen, func(seen sighting) bool { return seen.rewrite != last })
		if other || len(st.seen) == 0 || !quiet(st) {
			return n
		}
		if len(st.changes) == 0 {
			continue
		}
		if st.changes[0].Attrs != last.changes[0].Attrs {
			return n
		}
		last = st
	}
	return len(steps) - 1
}

// addPart adds steps that are made as one. With check, it first has the answers of their item checked.
func (s *sharedTrip) addPart(steps []*step, check bool) {
	st := steps[0]
	changes := slices.Clone(st.changes)
	for _, later := range steps[1:] {
		if len(later.changes) > 0 {
			changes[0].Content = later.changes[0].Content
		}
	}
	if s.disturbs(st) {
		s.payLooks()
	}
	if check {
		s.check(st)
	}
	if st.builtOn {
		s.line(s.use("_expect_owned"), word(changes[0].Path))
	}
	if len(changes) > 0 {
		s.change(st, changes)
	}
	s.end(part{steps: steps})
	if len(changes) > 0 && len(st.question().Queries) > 0 {
		s.owed = append(s.owed, st)
	}
}

func (s *sharedTrip) end(p part) {
	s.line(s.use("_say"), "Z")
	s.parts = append(s.parts, p)
}

func (s *sharedTrip) check(st *step) {
	for _, seen := range st.seen {
		follow := "''"
		if seen.follow {
			follow = "-L"
		}
		s.line(s.use("_expect"), word(seen.Path), follow, quote.Word(seen.sign()))
		if seen.IsDir() {
			s.line(s.use("_expect_apart"), word(seen.Path), `"$@"`)
		}
	}
}

// sign is what _expect makes of a path that is as f says.
func (f *File) sign() string {
	var sign string
	for i, holds := range []bool{f.Readable, f.Writable, f.Executable, f.Exists, f.Target != ""} {
		if holds {
			sign += "rwxel"[i : i+1]
		}
	}
	switch {
	case f.Exists:
		return sign
	case f.Err == nil:
		sign += "d"
	case errors.Is(f.Err, syscall.ENOTDIR):
		sign += "f"
	default:
		sign += "x"
	}
	if f.Ancestor == "." {
		return sign + "."
	}
	return sign + operand(f.Ancestor)
}

// change adds the changes of one part, which starts with st.
func (s *sharedTrip) change(st *step, changes []Change) {
	s.line(`echo "$_n" >&2`)
	for rest := changes; len(rest) > 0; {
		n, _ := s.addChanges(rest) // Only reading content can fail, and that is in memory.
		rest = rest[n:]
	}
	s.line(fmt.Sprintf(`[ ! "$_direct" ] || { _direct=; set +C; umask %03o; }`, st.seen[0].Umask))
	for _, c := range changes {
		folder := quote.Word(parent(operand(c.Path)) + "/")
		// However many directories are made, the one that was there gets an entry.
		if seen := st.absence(c.Path); seen != nil {
			folder = seen.ancestorWord()
		}
		if c.Op != SetAttrs && !s.folders[folder] {
			s.folders[folder] = true
			s.line(`set -- "$@"`, folder)
		}
	}
}

func (s *sighting) ancestorWord() string { return word(strings.TrimRight(s.ancestor, "/") + "/") }

// A reach says which other paths a step's changes can make a difference to.
type reach int

const (
	ownFile   reach = iota // it writes or adjusts files, or makes directories: only their own directories
	ownFolder              // it adjusts directories, which stay open: none
	anywhere
)

func (st *step) reach() reach {
	reaches := map[reach]bool{}
	for _, c := range st.changes {
		f := st.saw(c.Path)
		switch {
		case c.Op == Write, c.Op == Mkdir, c.Op == SetAttrs && !f.IsDir():
			reaches[ownFile] = true
		case c.Op == SetAttrs && staysOpen(f, c.Mode):
			reaches[ownFolder] = true
		default:
			return anywhere
		}
	}
	for _, q := range st.question().Queries {
		f := st.saw(q.Path)
		if f == nil || !slices.ContainsFunc(st.changes, func(c Change) bool { return c.Path == f.Path }) {
			return anywhere // It asks about something else.
		}
	}
	if len(reaches) > 1 {
		return anywhere
	}
	if reaches[ownFolder] {
		return ownFolder
	}
	return ownFile
}

func staysOpen(dir *File, want Mode) bool {
	mode, _ := want.Apply(dir.Mode, dir.Umask) // It has been checked.
	return mode&dir.Mode&0o100 != 0
}

// disturbs reports whether st's changes could alter the answers that are owed.
func (s *sharedTrip) disturbs(st *step) bool {
	if len(s.owed) == 0 || len(st.changes) == 0 {
		return false
	}
	reach := st.reach()
	if reach == anywhere || reach != s.owed[0].reach() {
		return true
	}
	// The plan has foreseen these: a file that is edited again, and a new directory that is filled.
	return reach == ownFile && slices.ContainsFunc(queriesOf(s.owed), func(q Query) bool {
		return slices.ContainsFunc(st.changes, func(c Change) bool { return strings.HasPrefix(c.Path+"/", q.Path+"/") })
	})
}

// payLooks adds the queries that are owed.
func (s *sharedTrip) payLooks() {
	if len(s.owed) == 0 {
		return
	}
	s.addGroups(queriesOf(s.owed))
	s.end(part{steps: s.owed, looks: true})
	s.owed = nil
}

func queriesOf(steps []*step) (queries []Query) {
	for _, st := range steps {
		queries = append(queries, st.question().Queries...)
	}
	return queries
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
