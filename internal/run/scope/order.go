package scope

import (
	"slices"

	"github.com/drover/drover/internal/run/batch"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// AwaitIfCode is called before the value or condition x is evaluated. Unless that is a template, of the types T and E or from a
// playbook, it is the program's own code and may look at anything. It then waits until a loop's earlier items have ended.
func AwaitIfCode[T, E ~string](s *Scope, x any) error {
	switch x.(type) {
	case T, E, value.Deferred, interface{ Written() any }:
		return nil
	}
	return s.task.Line.Await()
}

// Awaiting returns a scope in which a variable that a loop's earlier items set is read only once they have ended.
func (s *Scope) Awaiting(name string) *Scope {
	return s.Over(slices.Concat([]jinja.Vars{awaited{name, s.task.Line}}, s.layers))
}

// awaited is a layer that has no variables, and only waits. It drops the errors of that,
// since what an item does after one is thrown away, and all that it may not do waits too.
type awaited struct {
	name string
	line *batch.Line
}

func (a awaited) Var(name string) (any, bool) {
	if name == a.name {
		_ = a.line.Await()
	}
	return nil, false
}

func (a awaited) Names() []string {
	_ = a.line.Await()
	return nil
}
