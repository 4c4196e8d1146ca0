package main

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/result"
)

var works = drovertest.Rule{Command: "*", Delay: time.Minute}

func TestOthersFollowAGoodCanary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inv := drovertest.Inventory(drovertest.NewHost(t, "a", works), drovertest.NewHost(t, "b", works), drovertest.NewHost(t, "c", works))
		began := time.Now()
		if _, err := new(drover.Runner).Run(t.Context(), inv, rollout); err != nil {
			t.Fatal(err)
		}
		if took, want := time.Since(began), 4*time.Minute+time.Second; took != want {
			t.Errorf("the canary, the soak and the others took %v, want %v", took, want)
		}
	})
}

func TestBadCanarySparesTheOthers(t *testing.T) {
	var rec drovertest.Recorder
	runner := drover.Runner{Callbacks: []result.Handler{&rec}}
	// b has no rule, so any command there would fail the test.
	inv := drovertest.Inventory(drovertest.NewHost(t, "a", drovertest.Rule{Command: "*", Code: 1}), drovertest.NewHost(t, "b"))
	recap, err := runner.Run(t.Context(), inv, rollout)
	if err == nil || !slices.Equal(recap.Unfinished, []string{"b"}) || !slices.Equal(rec.Trace("a"), []string{"failed: Upgrade"}) {
		t.Errorf("got %+v, %v and %q", recap, err, rec.Trace("a"))
	}
}
