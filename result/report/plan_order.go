package report

import (
	"slices"

	"github.com/drover/drover/result"
)

// planTask is one task or step, on all the hosts that got to it.
type planTask struct {
	findings
	action   string
	position string
	handler  bool

	before []*planTask          // each came just before it on some host
	after  map[string]*planTask // the same for those after it, by key
}

// taskOrder merges the tasks of a play's hosts into one list that is in every host's order.
type taskOrder struct {
	start planTask    // stands before each host's first
	tasks []*planTask // as they were first seen
	byKey map[string][]*planTask
	last  map[string]*planTask // by host
}

func newTaskOrder() *taskOrder {
	return &taskOrder{byKey: map[string][]*planTask{}, last: map[string]*planTask{}}
}

// next returns the task with this key that a host has just ended.
func (o *taskOrder) next(key string, origin result.Origin) *planTask {
	last := o.last[origin.Host]
	if last == nil {
		last = &o.start
	}
	task := last.after[key]
	if task == nil {
		task = o.mayFollow(last, key)
		if task == nil {
			task = &planTask{action: origin.Task.Action, position: origin.Task.Position, handler: origin.Task.Handler}
			o.tasks = append(o.tasks, task)
			o.byKey[key] = append(o.byKey[key], task)
		}
		if last.after == nil {
			last.after = map[string]*planTask{}
		}
		last.after[key] = task
		task.before = append(task.before, last)
	}
	o.last[origin.Host] = task
	return task
}

// mayFollow returns a task with this key that need not come before last, or nil. A step
// that a host repeats, or takes in another order than others do, is thus listed again.
func (o *taskOrder) mayFollow(last *planTask, key string) *planTask {
	known := o.byKey[key]
	if len(known) == 0 || known[len(known)-1] == last {
		return nil
	}
	earlier := map[*planTask]bool{}
	last.visit(earlier, func(*planTask) {})
	if i := slices.IndexFunc(known, func(t *planTask) bool { return !earlier[t] }); i >= 0 {
		return known[i]
	}
	return nil
}

// visit calls f for all that comes before t and then for t, but for those that are seen already.
func (t *planTask) visit(seen map[*planTask]bool, f func(*planTask)) {
	if seen[t] {
		return
	}
	seen[t] = true
	for _, earlier := range t.before {
		earlier.visit(seen, f)
	}
	f(t)
}

func (o *taskOrder) sorted() (tasks []*planTask) {
	seen := map[*planTask]bool{&o.start: true}
	for _, task := range o.tasks {
		task.visit(seen, func(t *planTask) { tasks = append(tasks, t) })
	}
	return tasks
}
