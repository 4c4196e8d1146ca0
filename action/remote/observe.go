package remote

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/posix/quote"
)

// maxGroup is how many paths share one run of stat.
const maxGroup = 250

func (q Query) expands() bool { return q.Expand && quote.Expands(q.Path) }

// options is the shell text that sets everything in q but its path.
func (s *trip) options(q Query) string {
	var follow, depth string
	if q.Follow {
		follow = "-L"
	}
	if q.Depth > 0 {
		depth = "-maxdepth " + strconv.Itoa(q.Depth)
	}
	var extras []string
	for _, extra := range []struct {
		wanted   bool
		function string
	}{{q.Clock, "_clock"}, {q.Read > 0, "_head"}, {q.MIME, "_mime"}, {q.Flags, "_flags"}, {q.Depth != 0, "_list"}} {
		if extra.wanted {
			extras = append(extras, s.use(extra.function))
		}
	}
	after := ":"
	if q.Hash != "" {
		after = s.use("_sums")
	}
	return fmt.Sprintf("_follow=%s _read=%d _hash=%s _depth='%s' _extras='%s' _after=%s",
		follow, max(q.Read, 0), q.Hash, depth, strings.Join(extras, " "), after)
}

// joins reports whether q can be answered together with first.
func (q Query) joins(first Query) bool {
	first.Path = q.Path
	first.Expand = q.Expand
	return q == first && !q.expands()
}

func (s *trip) addQueries(queries []Query) {
	if len(queries) > 0 {
		s.head.WriteString(s.use("_say") + " U; umask\n") // before any change, which may set it
	}
	s.addGroups(queries)
}

// addGroups adds the queries, of which neighbours that differ only in their paths share programs.
func (s *trip) addGroups(queries []Query) {
	for len(queries) > 0 {
		first := queries[0]
		s.line(s.use("_note"), "G;", s.options(first))
		if first.expands() {
			s.line(s.use("_expanded"), quote.Expanded(first.Path))
			queries = queries[1:]
			continue
		}
		words := []string{s.use("_look")}
		for size := 0; len(queries) > 0 && len(words) <= maxGroup && size < maxOperands; queries = queries[1:] {
			q := queries[0]
			if !q.joins(first) {
				break
			}
			words = append(words, word(q.Path))
			size = size + len(q.Path)
		}
		s.line(words...)
	}
}
