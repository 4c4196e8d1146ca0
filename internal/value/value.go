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

// Lazy is literal text that is costly to find, and so is found only when it is read.
type Lazy func() string

// Source returns the text.
func (l Lazy) Source() string { return l() }
