package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// undrain is a task that runs on h2, with a template that has to be evaluated.
func undrain(command string) drover.Task {
	args := map[string]any{"cmd": drover.Template("{{ '" + command + "' }}")}
	return drover.Task{Name: "undrain", Action: builtin.Command{}, Args: args, DelegateTo: "h2"}
}

// bothWays has a function that guards a command with another, as a block and as steps.
var bothWays = map[string]func(work, cleanup string) drover.Task{
	"block": func(work, cleanup string) drover.Task {
		return drover.Task{Block: &drover.Block{Tasks: []drover.Task{fleet.Shell(work)}, Cleanup: []drover.Task{undrain(cleanup)}}}
	},
	"steps": func(work, cleanup string) drover.Task {
		return drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			options := drover.StepOptions{Args: undrain(cleanup).Args}
			defer drover.Do(ctx, h.On("h2").Named("undrain").With(options).Cleanup(), builtin.Command{}) //nolint:errcheck // it fails the task
			_, err := drover.Do(ctx, h, builtin.Command{Cmd: work})
			return err
		})}
	},
}

// cancelledAfter runs tasks on h1, and cancels the run after a while.
func cancelledAfter(t *testing.T, f *fleet.Fleet, wait time.Duration, tasks ...drover.Task) (*result.Recap, error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	time.AfterFunc(wait, cancel)
	return f.Play(ctx, drover.Play{Hosts: "h1", Tasks: tasks})
}

func TestCleanupOutlastsCancellationAndALostHost(t *testing.T) {
	for name, guarded := range bothWays {
		t.Run(name+" after cancellation", func(t *testing.T) {
			fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
				f.Host(2).Add(drovertest.Rule{Command: "enable", Delay: 20 * time.Second})
				recap, err := cancelledAfter(t, f, time.Second, guarded("sleep", "enable"), fleet.Shell("true"))
				require.ErrorIs(t, err, context.Canceled)
				require.NotErrorIs(t, err, result.ErrUndelivered)
				assert.Equal(t, 21*time.Second, f.Elapsed())
				assert.Equal(t, []string{"h1"}, recap.Unfinished)
				assert.Equal(t, 1, recap.Hosts["h1"].Changed)
				assert.Equal(t, []string{"sleep"}, f.Host(1).Commands())
				assert.Len(t, drovertest.Events[*result.Recap](f.Recorder), 1)
			})
		})
		t.Run(name+" cancelled while it runs", func(t *testing.T) {
			fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
				f.Host(2).Add(drovertest.Rule{Command: "enable", Delay: 20 * time.Second})
				recap, _ := cancelledAfter(t, f, time.Second, guarded("true", "enable"))
				assert.Equal(t, 2, recap.Hosts["h1"].Changed)
			})
		})
		t.Run(name+" past its deadline", func(t *testing.T) {
			fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
				f.CleanupTimeout = 10 * time.Second
				recap, err := cancelledAfter(t, f, time.Second, guarded("sleep", "sleep"))
				assert.Equal(t, 11*time.Second, f.Elapsed())
				assert.Equal(t, []string{"h1"}, recap.Failed)
				failure, ok := errors.AsType[*result.Error](err)
				require.True(t, ok)
				assert.Contains(t, fleet.Shown(t, f.Recorder), "the time for cleanup ran out after 10s")
				assert.Contains(t, failure.Task.Name, "undrain")
			})
		})
		t.Run(name+" on a lost host", func(t *testing.T) {
			fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
				f.Host(1).Add(drovertest.Rule{Command: "upgrade", Disconnect: true})
				recap, _ := cancelledAfter(t, f, time.Hour, guarded("upgrade", "true"), fleet.Shell("true"))
				assert.Equal(t, []string{"h1"}, recap.Unreachable)
				assert.Equal(t, []string{"true"}, f.Host(2).Commands())
				assert.Equal(t, []string{"upgrade"}, f.Host(1).Commands())
			})
		})
		t.Run(name+" that fails", func(t *testing.T) {
			fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
				recap, _ := cancelledAfter(t, f, time.Hour, guarded("true", "false"), fleet.Shell("sleep"))
				assert.Equal(t, []string{"h1"}, recap.Failed)
				assert.Equal(t, []string{"true"}, f.Host(1).Commands())
			})
		})
		t.Run(name+" that was never begun", func(t *testing.T) {
			fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
				_, err := cancelledAfter(t, f, time.Second, fleet.Shell("sleep"), guarded("true", "true"))
				require.ErrorIs(t, err, drover.ErrUnfinished)
				assert.Empty(t, f.Host(2).Commands())
			})
		})
	}
}

func TestCleanupStepsOutlastTheTasksTimeout(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		task := bothWays["steps"]("sleep", "true")
		task.Timeout = time.Second
		recap, _ := cancelledAfter(t, f, time.Hour, task)
		assert.Equal(t, []string{"h1"}, recap.Failed)
		assert.Equal(t, []string{"true"}, f.Host(2).Commands())
	})
}

func TestAnOrdinaryStepDoesNotStartAfterCancellation(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		recap, _ := cancelledAfter(t, f, time.Second, drover.Task{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			<-ctx.Done()
			_, err := drover.Do(ctx, h, builtin.Command{Cmd: "true"})
			require.ErrorIs(t, err, context.Canceled)
			return nil
		})})
		assert.Empty(t, f.Host(1).Commands())
		assert.Equal(t, []string{"h1"}, recap.Unfinished)
		assert.Contains(t, f.Result("h1", "steps").Msg, "the step was not started")
	})
}

func TestAlwaysKeepsItsMeaningBesideCleanup(t *testing.T) {
	guarded := func(work string) drover.Task {
		return drover.Task{Block: &drover.Block{
			Tasks:   []drover.Task{fleet.Shell(work)},
			Always:  []drover.Task{fleet.Note("always")},
			Cleanup: []drover.Task{fleet.Shell("false"), fleet.Note("cleanup")},
		}}
	}
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		_, _ = cancelledAfter(t, f, time.Second, guarded("sleep"))
		assert.Equal(t, []string{"cancelled: sleep", "failed: false", "ok: cleanup"}, f.Trace("h1"))
		f.Must(drover.Task{Block: &drover.Block{Tasks: []drover.Task{guarded("true")}, Rescue: []drover.Task{fleet.Note("rescue")}}})
		assert.Equal(t, []string{"changed: true", "ok: always", "failed: false", "ok: cleanup", "ok: rescue"}, f.Trace("h1"))
	})
}

// playMaker makes plays in which anything may happen. A task's name is its path.
type playMaker struct {
	*rand.Rand
	cleanups map[string]int // how many tasks each block's Cleanup has
}

func (p *playMaker) list(path string, depth int) (tasks []drover.Task) {
	for i := range 1 + p.IntN(3) {
		tasks = append(tasks, p.task(fmt.Sprint(path, i), depth))
	}
	return tasks
}

func (p *playMaker) task(path string, depth int) drover.Task {
	if depth > 0 && p.IntN(2) == 0 {
		block := &drover.Block{Tasks: p.list(path+"/t", depth-1)}
		if p.IntN(3) == 0 {
			block.Rescue = p.list(path+"/r", depth-1)
		}
		if p.IntN(3) == 0 {
			block.Always = p.list(path+"/a", depth-1)
		}
		block.Cleanup = p.list(path+"/c", 0)
		p.cleanups[path] = len(block.Cleanup)
		task := drover.Task{Block: block, AnyErrorsFatal: p.IntN(5) == 0}
		if p.IntN(5) == 0 {
			task.Retry = &executor.Retry{Retries: 1, Delay: time.Second}
		}
		return task
	}
	fate := p.IntN(14)
	victim := fmt.Sprint("h", 1+p.IntN(3))
	wait := time.Duration(p.IntN(3)) * time.Second
	return drover.Task{Name: path, Action: fleet.Do(func(ctx context.Context, req *action.Request) (out result.Outcome, err error) {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return out, ctx.Err()
		}
		switch {
		case req.Host != victim:
		case fate < 3:
			out.Failed = true
		case fate == 3:
			err = connection.ErrUnreachable
		case fate < 7:
			out.Effects = []result.Effect{[]result.Control{result.EndHost, result.EndPlay, result.ClearHostErrors}[fate-4]}
		case fate == 7:
			out = result.Outcome{Changed: true, Effects: []result.Effect{result.Notify{Handlers: []string{"none, which aborts the run"}}}}
		}
		return out, err
	})}
}

func TestEveryBegunBlockIsCleanedUpOnce(t *testing.T) {
	schedules := []strategy.Strategy{strategy.Linear{}, strategy.Free{}, strategy.Rolling{Window: 2}}
	for seed := range uint64(1500) {
		maker := &playMaker{rand.New(rand.NewPCG(seed, 1)), map[string]int{}}
		play := drover.Play{Tasks: maker.list("", 3), Strategy: schedules[seed%3]}
		if maker.IntN(4) == 0 {
			play.MaxFailPercentage = new(0.0)
		}
		fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
			f.Forks = 1 + maker.IntN(3)
			f.CleanupTimeout = time.Hour
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(maker.IntN(30_000))*time.Millisecond)
			defer cancel()
			recap, _ := f.Play(ctx, play)
			require.NotNil(t, recap)
			for _, host := range f.Hosts {
				require.NoError(t, checkCleanups(f.Trace(host.Name), maker.cleanups), "seed %d, %s: %q", seed, host.Name, f.Trace(host.Name))
			}
		})
	}
}

// checkCleanups follows a host's trace. Before a task outside a block, and at the end, all its cleanup must have run in order.
func checkCleanups(trace []string, cleanups map[string]int) error {
	var open []string // blocks that are begun, outermost first
	next := map[string]int{}
	for _, line := range trace {
		_, name, _ := strings.Cut(line, ": ")
		if name == "block" {
			continue // the judge of an attempt
		}
		if len(open) > 0 && !strings.HasPrefix(name, open[len(open)-1]+"/") {
			return fmt.Errorf("%s ran before the cleanup of %s was over", name, open[len(open)-1])
		}
		block, last, _ := strings.Cut(name, "/c")
		if last != "" {
			if !slices.Contains(open, block) || last != fmt.Sprint(next[block]) {
				return fmt.Errorf("%s is out of turn", name)
			}
			next[block]++
			if next[block] == cleanups[block] {
				next[block] = 0
				open = open[:len(open)-1]
			}
			continue
		}
		for i, c := range name {
			if c == '/' && !slices.Contains(open, name[:i]) {
				open = append(open, name[:i])
			}
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("%v were not cleaned up", open)
	}
	return nil
}
