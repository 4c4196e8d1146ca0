package executor_test

import (
	"context"
	"maps"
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
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

// assign has the runner's executor change the task named t, and hand all to the default one.
func (s *seam) assign(change func(*executor.Task)) {
	s.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
		if job.Task.Name == "t" {
			change(&job.Task)
		}
		return executor.Default{}.Execute(ctx, job)
	})
}

func TestWhatAWrapperAssignsBeatsLiteralsAndTemplates(t *testing.T) {
	user := func(want string) func(*testing.T, *seam) {
		return func(t *testing.T, s *seam) { assert.Equal(t, want, s.db.Calls()[0].User) }
	}
	trace := func(want ...string) func(*testing.T, *seam) {
		return func(t *testing.T, s *seam) { assert.Equal(t, want, s.Trace("db")) }
	}
	for _, tt := range []struct {
		task   string // in which <x> stands for x, written as it is and as a template
		change func(*executor.Task)
		check  func(*testing.T, *seam)
	}{
		{"command: id, become: <true>", func(t *executor.Task) { t.AsLogin = true }, user("")},
		{"command: id, become: <true>", func(t *executor.Task) { t.Become = nil }, user("")},
		{"command: id, become: <false>", func(t *executor.Task) { t.Become = &connection.Become{User: "app"} }, user("app")},
		{"command: id, become: true, become_user: <'db'>", func(t *executor.Task) { t.Become = &connection.Become{User: "app"} }, user("app")},
		{"command: id, become: true, become_user: <'db'>", func(t *executor.Task) { t.Become = &connection.Become{User: "root"} }, user("root")},
		{"command: id, become: true, become_user: <'db'>", func(t *executor.Task) { t.Become = new(*t.Become) }, user("db")},
		{"command: id, become: <false>", func(t *executor.Task) {
			if t.Become != nil {
				t.Become = &connection.Become{User: t.Become.User, Password: "secret"}
			}
		}, user("")},
		{"command: id, become: true, become_user: <'db'>", func(t *executor.Task) {
			withPassword := *t.Become
			withPassword.Password = "secret"
			t.Become = &withPassword
		}, user("db")},
		{"command: id, check_mode: <false>", func(t *executor.Task) { t.Check = executor.On }, trace("skipped: t")},
		{"command: id, when: <true>", func(t *executor.Task) { t.When = action.Bool(false) }, trace("skipped: t")},
		{"command: slow, timeout: <600>", func(t *executor.Task) { t.Timeout = time.Second }, trace("failed: t")},
		{"command: id, notify: <'a'>", func(t *executor.Task) { t.Notify = []string{"b"} }, trace("changed: t", "ok: b")},
		{"command: id, notify: <'a'>", func(t *executor.Task) { t.Notify = []string{} }, trace("changed: t")},
		{"command: fails, ignore_errors: <false>", func(t *executor.Task) { t.IgnoreErrors = true }, func(t *testing.T, s *seam) {
			assert.True(t, s.Result("db", "t").Ignored)
		}},
		{"command: fails, retries: <3>", func(t *executor.Task) { t.Retry = nil }, func(t *testing.T, s *seam) {
			assert.Len(t, s.db.Calls(), 1)
		}},
		{"command: id, delegate_to: <'lb'>", func(t *executor.Task) { t.DelegateTo = nil }, func(t *testing.T, s *seam) {
			assert.Len(t, s.db.Calls(), 1)
		}},
		{"command: id, environment: <{'A': 'a'}>", func(t *executor.Task) { t.Env = map[string]any{"A": "mine"} }, func(t *testing.T, s *seam) {
			assert.Equal(t, map[string]string{"A": "mine"}, s.db.Calls()[0].Env)
		}},
		{"command: login hunter2, no_log: <false>", func(t *executor.Task) { t.NoLog = true }, func(t *testing.T, s *seam) {
			assert.NotContains(t, s.shown(), "hunter2")
		}},
		{"action: <'ping'>", func(t *executor.Task) { t.Action = builtin.Command{Cmd: "mine"} }, func(t *testing.T, s *seam) {
			assert.Equal(t, []string{"mine"}, s.db.Commands())
		}},
	} {
		for _, form := range []*strings.Replacer{strings.NewReplacer("<", "", ">", ""), strings.NewReplacer("<", `"{{ `, ">", ` }}"`)} {
			for _, loop := range []string{"", ", loop: [1]"} {
				task := "{name: t, " + form.Replace(tt.task) + loop + "}"
				t.Run(task, func(t *testing.T) {
					seamTest(t, func(t *testing.T, s *seam) {
						s.assign(tt.change)
						_ = s.run(s.load("handlers: [{name: a, ping: }, {name: b, ping: }]", task))
						tt.check(t, s)
					})
				})
			}
		}
	}
}

func TestAWrapperCanTakeBackIgnoreErrorsAndRegister(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.assign(func(t *executor.Task) {
			t.IgnoreErrors = false
			t.Register = "mine"
		})
		require.NoError(t, s.run(s.load("",
			`{block: [{name: t, command: fails, ignore_errors: "{{ true }}", register: r}], rescue: [assert: {that: [mine.rc == 1, r is undefined]}]}`)))
		assert.True(t, s.Result("db", "t").Rescued)
	})
}

func TestAWrapperSeesWhatATaskInherits(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		var seen []executor.Task
		s.assign(func(t *executor.Task) { seen = append(seen, *t) })
		s.Config.TaskTimeout = time.Minute
		require.NoError(t, s.run(s.load("become_user: app, environment: {A: a}",
			"{block: [{name: t, ping: , environment: {B: b}}], become: true, delegate_to: lb}", `{name: t, ping: , become: "{{ false }}"}`)))
		assert.Equal(t, &connection.Become{User: "app"}, seen[0].Become)
		assert.Equal(t, "lb", seen[0].DelegateTo)
		assert.Equal(t, map[string]any{"A": "a", "B": "b"}, seen[0].Env)
		assert.Equal(t, time.Minute, seen[0].Timeout)
		assert.NotNil(t, seen[1].Become, "a template may come out as true")
	})
}

func TestKeywordsHoldWhoeverMadeTheResult(t *testing.T) {
	for name, resultOf := range map[string]func(context.Context, *executor.Job, result.Status) *result.TaskResult{
		"its own": func(_ context.Context, _ *executor.Job, status result.Status) *result.TaskResult {
			return &result.TaskResult{Report: result.Report{Status: status}}
		},
		"one from a log": func(_ context.Context, job *executor.Job, status result.Status) *result.TaskResult {
			data := map[string]any{"changed": status == result.Changed, "failed": status == result.Failed}
			return &result.TaskResult{Origin: result.Origin{Host: job.Host, Task: job.Info}, Report: result.Report{Status: status, Changed: status == result.Changed, Data: data}}
		},
		"an overruled one": func(ctx context.Context, job *executor.Job, status result.Status) *result.TaskResult {
			res := executor.Default{}.Execute(ctx, job)
			res.Status = status
			return res
		},
	} {
		for _, more := range []string{"", ", loop: [1]", ", when: false"} {
			t.Run(name+more, func(t *testing.T) {
				seamTest(t, func(t *testing.T, s *seam) {
					s.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
						if status := result.Status(job.Task.Register); status != "" {
							return resultOf(ctx, job, status)
						}
						return executor.Default{}.Execute(ctx, job)
					})
					require.NoError(t, s.run(s.load(`ignore_errors: "{{ true }}", handlers: [{name: h, ping: }]`,
						`{name: a, ping: , register: failed`+more+`}`,
						`{name: b, ping: , register: changed, notify: "{{ 'h' }}"`+more+`}`,
						`{assert: {that: [failed is failed, failed is not skipped, changed is changed]}, ignore_errors: false}`)))
					assert.True(t, s.Result("db", "a").Ignored)
					assert.NotNil(t, s.Result("db", "h"))
				})
			})
		}
	}
}

func TestAnOverruledLoopNotifiesWhatItsItemsName(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
			res := executor.Default{}.Execute(ctx, job)
			res.Status = result.Changed
			return res
		})
		require.NoError(t, s.run(s.load("handlers: [{name: a, ping: }, {name: b, ping: }, {name: c, ping: }]",
			`{name: t, command: fails, loop: [a, c], notify: "{{ item }}"}`)))
		assert.Equal(t, []string{"changed: t", "changed: a", "changed: c"}, s.Trace("db"))
	})
}

func TestAWrappersOwnResultIsHiddenAndDelegatesItsFacts(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
			if job.Task.Name != "t" {
				return executor.Default{}.Execute(ctx, job)
			}
			facts := result.SetVars{Vars: map[string]any{"x": 1}}
			return &result.TaskResult{Report: result.Report{Status: result.OK, Msg: "hunter2"}, Effects: []result.Effect{facts}}
		})
		require.NoError(t, s.run(s.load("",
			`{name: t, ping: , loop: [true], no_log: "{{ item }}", delegate_to: lb, delegate_facts: true}`,
			"assert: {that: [x is undefined, hostvars.lb.x == 1]}")))
		assert.NotContains(t, s.shown(), "hunter2")
	})
}

func TestDefaultTakesABareJob(t *testing.T) {
	execute := func(task executor.Task) *result.TaskResult {
		return executor.Default{}.Execute(t.Context(), &executor.Job{Task: task, Vars: action.NewVars(map[string]any{"n": 2})})
	}
	res := execute(executor.Task{Action: builtin.Debug{Msg: action.Expr("item * n")}, Loop: &executor.Loop{Items: []int{3}}, Register: "r"})
	assert.Equal(t, result.OK, res.Status)
	items, err := result.Get[[]map[string]any](res.Report, "results")
	require.NoError(t, err)
	assert.Equal(t, 6, items[0]["msg"])
	assert.Empty(t, res.Effects)

	assert.Contains(t, execute(executor.Task{Action: builtin.Command{Cmd: "id"}}).Msg, "the Job has no Bind")
	assert.Equal(t, "the task has no action", executor.Default{}.Execute(t.Context(), &executor.Job{}).Msg)
}

func TestNoActionIsSpecialByItsName(t *testing.T) {
	for _, name := range []string{"meta", "debug", "include_tasks", "setup", "group_by"} {
		seamTest(t, func(t *testing.T, s *seam) {
			var envs []map[string]string
			own := action.Define(action.Info{Name: name}, func(_ context.Context, req *action.Request, _ struct{}) (result.Outcome, error) {
				envs = append(envs, req.Env)
				return result.Outcome{Msg: "m", Data: map[string]any{"own": true}}, nil
			})(struct{}{})
			s.Actions = map[string]action.ActionPlugin{name: own}
			play := s.load("environment: {A: a}")
			if name != "include_tasks" { // which is a playbook's syntax
				play = s.load("environment: {A: a}", "{"+name+": , register: r}", "{assert: {that: r.own}}")
			}
			play.Tasks = append(play.Tasks, drover.Task{Action: own})
			var out strings.Builder
			runner := drover.Runner{Callbacks: []result.Handler{&report.Console{Out: &out, Verbosity: 1}}}
			recap, err := runner.Run(t.Context(), drovertest.Inventory(s.db), play)
			require.NoError(t, err, name)
			assert.Equal(t, len(play.Tasks), recap.Hosts["db"].OK, name)
			assert.Equal(t, len(envs), strings.Count(out.String(), `"own": true`), name)
			for _, env := range envs {
				assert.Equal(t, map[string]string{"A": "a"}, env, name)
			}
		})
	}
}

// wrap makes f the runner's executor for the task named t.
func (s *seam) wrap(f executor.Func) {
	s.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
		if job.Task.Name == "t" {
			return f(ctx, job)
		}
		return executor.Default{}.Execute(ctx, job)
	})
}

func TestAResultThatAWrapperMakesFromAHiddenOneIsHidden(t *testing.T) {
	for name, hide := range map[string]func(*seam) (keywords string){
		"by an item": func(*seam) string { return `loop: [true], register: r, no_log: "{{ item | default(false) }}"` },
		"by an interceptor": func(s *seam) string {
			s.before(func(c *executor.Call) { c.Request.NoLog = true })
			return ""
		},
	} {
		seamTest(t, func(t *testing.T, s *seam) {
			s.wrap(func(ctx context.Context, job *executor.Job) *result.TaskResult {
				return &result.TaskResult{Report: executor.Default{}.Execute(ctx, job).Report}
			})
			require.NoError(t, s.run(s.load("", "{name: t, command: login hunter2, "+hide(s)+"}")))
			assert.NotContains(t, s.shown(), "hunter2", name)
		})
	}
}

func TestAWrapperHidesByAnyNoLog(t *testing.T) {
	for name, wrapper := range map[string]executor.Func{
		"its result's": func(context.Context, *executor.Job) *result.TaskResult {
			res := &result.TaskResult{Report: result.Report{Status: result.OK, Msg: "hunter2"}}
			res.Task.NoLog = true
			return res
		},
		"the job's Info's": func(ctx context.Context, job *executor.Job) *result.TaskResult {
			job.Info.NoLog = true
			return executor.Default{}.Execute(ctx, job)
		},
	} {
		seamTest(t, func(t *testing.T, s *seam) {
			s.wrap(wrapper)
			require.NoError(t, s.run(s.load("", "{name: t, command: login hunter2}")))
			assert.NotContains(t, s.shown(), "hunter2", name)
		})
	}
}

func TestAWrapperCannotTurnNoLogOffForTheAction(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.assign(func(t *executor.Task) { t.NoLog = false })
		calls := s.instead(result.Outcome{}, nil)
		require.NoError(t, s.run(s.load("no_log: true", "{name: t, command: id}")))
		assert.True(t, (*calls)[0].Request.NoLog)
	})
}

// addPassword has a wrapper's Bind give each Become a password. It returns the users that Bind was asked for.
func (s *seam) addPassword() *[]string {
	users := new([]string)
	s.wrap(func(ctx context.Context, job *executor.Job) *result.TaskResult {
		bind := job.Bind
		job.Bind = func(host string, v action.Vars, become *connection.Become) (connection.Binding, error) {
			if become != nil {
				*users = append(*users, become.User)
				become = new(*become)
				become.Password = "secret"
			}
			return bind(host, v, become)
		}
		return executor.Default{}.Execute(ctx, job)
	})
	return users
}

func TestAWrappersBindGetsAnEvaluatedBecome(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		asked := s.addPassword()
		require.NoError(t, s.run(s.load("",
			`{name: t, command: id, become: "{{ false }}"}`,
			`{name: t, command: id, become: true, become_user: "{{ item }}", loop: [app]}`)))
		assert.Equal(t, []string{"app"}, *asked)
		assert.Empty(t, s.db.Calls()[0].User)
		assert.Equal(t, "app", s.db.Calls()[1].User)
	})
}

func TestAWrappersBindKeepsWhatAnInterceptorChose(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.db.Vars = vars{"ansible_become_user": "root"}
		s.addPassword()
		s.before(func(c *executor.Call) {
			c.Target.Become.User = "app"
			c.Target.Dialer = s.lb
		})
		require.NoError(t, s.run(s.load("become: true", "{name: t, command: id}")))
		require.Len(t, s.lb.Calls(), 1)
		assert.Equal(t, "app", s.lb.Calls()[0].User)
	})
}

func TestABrokenBecomeUserMattersOnlyWhereATaskBecomes(t *testing.T) {
	for _, around := range []func(*seam){
		func(*seam) {},
		func(s *seam) { s.addPassword() },
		func(s *seam) { s.before(func(*executor.Call) {}) },
	} {
		for _, becomes := range []bool{false, true} {
			seamTest(t, func(t *testing.T, s *seam) {
				s.db.Vars = vars{"ansible_become": becomes}
				around(s)
				err := s.run(s.load("", `{name: t, command: id, become: true, become_user: "{{ missing }}"}`))
				assert.Equal(t, becomes, err != nil)
				assert.Equal(t, becomes, len(s.db.Calls()) == 0)
			})
		}
	}
}

func TestAWrappersVariablesTurnKeywordsOn(t *testing.T) {
	const mine = `"{{ mine | default(false) }}"`
	seamTest(t, func(t *testing.T, s *seam) {
		s.wrap(func(ctx context.Context, job *executor.Job) *result.TaskResult {
			job.Vars = job.Vars.With(vars{"mine": true, "handler": "h"})
			if job.Info.Action == "ping" {
				return &result.TaskResult{Report: result.Report{Status: result.Changed}}
			}
			return executor.Default{}.Execute(ctx, job)
		})
		require.NoError(t, s.run(s.load("handlers: [{name: h, command: restart}]",
			"{name: t, command: wipe, check_mode: "+mine+"}",
			"{name: t, command: login hunter2, no_log: "+mine+"}",
			"{name: t, command: fails, ignore_errors: "+mine+"}",
			`{name: t, ping: , notify: "{{ handler }}"}`)))
		assert.Equal(t, []string{"login hunter2", "fails", "restart"}, s.db.Commands())
		assert.NotContains(t, s.shown(), "hunter2")
	})
}

func TestWhatAWrapperAssignsToACopyOfTheJobHolds(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.wrap(func(ctx context.Context, job *executor.Job) *result.TaskResult {
			own := *job
			own.Task.Register = "mine"
			own.Task.AnyErrorsFatal = true
			return executor.Default{}.Execute(ctx, &own)
		})
		play := s.load("", "{name: t, command: id}", "assert: {that: mine.rc == 0}",
			`{name: t, command: fails, when: "inventory_hostname == 'db'"}`, "command: after")
		play.Hosts = "all"
		require.ErrorIs(t, s.run(play), drover.ErrFailed)
		assert.Equal(t, []string{"id", "fails"}, s.db.Commands())
		assert.Equal(t, []string{"id"}, s.lb.Commands())
	})
}

func TestARewordedLoopIsIgnoredAsItsFailedItemsSay(t *testing.T) {
	for _, lenient := range []string{"fails", "id"} {
		seamTest(t, func(t *testing.T, s *seam) {
			s.wrap(func(ctx context.Context, job *executor.Job) *result.TaskResult {
				res := executor.Default{}.Execute(ctx, job)
				res.Msg = "see the runbook"
				return res
			})
			_ = s.run(s.load("", `{name: t, command: "{{ item }}", loop: [id, fails], ignore_errors: "{{ item == '`+lenient+`' }}"}`))
			assert.Equal(t, lenient == "fails", s.Result("db", "t").Ignored)
		})
	}
}

func TestAnAssignedOptionBeatsArgumentsThatATemplateGives(t *testing.T) {
	for _, task := range []string{`command: {}, args: "{{ {'cmd': 'old'} }}"`, `action: "{{ 'command' }} old"`} {
		for _, change := range []func(*executor.Task){
			func(t *executor.Task) { t.Action = builtin.Command{Cmd: "new"} },
			func(t *executor.Task) { t.Args = vars{"cmd": "new"} },
		} {
			seamTest(t, func(t *testing.T, s *seam) {
				play := s.load("", "{"+task+"}")
				change(&play.Tasks[0])
				require.NoError(t, s.run(play), task)
				assert.Equal(t, []string{"new"}, s.db.Commands(), task)
			})
		}
	}
	seamTest(t, func(t *testing.T, s *seam) {
		s.Actions = map[string]action.ActionPlugin{"preset": builtin.Command{Cmd: "preset"}}
		require.NoError(t, s.run(s.load("", `{preset: {}, args: "{{ {'cmd': 'written'} }}"}`)))
		assert.Equal(t, []string{"written"}, s.db.Commands())
	})
}

func TestVariablesThatAWrappersBindAddsCountUnlessAnInterceptorChose(t *testing.T) {
	for want, change := range map[string]func(*executor.Call){
		"mine":   func(*executor.Call) {},
		"forced": func(c *executor.Call) { c.Target.Become.User = "forced" },
		"":       func(c *executor.Call) { c.Target.Become = nil },
	} {
		seamTest(t, func(t *testing.T, s *seam) {
			s.wrap(func(ctx context.Context, job *executor.Job) *result.TaskResult {
				bind := job.Bind
				job.Bind = func(host string, v action.Vars, become *connection.Become) (connection.Binding, error) {
					return bind(host, v.With(vars{"ansible_become": true, "ansible_become_user": "mine"}), become)
				}
				return executor.Default{}.Execute(ctx, job)
			})
			s.before(change)
			require.NoError(t, s.run(s.load("become: true", "{name: t, command: id}")))
			assert.Equal(t, want, s.db.Calls()[0].User)
		})
	}
}

func TestWhatAWrapperAssignsTooLateIsRefused(t *testing.T) {
	for field, change := range map[string]func(*executor.Task){
		"RunOnce":  func(t *executor.Task) { t.RunOnce = true },
		"Throttle": func(t *executor.Task) { t.Throttle = 1 },
		"Vars":     func(t *executor.Task) { t.Vars = map[string]any{"a": 2} },
	} {
		seamTest(t, func(t *testing.T, s *seam) {
			s.assign(change)
			require.ErrorIs(t, s.run(s.load("", "{name: t, command: migrate, throttle: 2, vars: {a: 1}, loop: [1]}")), drover.ErrFailed)
			assert.Contains(t, s.Result("db", "t").Msg, "the Job's Task."+field)
			assert.Empty(t, s.db.Calls())
		})
	}
	seamTest(t, func(t *testing.T, s *seam) {
		s.assign(func(t *executor.Task) { *t = executor.Task{Action: builtin.Ping{}, Vars: maps.Clone(t.Vars)} })
		assert.NoError(t, s.run(s.load("", "{name: t, command: migrate, throttle: 2, run_once: true, vars: {a: [1]}}")), "it asks for nothing new")
	})
}
