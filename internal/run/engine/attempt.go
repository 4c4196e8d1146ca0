package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/result"
)

// A block with Retry walks its tasks in a frame of their own, above the block's. That
// frame takes any failure, as a rescue would, and leads to one more task: the judge.
// The judge waits and starts the next attempt, or else fails the block for good.

// attempt is one pass of a host over the tasks of a block that has Retry.
type attempt struct {
	block  entry
	number int // from 1

	// These are as they were when it began.
	ran   int
	roles map[string]roleProgress

	failed  bool
	failure *result.Error // nil if it was another host's
}

// judge is the action of the task that ends an attempt. It is never run: no executor
// may answer for it, since that could turn the attempt's failure into a success.
type judge struct{}

func (judge) Info() action.Info { return action.Info{Name: "retry", Steers: result.Noop, Check: true} }

func (judge) Run(context.Context, *action.Request) (result.Outcome, error) {
	return result.Outcome{}, errors.ErrUnsupported
}

// judging is the list that follows an attempt. Nothing changes it.
var judging = []executor.Task{{Action: judge{}}}

// again is the effect of a judge that starts the next attempt.
type again struct{ result.Effect }

// retries reports whether st is a block that has attempts.
func (st *step) retries() bool { return st.task.Retry != nil && st.task.Retry.Retries >= 0 }

// makeJudge gives the step of a judge what it takes from its block.
func (st *step) makeJudge() {
	block := st.parent
	st.selected = true
	st.task.When = nil
	st.task.IgnoreErrors = block.task.IgnoreErrors
	st.source.Keywords.Set(authored.IgnoreErrors, block.source.Keywords[authored.IgnoreErrors]...)
	st.task.Name = cmp.Or(block.task.Name, "block")
	st.source.Name = block.source.Name
	st.info.Name = st.title(st.task.Name)
	st.info.Position = block.info.Position
}

// begin starts an attempt. The block's own frame is the innermost.
func (m *member) begin(block entry, number int) {
	a := &attempt{block: block, number: number, ran: m.ran, roles: maps.Clone(m.roles)}
	m.lastFailure = nil
	m.push(frame{section: inAttempt, parent: block.step, tasks: block.step.task.Block.Tasks, base: a.slot().child(0), key: a.key(), attempt: a})
}

func (a *attempt) slot() *slot { return a.block.at.child(int(inTasks)).child(a.number - 1) }

func (a *attempt) key() string { return a.block.key + "/try/" + strconv.Itoa(a.number) }

// end sends the host to the judge of an attempt, unless there is nothing to judge.
func (m *member) end(a *attempt, failed bool) {
	a.failed = failed
	a.failure = m.lastFailure
	if failed || a.block.step.task.Retry.Until != nil && m.ran > a.ran {
		m.push(frame{section: inList, parent: a.block.step, tasks: judging, base: a.slot().child(1), key: a.key() + "/end", attempt: a})
	}
}

// judged returns the attempt whose judge is the host's next task, or nil.
func (m *member) judged() *attempt {
	if top := m.stack[len(m.stack)-1]; top.section == inList {
		return top.attempt
	}
	return nil
}

// repeat has a host, which is at the judge of a, go through the block again.
func (m *member) repeat(a *attempt) {
	m.pop()
	m.roles = a.roles // A role that runs once in a play runs in each attempt.
	m.begin(a.block, a.number+1)
}

// judge returns the result of the task that ends an attempt.
func (t *turn) judge(ctx context.Context) *result.TaskResult {
	a := t.attempt
	policy, err := t.retryPolicy()
	if err != nil {
		return verdict.Failure(err)
	}
	why := a.whyFailed()
	if why == nil && policy.Retries > 0 {
		done, err := policy.Until.Holds(t.job.Vars)
		switch {
		case t.info.Check && (err != nil || !done):
			// Its tasks have changed nothing, so no attempt would tell more.
			const msg = "check mode cannot tell whether the block's 'until' would hold"
			return &result.TaskResult{Report: result.Report{Status: result.Skipped, Msg: msg, Prediction: &result.Prediction{Unknown: true}}}
		case err != nil:
			return verdict.Failure(fmt.Errorf("An 'until' expression failed: %w", err))
		case !done:
			why = errors.New("its 'until' does not hold")
		}
	}
	if why == nil {
		return &result.TaskResult{Report: result.Report{Status: result.OK}}
	}
	failure := verdict.Failure(fmt.Errorf("attempt %d of %d failed: %w", a.number, policy.Retries+1, why))
	failure.Data["attempts"] = a.number
	if a.number > policy.Retries || scope.IsBarred(why) {
		return failure
	}
	t.publish(&result.Retry{Origin: t.origin(), Report: failure.Report, Attempt: a.number, Left: policy.Retries - a.number + 1})
	select {
	case <-time.After(policy.Delay):
		return &result.TaskResult{Report: result.Report{Status: result.OK}, Effects: []result.Effect{again{}}}
	case <-ctx.Done():
		return &result.TaskResult{Report: result.Report{Status: result.Cancelled}}
	}
}

func (a *attempt) whyFailed() error {
	switch {
	case !a.failed:
		return nil
	case a.failure == nil:
		return errors.New("a task failed on another host")
	}
	return a.failure
}

// retryPolicy returns the block's Retry with its templates evaluated and its defaults filled in.
func (t *turn) retryPolicy() (executor.Retry, error) {
	block := t.attempt.block.step
	policy := *block.task.Retry
	e := &authored.Evaluator{Scope: t.scope, Keywords: block.source.Keywords}
	if authored.FillRetry(e, &policy.Retries, &policy.Delay) {
		policy.Retries, policy.Delay = authored.RetryDefaults(policy.Retries, policy.Delay)
	} else {
		policy.Retries = 0
	}
	return policy, e.Err
}

// retried returns what an include has included as a block with the include's Retry, if it has one.
func (st *step) retried(name string, tasks []executor.Task) []executor.Task {
	if st.task.Retry == nil {
		return tasks
	}
	source := &authored.Task{Entry: authored.Entry{Pos: st.source.Pos}}
	for _, k := range [...]authored.Keyword{authored.Retries, authored.Delay} {
		source.Keywords.Set(k, st.source.Keywords[k]...)
	}
	return []executor.Task{{Name: name, Block: &executor.Block{Tasks: tasks}, Retry: st.task.Retry, Source: source}}
}
