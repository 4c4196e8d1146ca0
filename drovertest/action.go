package drovertest

import (
	"context"
	"maps"
	"reflect"
	"testing"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// TestAction checks that an action is idempotent, and honest in check mode. The
// target must start out needing the action's change, and ends up having it.
//
// The action runs in check mode, for real, in check mode again and for real
// again. The first two must report a change, with the same diffs, and the last
// two none. A [Host] must also stay as it was in all but the
// second. An action without check mode is only run for real.
func TestAction(t testing.TB, target connection.Dialer, a action.ActionPlugin) {
	t.Helper()
	var predicted []result.Diff
	for _, pass := range []struct {
		rule           string
		check, changes bool
	}{
		{"check mode predicts the change", true, true},
		{"check mode changed nothing, and the first run makes the change", false, true},
		{"check mode predicts no second change", true, false},
		{"a second run changes nothing", false, false},
	} {
		if pass.check && !a.Info().Check {
			continue
		}
		before := stateOf(target)
		res, diffs := runAlone(t.Context(), target, a, pass.check)
		want := map[bool]result.Status{true: result.Changed, false: result.OK}[pass.changes]
		makesChange := pass.changes && !pass.check
		switch {
		case res.Status != want:
			t.Errorf("%s: the status is %s, not %s (%s)", pass.rule, res.Status, want, res.Msg)
		case !makesChange && !maps.Equal(before, stateOf(target)):
			t.Errorf("%s: the host was changed:\n%s", pass.rule, difference(before, stateOf(target)))
		case makesChange && a.Info().Check && !reflect.DeepEqual(diffs, predicted):
			t.Errorf("%s: the diffs are %+v, but check mode gave %+v", pass.rule, diffs, predicted)
		default:
			predicted = diffs
			continue
		}
		return
	}
}

func runAlone(ctx context.Context, target connection.Dialer, a action.ActionPlugin, check bool) (res result.Report, diffs []result.Diff) {
	var rec Recorder
	runner := drover.Runner{Callbacks: []result.Handler{&rec}, Check: check, Diff: true}
	host := inventory.Host{Name: "target", Dialer: target}
	if fake, ok := target.(*Host); ok {
		host = Inventory(fake).Hosts[0]
	}
	_, err := runner.Run(ctx, inventory.Inventory{Hosts: []inventory.Host{host}}, drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: a}}})
	results := Events[*result.TaskResult](&rec)
	if len(results) == 0 {
		return result.Report{Status: result.Failed, Msg: err.Error()}, nil
	}
	for _, e := range Events[*result.FileDiff](&rec) {
		diffs = append(diffs, e.Diff)
	}
	return results[0].Report, diffs
}

// stateOf returns nil for a target that is no [Host].
func stateOf(target connection.Dialer) map[string]string {
	if fake, ok := target.(*Host); ok {
		return fake.state()
	}
	return nil
}
