package engine_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// keyedPlay has every way in which a host can come to a task. What a host includes depends on the host.
func keyedPlay() drover.Play {
	work := func(name string, notify ...string) drover.Task {
		return drover.Task{Name: name, Action: builtin.Command{Cmd: "work"}, Notify: notify}
	}
	include := drover.Task{Loop: &executor.Loop{Items: drover.Expr("parts")}, Include: func(v action.Vars) (executor.Included, error) {
		part, err := action.Get[string](v, "item")
		nameless := drover.Task{Action: builtin.Ping{}, Listen: []string{"after " + part}}
		return executor.Included{Name: part, Tasks: []drover.Task{work(part, "restart "+part)}, Handlers: []drover.Task{work("restart " + part), nameless}}, err
	}}
	return drover.Play{
		Hosts: "all", Facts: builtin.Setup{},
		PreTasks: []drover.Task{work("same", "h")},
		Tasks: []drover.Task{
			{Name: "tagged", Action: builtin.Ping{}, Tags: []string{"extra"}},
			work("same", "h"), {Action: builtin.Meta{Do: result.FlushHandlers}}, work("same", "h"), include,
			{Block: &drover.Block{Tasks: []drover.Task{{Action: builtin.Fail{}}}, Rescue: []drover.Task{work("same")}, Always: []drover.Task{work("same")}}},
		},
		Handlers: []drover.Task{work("h")},
	}
}

// keysOf returns the sorted keys, each with its task's name, of what every host ran.
func keysOf(t *testing.T, seed uint64, runner drover.Runner, play drover.Play) map[string][]string {
	keys := map[string][]string{}
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(seed, 0))
		var hosts []*drovertest.Host
		for i, parts := range [][]string{{"x", "x"}, {"y", "x"}, {"z", "y", "x"}} {
			h := drovertest.NewHost(t, string(rune('a'+i)), drovertest.Rule{Command: "work", Delay: time.Duration(1+random.IntN(99)) * time.Second})
			h.Vars = map[string]any{"parts": parts}
			hosts = append(hosts, h)
		}
		var rec drovertest.Recorder
		runner.Callbacks = []result.Handler{&rec}
		_, err := runner.Run(t.Context(), drovertest.Inventory(hosts...), play)
		require.NoError(t, err)
		seen := map[[2]string]bool{}
		for _, res := range drovertest.Events[*result.TaskResult](&rec) {
			assert.False(t, seen[[2]string{res.Host, res.Task.Key}], "%s ran two tasks with the key %s", res.Host, res.Task.Key)
			seen[[2]string{res.Host, res.Task.Key}] = true
			if res.Task.Name != "tagged" {
				keys[res.Host] = append(keys[res.Host], res.Task.Key+" "+res.Task.Name)
				slices.Sort(keys[res.Host])
			}
		}
	})
	return keys
}

func TestATasksKeyIsTheSameWhateverTheScheduleOrTheLimit(t *testing.T) {
	want := keysOf(t, 0, drover.Runner{}, keyedPlay())
	require.Len(t, want["c"], 18)
	for seed := range uint64(5) {
		for _, schedule := range []strategy.Strategy{strategy.Free{}, strategy.HostPinned{}, strategy.Rolling{Window: 2}} {
			play := keyedPlay()
			play.Strategy = schedule
			assert.Equal(t, want, keysOf(t, seed, drover.Runner{}, play), "%T", schedule)
		}
	}
	play := keyedPlay()
	play.Serial = []executor.Share{{Hosts: 2}}
	play.Order = executor.ReverseSorted
	assert.Equal(t, want, keysOf(t, 0, drover.Runner{SkipTags: []string{"extra"}}, play))
	for host := range want {
		assert.Equal(t, want[host], keysOf(t, 0, drover.Runner{Limit: host}, keyedPlay())[host])
	}
}
