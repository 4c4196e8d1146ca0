package executor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/result"
)

// predict returns the prediction of an outcome, with what only the task can tell. It is nil outside check mode.
func (w *work) predict(out result.Outcome) *result.Prediction {
	if w.task.Check != On {
		return nil
	}
	given := typed.Predicted(out).Prediction
	if given == nil {
		return nil
	}
	p := &result.Prediction{Unknown: given.Unknown, Commands: given.Commands, Question: given.Question}
	if p.Unknown && !out.Changed {
		p.Notifies = slices.Clone(w.task.Notify)
	}
	if len(p.Commands) == 0 {
		return p
	}
	target, err := w.lastTarget()
	switch {
	case err != nil:
		p.Become = "an unknown user"
		w.warn(fmt.Sprintf("the real run could not start the command: %v", err))
	case target.Become != nil:
		p.Become = cmp.Or(target.Become.User, "root")
	case w.source.Project != nil:
		p.Login = w.source.Project.Router.Login(target.Dialer)
	}
	return p
}

// lastTarget returns the target of the last call, as the interceptors have left it.
func (w *work) lastTarget() (connection.Target, error) {
	if w.way == nil {
		w.way = w.route()
	}
	if w.running.Way != nil {
		return w.running.Way.Target, w.way.err
	}
	return w.way.target, w.way.err
}
