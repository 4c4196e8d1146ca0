package remote

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/drover/drover/internal/posix/quote"
)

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
			if seen := st.absence(c.Path); c.Op == Write && direct && seen != nil && !st.alone {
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
	for _, c := range changes {
		// The item has not observed its backup's path, so the plan knows nothing of a file that is there.
		if c.Backup != "" && !st.alone {
			s.line(s.use("_is_absent"), word(c.Backup), "||", s.use("_outdated"))
		}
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
		if seen.query.Follow {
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
