package playbook

import (
	"sync"
	"sync/atomic"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/value"
)

// Thirty files that each import the next twice stand for a billion tasks, and so do
// roles that each depend on the next two. What files expand to is counted in
// entries, one of which takes about the time and memory of a task.
const (
	maxEntries = 250_000 // docs/playbooks.md lists it

	entriesPerPlay    = 4
	entriesPerRole    = 4
	entriesPerInclude = 16 // for a run-time one, which is read anew and runs on every host
	variablesPerEntry = 32
	levelsPerEntry    = 6 // a task keeps lists of the files and roles that it is in
)

// An expansion is the reading of the playbooks of one Load, or of one run-time include.
type expansion struct {
	// entries is shared with the run-time includes inside a run-time include.
	entries   *atomic.Int64
	limit     int64
	atRunTime bool

	*readings
}

// readings lets each file be found and read once, however often it is used. It holds
// only what never changes: a task's own maps and lists are the program's to change.
type readings struct {
	taskFiles  sync.Map // taskSearch to file name
	parsed     sync.Map // file name to *yaml.Node
	roleVars   sync.Map // folder and name to *value.Dict
	conditions sync.Map // *yaml.Node to action.Condition
	arguments  sync.Map // argumentText to []any
}

func newExpansion(limit int64) *expansion {
	return &expansion{entries: new(atomic.Int64), limit: limit, readings: &readings{}}
}

// included returns the expansion for a run-time include that e holds. The files are read again, since tasks may have changed them.
func (e *expansion) included() *expansion {
	inner := newExpansion(e.limit)
	inner.atRunTime = true
	if e.atRunTime {
		inner.entries = e.entries
	}
	return inner
}

// count adds entries that node leads to.
func (e *expansion) count(node *yaml.Node, entries int) error {
	if e.entries.Add(int64(entries)) > e.limit {
		return node.Errorf("imports, includes and role dependencies expand to more than the limit of %d tasks", e.limit)
	}
	return nil
}

// countVariables adds the entries for a use of variables, which copies them.
func (e *expansion) countVariables(node *yaml.Node, sets ...*value.Dict) error {
	n := 0
	for _, vars := range sets {
		n += vars.Len()
	}
	return e.count(node, n/variablesPerEntry)
}

func (s *session) parseOnce(e *expansion, file string) (*yaml.Node, error) {
	return remembered(&e.parsed, file, func() (*yaml.Node, error) { return s.parse(file) })
}
