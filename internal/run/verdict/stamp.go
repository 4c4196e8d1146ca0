package verdict

import (
	"slices"

	"github.com/drover/drover/result"
)

// A Stamp tells the engine how the default executor left a result, and under which
// rules. Those may come from templates that need a loop item, so only the executor
// can tell them. It travels among the effects, which a wrapper's copy of the result keeps.
type Stamp struct {
	// The embedded interface is nil. It makes this an Effect without exporting one.
	result.Effect
	Rules Rules
	// Ran reports that the task got past its condition, and so Rules has its Notify.
	Ran bool
	// Register and AnyErrorsFatal are those of the job that ran, which may be a wrapper's copy of the engine's.
	Register       string
	AnyErrorsFatal bool

	status  result.Status
	changed bool
	msg     string
}

// Put stamps res as it is now.
func (s Stamp) Put(res *result.TaskResult) {
	s.status = res.Status
	s.changed = res.Changed
	s.msg = res.Msg
	res.Effects = append(res.Effects, &s)
}

// TakeStamp removes res's stamp and returns it, or nil if it has none.
func TakeStamp(res *result.TaskResult) *Stamp {
	for i, effect := range res.Effects {
		if s, ok := effect.(*Stamp); ok {
			res.Effects = slices.Concat(res.Effects[:i], res.Effects[i+1:])
			return s
		}
	}
	return nil
}

// Holds reports whether nobody has overruled res since it was stamped.
func (s *Stamp) Holds(res *result.TaskResult) bool {
	return res.Status == s.status && res.Changed == s.changed && res.Msg == s.msg && res.Data != nil
}
