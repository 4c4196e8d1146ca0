// Package value defines the data that variables, arguments and results are made of.
//
// A canonical value is one of:
//
//	nil, bool, int, *big.Int (only beyond int), float64, string, []byte,
//	time.Time, Date, []any, *Names, *Dict, Mapping, Deferred, Omit
//
// Canonical values are immutable once they are shared, so any number of hosts
// can read one without copying it. A string is always literal: only a Deferred
// is ever evaluated. A value is resolved when it holds no Deferred, Mapping
// (other than *Dict), *Names or Omit at any depth.
package value

import (
	"iter"
	"sync"
	"time"
)

// A Deferred is a value written by the play's author that is worked out when it
// is used: a template, an expression, a vault secret or a [Fetched].
type Deferred interface {
	// Source returns the text as the author wrote it.
	Source() string
}

// A Secret is a Deferred that needs no variables, only a key.
type Secret interface {
	Deferred
	// Reveal returns the plain text, which is literal.
	Reveal() (string, error)
}

// A Mapping is a read-only dictionary. One that computes its members, such as
// hostvars, costs nothing until it is read.
type Mapping interface {
	Get(key any) (any, bool)
	All() iter.Seq2[any, any]
	Len() int
}

// Omit is the value of the omit variable. An argument, member or keyword that
// has it is treated as if it had not been written.
type Omit struct{}

// Date is a calendar day with no time, as YAML's 2024-01-02.
type Date struct{ time.Time }

// String returns the day in ISO form.
func (d Date) String() string { return d.Format(time.DateOnly) }

// Names is a list of distinct strings that answers membership in constant
// time. It keeps `host in groups.all` linear in the size of the inventory.
type Names struct {
	list  []string
	once  sync.Once
	items []any
	index map[string]int
}

// NewNames takes ownership of list.
func NewNames(list []string) *Names { return &Names{list: list} }

// Strings returns the names, which the caller must not change.
func (n *Names) Strings() []string { return n.list }

// Items returns the names as a canonical list, which the caller must not change.
func (n *Names) Items() []any {
	n.once.Do(n.build)
	return n.items
}

// Index returns the position of name, or -1.
func (n *Names) Index(name string) int {
	n.once.Do(n.build)
	if i, ok := n.index[name]; ok {
		return i
	}
	return -1
}

func (n *Names) build() {
	n.items = make([]any, len(n.list))
	n.index = make(map[string]int, len(n.list))
	for i, name := range n.list {
		n.items[i] = name
		n.index[name] = i
	}
}

// Lazy is literal text that is costly to find, and so is found only when it is read.
type Lazy func() string

// Source returns the text.
func (l Lazy) Source() string { return l() }
