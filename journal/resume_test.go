package journal_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

func command(line string) drover.Task {
	return drover.Task{Name: line, Action: builtin.Command{Cmd: line}}
}

func TestAFailedHostGoesOnFromItsTask(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("all", "{command: one, register: r, notify: reload}", "{command: two}", "{command: 'three {{ r.stdout }}'}")
		s.failAt("a two", plays)
		a, b := s.resumed(plays)
		assert.Equal(t, "two, three one, reload", a)
		assert.Empty(t, b)
		assert.Equal(t, 1, s.hosts["b"].Logins(), "a replay connects to nothing")
		assert.Empty(t, s.warnings())
		assert.Equal(t, s.recap.Hosts["a"], s.recap.Hosts["b"])
		var replayed []bool
		for _, res := range s.results("a") {
			replayed = append(replayed, res.Task.Replayed)
		}
		assert.Equal(t, []bool{true, false, false, false}, replayed)
		assert.Equal(t, "one", s.results("a")[0].Data["stdout"])
	})
}

func TestAHostThatWasNeverReachedHasNothingInFlight(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("all", "{command: one}")
		s.hosts["a"].SetReachable(false)
		require.ErrorIs(t, s.run(plays), drover.ErrUnreachable)
		s.hosts["a"].SetReachable(true)
		a, b := s.resumed(plays)
		assert.Equal(t, []string{"one", ""}, []string{a, b})
		assert.Empty(t, s.warnings())
	})
}

func TestWhatFollowsAFailure(t *testing.T) {
	for _, c := range []struct{ name, tasks, broken, a, b string }{
		{"always runs again", "{block: [{command: one}, {command: two}], always: [{command: 'tidy {{ item }}', loop: [1, 2]}]}", "a two", "two, tidy 1, tidy 2", ""},
		{"a failed rescue goes on", "{block: [{command: fail}], rescue: [{command: one}, {command: 'two {{ ansible_failed_result.stdout }}'}]}", "a two fail", "two fail", ""},
		{"a fatal error", "{any_errors_fatal: true, block: [{command: one}, {command: two}], always: [{command: 'tidy {{ item }}', loop: [1]}]}", "a one", "one, two, tidy 1", "two, tidy 1"},
		{"a shared task that another host ran", "{command: one}, {command: once, run_once: true, register: r}, {command: 'got {{ r.stdout }}'}", "a one", "one, got once", ""},
		{"a shared task that failed", "{command: '{{ item }}', loop: [one, two], run_once: true}, {command: three}", "a two", "two, three", "three"},
		{"a block's attempts", "{block: [{command: one}, {command: two}], retries: 2}, {command: three}", "a two", "one, two, three", ""},
		{"a failed handler", "{command: one, notify: reload}", "a reload", "reload", ""},
		{"a loop", "{command: '{{ item }}', loop: [one, two, one], register: r}, {command: '{{ r.results | map(attribute=\"stdout\") | join }}'}", "a two", "two, onetwoone", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				plays := s.on("all", c.tasks)
				s.failAt(c.broken, plays)
				a, b := s.resumed(plays)
				assert.Equal(t, []string{c.a, c.b}, []string{a, b})
				a, b = s.resumed(plays)
				assert.Empty(t, a+b)
			})
		})
	}
}

func TestAFailureThatWasClearedIsReplayed(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.load(`
- {hosts: all, gather_facts: false, tasks: [{command: fail, when: "inventory_hostname == 'a'"}, {meta: clear_host_errors}]}
- {hosts: all, gather_facts: false, tasks: [{command: one}, {command: two}]}`)
		s.failAt("a two", plays)
		a, _ := s.resumed(plays)
		assert.Equal(t, "two", a)
	})
}

func TestABlockBeginsAgainOnceItsCleanupHasUndoneIt(t *testing.T) {
	block := drover.Task{Block: &drover.Block{Tasks: []drover.Task{command("drain"), command("slow")}, Cleanup: []drover.Task{command("undrain"), command("log")}}}
	plays := tasksOn("a", command("before"), block, command("after"))
	for want, stop := range map[string]func(*site){
		"drain, slow, undrain, log, after": func(s *site) { s.failAt("a slow", plays) },
		"undrain, log, after":              func(s *site) { s.failAt("a undrain", plays) },
		"after":                            func(s *site) { s.failAt("a after", plays) },
	} {
		withSite(t, func(t *testing.T, s *site) {
			stop(s)
			a, _ := s.resumed(plays)
			assert.Equal(t, want, a)
		})
	}
	withSite(t, func(t *testing.T, s *site) {
		s.cancelWhenSlow(plays)
		a, _ := s.resumed(plays)
		assert.Equal(t, "drain, slow, undrain, log, after", a)
		assert.Len(t, s.warnings(), 1)
	})
}

func TestHostsAtTheirOwnPaceFindWhatOthersHadFinished(t *testing.T) {
	for _, schedule := range []strategy.Strategy{strategy.Free{}, strategy.HostPinned{}, strategy.Rolling{Window: 2}} {
		withSite(t, func(t *testing.T, s *site) {
			tasks := []string{"{command: wait}", `{command: "use {{ hostvars.b.token.stdout }}", when: inventory_hostname == 'a'}`}
			tasks = append(tasks, slices.Repeat([]string{"{debug: {}}"}, 50)...)
			plays := s.on("all", append(tasks, "{command: token, register: token}")...)
			plays[0].Strategy = schedule
			s.failAt("a wait", plays)
			a, b := s.resumed(plays)
			require.Equal(t, "wait, use token, token", a)
			require.Empty(t, b)
		})
	}
}

func TestAPlayThatOneHostHadEndedIsOverForOneThatWasBusy(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		tasks := slices.Repeat([]string{"{debug: {}}"}, 50)
		tasks = append(tasks, "{command: slow, when: inventory_hostname == 'b'}", "{command: never}")
		end := "{block: [{pause: {seconds: 1}}, {meta: end_play}], when: inventory_hostname == 'a'}"
		plays := s.on("all", append([]string{end}, tasks...)...)
		plays[0].Strategy = strategy.Free{}
		s.killWhenSlow(func() { s.resumed(plays) })
		_, b := s.resumed(plays)
		require.NotContains(t, b, "never")
	})
}

func TestAFatalFailureThatWasClearedIsReplayed(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("all", `{any_errors_fatal: true, always: [{meta: clear_host_errors}],
			block: [{command: fail, when: inventory_hostname == 'a'}, {command: never}]}`)
		plays = append(plays, s.on("all", "{command: next}")...)
		s.failAt("b next", plays)
		a, b := s.resumed(plays)
		require.Empty(t, a)
		require.Equal(t, "next", b)
	})
}

func TestBatchesKeepTheirHosts(t *testing.T) {
	for range 20 {
		withSite(t, func(t *testing.T, s *site) {
			plays := s.load("[{hosts: all, gather_facts: false, serial: 1, order: shuffle, tasks: [{command: once, run_once: true}, {command: two}]}]")
			s.broken["b two"] = true
			s.failAt("a two", plays)
			first, second := "a", "b"
			if s.commands("a") == "" {
				first, second = second, first
			}
			s.resumed(plays)
			assert.Equal(t, []string{"two", "once, two"}, []string{s.commands(first), s.commands(second)})
			assert.Equal(t, first, s.results("")[0].Host)
		})
	}
}

func TestALimitDoesNotRepeatASharedTask(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("all", "{command: once, run_once: true, register: r}", "{command: 'two {{ r.stdout }}'}")
		s.failAt("b two once", plays)
		s.Limit = "b"
		_, b := s.resumed(plays)
		assert.Equal(t, "two once", b)
	})
}

func TestTheProgramDecidesAboutWhatWasInFlight(t *testing.T) {
	for _, tasks := range []string{"{name: work, command: slow, notify: reload}", "{name: work, command: '{{ item }}', loop: [one, slow], notify: reload}"} {
		for _, wrapped := range []bool{false, true} {
			withSite(t, func(t *testing.T, s *site) {
				if wrapped {
					s.Executor = executor.Func(executor.Default{}.Execute)
				}
				plays := s.on("all", tasks[:len(tasks)-1]+", ignore_errors: true}", "{command: next}")
				s.cancelWhenSlow(plays)
				choices := map[string]journal.Choice{"a": journal.TakeAsDone, "b": journal.Fail}
				s.InFlight = func(_ context.Context, work journal.InFlight) journal.Choice {
					assert.Equal(t, "work", work.Task.Name)
					assert.Contains(t, []string{"", "slow"}, work.Item)
					return choices[work.Host]
				}
				require.ErrorIs(t, s.run(plays), drover.ErrFailed)
				assert.Equal(t, []string{"next, reload", ""}, []string{s.commands("a"), s.commands("b")})

				s.InFlight = nil
				a, b := s.resumed(plays)
				assert.Equal(t, []string{"", "slow, next, reload"}, []string{a, b})
				require.Len(t, s.warnings(), 1)
				assert.Contains(t, s.warnings()[0], `the task "work" was in flight on b`)
			})
		}
	}
}

func TestAGateThatWasWaitingIsAskedAgain(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("a", "{approve: {prompt: first}}", "{approve: {prompt: second}}", "{command: one}")
		s.Prompt = func(ctx context.Context, question string, _ bool) (string, error) {
			if question == "second [yes/no]" {
				<-ctx.Done()
			}
			return "yes", ctx.Err()
		}
		s.cancelWhenSlow(plays)
		s.Prompt = nil
		s.InFlight = func(context.Context, journal.InFlight) journal.Choice { return journal.TakeAsDone }
		require.ErrorIs(t, s.run(plays), builtin.ErrNotApproved)
		assert.Equal(t, result.OK, s.results("a")[0].Status)
		assert.Empty(t, s.ran)
	})
}

func TestAnAsyncJobIsPolledAgain(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("a", "{command: slow, async: 100, poll: 10, register: r}", "{command: 'got {{ r.stdout }}'}")
		time.AfterFunc(15*time.Second, func() { s.hosts["a"].SetReachable(false) })
		require.ErrorIs(t, s.run(plays), drover.ErrUnreachable)
		// Nor is the job forgotten by a run that cannot look for it.
		require.ErrorIs(t, s.run(plays), drover.ErrUnreachable)
		s.hosts["a"].SetReachable(true)
		a, _ := s.resumed(plays)
		assert.Equal(t, "got slow", a)
		assert.Empty(t, s.warnings())
	})
}

func TestAJobThatWasKilledRunsAgain(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("a", "{command: slow, async: 100, poll: 10}")
		s.cancelWhenSlow(plays)
		a, _ := s.resumed(plays)
		assert.Equal(t, "slow", a)
		assert.Len(t, s.warnings(), 1)
	})
}

func TestAQuestionIsAskedOnce(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		var asked []string
		s.Prompt = func(_ context.Context, question string, _ bool) (string, error) {
			asked = append(asked, question)
			return "my " + question, nil
		}
		plays := s.load(`[{hosts: a, gather_facts: false, tasks: [{command: one}, {command: "{{ open }}"}],
  vars_prompt: [{name: open, prompt: version, private: false}, {name: hidden, prompt: password}]}]`)
		s.failAt("a my version", plays)
		a, _ := s.resumed(plays)
		assert.Equal(t, "my version", a)
		assert.Equal(t, []string{"version", "password", "password"}, asked)
		assert.NotContains(t, s.store.Text(), "my password")
	})
}

func TestNoTaskStartsOnceTheJournalCannotBeWritten(t *testing.T) {
	full := errors.New("the disk is full")
	tasks := []string{"{block: [{command: '{{ item }}', loop: [one, two], ignore_errors: true}, {name: three, command: three}], rescue: [{command: rescue}]}",
		"{name: four, command: four}",
	}
	for _, method := range []string{"Append", "Sync"} {
		for limit, failed := 0, true; failed; limit++ {
			withSite(t, func(t *testing.T, s *site) {
				s.store.Fails = func(called string, records int) error {
					if called == method && records >= limit {
						return full
					}
					return nil
				}
				err := s.run(s.on("a", tasks...))
				if failed = err != nil; !failed {
					return
				}
				require.ErrorIs(t, err, full)
				require.NotErrorIs(t, err, drover.ErrFailed)
				assert.Contains(t, s.recap.Aborted, "the journal could not be written")
				before := s.ran["a"]

				// All that ran is on record, as finished or as in flight.
				s.store.Fails = nil
				s.InFlight = func(_ context.Context, work journal.InFlight) journal.Choice {
					if len(before) > 0 && cmp.Or(work.Item, work.Task.Name) == before[len(before)-1] {
						return journal.TakeAsDone
					}
					return journal.RunAgain
				}
				s.resumed(s.on("a", tasks...))
				assert.Equal(t, []string{"one", "two", "three", "four"}, append(before, s.ran["a"]...), "%s at %d", method, limit)
			})
		}
	}
}

func TestHostsShareASync(t *testing.T) {
	fleet.Test(t, 50, func(t *testing.T, f *fleet.Fleet) {
		store := &fleet.Journal{Fails: func(method string, _ int) error {
			if method == "Sync" {
				time.Sleep(time.Millisecond)
			}
			return nil
		}}
		f.Journal = store
		pure := drover.Task{Action: builtin.SetFact{Vars: map[string]any{"x": 1}}}
		f.Must(fleet.Shell("sleep"), pure, pure, pure)
		assert.LessOrEqual(t, store.Syncs(), 3, "the first host's, the others', and one at the end")
	})
}

func TestAnExecutorOfTheProgramsOwnIsJournaled(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		var calls atomic.Int32
		s.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
			if job.Task.Name != "own" {
				return executor.Default{}.Execute(ctx, job)
			}
			job.Task.Register = "r"
			return &result.TaskResult{Report: result.Report{Status: result.OK, Data: map[string]any{"n": calls.Add(1)}}}
		})
		plays := s.on("a", "{name: own, command: never}", "{command: 'got {{ r.n }}'}")
		s.failAt("a got 1", plays)
		a, _ := s.resumed(plays)
		assert.Equal(t, "got 1", a)
	})
}

func TestAHostThatAnActionGaveADialerSaysWhyItHasNone(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		create := fleet.Do(func(context.Context, *action.Request) (result.Outcome, error) {
			return result.Outcome{Effects: []result.Effect{result.AddHost{Name: "new", Dialer: s.hosts["b"]}}}, nil
		})
		plays := append(tasksOn("a", drover.Task{Name: "create", Action: create}), tasksOn("new", command("one"))...)
		s.failAt("b one", plays)
		require.Error(t, s.run(plays))
		assert.Contains(t, s.results("new")[0].Msg, "add the host with builtin.AddHost")
	})
}
