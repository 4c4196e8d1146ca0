package drover_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
	"github.com/drover/drover/strategy"
)

// steps is a task named "job" that runs f.
func steps(f drover.Steps) drover.Task { return drover.Task{Name: "job", Action: f} }

// sh runs a command as a step that is named after it.
func sh(ctx context.Context, h *drover.Host, command string) error {
	_, err := drover.Do(ctx, h.Named(command), builtin.Command{Cmd: command})
	return err
}

func TestStepsReturnTypedResults(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Add(drovertest.Rule{Command: "appctl version", Stdout: "1.2\nbuild 7\n"})
		recap, err := f.Try(steps(func(ctx context.Context, h *drover.Host) error {
			version, err := drover.Do(ctx, h.Observing(), builtin.Command{Cmd: "appctl version"})
			require.NoError(t, err)
			assert.Equal(t, []string{"1.2", "build 7"}, version.StdoutLines)
			assert.False(t, version.Changed)
			for _, changes := range []bool{true, false} {
				copied, err := drover.Do(ctx, h.Named("write"), builtin.Copy{Content: "x", Dest: "/etc/app"})
				require.NoError(t, err)
				assert.Equal(t, "/etc/app", copied.Dest)
				assert.Equal(t, changes, copied.Changed)
			}
			stat, err := drover.Do(ctx, h, builtin.Stat{Path: "/etc/app"})
			assert.True(t, stat.Stat.Exists)
			return err
		}))
		require.NoError(t, err)
		assert.Equal(t, []string{"ok: job : command", "changed: job : write", "ok: job : write", "ok: job : stat", "changed: job"}, f.Trace("h1"))
		assert.Equal(t, result.Counts{OK: 4, Changed: 1}, recap.Hosts["h1"])
	})
}

type peer struct {
	result.Verdict
	Address netip.Addr
	Seen    time.Time
	Failed  []string
}

// resultOf runs an action that returns r, and returns what Do makes of it.
func resultOf[R any](t *testing.T, f *fleet.Fleet, r R) (got R) {
	t.Helper()
	a := action.Define(action.Info{Name: "custom"}, func(context.Context, *action.Request, struct{}) (R, error) { return r, nil })
	f.Must(steps(func(ctx context.Context, h *drover.Host) (err error) {
		got, err = drover.Do(ctx, h, a(struct{}{}))
		return err
	}))
	return got
}

func TestACustomResultComesBackAsItWas(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		want := peer{Verdict: result.Verdict{Changed: true}, Address: netip.MustParseAddr("10.0.0.1"), Seen: time.Now(), Failed: []string{"a"}}
		assert.Equal(t, want, resultOf(t, f, want))
		assert.Equal(t, []string{"changed: job : custom", "changed: job"}, f.Trace("h1"))
		assert.Equal(t, &want, resultOf(t, f, &want))
		assert.Equal(t, "{{ text }}", resultOf(t, f, "{{ text }}"))
		assert.Equal(t, []int{1, 2}, resultOf(t, f, []int{1, 2}))
		assert.Equal(t, map[string]int{"failed": 2}, resultOf(t, f, map[string]int{"failed": 2}))
		assert.Nil(t, resultOf[*peer](t, f, nil))
	})
}

func TestAnActionWithNoResultTypeGivesItsOutcome(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		var seen action.ActionPlugin
		f.Interceptors = []executor.Interceptor{func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
			seen = c.Action
			return next(ctx, c)
		}}
		var plain action.ActionPlugin = builtin.Command{Cmd: "true"}
		f.Must(steps(func(ctx context.Context, h *drover.Host) error {
			out, err := drover.Do(ctx, h, action.Untyped(plain))
			assert.True(t, out.Changed)
			assert.Equal(t, 0, out.Data.(map[string]any)["rc"])
			return err
		}))
		assert.IsType(t, builtin.Command{}, seen)
	})
}

func TestEveryBuiltinHasAResultTypeThatTellsOfAChange(t *testing.T) {
	for name, a := range builtin.Actions() {
		returns, ok := reflect.TypeOf(a).MethodByName("Returns")
		require.True(t, ok, name)
		_, ok = returns.Type.Out(0).FieldByName("Changed")
		assert.True(t, ok, name)
	}
}

func TestAFailedStepIsAnErrorWithItsResult(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		f.Host(2).Add(drovertest.Rule{Command: "probe", Code: 3, Stdout: "half", Stderr: "first\nno socket\n"})
		recap, err := f.Try(steps(func(ctx context.Context, h *drover.Host) error {
			out, err := drover.Do(ctx, h.On("h2").Named("Probe"), builtin.Command{Cmd: "probe"})
			assert.Equal(t, 3, out.RC)
			assert.Equal(t, "half", out.Stdout)
			if h.Name() == "h2" {
				return sh(ctx, h, "true")
			}
			return fmt.Errorf("checking: %w", err)
		}))
		require.ErrorIs(t, err, drover.ErrFailed)
		failure, ok := errors.AsType[*result.Error](err)
		require.True(t, ok)
		assert.Equal(t, "h1", failure.Host)
		assert.Equal(t, "job : Probe", failure.Task.Name)
		assert.Regexp(t, `^h1 -> h2: job : Probe: .* \(rc 3\): "no socket"$`, failure.Error())
		assert.Equal(t, result.Counts{Failed: 1}, recap.Hosts["h1"])
		assert.Equal(t, result.Counts{OK: 1, Changed: 1, Rescued: 1}, recap.Hosts["h2"])
	})
}

type quorumError struct{ have int }

func (e *quorumError) Error() string { return fmt.Sprint("quorum of ", e.have) }

func TestTheRunsErrorReachesTheHostTheTaskAndTheActionsError(t *testing.T) {
	failing := fleet.Returning(result.Outcome{}, &quorumError{7})
	asStep := steps(func(ctx context.Context, h *drover.Host) error {
		_, err := drover.Do(ctx, h.Named("vote"), action.Untyped(failing))
		return err
	})
	for name, task := range map[string]drover.Task{"vote": {Name: "vote", Action: failing}, "job : vote": asStep} {
		for _, task.NoLog = range []bool{false, true} {
			fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
				_, err := f.Try(task)
				failure, ok := errors.AsType[*result.Error](err)
				require.True(t, ok)
				assert.Equal(t, []string{"h1", name}, []string{failure.Host, failure.Task.Name})
				own, ok := errors.AsType[*quorumError](err)
				require.True(t, ok)
				assert.Equal(t, 7, own.have)
				shown := fmt.Sprintf("%v %+v %v", failure, failure.Report, err) + fleet.Shown(t, f.Recorder)
				assert.Equal(t, !task.NoLog, bytes.Contains([]byte(shown), []byte("quorum")))
			})
		}
	}
}

func TestAStepThatLosesItsHostMakesItUnreachable(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).SetReachable(false)
		recap, err := f.Try(steps(func(ctx context.Context, h *drover.Host) error { return sh(ctx, h, "true") }))
		require.ErrorIs(t, err, drover.ErrUnreachable)
		assert.Equal(t, result.Counts{Unreachable: 1}, recap.Hosts["h1"])
	})
}

func TestStepsInheritFromTheirTask(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		var becomes []connection.Become
		f.Interceptors = []executor.Interceptor{func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
			if c.Info.Parent != 0 && c.Target.Become != nil {
				becomes = append(becomes, *c.Target.Become)
			}
			return next(ctx, c)
		}}
		task := steps(func(ctx context.Context, h *drover.Host) error {
			return errors.Join(
				sh(ctx, h, "true"),
				sh(ctx, h.As("postgres").With(drover.StepOptions{Env: map[string]any{"B": drover.Template("{{ item }}!")}}), "true"),
				sh(ctx, h.On("h2").With(drover.StepOptions{AsLogin: true}), "true"))
		})
		task.Loop = &executor.Loop{Items: []string{"{{ x }}"}}
		task.Env = map[string]any{"A": drover.Template("{{ item }}")}
		f.MustPlay(drover.Play{Hosts: "h1", Become: &connection.Become{User: "app", Method: "su", Password: "hunter2"}, Tasks: []drover.Task{task}})
		calls := append(f.Host(1).Calls(), f.Host(2).Calls()...)
		require.Len(t, calls, 3)
		assert.Equal(t, []string{"app", "postgres", ""}, []string{calls[0].User, calls[1].User, calls[2].User})
		assert.Equal(t, map[string]string{"A": "{{ x }}", "B": "{{ x }}!"}, calls[1].Env)
		assert.Equal(t, connection.Become{User: "postgres", Method: "su", Password: "hunter2"}, becomes[1])
	})
}

func TestStepsKeepWhatWasChosenForTheirTask(t *testing.T) {
	nested := steps(func(ctx context.Context, h *drover.Host) error {
		_, err := drover.Do(ctx, h, drover.Steps(func(ctx context.Context, h *drover.Host) error { return sh(ctx, h, "true") }))
		return errors.Join(err, sh(ctx, h, "true"))
	})
	nested.Become = &connection.Become{}
	for name, choose := range map[string]func(*drover.Runner){
		"interceptor": func(r *drover.Runner) {
			r.Interceptors = []executor.Interceptor{func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
				if c.Info.Name == "job" {
					c.Target.Become.User = "nobody"
				}
				return next(ctx, c)
			}}
		},
		"executor": func(r *drover.Runner) {
			r.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
				own := *job
				if job.Info.Name == "job" {
					own.Task.Become = &connection.Become{User: "nobody"}
				}
				return executor.Default{}.Execute(ctx, &own)
			})
		},
	} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			choose(&f.Runner)
			f.Must(nested)
			calls := f.Host(1).Calls()
			require.Len(t, calls, 2)
			assert.Equal(t, []string{"nobody", "nobody"}, []string{calls[0].User, calls[1].User}, name)
		})
	}
}

func TestStepsInCheckMode(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Check = true
		f.Must(steps(func(ctx context.Context, h *drover.Host) error {
			assert.True(t, h.Check())
			out, err := drover.Do(ctx, h, builtin.Command{Cmd: "false"})
			require.NoError(t, err)
			assert.True(t, out.Skipped)
			copied, err := drover.Do(ctx, h, builtin.Copy{Content: "x", Dest: "/etc/app"})
			assert.Equal(t, result.Verdict{Changed: true}, copied.Verdict)
			return errors.Join(err, sh(ctx, h.Observing(), "true"))
		}))
		assert.Equal(t, []string{"true"}, f.Host(1).Commands())
		_, written := f.Host(1).ReadFile("/etc/app")
		assert.False(t, written)
	})
}

func TestAHostHasFactsVariablesAndHandlers(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Facts = map[string]any{"os_family": "Debian", "processor_vcpus": 4}
		f.Host(2).Facts = map[string]any{"os_family": "RedHat"}
		f.Host(2).Vars = map[string]any{"port": "8080"}
		f.MustPlay(drover.Play{Hosts: "h1", Handlers: []drover.Task{fleet.Note("reload")}, Tasks: []drover.Task{
			steps(func(ctx context.Context, h *drover.Host) error {
				_, err := h.Facts()
				require.ErrorContains(t, err, "no facts have been gathered from h1")
				other := h.On("h2")
				for _, view := range []*drover.Host{h, other} {
					_, err = drover.Do(ctx, view, builtin.Setup{})
					require.NoError(t, err)
				}
				own, _ := h.Facts()
				theirs, _ := other.Facts()
				assert.Equal(t, []any{"Debian", 4, "RedHat"}, []any{own.OSFamily, own.CPUs, theirs.OSFamily})
				port, err := action.Get[int](other.Vars(), "port")
				assert.Equal(t, 8080, port)
				h.Notify("reload")
				return errors.Join(err, sh(ctx, h.With(drover.StepOptions{Register: "out"}), "true"))
			}),
			fleet.Assert("out.rc == 0"),
		}})
		assert.Contains(t, f.Trace("h1"), "ok: reload")
	})
}

func TestAMistakeInStepsFailsTheTaskThoughItsErrorIsDropped(t *testing.T) {
	for want, mistake := range map[string]func(context.Context, *drover.Host){
		"As needs the name":       func(ctx context.Context, h *drover.Host) { _ = sh(ctx, h.As(""), "true") },
		"On needs the name":       func(ctx context.Context, h *drover.Host) { _ = sh(ctx, h.On(""), "true") },
		"'restart' was not found": func(_ context.Context, h *drover.Host) { h.Notify("restart") },
		"not a valid variable name": func(ctx context.Context, h *drover.Host) {
			_ = sh(ctx, h.With(drover.StepOptions{Register: "a b"}), "true")
		},
		"no action":           func(ctx context.Context, h *drover.Host) { _, _ = drover.Do[int](ctx, h, nil) },
		"panic: oops":         func(context.Context, *drover.Host) { panic("oops") },
		"ended its goroutine": func(context.Context, *drover.Host) { runtime.Goexit() },
	} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			_, err := f.Try(steps(func(ctx context.Context, h *drover.Host) error {
				mistake(ctx, h)
				return nil
			}))
			require.ErrorIs(t, err, drover.ErrFailed, want)
			assert.Contains(t, f.Result("h1", "job").Msg, want)
			assert.Empty(t, f.Host(1).Commands())
		})
	}
}

func TestAStepCannotMoveItsHostOrOutliveItsFunction(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		var kept *drover.Host
		f.Must(steps(func(ctx context.Context, h *drover.Host) error {
			kept = h
			_, err := drover.Do(ctx, h, builtin.Meta{Do: result.EndHost})
			require.ErrorContains(t, err, "end_host cannot be a step")
			_, err = drover.Do(ctx, h, action.Untyped(fleet.Do(func(context.Context, *action.Request) (result.Outcome, error) {
				runtime.Goexit()
				return result.Outcome{}, nil
			})))
			require.ErrorContains(t, err, "ended its goroutine")
			return nil
		}))
		assert.ErrorContains(t, sh(t.Context(), kept, "true"), "after its function had returned")
	})
}

func TestADeadlineOfAStepsOwnIsItsFailure(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Must(steps(func(ctx context.Context, h *drover.Host) error {
			short, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			require.ErrorIs(t, sh(short, h, "sleep"), context.DeadlineExceeded)
			require.ErrorIs(t, sh(short, h, "false"), context.DeadlineExceeded)
			return sh(ctx, h, "true")
		}))
		assert.Equal(t, []string{"failed: job : sleep", "changed: job : true", "changed: job"}, f.Trace("h1"))
	})
}

func TestStepsRunUnderEveryStrategyWithTheSameKeys(t *testing.T) {
	var first map[string]string
	for _, schedule := range []strategy.Strategy{strategy.Linear{}, strategy.Free{}, strategy.HostPinned{}, strategy.Rolling{Window: 2}} {
		fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
			f.Forks = 1
			f.MustPlay(drover.Play{Strategy: schedule, Tasks: []drover.Task{steps(func(ctx context.Context, h *drover.Host) error {
				var group errgroup.Group
				for _, other := range []string{"h1", "h2", "h3"} {
					group.Go(func() error { return sh(ctx, h.On(other), "sleep") })
				}
				return group.Wait()
			})}})
			assert.Equal(t, 3*time.Minute, f.Elapsed())
			keys := map[string]string{}
			for _, e := range drovertest.Events[*result.TaskResult](f.Recorder) {
				keys[e.Host+e.Task.Key] = e.Delegate + e.Task.Name
			}
			require.Len(t, keys, 12)
			if first == nil {
				first = keys
			}
			assert.Equal(t, first, keys)
		})
	}
}

func TestStubsStandInForSteps(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Executor = drovertest.Stubs{
			Actions: map[string]*drovertest.Stub{"service": {Outcome: result.Outcome{Changed: true}}},
			Tasks:   map[string]*drovertest.Stub{"Version": {Outcome: result.Outcome{Data: map[string]any{"rc": 0, "stdout": "2"}}}},
		}
		f.Must(steps(func(ctx context.Context, h *drover.Host) error {
			service, err := drover.Do(ctx, h, builtin.Service{Name: "app", State: builtin.Started})
			require.NoError(t, err)
			assert.True(t, service.Changed)
			version, err := drover.Do(ctx, h.Named("Version"), builtin.Command{Cmd: "appctl version"})
			assert.Equal(t, "2", version.Stdout)
			return err
		}))
	})
}

func TestTheConsoleShowsEachStep(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		var out bytes.Buffer
		f.Callbacks = []result.Handler{&report.Console{Out: &out}}
		f.Must(steps(func(ctx context.Context, h *drover.Host) error { return sh(ctx, h, "sleep") }))
		assert.Regexp(t, `TASK \[job : sleep\] \*+\nchanged: \[h.\]\nchanged: \[h.\]\n\nPLAY RECAP`, out.String())
	})
}

func TestRegisteredResultsAreReadAfterTheRun(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Add(drovertest.Rule{Command: "role", Stdout: "leader"})
		f.Host(2).Add(drovertest.Rule{Command: "role", Stdout: "lagging", Code: 2})
		recap, err := f.Try(drover.Task{Action: builtin.Command{Cmd: "role"}, Register: "role", NoLog: true})
		require.ErrorIs(t, err, drover.ErrFailed)
		role, err := result.Decode[builtin.CommandResult](recap.Registered.Of("h1")["role"])
		require.NoError(t, err)
		assert.Equal(t, "leader", role.Stdout)
		assert.True(t, role.Changed)
		assert.Equal(t, result.Failed, recap.Registered.Of("h2")["role"].Status)
		_, err = result.Decode[builtin.CommandResult](recap.Registered.Of("h3")["role"])
		require.Error(t, err)
		assert.NotContains(t, fmt.Sprintf("%+v %#v", recap, recap), "leader")
	})
}

func TestAnEditThatReportsOnlyAMessageSucceeds(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		edit := builtin.BlockInFile{Path: "/etc/app", Block: "x"}
		f.Host(1).WriteFile(edit.Path, "", 0o644)
		recap, err := f.Try(steps(func(ctx context.Context, h *drover.Host) error {
			for _, changes := range []bool{true, false} {
				got, err := drover.Do(ctx, h.With(drover.StepOptions{Register: "edit"}), edit)
				assert.NoError(t, err)
				assert.Equal(t, changes, got.Changed)
			}
			return nil
		}))
		require.NoError(t, err)
		_, err = result.Decode[builtin.EditResult](recap.Registered.Of("h1")["edit"])
		assert.NoError(t, err)
	})
}

func TestABuiltinsResultIsPlainDataOfItsOwn(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Facts = map[string]any{"default_ipv4": map[string]any{"address": "10.0.0.1"}}
		f.Must(steps(func(ctx context.Context, h *drover.Host) error {
			got, err := drover.Do(ctx, h, builtin.Setup{})
			require.Equal(t, map[string]any{"address": "10.0.0.1"}, got.Facts["ansible_default_ipv4"])
			got.Facts["ansible_default_ipv4"].(map[string]any)["address"] = "edited"
			return err
		}), fleet.Assert("ansible_default_ipv4.address == '10.0.0.1'"))
	})
}

func TestAStepThatDoesNotWaitForItsJobHasNoTypedResult(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		detached := drover.StepOptions{Async: &executor.Async{Limit: time.Hour}}
		_, err := f.Try(steps(func(ctx context.Context, h *drover.Host) error {
			assert.ErrorContains(t, sh(ctx, h.With(detached), "sleep"), "set Poll")
			return nil
		}))
		require.ErrorIs(t, err, drover.ErrFailed)
		assert.Empty(t, f.Host(1).Commands())

		f.Must(steps(func(ctx context.Context, h *drover.Host) error {
			started, err := drover.Do(ctx, h.With(detached), action.Untyped(builtin.Command{Cmd: "sleep"}))
			require.NoError(t, err)
			time.Sleep(2 * time.Minute)
			job, err := drover.Do(ctx, h, builtin.AsyncStatus{JobID: started.Data.(map[string]any)["ansible_job_id"].(string)})
			assert.True(t, job.Finished)
			return err
		}))
	})
}

func TestAStepWithNoActionIsRefused(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		_, err := f.Try(steps(func(ctx context.Context, h *drover.Host) error {
			_, err := drover.Do(ctx, h, action.Untyped(nil))
			assert.ErrorContains(t, err, "no action")
			return err
		}))
		assert.ErrorIs(t, err, drover.ErrFailed)
	})
}

func TestARequestThatIsNotNeededSucceeds(t *testing.T) {
	fleet.Locally(t, steps(func(ctx context.Context, h *drover.Host) error {
		got, err := drover.Do(ctx, h, builtin.URI{URL: "http://127.0.0.1:1", Creates: "/"})
		assert.Zero(t, got.Status)
		return err
	}))
}

func TestAForgivenCommandThatNeverRanHasNoExitStatus(t *testing.T) {
	dir := t.TempDir()
	script := filepath.Join(dir, "script")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\n"), 0o755))
	missing := filepath.Join(dir, "missing")
	forgiving := drover.StepOptions{FailedWhen: action.Bool(false)}
	fleet.Locally(t, steps(func(ctx context.Context, h *drover.Host) error {
		for _, a := range []action.Typed[builtin.CommandResult]{builtin.Command{Cmd: "true", Chdir: missing}, builtin.Script{Cmd: script, Chdir: missing}} {
			_, err := drover.Do(ctx, h.With(forgiving), a)
			assert.ErrorContains(t, err, "it has no rc")
		}
		return nil
	}), drover.Task{Check: executor.On, Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
		predicted, err := drover.Do(ctx, h.With(forgiving), builtin.Script{Cmd: script, Creates: missing})
		assert.True(t, predicted.Changed)
		return err
	})})
}
