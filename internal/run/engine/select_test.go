package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

func TestStartAtRunsTheNamedTask(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.StartAt = "sec*"
		f.Must(fleet.Note("first"), drover.Task{Block: &drover.Block{Tasks: tasks{fleet.Note("second")}}}, fleet.Note("third"))
		assert.Equal(t, []string{"ok: second", "ok: third"}, f.Trace("h1"))
	})
}

func TestSkippingAlwaysKeepsHandlers(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.SkipTags = []string{"always"}
		skipped := fleet.With(fleet.Note("skipped"), func(t *drover.Task) { t.Tags = []string{"always"} })
		f.MustPlay(drover.Play{Tasks: tasks{skipped, notifying("h")}, Handlers: tasks{fleet.Note("h")}})
		assert.Equal(t, []string{"changed: true", "ok: h"}, f.Trace("h1"))
	})
}

func TestFactsHaveThePlaysTags(t *testing.T) {
	for tag, want := range map[string][]string{"": {"ok: Gathering Facts"}, "wanted": {"ok: Gathering Facts"}, "other": nil} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			f.Tags = []string{"wanted"}
			f.MustPlay(drover.Play{Tags: strings.Fields(tag), Facts: fleet.Returning(result.Outcome{}, nil)})
			assert.ElementsMatch(t, want, f.Trace("h1"), tag)
		})
	}
}
