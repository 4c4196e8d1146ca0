package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

func meta(do result.Control) drover.Task { return drover.Task{Action: builtin.Meta{Do: do}} }

func TestSerialAndOrder(t *testing.T) {
	fleet.Test(t, 6, func(t *testing.T, f *fleet.Fleet) {
		f.MustPlay(drover.Play{Order: executor.ReverseSorted, Serial: []executor.Share{{Hosts: 1}, {Percent: 34}}, Tasks: tasks{fleet.Note("x")}})
		var batches [][]string
		for _, e := range drovertest.Events[*result.PlayStart](f.Recorder) {
			batches = append(batches, e.Hosts)
		}
		assert.Equal(t, [][]string{{"h6"}, {"h5", "h4"}, {"h3", "h2"}, {"h1"}}, batches)
	})
}

func TestMetaActions(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		f.Must(fleet.Shell("true"), meta(result.ResetConnection), fleet.Shell("true"))
		assert.Equal(t, 2, f.Host(1).Logins())

		f.Must(fleet.With(meta(result.EndHost), func(t *drover.Task) { t.When = drover.Expr("inventory_hostname == 'h1'") }), fleet.Note("next"))
		assert.Nil(t, f.Result("h1", "next"))
		assert.NotNil(t, f.Result("h2", "next"))

		for control, want := range map[result.Control]int{result.EndBatch: 1, result.EndPlay: 0} {
			f.MustPlay(drover.Play{Serial: []executor.Share{{Hosts: 1}}, Tasks: tasks{meta(control), fleet.Note("never")}})
			assert.Len(t, f.Trace("h2"), want, control)
		}

		f.MustPlay(drover.Play{Tasks: tasks{fleet.FailOn("h1"), meta(result.ClearHostErrors)}}, drover.Play{Tasks: tasks{fleet.Note("back")}})
		assert.Equal(t, []string{"failed: risky", "ok: back"}, f.Trace("h1"))

		learn := drover.Task{Action: fleet.Returning(result.Outcome{Effects: []result.Effect{result.SetFacts{Facts: vars{"os": "x"}}}}, nil)}
		f.Must(learn, fleet.Assert("ansible_facts.os == 'x'"), meta(result.ClearFacts), fleet.Assert("ansible_facts == {} and os is undefined"))
	})
}
