package drover_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
)

func notifying(topics ...string) drover.Task {
	return with(sh("true"), func(t *drover.Task) { t.Notify = topics })
}

func meta(do result.Control) drover.Task { return drover.Task{Action: builtin.Meta{Do: do}} }

func TestRescueAndAlways(t *testing.T) {
	withFleet(t, 3, func(t *testing.T, f *fleet) {
		recap, _ := f.try(drover.Task{Block: &drover.Block{
			Tasks:  tasks{failOn("h2", "h3"), note("rest")},
			Rescue: tasks{check("ansible_failed_task.name == 'risky' and inventory_hostname == 'h2'")},
			Always: tasks{note("always")},
		}}, note("after"))
		assert.Equal(t, []string{"ok: risky", "ok: rest", "ok: always", "ok: after"}, f.Trace("h1"))
		assert.Equal(t, []string{"failed: risky", "ok: check", "ok: always", "ok: after"}, f.Trace("h2"))
		assert.Equal(t, []string{"failed: risky", "failed: check", "ok: always"}, f.Trace("h3"))
		assert.Equal(t, []string{"h3"}, recap.Failed)
		assert.Equal(t, result.Counts{OK: 3, Rescued: 1}, recap.Hosts["h2"])
	})
}

func TestHandlersRunOnceInTheirOwnOrder(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.mustPlay(drover.Play{
			Tasks: tasks{
				notifying("topic", "first"), notifying("first"),
				with(note("unchanged"), func(t *drover.Task) { t.Notify = []string{"never"} }),
				meta(result.FlushHandlers), note("between"), notifying("chained"),
			},
			Handlers: tasks{
				with(notifying("chained"), func(t *drover.Task) { t.Name = "first" }),
				with(note("listener"), func(t *drover.Task) { t.Listen = []string{"topic"} }),
				note("never"), note("chained"),
			},
		})
		assert.Equal(t, []string{
			"changed: true", "changed: true", "ok: unchanged", "ok: meta", "changed: first", "ok: listener", "ok: chained",
			"ok: between", "changed: true", "ok: chained",
		}, f.Trace("h1"))
	})
}

func TestFailedHostRunsHandlersOnlyIfForced(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		for _, force := range []bool{false, true} {
			_, err := f.play(t.Context(), drover.Play{ForceHandlers: force, Tasks: tasks{notifying("h"), sh("false")}, Handlers: tasks{note("h")}})
			assert.ErrorIs(t, err, drover.ErrFailed)
			assert.Equal(t, force, f.Result("h1", "h") != nil)
		}
	})
}

func TestUnknownHandlerEndsTheRun(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		// An action's own effect cannot be checked before the run.
		typo := result.Outcome{Changed: true, Effects: []result.Effect{result.Notify{Handlers: []string{"typo"}}}}
		recap, err := f.try(drover.Task{Action: returning(typo, nil)}, note("next"))
		assert.ErrorContains(t, err, "'typo' was not found")
		assert.Contains(t, recap.Aborted, "typo")
		assert.Nil(t, f.Result("h1", "next"))
	})
}

func TestSerialAndOrder(t *testing.T) {
	withFleet(t, 6, func(t *testing.T, f *fleet) {
		f.mustPlay(drover.Play{Order: executor.ReverseSorted, Serial: []executor.Share{{Hosts: 1}, {Percent: 34}}, Tasks: tasks{note("x")}})
		var batches [][]string
		for _, e := range drovertest.Events[*result.PlayStart](f.Recorder) {
			batches = append(batches, e.Hosts)
		}
		assert.Equal(t, [][]string{{"h6"}, {"h5", "h4"}, {"h3", "h2"}, {"h1"}}, batches)
	})
}

func TestFailedBatchLeavesTheRestUnfinished(t *testing.T) {
	withFleet(t, 3, func(t *testing.T, f *fleet) {
		recap, err := f.play(t.Context(), drover.Play{Serial: []executor.Share{{Hosts: 1}}, Tasks: tasks{failOn("h2")}})
		assert.ErrorIs(t, err, drover.ErrUnfinished)
		assert.Equal(t, []string{"h3"}, recap.Unfinished)
		assert.Empty(t, f.Trace("h3"))
	})
}

func TestMaxFailPercentageMustBeExceeded(t *testing.T) {
	withFleet(t, 4, func(t *testing.T, f *fleet) {
		for limit, goesOn := range map[float64]bool{25: true, 24: false} {
			_, _ = f.play(t.Context(), drover.Play{MaxFailPercentage: &limit, Tasks: tasks{failOn("h1"), note("next")}})
			assert.Equal(t, goesOn, f.Result("h4", "next") != nil, limit)
		}
	})
}

func TestFailedRunOnceIsRescuedOnEveryHost(t *testing.T) {
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		once := with(sh("false"), func(t *drover.Task) { t.RunOnce = true })
		f.must(drover.Task{Block: &drover.Block{Tasks: tasks{once, note("never")}, Rescue: tasks{note("rescue")}}})
		assert.Equal(t, []string{"failed: false", "ok: rescue"}, f.Trace("h1"))
		assert.Equal(t, []string{"ok: rescue"}, f.Trace("h2"))
	})
}

func TestStartAtRunsTheNamedTask(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.StartAt = "sec*"
		f.must(note("first"), drover.Task{Block: &drover.Block{Tasks: tasks{note("second")}}}, note("third"))
		assert.Equal(t, []string{"ok: second", "ok: third"}, f.Trace("h1"))
	})
}

func TestSkippingAlwaysKeepsHandlers(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.SkipTags = []string{"always"}
		skipped := with(note("skipped"), func(t *drover.Task) { t.Tags = []string{"always"} })
		f.mustPlay(drover.Play{Tasks: tasks{skipped, notifying("h")}, Handlers: tasks{note("h")}})
		assert.Equal(t, []string{"changed: true", "ok: h"}, f.Trace("h1"))
	})
}

func TestFactsHaveThePlaysTags(t *testing.T) {
	for tag, want := range map[string][]string{"": {"ok: Gathering Facts"}, "wanted": {"ok: Gathering Facts"}, "other": nil} {
		withFleet(t, 1, func(t *testing.T, f *fleet) {
			f.Tags = []string{"wanted"}
			f.mustPlay(drover.Play{Tags: strings.Fields(tag), Facts: returning(result.Outcome{}, nil)})
			assert.ElementsMatch(t, want, f.Trace("h1"), tag)
		})
	}
}

func TestASlowHostKeepsItsPlaceInAGroup(t *testing.T) {
	withFleet(t, 3, func(t *testing.T, f *fleet) {
		slowOnH1 := action.If(func(v action.Vars) (bool, error) {
			name, err := action.Get[string](v, "inventory_hostname")
			if name == "h1" {
				time.Sleep(time.Minute)
			}
			return true, err
		})
		f.must(drover.Task{Action: builtin.GroupBy{Key: "new"}, When: slowOnH1}, check("groups.new == ['h1', 'h2', 'h3']"))
	})
}

func TestResultsGrowTheInventory(t *testing.T) {
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		fresh := drovertest.NewHost(t, "fresh", rule{Command: "true"})
		f.mustPlay(
			drover.Play{Tasks: tasks{
				{Action: builtin.AddHost{Name: "fresh", Groups: []string{"new"}, Dialer: fresh, Vars: vars{"by": drover.Expr("inventory_hostname")}}},
				{Action: builtin.GroupBy{Key: "new"}, When: drover.Expr("inventory_hostname == 'h2'")},
			}},
			drover.Play{Hosts: "new", Tasks: tasks{sh("true"), check("hostvars.fresh.by == 'h1' and ansible_play_hosts == ['fresh', 'h2']")}},
		)
		assert.Equal(t, []string{"true"}, fresh.Commands())
	})
}

func TestMetaActions(t *testing.T) {
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		f.must(sh("true"), meta(result.ResetConnection), sh("true"))
		assert.Equal(t, 2, f.host(1).Logins())

		f.must(with(meta(result.EndHost), func(t *drover.Task) { t.When = drover.Expr("inventory_hostname == 'h1'") }), note("next"))
		assert.Nil(t, f.Result("h1", "next"))
		assert.NotNil(t, f.Result("h2", "next"))

		for control, want := range map[result.Control]int{result.EndBatch: 1, result.EndPlay: 0} {
			f.mustPlay(drover.Play{Serial: []executor.Share{{Hosts: 1}}, Tasks: tasks{meta(control), note("never")}})
			assert.Len(t, f.Trace("h2"), want, control)
		}

		f.mustPlay(drover.Play{Tasks: tasks{failOn("h1"), meta(result.ClearHostErrors)}}, drover.Play{Tasks: tasks{note("back")}})
		assert.Equal(t, []string{"failed: risky", "ok: back"}, f.Trace("h1"))

		learn := drover.Task{Action: returning(result.Outcome{Effects: []result.Effect{result.SetFacts{Facts: vars{"os": "x"}}}}, nil)}
		f.must(learn, check("ansible_facts.os == 'x'"), meta(result.ClearFacts), check("ansible_facts == {} and os is undefined"))
	})
}
