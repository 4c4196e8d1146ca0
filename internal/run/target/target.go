// Package target reads the settings of the host that a task runs on, which may be a delegate.
package target

import (
	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
)

// Vars returns the variables of the host that the task runs on.
func Vars(req *action.Request) (action.Vars, error) {
	s := scope.Of(req.Vars)
	if req.Target == req.Host || s.Task().Delegate == nil {
		return req.Vars, nil
	}
	theirs, err := s.Task().Delegate(req.Target, s)
	if err != nil {
		return req.Vars, err
	}
	return action.Vars(theirs.Handle()), nil
}

// Setting returns the text of one of those variables, or "" if it is not set.
func Setting(req *action.Request, name string) (string, error) {
	vars, err := Vars(req)
	if err != nil || !vars.Has(name) {
		return "", err
	}
	return action.Get[string](vars, name)
}
