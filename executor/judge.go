package executor

import (
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/factvars"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// judge applies ChangedWhen and then FailedWhen.
func (r *item) judge(res *result.TaskResult) {
	if res.Status == result.Skipped {
		return
	}
	failed := res.Status == result.Failed
	defer func() {
		res.Status = status(failed, res.Changed)
		res.Data["failed"] = failed
	}()
	if c := r.task.ChangedWhen; c != nil {
		changed, err := c.Holds(r.seeing(res))
		if err != nil {
			noteBrokenCondition(res, "changed_when", err)
			failed = true
			return
		}
		res.Changed = changed
		res.Data["changed"] = changed // FailedWhen may read it.
	}
	if c := r.task.FailedWhen; c != nil {
		var err error
		failed, err = c.Holds(r.seeing(res))
		if err != nil {
			noteBrokenCondition(res, "failed_when", err)
			failed = true
			return
		}
		res.Data["failed_when_result"] = failed
	}
}

// noteBrokenCondition puts in res why the condition of a keyword could not be evaluated.
func noteBrokenCondition(res *result.TaskResult, keyword string, err error) {
	res.Data[keyword+"_result"] = err.Error()
	res.Msg = fmt.Sprintf("A '%s' expression failed: %v", keyword, err)
	res.Err = errors.Join(res.Err, err)
}

// seeing returns the variables with res registered and its facts set.
func (r *item) seeing(res *result.TaskResult) action.Vars {
	data := value.Of(res.Data)
	learned := value.NewDict()
	r.learn(learned, res, data, false)
	return action.Vars(r.scope.With(learned).WithResult(scope.Result{Data: data, Type: r.resultType}).Handle())
}

// learn sets in vars what res would leave behind on its host, for the item's own conditions
// or for the next item. As in Ansible, what goes to a delegate shows too while the task
// lasts, though not in ansible_facts, and set_fact's only to the next item.
func (r *item) learn(vars *value.Dict, res *result.TaskResult, data any, nextItem bool) {
	if r.task.Register != "" {
		vars.Set(r.task.Register, data)
	}
	delegated := r.task.DelegateFacts && r.delegate != ""
	for _, effect := range res.Effects {
		switch e := effect.(type) {
		case result.SetVars:
			if !delegated || nextItem {
				vars.Update(value.Of(e.Vars).(*value.Dict))
			}
		case result.SetFacts:
			known, _ := r.scope.Var("ansible_facts")
			all, _ := known.(*value.Dict)
			all, injected := factvars.Merge(all, e.Facts)
			if !delegated {
				vars.Set("ansible_facts", all)
			}
			if !r.scope.Task().FactsApart {
				vars.Update(injected)
			}
		}
	}
}
