package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/strategy"
)

func stopAfter(f *fleet.Fleet, wait time.Duration) {
	stop := make(chan struct{})
	time.AfterFunc(wait, func() { close(stop) })
	f.Stop = stop
}

func TestStopFinishesTheHostsUnderWay(t *testing.T) {
	for name, play := range map[string]drover.Play{
		"linear":      {},
		"serial":      {Serial: []executor.Share{{Hosts: 2}}},
		"rolling":     {Strategy: strategy.Rolling{Window: 2}},
		"host_pinned": {Strategy: strategy.HostPinned{}},
		"free":        {Strategy: strategy.Free{}},
	} {
		fleet.Test(t, 5, func(t *testing.T, f *fleet.Fleet) {
			f.Forks = 2
			stopAfter(f, time.Second)
			play.Tasks = []drover.Task{{Action: fleet.Shell("sleep").Action, Notify: []string{"reload"}}, fleet.Note("last")}
			play.Handlers = []drover.Task{fleet.Note("reload")}
			recap, err := f.Play(t.Context(), play)
			require.ErrorIs(t, err, drover.ErrUnfinished, name)
			require.Len(t, recap.Unfinished, 3, name)
			require.Len(t, recap.Hosts, 2, name)
			for host, counts := range recap.Hosts {
				assert.Equal(t, 3, counts.OK, name)
				assert.NotContains(t, recap.Unfinished, host, name)
			}
		})
	}
}

func TestStopKeepsLaterPlaysFromStarting(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		play := drover.Play{Tasks: []drover.Task{fleet.Shell("sleep")}}
		stopAfter(f, time.Second)
		f.MustPlay(play)

		_, err := f.Play(t.Context(), play)
		require.ErrorIs(t, err, drover.ErrUnfinished)
		require.NotErrorIs(t, err, drover.ErrNoHosts)

		stopAfter(f, time.Second)
		_, err = f.Play(t.Context(), play, play)
		require.ErrorIs(t, err, drover.ErrUnfinished)
		assert.Len(t, f.Host(1).Commands(), 2)
	})
}
