package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

func TestIncludeForEachItem(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		include := func(v action.Vars) (executor.Included, error) {
			item, err := action.Get[string](v, "item")
			return executor.Included{Name: item, Handlers: tasks{fleet.Note("late")}, Tasks: tasks{
				fleet.With(fleet.Shell(item), func(t *drover.Task) { t.Notify = []string{"late"} }),
			}}, err
		}
		f.Must(drover.Task{Name: "inc", Include: include, Loop: &executor.Loop{Items: []string{"sleep", "true"}}}, fleet.Note("after"))
		assert.Equal(t, []string{"ok: inc", "changed: sleep", "changed: true", "ok: after", "ok: late"}, f.Trace("h2"))
		assert.Len(t, drovertest.Events[*result.Included](f.Recorder), 4)
		assert.Equal(t, time.Minute, f.Elapsed(), "hosts go through an include together")
	})
}

func TestEndlessIncludeFails(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		var again drover.Task
		again = drover.Task{Name: "again", Include: func(action.Vars) (executor.Included, error) {
			return executor.Included{Tasks: tasks{again}}, nil
		}}
		_, err := f.Try(again)
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Contains(t, f.Result("h1", "again").Msg, "does one include itself?")
	})
}
