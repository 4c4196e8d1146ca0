package executor

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// summary folds the results of items into the task's.
type summary struct {
	keepAll bool // a later task may read the results
	count   int
	results []any
	errs    []error // of the items that failed
	effects effects

	// Each of these holds for at least one item.
	ran, changed, noLog, cancelled bool
	failed, unreachable            failures

	last     result.Origin
	via      string
	stamp    verdict.Stamp // what holds for all items, should a wrapper overrule the whole
	notified map[string]bool
}

// failures is what is known of the items that ended in one bad way.
type failures struct {
	any   bool
	fatal bool // one of them is not ignored
}

func (l *failures) add(res *result.TaskResult) {
	l.any = true
	l.fatal = l.fatal || !res.Ignored
}

func (s *summary) add(res *result.TaskResult, stamp verdict.Stamp) {
	s.count++
	s.addRules(stamp)
	lost := res.Status == result.Failed || res.Status == result.Unreachable
	if s.keepAll || lost {
		s.results = append(s.results, value.Of(res.Data))
	}
	if lost && res.Err != nil {
		s.errs = append(s.errs, res.Err)
	}
	s.changed = s.changed || res.Changed
	s.noLog = s.noLog || res.Task.NoLog
	s.ran = s.ran || res.Status != result.Skipped
	s.last = res.Origin
	s.via = cmp.Or(res.Via, s.via)
	switch res.Status {
	case result.Failed:
		s.failed.add(res)
	case result.Unreachable:
		s.unreachable.add(res)
	case result.Cancelled:
		s.cancelled = true
	case result.OK, result.Changed:
		for _, e := range res.Effects {
			s.effects.add(e)
		}
	}
}

// addRules keeps what every item ignores, and what any of them notifies.
func (s *summary) addRules(item verdict.Stamp) {
	all := &s.stamp.Rules
	first := s.count == 1
	all.IgnoreErrors = item.Rules.IgnoreErrors && (first || all.IgnoreErrors)
	all.IgnoreUnreachable = item.Rules.IgnoreUnreachable && (first || all.IgnoreUnreachable)
	s.stamp.Ran = s.stamp.Ran || item.Ran
	for _, name := range item.Rules.Notify {
		if s.notified == nil {
			s.notified = map[string]bool{}
		}
		if !s.notified[name] {
			s.notified[name] = true
			all.Notify = append(all.Notify, name)
		}
	}
}

// finalStamp returns the loop's stamp. Where items went wrong, only they say whether that is ignored.
func (s *summary) finalStamp() verdict.Stamp {
	stamp := s.stamp
	if s.failed.any {
		stamp.Rules.IgnoreErrors = !s.failed.fatal
	}
	if s.unreachable.any {
		stamp.Rules.IgnoreUnreachable = !s.unreachable.fatal
	}
	return stamp
}

func (s *summary) result(whole *item) *result.TaskResult {
	res := &result.TaskResult{Origin: whole.origin(), Items: s.count, Effects: s.effects.list, Err: errors.Join(s.errs...)}
	res.Delegate = s.last.Delegate
	res.Task.NoLog = s.noLog
	if s.count > 0 {
		res.Task.Check = s.last.Task.Check // It may be a template.
	}
	res.Status, res.Msg = s.verdict()
	res.Changed = s.changed
	res.Via = s.via
	res.Data = map[string]any{"skipped": !s.ran, "msg": res.Msg}
	// An empty list would pass for the items' results.
	if len(s.results) > 0 || s.keepAll {
		res.Data["results"] = append([]any{}, s.results...)
	}
	// Both are kept, although the status can tell only one.
	if s.failed.any {
		res.Data["failed"] = true
	}
	if s.unreachable.any {
		res.Data["unreachable"] = true
	}
	// The items have notified their handlers themselves.
	verdict.Conclude(res, verdict.Rules{IgnoreErrors: !s.failed.fatal, IgnoreUnreachable: !s.unreachable.fatal})
	return res
}

func (s *summary) verdict() (result.Status, string) {
	msg := "All items completed"
	if s.failed.any {
		msg = "One or more items failed"
	}
	switch {
	case s.cancelled:
		return result.Cancelled, "The loop was cancelled"
		// Unreachable wins, unless it is ignored and would hide a failure that is not.
	case s.unreachable.fatal || s.unreachable.any && !s.failed.fatal:
		return result.Unreachable, msg
	case !s.ran:
		return result.Skipped, "All items skipped"
	}
	return status(s.failed.any, s.changed), msg
}

// effects gathers a loop's effects. Later variables replace earlier ones at once,
// so a loop that builds up a list keeps only its last state.
type effects struct {
	list     []result.Effect
	vars     map[string]map[string]any // by host
	notified []string                  // by the last Notify
}

func (all *effects) add(effect result.Effect) {
	switch e := effect.(type) {
	case result.SetVars:
		if e.Weak {
			break // The engine may have to merge each with the one before.
		}
		if known, ok := all.vars[e.Host]; ok {
			maps.Copy(known, e.Vars)
			return
		}
		if all.vars == nil {
			all.vars = map[string]map[string]any{}
		}
		own := map[string]any{}
		maps.Copy(own, e.Vars)
		all.vars[e.Host] = own
		e.Vars = own
		effect = e
	case result.Notify:
		if slices.Equal(all.notified, e.Handlers) {
			return
		}
		all.notified = e.Handlers
	}
	all.list = append(all.list, effect)
}
