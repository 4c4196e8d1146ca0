package verdict_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/result"
)

func resultOf(status result.Status) *result.TaskResult {
	return &result.TaskResult{Report: result.Report{Status: status, Changed: status == result.Changed, Data: map[string]any{}}}
}

func TestWhatFollowsFromEachStatus(t *testing.T) {
	for _, tt := range []struct {
		status                             result.Status
		data                               map[string]any
		byErrors, byUnreachable, notifying bool
	}{
		{status: result.OK, data: map[string]any{"changed": false}, notifying: true},
		{status: result.Changed, data: map[string]any{"changed": true}, notifying: true},
		{status: result.Skipped, data: map[string]any{"changed": false, "skipped": true}},
		{status: result.Failed, data: map[string]any{"changed": false, "failed": true}, byErrors: true},
		{status: result.Unreachable, data: map[string]any{"changed": false, "unreachable": true}, byUnreachable: true},
		{status: result.Cancelled, data: map[string]any{"changed": false}},
	} {
		t.Run(string(tt.status), func(t *testing.T) {
			concluded := func(rules verdict.Rules) *result.TaskResult {
				res := resultOf(tt.status)
				verdict.Conclude(res, rules)
				return res
			}
			plain := concluded(verdict.Rules{})
			assert.Equal(t, tt.data, plain.Data)
			assert.False(t, plain.Ignored)
			assert.Empty(t, plain.Effects)

			assert.Equal(t, tt.byErrors, concluded(verdict.Rules{IgnoreErrors: true}).Ignored)
			assert.Equal(t, tt.byUnreachable, concluded(verdict.Rules{IgnoreUnreachable: true}).Ignored)

			// An unchanged item notifies too, since another item of its loop may have changed.
			var want []result.Effect
			if tt.notifying {
				want = append(want, result.Notify{Handlers: []string{"restart"}})
			}
			assert.Equal(t, want, concluded(verdict.Rules{IgnoreErrors: true, Notify: []string{"restart"}}).Effects)
		})
	}
}

func TestResultsThatShareEffectsNotifyTheirOwnHandlers(t *testing.T) {
	shared := make([]result.Effect, 0, 4)
	first := resultOf(result.Changed)
	first.Effects = shared
	second := resultOf(result.Changed)
	second.Effects = shared
	verdict.Conclude(first, verdict.Rules{Notify: []string{"first"}})
	verdict.Conclude(second, verdict.Rules{Notify: []string{"second"}})
	assert.Equal(t, []result.Effect{result.Notify{Handlers: []string{"first"}}}, first.Effects)
}

func TestOverruleLeavesNoTraceOfTheEarlierVerdict(t *testing.T) {
	earlier := map[string]any{"failed": true, "skipped": true, "unreachable": true, "changed": false, "msg": "old", "rc": 1}
	res := resultOf(result.Changed)
	res.Data = earlier
	res.Msg = "new"
	verdict.Overrule(res)
	assert.Equal(t, map[string]any{"failed": false, "changed": true, "msg": "new", "rc": 1}, res.Data)
	assert.Equal(t, "old", earlier["msg"], "other hosts may have the same data")
}

func TestAFailureHasItsErrorAndItsKeys(t *testing.T) {
	err := errors.New("boom")
	res := verdict.Failure(err)
	assert.Equal(t, result.Failed, res.Status)
	assert.Same(t, err, res.Err)
	assert.Equal(t, map[string]any{"failed": true, "changed": false, "msg": "boom"}, res.Data)
}

func TestGiveToTakesOnlyWhatNamesNoHost(t *testing.T) {
	effects := []result.Effect{result.SetFacts{}, result.SetVars{}, result.SetVars{Host: "named"}, result.EndHost}
	before := slices.Clone(effects)
	want := []result.Effect{result.SetFacts{Host: "db"}, result.SetVars{Host: "db"}, result.SetVars{Host: "named"}, result.EndHost}
	assert.Equal(t, want, verdict.GiveTo("db", effects))
	assert.Equal(t, before, effects)
}

func TestAStampSurvivesACopyAndIsTakenOnce(t *testing.T) {
	res := resultOf(result.OK)
	res.Effects = []result.Effect{result.EndHost}
	verdict.Stamp{Rules: verdict.Rules{IgnoreErrors: true}, Ran: true}.Put(res)
	copied := *res
	copied.Effects = append(copied.Effects, result.Noop)

	stamp := verdict.TakeStamp(&copied)
	require.NotNil(t, stamp)
	assert.True(t, stamp.Ran)
	assert.True(t, stamp.Rules.IgnoreErrors)
	assert.True(t, stamp.Holds(&copied))
	assert.Equal(t, []result.Effect{result.EndHost, result.Noop}, copied.Effects)
	assert.Nil(t, verdict.TakeStamp(&copied))
	assert.Same(t, stamp, verdict.TakeStamp(res), "the original keeps its own")
}

func TestAStampNoticesThatItsResultWasOverruled(t *testing.T) {
	for name, overrule := range map[string]func(*result.TaskResult){
		"status":  func(res *result.TaskResult) { res.Status = result.Failed },
		"changed": func(res *result.TaskResult) { res.Changed = true },
		"message": func(res *result.TaskResult) { res.Msg = "other" },
		"no data": func(res *result.TaskResult) { res.Data = nil },
	} {
		res := resultOf(result.OK)
		verdict.Stamp{}.Put(res)
		overrule(res)
		assert.False(t, verdict.TakeStamp(res).Holds(res), name)
	}
}
