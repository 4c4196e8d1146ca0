package executor

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// summary folds the results of items into the task's.
type summary struct {
	keepAll                        bool // a later task may read the results
	count                          int
	results                        []any
	effects                        effects
	ran, changed, noLog            bool
	failed, unreachable            bool
	fatal, cancelled, unreachFatal bool
	delegate, via                  string
	errs                           []error // of the items that failed
}

func (s *summary) add(res *result.TaskResult) {
	if s.count++; s.keepAll || res.Status == result.Failed || res.Status == result.Unreachable {
		s.results = append(s.results, value.Of(res.Data))
	}
	s.changed = s.changed || res.Changed
	s.noLog = s.noLog || res.Task.NoLog
	s.ran = s.ran || res.Status != result.Skipped
	s.delegate, s.via = res.Delegate, cmp.Or(res.Via, s.via)
	if res.Err != nil && (res.Status == result.Failed || res.Status == result.Unreachable) {
		s.errs = append(s.errs, res.Err)
	}
	switch res.Status {
	case result.Failed:
		s.failed, s.fatal = true, s.fatal || !res.Ignored
	case result.Unreachable:
		s.unreachable, s.unreachFatal = true, s.unreachFatal || !res.Ignored
	case result.Cancelled:
		s.cancelled = true
	case result.OK, result.Changed:
		for _, e := range res.Effects {
			s.effects.add(e)
		}
	}
}

func (s *summary) result(whole *item) *result.TaskResult {
	res := &result.TaskResult{Origin: whole.origin(), Items: s.count, Effects: s.effects.list, Report: result.Report{
		Status: status(false, s.changed), Changed: s.changed, Msg: "All items completed", Via: s.via,
		Data: map[string]any{"results": append([]any{}, s.results...), "changed": s.changed, "skipped": !s.ran},
	}}
	if len(s.results) == 0 && !s.keepAll {
		delete(res.Data, "results") // An empty list would pass for the items'.
	}
	res.Delegate, res.Task.NoLog = s.delegate, s.noLog
	res.Err = errors.Join(s.errs...)
	if s.failed {
		res.Status, res.Msg, res.Ignored, res.Data["failed"] = result.Failed, "One or more items failed", !s.fatal, true
	}
	if s.unreachable {
		res.Data["unreachable"] = true
	}
	switch {
	case s.cancelled:
		res.Status, res.Msg, res.Ignored = result.Cancelled, "The loop was cancelled", false
	case s.unreachFatal || s.unreachable && !s.fatal:
		res.Status, res.Ignored = result.Unreachable, !s.unreachFatal
	case !s.ran:
		res.Status, res.Msg = result.Skipped, "All items skipped"
	}
	res.Data["msg"] = res.Msg
	return res
}

// effects gathers a loop's effects. Later variables replace earlier ones at once,
// so a loop that builds up a list keeps only its last state.
type effects struct {
	list     []result.Effect
	vars     map[varsOwner]map[string]any
	notified []string // by the last Notify
}

type varsOwner struct {
	host string
	weak bool
}

func (all *effects) add(effect result.Effect) {
	switch e := effect.(type) {
	case result.SetVars:
		owner := varsOwner{e.Host, e.Weak}
		if known, ok := all.vars[owner]; ok {
			maps.Copy(known, e.Vars)
			return
		}
		if all.vars == nil {
			all.vars = map[varsOwner]map[string]any{}
		}
		own := map[string]any{}
		maps.Copy(own, e.Vars)
		all.vars[owner], e.Vars = own, own
		effect = e
	case result.Notify:
		if slices.Equal(all.notified, e.Handlers) {
			return
		}
		all.notified = e.Handlers
	}
	all.list = append(all.list, effect)
}
