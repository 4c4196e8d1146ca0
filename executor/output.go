package executor

import (
	"math"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/python/printed"
)

// outputLimit returns how much of its commands' output the item's action keeps.
func (r *item) outputLimit() printed.Limit {
	switch {
	case r.job.MaxOutput > 0:
		return printed.Limit{Max: r.job.MaxOutput, Excess: printed.Warn}
	case r.resultIsRead() || r.resultType != commandResult: // Any other action may look at it.
		return printed.WholeLimit()
	}
	return printed.UnreadLimit()
}

// resultIsRead reports whether anything but an event may see the item's result.
func (r *item) resultIsRead() bool {
	task := &r.task
	around := r.scope.Task()
	return r.keywordsReadResult() || around.Rescuable || around.Step != nil || around.Wrapped || len(r.job.Interceptors) > 0 ||
		around.Host == "" || // The job is the program's own.
		task.Async != nil && task.Async.Poll <= 0 // by async_status, perhaps in another run
}

// keywordsReadResult reports whether the task registers or judges its result.
func (r *item) keywordsReadResult() bool {
	task := &r.task
	return task.Register != "" || mayRead(task.ChangedWhen) || mayRead(task.FailedWhen) ||
		task.Retry != nil && mayRead(task.Retry.Until) ||
		task.Loop != nil && mayRead(task.Loop.BreakWhen)
}

func mayRead(c action.Condition) bool {
	switch c := c.(type) {
	case nil, action.Bool:
		return false
	case action.All:
		return slices.ContainsFunc(c, mayRead)
	}
	return true
}

// maxUnreadSplit is the longest stream that is split into lines for events alone.
// A list of short lines takes many times the memory of their text.
const maxUnreadSplit = 1 << 20

// longestSplit returns the length of the longest stream that the item's result also has as lines.
func (r *item) longestSplit() int {
	if r.limit == printed.UnreadLimit() {
		return maxUnreadSplit
	}
	return math.MaxInt
}
