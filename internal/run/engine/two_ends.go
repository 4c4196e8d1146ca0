package engine

import (
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
)

// These are for an action that works on two machines at once, which finds them through scope.Task.Turn.

// Lease returns a connection beside the request's, to a target that the task's Route has given.
func (t *turn) Lease(target connection.Target) (connection.Binding, error) { return t.lease(target) }

// Delegates reports whether the item whose variables are s has a delegate, which may be its own host.
func (t *turn) Delegates(s *scope.Scope) (bool, error) {
	delegate, err := authored.Delegate(s, t.job.Task.DelegateTo)
	return delegate != "", err
}
