package engine_test

import (
	"context"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// refusalOf returns the error of a run whose second play is play, which must not have started.
func refusalOf(t *testing.T, runner drover.Runner, hostVars map[string]any, play drover.Play) error {
	t.Helper()
	h := drovertest.NewHost(t, "h") // It has no rule, so the first play would fail the test.
	h.Vars = hostVars
	play.Hosts = "all"
	first := drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: builtin.Command{Cmd: "touch"}}}}
	recap, err := runner.Run(t.Context(), drovertest.Inventory(h), first, play)
	assert.Nil(t, recap)
	return err
}

func TestAMalformedExprIsRefusedBeforeAnyHostIsTouched(t *testing.T) {
	const bad = drover.Expr("a ==")
	type arguments struct{ Check action.Condition }
	defined := action.Define(action.Info{Name: "own"}, func(context.Context, *action.Request, arguments) (result.Outcome, error) {
		return result.Outcome{}, nil
	})
	for where, task := range map[string]drover.Task{
		"When":             {When: action.All{action.Bool(false), bad}},
		"ChangedWhen":      {ChangedWhen: bad},
		"FailedWhen":       {FailedWhen: bad},
		"Retry: Until":     {Retry: &executor.Retry{Until: bad}},
		"Loop: Items":      {Loop: &executor.Loop{Items: []drover.Expr{"1", bad}}},
		"Loop: BreakWhen":  {Loop: &executor.Loop{Items: []int{}, BreakWhen: bad}},
		"Args: data: deep": {Args: map[string]any{"data": map[string]any{"deep": []any{bad}}}},
		"Vars: v":          {Vars: map[string]any{"v": bad}},
		"Env: E":           {Env: map[string]any{"E": bad}},
		"DelegateTo":       {DelegateTo: bad},
		"Action: That":     {Action: builtin.Assert{That: bad}},
		"Action: Check":    {Action: defined(arguments{bad})},
	} {
		task.Name = "mine"
		if task.Action == nil {
			task.Action = builtin.Ping{}
		}
		block := drover.Task{Block: &drover.Block{Tasks: []drover.Task{{Action: builtin.Ping{}}}, Rescue: []drover.Task{task}}}
		err := refusalOf(t, drover.Runner{}, nil, drover.Play{Tasks: []drover.Task{block}})
		assert.ErrorContains(t, err, `play 2: task 1: rescue task 1 ("mine"): `+where+`: the Expr "a ==" is malformed`)
	}

	vars := map[string]any{"v": drover.Template("{{ a ")}
	const want = `Vars: v: the Template "{{ a " is malformed`
	assert.ErrorContains(t, refusalOf(t, drover.Runner{}, nil, drover.Play{Vars: vars}), "play 2: "+want)
	assert.ErrorContains(t, refusalOf(t, drover.Runner{ExtraVars: vars}, nil, drover.Play{}), "runner: Extra"+want)
	assert.ErrorContains(t, refusalOf(t, drover.Runner{}, vars, drover.Play{}), `host "h": `+want)
}

func TestTextAndDataThatHoldsItselfAreNotMalformed(t *testing.T) {
	endless := map[string]any{"text": "{{ a =="}
	endless["self"] = endless
	play := drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: builtin.Debug{Msg: endless}, When: action.Bool(false)}}}
	_, err := new(drover.Runner).Run(t.Context(), drovertest.Inventory(drovertest.NewHost(t, "h")), play)
	assert.NoError(t, err)
}

func TestANotifyThatNothingCouldAnswerIsRefused(t *testing.T) {
	notifying := func(name string) drover.Task {
		return drover.Task{Name: "edit", Action: builtin.Ping{}, Notify: []string{name}}
	}
	handlers := []drover.Task{{Block: &drover.Block{Tasks: []drover.Task{{Name: "restart", Listen: []string{"topic"}, Action: builtin.Ping{}}}}}}
	assert.ErrorContains(t, refusalOf(t, drover.Runner{}, nil, drover.Play{PostTasks: []drover.Task{notifying("restrat")}, Handlers: handlers}),
		`play 2: the task "edit" notifies "restrat", but no handler has that name or listens to it`)

	load := func(text string) drover.Play {
		plays, err := (&playbook.Loader{FS: fstest.MapFS{
			"site.yml":                    {Data: []byte("- {hosts: all, gather_facts: false, " + text + "}")},
			"roles/web/handlers/main.yml": {Data: []byte("- {name: reload, ping: }")},
		}}).Load(t.Context(), "site.yml")
		require.NoError(t, err)
		return plays[0]
	}
	include := drover.Task{Include: func(action.Vars) (executor.Included, error) { return executor.Included{}, nil }}
	for notice, play := range map[string]drover.Play{
		"restart":         {Hosts: "all", Handlers: handlers},
		"topic":           {Hosts: "all", Handlers: handlers},
		"from an include": {Hosts: "all", PreTasks: []drover.Task{include}},
		"web : reload":    load("roles: [web]"),
		"a template":      load(`handlers: [{name: "a {{ 'template' }}", ping: }]`),
		// Ansible lets a playbook's own be, as long as the task changes nothing.
		"h": load("tasks: [{ping: , notify: absent}, {ping: , when: false, changed_when: 'a =='}], handlers: [{name: h, ping: }]"),
	} {
		play.Tasks = append(play.Tasks, notifying(notice))
		_, err := new(drover.Runner).Run(t.Context(), drovertest.Inventory(drovertest.NewHost(t, "h")), play)
		assert.NoError(t, err, notice)
	}
	play := load("roles: [web]")
	play.Tasks = append(play.Tasks, notifying("db : reload"))
	assert.ErrorContains(t, refusalOf(t, drover.Runner{}, nil, play), `notifies "db : reload"`)
}
