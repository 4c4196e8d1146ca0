package journal_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
)

func TestMendingWorks(t *testing.T) {
	const (
		first = "{name: first, command: one}, "
		loop  = "{command: '{{ item }}', loop: [x, fail, y]}"
	)
	for _, c := range []struct{ name, before, after, want string }{
		{"the failed task", "{command: fail}, {command: three}", "{shell: two}, {command: four}", "two, four"},
		{"the failed task is removed", "{command: fail}, {command: three}", "{command: three}", "three"},
		{"an item", loop, "{command: '{{ item }}', loop: [new, x, two, y]}", "new, two"},
		{"a loop's name and item", loop, "{name: named, command: '{{ item }}', loop: [x, two, y]}", "two"},
		{"a loop's condition", loop, "{command: '{{ item }}', loop: [x, fail, y], failed_when: false}", "fail"},
		{"a loop before the failed one", "{command: '{{ item }}', loop: [x, two]}", "{command: 'new {{ item }}', loop: [x]}, {command: '{{ item }}', loop: [x, two]}", "new x, two"},
		{"a task before a mended loop", loop, "{name: new, command: new}, {command: '{{ item }}', loop: [x, two, y]}", "new, two"},
		{"a block around the failed loop", "{command: '{{ item }}', loop: [x, two]}", "{block: [{command: '{{ item }}', loop: [x, two]}]}", "two"},
		{"a block's variables and timeout", "{block: [{command: x}, {command: '{{ v }}'}], vars: {v: fail}}", "{block: [{command: x}, {command: '{{ v }}'}], vars: {v: two}, timeout: 5}", "two"},
		{"a handler's name", "{command: two, notify: misspelt}", "{command: three, notify: reload}", "three, reload"},
	} {
		t.Run(c.name, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				s.broken["a two"] = c.name != "a handler's name"
				require.Error(t, s.run(s.on("a", first+c.before)))
				clear(s.broken)
				a, _ := s.resumed(s.on("a", first+c.after))
				assert.Equal(t, c.want, a)
				warns := strings.Contains(c.before, "[x, fail, y]")
				assert.Equal(t, warns, strings.Contains(strings.Join(s.warnings(), ""), "has changed, but does not repeat"))
				a, _ = s.resumed(s.on("a", first+c.after))
				assert.Empty(t, a)
			})
		})
	}
}

func TestATaskThatHasFailedOnOneHostCanBeMended(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.failAt("b old", s.on("all", "{command: old}", "{command: last}"))
		for _, refused := range []string{"{command: last}", "{command: new}, {command: old}, {command: last}"} {
			require.ErrorIs(t, s.run(s.on("all", refused)), journal.ErrDiffers)
		}
		for _, want := range []string{"new, last", ""} {
			a, b := s.resumed(s.on("all", "{command: new}", "{command: last}"))
			assert.Empty(t, a)
			assert.Equal(t, want, b)
			assert.Equal(t, []string{`the task "command" has changed, but does not repeat on a what it had finished in an earlier run`}, s.warnings())
		}
		require.ErrorIs(t, s.run(s.on("all", "{command: newer}", "{command: last}")), journal.ErrDiffers)
	})
}

func TestStoppedHostsCanBeSentBackToAFinishedTask(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("all", "{command: one, register: r}", `{block: [{name: drain, command: drain}, {command: "upgrade {{ r.stdout }}"}], always: [{name: undrain, command: undrain}]}`)
		s.failAt("a upgrade one", plays)
		s.failAt("a upgrade one", plays)
		assert.Contains(t, s.warnings()[0], `although the task "undrain" has changed something since`)

		s.ResumeAt = "misspelt"
		require.ErrorContains(t, s.run(plays), `no host that has stopped had got to a task "misspelt"`)
		s.ResumeAt = "drain"
		s.failAt("a drain", plays)
		s.ResumeAt = ""
		for _, want := range []string{"drain, upgrade one, undrain", ""} {
			a, b := s.resumed(plays)
			assert.Equal(t, want, a)
			assert.Empty(t, b)
		}
	})
}

func TestAHostThatAnotherHasStoppedGoesBackOnce(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		const lock = "{name: lock, command: lock}"
		plays := s.on("all", lock, "{command: migrate}", "{block: ["+lock+", {command: work}], always: [{command: unlock}], any_errors_fatal: true}")
		s.failAt("a work", plays)
		s.ResumeAt = "lock"
		for _, host := range []string{"a", "b"} {
			s.Limit = host
			s.resumed(plays)
			assert.Equal(t, "lock, work, unlock", s.commands(host))
		}
	})
}

func TestAHandlerIsNotifiedForAChangeThatAnEarlierAttemptHasMade(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("a", "{name: configure, copy: {content: new, dest: /conf}, notify: reload}", "{command: two}", "{command: three}")
		s.failAt("a two", plays)
		s.ResumeAt = "configure"
		s.failAt("a three", plays)
		require.Equal(t, result.OK, s.results("a")[0].Status)
		s.ResumeAt = ""
		a, _ := s.resumed(plays)
		assert.Equal(t, "three, reload", a)
	})
	for judged, want := range map[action.Condition]string{nil: "reload", drover.Expr("false"): ""} {
		withSite(t, func(t *testing.T, s *site) {
			made := false
			converge := action.Define(action.Info{Name: "converge"}, func(ctx context.Context, _ *action.Request, _ struct{}) (result.Outcome, error) {
				if !made {
					made = true
					<-ctx.Done()
				}
				return result.Outcome{}, ctx.Err()
			})
			plays := s.on("a")
			plays[0].Tasks = []drover.Task{{Action: converge(struct{}{}), Notify: []string{"reload"}, ChangedWhen: judged}}
			s.cancelWhenSlow(plays)
			a, _ := s.resumed(plays)
			assert.Equal(t, want, a)
		})
	}
}

func TestARunCannotTakeUpTasksThatWereLeftOut(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("a", "{name: first, debug: {}, tags: t}", "{command: fail, tags: [t, broken]}", "{command: wipe, tags: u}", "{command: last, tags: t}")
		s.Tags = []string{"t"}
		s.SkipTags = []string{"u"}
		s.StartAt = "first"
		require.ErrorIs(t, s.run(plays), drover.ErrFailed)
		given := s.Runner
		s.Runner = drover.Runner{Journal: s.Journal}
		require.EqualError(t, s.run(plays), `the run differs from its journal: the tags are [], and were ["t"]; `+
			`the tag "u" is no longer skipped; the task to start at is "", and was "first"`)
		s.Runner = given
		s.SkipTags = []string{"broken", "u"}
		a, _ := s.resumed(plays)
		assert.Equal(t, "last", a)
	})
}

func TestAnIncludedFileCanBeMended(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		tasks := "{include_vars: v.yml}, {command: more, register: r}, {include_tasks: '{{ r.stdout }}.yml'}"
		s.write("v.yml", "v: '{{ \"fail\" }}'")
		s.write("more.yml", "[{command: one}, {command: '{{ v }}'}]")
		require.ErrorIs(t, s.run(s.on("a", tasks)), drover.ErrFailed)
		s.write("v.yml", "v: '{{ \"two\" }}'")
		s.write("more.yml", "[{command: other}, {command: '{{ v }}'}]")
		require.ErrorContains(t, s.run(s.on("a", tasks)), "more.yml:1")
		s.write("more.yml", "# mended\n[{command: one}, {command: 'now {{ v }}'}]")
		a, _ := s.resumed(s.on("a", tasks))
		assert.Equal(t, "now two", a)
	})
}

// The host a has failed at its first task, so it would be touched before b gets to what differs.
func TestARunThatDiffersIsRefusedBeforeItTouchesAHost(t *testing.T) {
	const finished = "{name: done, command: one}"
	with := func(keyword string) string { return "{name: done, command: one, " + keyword + "}" }
	for tasks, want := range map[string]string{
		"{name: done, command: other}":                  `b had finished the task "done", which has changed in: arguments (/drover-fs/site.yml:1)`,
		"{name: done, shell: one}":                      "changed in: action",
		"{name: done, command: one, args: '{{ {} }}'}":  "changed in: arguments",
		with("register: r, when: true"):                 "changed in: register, when",
		with("loop: [1]"):                               "changed in: loop",
		with("notify: reload"):                          "changed in: notify",
		with("environment: {A: b}"):                     "changed in: environment",
		with("vars: {a: b}"):                            "changed in: vars",
		with("delegate_to: a"):                          "changed in: delegate_to",
		with("run_once: true"):                          "changed in: run_once",
		with("check_mode: true"):                        "changed in: check_mode",
		with("until: true"):                             "changed in: retries",
		with("async: 5"):                                "changed in: async",
		with("failed_when: false, changed_when: false"): "changed in: changed_when, failed_when",
		with("become: true"):                            "changed in: become",
		with("become: '{{ true }}'"):                    "changed in: become",
		"{name: new, command: new}, " + finished:        `b had finished the task "done", and the task "new" is in its place now`,
		"{block: [" + finished + "]}":                   `b had finished the task "done", which has moved to another block or file`,
		with("tags: never"):                             `b had finished the task "done", which the play no longer runs`,
		"":                                              "which the play no longer runs",
	} {
		withSite(t, func(t *testing.T, s *site) {
			s.failAt("a first", s.on("all", "{command: first}", finished))
			records := s.store.Len()
			err := s.run(s.on("all", strings.TrimSuffix("{command: first}, "+tasks, ", ")))
			require.ErrorIs(t, err, journal.ErrDiffers, tasks)
			assert.ErrorContains(t, err, want)
			assert.Nil(t, s.recap)
			assert.Empty(t, s.ran)
			assert.Empty(t, s.events)
			assert.Equal(t, records, s.store.Len())
		})
	}
}

func TestEachPartOfAFinishedTaskIsCompared(t *testing.T) {
	for _, task := range []string{
		"{command: one, loop: [WORD]}",
		"{command: one, loop: \"{{ ['WORD'] }}\"}",
		"{command: one, with_items: [WORD]}",
		"{command: one, loop: [1], loop_control: {break_when: \"item == 'WORD'\"}}",
		"{command: one, when: [true, \"'WORD' != ''\"]}",
		"{command: one, until: \"'WORD' != ''\"}",
		"{command: one, delegate_to: \"{{ 'b' or 'WORD' }}\"}",
		"{block: [{command: one}], delegate_to: \"{{ 'b' or 'WORD' }}\"}",
		"{block: [{command: one}], environment: \"{{ {'A': 'WORD'} }}\"}",
		"{block: [{command: one}], module_defaults: {command: {stdin: WORD}}}",
		"{command: one, become: true, become_user: WORD}",
		"{action: \"{{ 'command' or 'WORD' }} one\"}",
		"{debug: {var: WORD}}",
		"{assert: {that: \"'WORD' != ''\"}}",
		"{assert: {that: \"{{ [true] or 'WORD' }}\"}}",
		"{set_fact: {v: {deep: [WORD]}}}",
		"{copy: {content: WORD, dest: /file}}",
		"{include_tasks: WORD.yml}",
	} {
		withSite(t, func(t *testing.T, s *site) {
			s.write("this.yml", "[{command: one}]")
			s.write("that.yml", "[{command: one}]")
			s.failAt("a two", s.on("a", strings.ReplaceAll(task, "WORD", "this"), "{command: two}"))
			assert.ErrorIs(t, s.run(s.on("a", strings.ReplaceAll(task, "WORD", "that"), "{command: two}")), journal.ErrDiffers, task)
		})
	}
}

// ownAction has what it does in an unexported field, and its state behind pointers.
type ownAction struct {
	what  []string
	calls *int
	Log   *ownLog
}

type ownLog struct {
	sync.Mutex
	Lines []string
}

func (ownAction) Info() action.Info { return action.Info{Name: "own"} }

func (a ownAction) Run(context.Context, *action.Request) (result.Outcome, error) {
	*a.calls++
	a.Log.Lines = append(a.Log.Lines, a.what...)
	return result.Outcome{}, nil
}

func TestAProgramsActionIsComparedWithoutItsState(t *testing.T) {
	own := ownAction{calls: new(int), Log: new(ownLog)}
	defined := action.Define(action.Info{Name: "defined"}, func(context.Context, *action.Request, string) (result.Outcome, error) {
		return result.Outcome{}, nil
	})
	ownWith := func(what string) action.ActionPlugin { return ownAction{[]string{what}, own.calls, own.Log} }
	for _, actionWith := range []func(string) action.ActionPlugin{
		ownWith,
		func(what string) action.ActionPlugin { return action.Untyped(ownWith(what)) },
		func(what string) action.ActionPlugin { return defined(what) },
	} {
		withSite(t, func(t *testing.T, s *site) {
			plays := func(what string) []drover.Play {
				return tasksOn("a", drover.Task{Action: actionWith(what)}, command("two"))
			}
			s.failAt("a two", plays("this"))
			require.ErrorIs(t, s.run(plays("that")), journal.ErrDiffers)
			s.resumed(plays("this"))
		})
	}
	assert.Equal(t, 2, *own.calls)
}

func TestOtherSettingsAreRefused(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := append(tasksOn("a", command("one")), tasksOn("a", command("two"))...)
		s.ExtraVars = map[string]any{"same": []any{1, drover.Template("{{ x }}")}, "typed": 1, "gone": 1, "ansible_become_password": "wrong"}
		s.failAt("a two", plays)
		given := s.ExtraVars

		s.ExtraVars = map[string]any{"same": given["same"], "typed": 1.0, "fresh": 1}
		s.Check = true
		require.EqualError(t, s.run(plays), "the run differs from its journal: this run is in check mode, and that was not; "+
			`the extra variable "fresh" is new; the extra variable "gone" is missing; the extra variable "typed" has another value`)

		s.ExtraVars = given
		s.Check = false
		require.ErrorContains(t, s.run(plays[:1]), "has begun 2 plays, and this run has 1")
		given["ansible_become_password"] = "right"
		a, _ := s.resumed(plays)
		assert.Equal(t, "two", a)
	})
}

func TestGoTasksAreComparedByWhatTheyHold(t *testing.T) {
	task := func(change func(*drover.Task)) []drover.Play {
		first := drover.Task{Action: builtin.Command{Cmd: "one", Stdin: "x", StripEmptyEnds: new(false)}, Become: &connection.Become{User: "ops", Password: "old"}}
		change(&first)
		return tasksOn("a", first, command("two"))
	}
	withSite(t, func(t *testing.T, s *site) {
		s.failAt("a two", task(func(*drover.Task) {}))
		for _, change := range []func(*drover.Task){
			func(t *drover.Task) { t.Action = builtin.Command{Cmd: "one", Stdin: "x", StripEmptyEnds: new(true)} },
			func(t *drover.Task) { t.Become.User = "root" },
			func(t *drover.Task) { t.Args = map[string]any{"chdir": "/"} },
		} {
			require.ErrorIs(t, s.run(task(change)), journal.ErrDiffers)
		}
		a, _ := s.resumed(task(func(t *drover.Task) { t.Become.Password = "new" }))
		assert.Equal(t, "two", a)
	})
}
