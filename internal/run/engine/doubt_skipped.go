package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// This file follows doubt through what a task did not do in the dry run, and may do in the real one.

// anyVar stands, among a store's doubtful variables, for those whose names cannot be told.
const anyVar = "*"

// mayBeAnyVar reports whether anyVar covers name. Every task reads those that it leaves out.
func mayBeAnyVar(name string) bool {
	return !strings.HasPrefix(name, "ansible_") && !strings.HasPrefix(name, "inventory_")
}

// checkModeVar is what a task rests on, in place of a task, if its condition is false only in a dry run.
const checkModeVar = "ansible_check_mode"

// These variables outrank the stores that are watched, so they are looked for in a false condition's text.
var (
	namesCheckMode = regexp.MustCompile(`\bansible_check_mode\b`)
	namesGroups    = regexp.MustCompile(`\bgroups\b`)
)

// weighConditions adds what the false condition of res rests on.
func (t *turn) weighConditions(res *result.TaskResult) {
	if res.Status != result.Skipped {
		return
	}
	condition, _ := res.Data["false_condition"].(string)
	if t.job.Task.Loop != nil {
		// A loop does not say which was false for its items.
		condition = conditionText(t.job.Task.When)
	}
	if namesCheckMode.MatchString(condition) {
		t.doubts.add(doubt{checkModeVar}, nil)
	}
	if namesGroups.MatchString(condition) {
		t.doubts.add(t.groupDoubt(), nil)
	}
}

// conditionText returns the expressions in c, a line for each.
func conditionText(c action.Condition) (text string) {
	switch c := c.(type) {
	case action.All:
		for _, part := range c {
			text += conditionText(part)
		}
	case fmt.Stringer:
		text = c.String() + "\n"
	}
	return text
}

// groupDoubt returns what the variable "groups" rests on.
func (t *turn) groupDoubt() (d doubt) {
	t.batch.locked(func() { d = t.batch.run.groupDoubt })
	return d
}

// doubtUndone passes d on to all that task might have set, and returns the handlers that it might have notified.
func (t *turn) doubtUndone(task *executor.Task, d doubt) (notices []string) {
	if task.Register != "" {
		t.addDoubt(d, task.Register)
	}
	if task.Include != nil {
		t.doubtAnyVar(d)
	}
	if task.Action != nil && infoOf(task.Action).Sets == action.SetsArgs {
		for _, args := range []map[string]any{task.Args, decode.Given(task.Action)} {
			for name := range args {
				t.addDoubt(d, name)
			}
		}
	}
	t.doubtUnnamed(task, d)
	return task.Notify
}

// doubtUnnamed passes d on to the variables, facts and groups that task sets without naming them in its arguments.
func (t *turn) doubtUnnamed(task *executor.Task, d doubt) {
	if task.Action == nil || len(d) == 0 {
		return
	}
	info := infoOf(task.Action)
	if info.Gathers {
		t.addDoubt(d, t.member.facts.Names()...)
	}
	switch info.Sets {
	case action.SetsGroups:
		t.doubtGroups(d)
	case action.SetsVars:
		t.doubtAnyVar(d)
	case action.SetsFacts:
		t.addDoubt(d, factsVar)
		t.doubtAnyVar(d)
	}
}

// doubtSkipped is doubtUndone for the turn's own task or, if that is an include, for the tasks that it names.
func (t *turn) doubtSkipped(d doubt) (notices []string) {
	include := t.step.task.Include
	if include == nil {
		return t.doubtUndone(&t.job.Task, d)
	}
	// Only a playbook's include is known to do nothing but read files.
	if t.step.source.Project == nil {
		t.doubtAnyVar(d)
		return nil
	}
	var included executor.Included
	err := t.batch.run.workers.call(func() (err error) {
		included, err = include(t.job.Vars)
		return err
	})
	if err != nil {
		t.doubtAnyVar(d)
		return nil
	}
	eachTask(included.Tasks, func(task *executor.Task) {
		notices = append(notices, t.doubtUndone(task, d)...)
	})
	return slices.Compact(slices.Sorted(slices.Values(notices)))
}

// addDoubt adds d to what these variables of the turn's hosts rest on.
func (t *turn) addDoubt(d doubt, names ...string) {
	for _, h := range t.recipients("") {
		for _, name := range names {
			h.set.addDoubt(name, d)
		}
	}
}

// doubtAnyVar puts in doubt every variable that neither set_fact nor register has set.
func (t *turn) doubtAnyVar(d doubt) {
	for _, h := range t.recipients("") {
		h.weak.addDoubt(anyVar, d)
	}
}

func (t *turn) doubtGroups(d doubt) {
	r := t.batch.run
	t.batch.locked(func() { r.groupDoubt = r.groupDoubt.with(d) })
	t.doubts.regroups = true
	t.addDoubt(d, "group_names")
}
