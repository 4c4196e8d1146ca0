package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// seam is a runner on the fake hosts db, which runs the plays, and lb.
type seam struct {
	drover.Runner
	drovertest.Recorder
	playbook.Loader
	t      *testing.T
	db, lb *drovertest.Host
}

// seamTest runs test in fake time. The hosts answer any command; "fails" fails and "slow" takes a minute.
func seamTest(t *testing.T, test func(t *testing.T, s *seam)) {
	synctest.Test(t, func(t *testing.T) {
		rules := []drovertest.Rule{{Command: "fails", Code: 1}, {Command: "slow", Delay: time.Minute}, {Command: "*"}}
		test(t, &seam{t: t, db: drovertest.NewHost(t, "db", rules...), lb: drovertest.NewHost(t, "lb", rules...)})
	})
}

// load reads a play for db that has these keywords and tasks, each on one line.
func (s *seam) load(keywords string, tasks ...string) drover.Play {
	text := fmt.Sprintf("- {hosts: db, gather_facts: false, tasks: [%s], %s}", strings.Join(tasks, ", "), keywords)
	s.FS = fstest.MapFS{"site.yml": {Data: []byte(text)}}
	plays, err := s.Load(s.t.Context(), "site.yml")
	require.NoError(s.t, err)
	return plays[0]
}

func (s *seam) run(play drover.Play) error {
	s.Callbacks = []result.Handler{&s.Recorder}
	_, err := s.Run(s.t.Context(), drovertest.Inventory(s.db, s.lb), play)
	return err
}

// before adds an interceptor that looks at or changes each call, and goes on.
func (s *seam) before(f func(c *executor.Call)) {
	s.Interceptors = append(s.Interceptors, func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		f(c)
		return next(ctx, c)
	})
}

// instead adds an interceptor that answers every call itself, and returns the calls.
func (s *seam) instead(out result.Outcome, err error) *[]executor.Call {
	calls := new([]executor.Call)
	s.Interceptors = append(s.Interceptors, func(_ context.Context, c *executor.Call, _ executor.Invoker) (result.Outcome, error) {
		*calls = append(*calls, *c)
		return out, err
	})
	return calls
}

func (s *seam) shown() string {
	text, err := json.Marshal(drovertest.Events[result.Event](&s.Recorder))
	require.NoError(s.t, err)
	return string(text)
}

func TestACallHasNoTemplatesLeft(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.lb.Vars = map[string]any{"ansible_become_user": "haproxy"}
		calls := s.instead(result.Outcome{}, nil)
		require.NoError(t, s.run(s.load(`vars: {n: 3, env: {A: a}}, environment: "{{ env }}", become: "{{ n > 1 }}"`,
			`{name: "for {{ n }}", apt: {pkg: "{{ item }}"}, loop: [nginx], when: n == 3, become_user: "{{ item }}", delegate_to: "{{ 'lb' }}",
			timeout: "{{ n }}", environment: {B: "{{ n }}"}, check_mode: "{{ item == 'nginx' }}", retries: "{{ n }}", vars: {x: "{{ n }}"}}`)))
		require.Len(t, *calls, 1)
		c := (*calls)[0]
		c.Task.Source = nil
		assert.Equal(t, executor.Task{
			Name: "for 3", Action: builtin.Apt{}, Args: map[string]any{"pkg": "nginx"}, Env: map[string]any{"A": "a", "B": "3"},
			Become: &connection.Become{User: "nginx"}, DelegateTo: "lb", Timeout: 3 * time.Second, Check: executor.On, Diff: executor.Off,
			Retry: &executor.Retry{Retries: 3, Delay: 5 * time.Second},
		}, c.Task)
		assert.Equal(t, "db", c.Host)
		assert.Equal(t, builtin.Apt{Name: []string{"nginx"}}, c.Action)
		assert.Equal(t, connection.Target{Host: "lb", Dialer: s.lb, Become: &connection.Become{User: "haproxy"}}, c.Target)
		assert.True(t, c.Request.Check)
	})
}

func TestEveryKindOfCallIsIntercepted(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		var seen []string
		s.before(func(c *executor.Call) { seen = append(seen, c.Info.Name) })
		job := drover.Task{Name: "job", Action: builtin.Command{Cmd: "slow"}, Async: &executor.Async{Limit: time.Hour, Poll: time.Second}, Notify: []string{"handler"}}
		require.NoError(t, s.run(drover.Play{Hosts: "db", Facts: builtin.Setup{}, Tasks: []drover.Task{
			{Name: "skipped", Action: builtin.Ping{}, When: action.Bool(false)},
			{Name: "item", Action: builtin.Ping{}, Loop: &executor.Loop{Items: []int{1, 2, 3}}, When: drover.Expr("item != 2")},
			{Name: "attempt", Action: builtin.Command{Cmd: "fails"}, Retry: &executor.Retry{Retries: 1}, IgnoreErrors: true},
			{Name: "include", Include: func(action.Vars) (executor.Included, error) {
				return executor.Included{Tasks: []drover.Task{job}}, nil
			}},
			{Name: "meta", Action: builtin.Meta{Do: result.Noop}},
		}, Handlers: []drover.Task{{Name: "handler", Action: builtin.Ping{}}}}))
		assert.Equal(t, []string{"Gathering Facts", "item", "item", "attempt", "attempt", "include", "job", "meta", "handler"}, seen)
	})
}

func TestTheFirstInterceptorIsOutermost(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		var order []string
		for _, name := range []string{"a", "b"} {
			s.Interceptors = append(s.Interceptors, func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
				order = append(order, name+" in")
				out, err := next(ctx, c)
				order = append(order, fmt.Sprint(name, " out ", out.Changed))
				out.Changed = false
				return out, err
			})
		}
		require.NoError(t, s.run(s.load("", "command: id")))
		assert.Equal(t, []string{"a in", "b in", "b out true", "a out false"}, order)
		assert.Equal(t, []string{"ok: command"}, s.Trace("db"))
	})
}

func TestARefusalIsNeitherJudgedNorRetried(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		denied := errors.New("not today")
		calls := s.instead(result.Outcome{}, denied)
		err := s.run(s.load("", "{command: wipe, failed_when: false, retries: 5, async: 10}"))
		require.ErrorIs(t, err, denied)
		assert.Len(t, *calls, 1)
		assert.Equal(t, "not today", s.Result("db", "command").Msg)
		assert.Zero(t, s.db.Logins())
	})
}

func TestAStandInIsJudgedRegisteredAndNotifies(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		calls := s.instead(result.Outcome{Changed: true, Failed: true, Data: builtin.CommandResult{RC: 2}}, nil)
		require.NoError(t, s.run(s.load("handlers: [{name: h, ping: , failed_when: r.rc != 2}]",
			"{command: x, register: r, failed_when: r.rc > 2, notify: h}")))
		assert.Len(t, *calls, 2)
		assert.Equal(t, []string{"changed: command", "changed: h"}, s.Trace("db"))
	})
}

func TestAnInterceptorsChangesTakeEffect(t *testing.T) {
	const task = "{name: t, command: login hunter2, become: true, environment: {A: a}, vars: {ansible_become_user: root}}"
	for name, tt := range map[string]struct {
		change func(*seam, *executor.Call)
		check  func(*testing.T, *seam)
	}{
		"Action": {
			func(_ *seam, c *executor.Call) { c.Action = builtin.Command{Cmd: "other"} },
			func(t *testing.T, s *seam) { assert.Equal(t, []string{"other"}, s.db.Commands()) },
		},
		"Become, in place": {
			func(_ *seam, c *executor.Call) { c.Target.Become.User = "app" },
			func(t *testing.T, s *seam) { assert.Equal(t, "app", s.db.Calls()[0].User) },
		},
		"no Become": {
			func(_ *seam, c *executor.Call) { c.Target.Become = nil },
			func(t *testing.T, s *seam) { assert.Empty(t, s.db.Calls()[0].User) },
		},
		"Dialer": {
			func(s *seam, c *executor.Call) { c.Target.Dialer = s.lb },
			func(t *testing.T, s *seam) { assert.Equal(t, []int{0, 1}, []int{len(s.db.Calls()), len(s.lb.Calls())}) },
		},
		"Env": {
			func(_ *seam, c *executor.Call) { c.Request.Env["B"] = "b" },
			func(t *testing.T, s *seam) {
				assert.Equal(t, map[string]string{"A": "a", "B": "b"}, s.db.Calls()[0].Env)
			},
		},
		"Check": {
			func(_ *seam, c *executor.Call) { c.Request.Check = true },
			func(t *testing.T, s *seam) {
				assert.Empty(t, s.db.Calls())
				assert.True(t, s.Result("db", "t").Task.Check)
			},
		},
		"NoLog": {
			func(_ *seam, c *executor.Call) { c.Request.NoLog = true },
			func(t *testing.T, s *seam) { assert.NotContains(t, s.shown(), "hunter2") },
		},
		"Async": {
			func(_ *seam, c *executor.Call) { c.Task.Async = &executor.Async{Limit: time.Minute} },
			func(t *testing.T, s *seam) { assert.Contains(t, s.Result("db", "t").Data, "ansible_job_id") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			seamTest(t, func(t *testing.T, s *seam) {
				s.before(func(c *executor.Call) { tt.change(s, c) })
				require.NoError(t, s.run(s.load("", task)))
				tt.check(t, s)
			})
		})
	}
}

func TestAnInterceptorsChangesLastForOneCall(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.before(func(c *executor.Call) {
			c.Target.Become.User += "x"
			c.Request.Env["A"] += "x"
		})
		become := &connection.Become{User: "app"}
		require.Error(t, s.run(drover.Play{Hosts: "db", Become: become, Env: map[string]any{"A": "a"}, Tasks: []drover.Task{
			{Action: builtin.Command{Cmd: "fails"}, Retry: &executor.Retry{Retries: 1}},
		}}))
		for _, call := range s.db.Calls() {
			assert.Equal(t, []string{"appx", "ax"}, []string{call.User, call.Env["A"]})
		}
		assert.Len(t, s.db.Calls(), 2)
		assert.Equal(t, "app", become.User)
	})
}

func TestTheTimeoutLiesInsideTheInterceptors(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.before(func(c *executor.Call) {
			time.Sleep(time.Hour) // for an approval
			c.Task.Timeout = min(c.Task.Timeout, time.Second)
		})
		require.Error(t, s.run(s.load("timeout: 600", "command: quick", "{name: slow, command: slow}")))
		assert.Equal(t, []string{"changed: command", "failed: slow"}, s.Trace("db"))
		assert.Contains(t, s.Result("db", "slow").Msg, "Timed out after 1 second")
	})
}

func TestAChangeThatCannotTakeEffectIsRefused(t *testing.T) {
	for field, change := range map[string]func(*executor.Call){
		"Task.Check":      func(c *executor.Call) { c.Task.Check = executor.On },
		"Task.NoLog":      func(c *executor.Call) { c.Task.NoLog = true },
		"Task.Become":     func(c *executor.Call) { c.Task.Become.User = "app" },
		"Task.Env":        func(c *executor.Call) { c.Task.Env = map[string]any{"A": "a"} },
		"Task.Args":       func(c *executor.Call) { c.Task.Args["_raw_params"] = "other" },
		"Task.Action":     func(c *executor.Call) { c.Task.Action = builtin.Ping{} },
		"Task.DelegateTo": func(c *executor.Call) { c.Task.DelegateTo = "lb" },
		"Target.Host":     func(c *executor.Call) { c.Target.Host = "lb" },
		"Task,":           func(c *executor.Call) { c.Task.IgnoreErrors = true },
		"no Action":       func(c *executor.Call) { c.Action = nil },
	} {
		seamTest(t, func(t *testing.T, s *seam) {
			s.before(change)
			require.ErrorIs(t, s.run(s.load("become: true", "{command: wipe, failed_when: false}")), drover.ErrFailed)
			assert.Contains(t, s.Result("db", "command").Msg, field)
			assert.Empty(t, s.db.Calls())
		})
	}
}

// seamSpy is a connection that notes what goes through it.
type seamSpy struct {
	connection.Binding
	seen *[][]string
}

func (s seamSpy) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	*s.seen = append(*s.seen, cmd.Argv)
	return s.Binding.Exec(ctx, cmd)
}

func TestAWrappedConnectionFollowsTheTarget(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		var seen [][]string
		s.before(func(c *executor.Call) {
			_, err := c.Request.Conn.Exec(t.Context(), &connection.Cmd{Argv: []string{"look"}})
			assert.NoError(t, err)
			c.Request.Conn = seamSpy{c.Request.Conn, &seen}
		})
		s.before(func(c *executor.Call) { c.Target.Become = &connection.Become{User: "app"} })
		require.NoError(t, s.run(s.load("", "raw: act")))
		assert.Len(t, seen, 1)
		assert.Equal(t, []string{"", "app"}, []string{s.db.Calls()[0].User, s.db.Calls()[1].User})
	})
}

func TestACallsActionIsOfItsOwnType(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		calls := s.instead(result.Outcome{}, nil)
		play := s.load("vars: {how: command}, module_defaults: {package: {state: latest}}",
			`action: "{{ how }} id"`, "package: {name: a}", `community.general.ufw: {rule: "{{ how }}"}`, "apt: {name: a, no_native_option: 1}",
			"{file: {path: /a}, async: 5}")
		play.Tasks = append(play.Tasks,
			drover.Task{Action: python.Module{Name: "cron", Args: map[string]any{"job": drover.Expr("how")}}},
			drover.Task{Action: action.From(func(action.Vars) (action.ActionPlugin, error) { return builtin.Ping{}, nil })})
		require.NoError(t, s.run(play))
		var got []any
		for _, c := range *calls {
			if module, ok := c.Action.(python.Module); ok {
				module.Library = nil
				c.Action = module
			}
			got = append(got, c.Action)
		}
		assert.Equal(t, []any{
			builtin.Command{Cmd: "id"},
			builtin.Package{Name: []string{"a"}, State: builtin.Latest},
			python.Module{Name: "community.general.ufw", Args: map[string]any{"rule": "command"}},
			python.Module{Name: "apt", Args: map[string]any{"name": "a", "no_native_option": 1}},
			python.Module{Name: "file", Args: map[string]any{"path": "/a"}},
			python.Module{Name: "cron", Args: map[string]any{"job": "command"}},
			builtin.Ping{},
		}, got)
	})
}

func TestAModuleThatTakesOverIsACallOfItsOwn(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		var seen []string
		s.Interceptors = []executor.Interceptor{func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
			seen = append(seen, fmt.Sprintf("%T", c.Action))
			if _, isModule := c.Action.(python.Module); isModule {
				return result.Outcome{}, errors.New("no Python here")
			}
			return next(ctx, c)
		}}
		require.Error(t, s.run(s.load("", "lineinfile: {path: /a, line: b, encoding: cp1252}")))
		assert.Equal(t, []string{"builtin.LineInFile", "python.Module"}, seen)
		assert.Equal(t, "no Python here", s.Result("db", "lineinfile").Msg)
	})
}

func TestBrokenConnectionSettingsFailOnlyWhatConnects(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.before(func(c *executor.Call) { assert.Equal(t, connection.Target{Host: "db"}, c.Target) })
		require.Error(t, s.run(s.load(`become: true, become_user: "{{ nobody }}"`, "debug: ", "command: id")))
		assert.Equal(t, []string{"ok: debug", "failed: command"}, s.Trace("db"))
		assert.Contains(t, s.Result("db", "command").Msg, "'nobody' is undefined")
		assert.Empty(t, s.db.Calls())
	})
}

func TestAPanicInAnInterceptorFailsTheTask(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.before(func(*executor.Call) { panic("boom") })
		require.ErrorIs(t, s.run(s.load("", "command: id")), drover.ErrFailed)
		assert.Equal(t, "panic: boom", s.Result("db", "command").Msg)

		s.Interceptors = []executor.Interceptor{nil}
		assert.ErrorContains(t, s.run(s.load("", "command: id")), "one of the Interceptors is nil")
	})
}

func TestStubsLieInsideTheInterceptors(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		var seen []action.ActionPlugin
		s.before(func(c *executor.Call) { seen = append(seen, c.Action) })
		byAction, byTask := new(drovertest.Stub), new(drovertest.Stub)
		s.Executor = drovertest.Stubs{Actions: map[string]*drovertest.Stub{"command": byAction}, Tasks: map[string]*drovertest.Stub{"named": byTask}}
		require.NoError(t, s.run(s.load("vars: {a: command, b: shell}", `action: "{{ a }} wipe"`, `{name: named, action: "{{ b }} wipe", async: 5}`)))
		assert.Equal(t, []action.ActionPlugin{builtin.Command{Cmd: "wipe"}, builtin.Shell{Cmd: "wipe"}}, seen)
		assert.Equal(t, map[string]any{"_raw_params": "wipe"}, byAction.Calls()[0].Args)
		assert.Len(t, byTask.Calls(), 1)
		assert.Zero(t, s.db.Logins())
	})
}

func TestAChangeToACallsInfoIsRefused(t *testing.T) {
	for want, change := range map[string]func(*executor.Call){
		"Info.Check, which only describes it: set Request.Check": func(c *executor.Call) { c.Info.Check = true },
		"Info.NoLog, which only describes it: set Request.NoLog": func(c *executor.Call) { c.Info.NoLog = true },
		"Call's Info,": func(c *executor.Call) { c.Info.Name = "other" },
		"Call's Task,": func(c *executor.Call) { c.Task.Listen = []string{"topic"} },
	} {
		seamTest(t, func(t *testing.T, s *seam) {
			s.before(change)
			require.ErrorIs(t, s.run(s.load("", "{name: t, command: id}")), drover.ErrFailed)
			assert.Contains(t, s.Result("db", "t").Msg, want)
			assert.Empty(t, s.db.Calls())
		})
	}
}

func TestAnInterceptorCanHideAResultThatItHasSeen(t *testing.T) {
	for _, hide := range []func(*executor.Call){
		func(c *executor.Call) { c.Request.NoLog = true },
		func(c *executor.Call) { c.Task.NoLog = true },
		func(c *executor.Call) { c.Info.NoLog = true },
	} {
		for _, standsIn := range []bool{false, true} {
			seamTest(t, func(t *testing.T, s *seam) {
				s.Interceptors = append(s.Interceptors, func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
					defer hide(c)
					if standsIn {
						return result.Outcome{Msg: "hunter2"}, nil
					}
					return next(ctx, c)
				})
				require.NoError(t, s.run(s.load("", "command: login hunter2", `{command: "login {{ item }}", loop: [hunter2]}`)))
				assert.NotContains(t, s.shown(), "hunter2")
			})
		}
	}
}

func TestAnInterceptorCannotTurnNoLogOff(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.before(func(c *executor.Call) { c.Request.NoLog = false })
		calls := s.instead(result.Outcome{}, nil)
		require.NoError(t, s.run(s.load("no_log: true", "command: id")))
		assert.True(t, (*calls)[0].Request.NoLog)
	})
}

func TestARefusalStaysOneWhenAnOuterInterceptorRewordsIt(t *testing.T) {
	seamTest(t, func(t *testing.T, s *seam) {
		s.Interceptors = append(s.Interceptors, func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
			out, err := next(ctx, c)
			return out, errors.New("audited: " + err.Error())
		})
		calls := s.instead(result.Outcome{}, errors.New("no"))
		require.ErrorIs(t, s.run(s.load("", "{name: t, command: id, failed_when: false, retries: 2}")), drover.ErrFailed)
		assert.Equal(t, "audited: no", s.Result("db", "t").Msg)
		assert.Len(t, *calls, 1)
	})
}
