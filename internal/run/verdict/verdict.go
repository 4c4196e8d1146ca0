// Package verdict derives what follows from a result's status: the keys that are
// registered, whether a failure is ignored, and which handlers are notified. The
// default executor and the engine both use it, so that the rules are the same
// whoever made the result.
package verdict

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover/drover/result"
)

// Rules is the keywords of a task that a verdict depends on, evaluated. Journals store it.
type Rules struct {
	IgnoreErrors      bool     `json:"ignore_errors,omitempty"`
	IgnoreUnreachable bool     `json:"ignore_unreachable,omitempty"`
	Notify            []string `json:"notify,omitempty"`
}

// Conclude gives res what follows from its status under rules.
func Conclude(res *result.TaskResult, rules Rules) {
	Mark(res)
	res.Ignored = res.Status == result.Failed && rules.IgnoreErrors ||
		res.Status == result.Unreachable && rules.IgnoreUnreachable
	if Succeeded(res) && len(rules.Notify) > 0 {
		res.Effects = append(slices.Clip(res.Effects), result.Notify{Handlers: rules.Notify})
	}
}

// Succeeded reports whether the task ran and did not fail.
func Succeeded(res *result.TaskResult) bool {
	return res.Status == result.OK || res.Status == result.Changed
}

// Mark sets the keys of res's data that say how it ended. As in Ansible, a key
// that does not apply may be absent.
func Mark(res *result.TaskResult) {
	res.Data["changed"] = res.Changed
	switch res.Status {
	case result.Failed, result.Skipped, result.Unreachable:
		res.Data[string(res.Status)] = true
	}
}

// Overrule gives res data of its own that holds no trace of an earlier verdict, and has its message.
func Overrule(res *result.TaskResult) {
	data := make(map[string]any, len(res.Data)+3)
	maps.Copy(data, res.Data)
	delete(data, "skipped")
	delete(data, "unreachable")
	data["failed"] = false
	if res.Msg != "" {
		data["msg"] = res.Msg
	}
	res.Data = data
	Mark(res)
}

// Failure returns the result of a task that failed with err before it had any data.
func Failure(err error) *result.TaskResult {
	res := &result.TaskResult{Err: err, Report: result.Report{Status: result.Failed, Msg: err.Error()}}
	Overrule(res)
	return res
}

// GiveTo returns effects in which the facts and variables that name no host are the delegate's.
func GiveTo(delegate string, effects []result.Effect) []result.Effect {
	effects = slices.Clone(effects)
	for i, effect := range effects {
		switch e := effect.(type) {
		case result.SetFacts:
			e.Host = cmp.Or(e.Host, delegate)
			effects[i] = e
		case result.SetVars:
			e.Host = cmp.Or(e.Host, delegate)
			effects[i] = e
		}
	}
	return effects
}
