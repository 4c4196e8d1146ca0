package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// resumablePlays makes plays of every construct that a journal has to bring back. No command comes twice on a host.
type resumablePlays struct {
	*rand.Rand
	world *world
	// steers allows tasks that move other hosts, whose outcome depends on the hosts' pace.
	steers bool
	// independent says that each host runs a run_once task.
	independent bool

	last    int
	names   []string // of the variables that tasks set
	retried []string // the variables that count the attempts and includes around a task
}

const topDepth = 2

func (p *resumablePlays) id(kind string) string {
	p.last++
	return kind + strconv.Itoa(p.last)
}

func (p *resumablePlays) variable() string {
	p.names = append(p.names, p.id("v"))
	return p.names[len(p.names)-1]
}

func (p *resumablePlays) someHost() string { return "h" + strconv.Itoa(1+p.IntN(worldSize)) }

// command returns a task that runs one. Its text has an earlier variable, so that a wrong replay shows.
func (p *resumablePlays) command(suffix string) drover.Task {
	id := p.id("c")
	text := id + suffix
	for _, counter := range p.retried {
		text += "/{{ " + counter + " }}"
	}
	if len(p.names) > 0 {
		text += "/{{ " + p.names[p.IntN(len(p.names))] + " | default('none') | string | hash }}"
	}
	return drover.Task{Name: id, Action: p.world.act(commandArgs{}), Args: map[string]any{"text": drover.Template(text)}}
}

func (p *resumablePlays) failing() drover.Task {
	task := p.command("")
	task.Args["fails"] = drover.Expr("inventory_hostname != '" + p.someHost() + "'")
	return task
}

func (p *resumablePlays) list(depth int) []drover.Task {
	tasks := make([]drover.Task, 1+p.IntN(3))
	for i := range tasks {
		tasks[i] = p.task(depth)
	}
	return tasks
}

func (p *resumablePlays) task(depth int) drover.Task {
	task := p.command("")
	kinds := 11
	if depth > 0 {
		kinds = 18
	}
	switch kind := p.IntN(kinds); kind {
	case 0:
		task.Register = p.variable()
	case 1:
		task.Notify = []string{"first", "second"}[p.IntN(2):]
	case 2:
		task = p.command("/{{ item }}")
		task.Loop = &executor.Loop{Items: []any{"a", 2, 2.5}, Parallel: p.IntN(2) * 2}
		task.When = drover.Expr("item != 2 or inventory_hostname == 'h1'")
		task.Register = p.variable()
	case 3:
		task = p.failing()
		task.IgnoreErrors = true
		task.Register = p.variable()
	case 4:
		task.When = drover.Expr("inventory_hostname != '" + p.someHost() + "'")
		task.Register = p.variable()
	case 5:
		// Which host runs it depends on their pace, so its text must not, and all hosts have to get to it.
		if depth == topDepth {
			task.Args = map[string]any{"text": task.Name, "shared": !p.independent}
			task.RunOnce = true
			task.Register = p.variable()
		}
	case 6:
		task = drover.Task{Action: builtin.SetFact{Cacheable: true, Vars: map[string]any{p.variable(): drover.Expr("{'z': 1.0, 'a': [inventory_hostname]}")}}}
	case 7:
		task = drover.Task{Action: builtin.GroupBy{Key: "chosen"}, When: drover.Expr("inventory_hostname != '" + p.someHost() + "'")}
	case 8:
		task = drover.Task{Action: builtin.Meta{Do: result.FlushHandlers}}
	case 9, 10:
		task.Action = p.steps(kind == 10)
		task.Args = nil
	default:
		return p.structure(kind, depth-1)
	}
	return task
}

func (p *resumablePlays) steps(concurrent bool) action.ActionPlugin {
	first, second, third := p.command("a"), p.command("b"), p.command("c")
	name := p.variable()
	do := func(ctx context.Context, h *drover.Host, task drover.Task, args commandArgs) (commandResult, error) {
		return drover.Do(ctx, h.With(drover.StepOptions{Args: task.Args}), p.world.act(args))
	}
	return drover.Steps(func(ctx context.Context, h *drover.Host) error {
		_, err := do(ctx, h, first, commandArgs{Fails: true})
		if !errors.Is(err, errCommand) {
			return err
		}
		other := make(chan error, 1)
		runOther := func() {
			_, err := do(ctx, h.On("h1"), third, commandArgs{})
			other <- err
		}
		if concurrent {
			go runOther()
		} else {
			runOther()
		}
		got, err := do(ctx, h.With(drover.StepOptions{Register: name}), second, commandArgs{})
		if err := errors.Join(err, <-other); err != nil {
			return err
		}
		h.Notify("second")
		_, err = drover.Do(ctx, h, p.world.act(commandArgs{Text: "after " + got.Text}))
		return err
	})
}

func (p *resumablePlays) structure(kind, depth int) drover.Task {
	switch kind {
	case 11, 12:
		tasks := append(p.list(depth), p.failing(), p.command(""))
		rescue := append(p.list(depth), p.command("/{{ ansible_failed_task.name }}/{{ ansible_failed_result.text }}"))
		return drover.Task{Block: &drover.Block{Tasks: tasks, Rescue: rescue, Always: p.list(depth)}}
	case 13, 14:
		variable := p.id("part")
		p.retried = append(p.retried, variable)
		included := executor.Included{Name: p.id("file"), Tasks: p.list(depth)}
		p.retried = p.retried[:len(p.retried)-1]
		include := func(action.Vars) (executor.Included, error) { return included, nil }
		return drover.Task{Include: include, Loop: &executor.Loop{Items: []string{"x", "y"}, Var: variable}}
	case 15:
		counter := p.id("n")
		count := drover.Task{Action: builtin.SetFact{Vars: map[string]any{counter: drover.Expr(counter + " | default(0) + 1")}}}
		p.retried = append(p.retried, counter)
		tasks := append([]drover.Task{count}, p.list(depth)...)
		last := p.command("")
		p.retried = p.retried[:len(p.retried)-1]
		last.Args["fails"] = drover.Expr(counter + " is odd")
		return drover.Task{Retry: &executor.Retry{Retries: 1, Delay: time.Second}, Block: &drover.Block{Tasks: append(tasks, last)}}
	case 16:
		if !p.steers {
			return drover.Task{Action: builtin.Meta{Do: result.EndHost}, When: drover.Expr("inventory_hostname == 'h3'")}
		}
		return drover.Task{Action: builtin.Meta{Do: result.EndBatch}, When: drover.Expr("inventory_hostname == '" + p.someHost() + "'")}
	}
	tasks := append(p.list(depth), p.failing(), p.command(""))
	tasks[len(tasks)-2].AnyErrorsFatal = p.steers
	return drover.Task{Block: &drover.Block{Tasks: tasks, Rescue: p.list(depth)}}
}

func (p *resumablePlays) plays(schedule strategy.Strategy) []drover.Play {
	var plays []drover.Play
	for _, hosts := range []string{"all", "chosen:added:h2"} {
		play := drover.Play{Hosts: hosts, Strategy: schedule, Facts: builtin.Setup{}, Tasks: append(p.list(topDepth), p.task(topDepth))}
		if p.IntN(3) == 0 {
			play.Serial = []executor.Share{{Hosts: 1}, {Hosts: 2}}
		}
		for _, name := range []string{"first", "second"} {
			// A handler may run at each flush, so its text counts its runs.
			handler := drover.Task{Name: name, Action: p.world.act(commandArgs{}), Register: name}
			handler.Args = map[string]any{"text": drover.Template(fmt.Sprintf("%s{{ %[1]s.text | default('') }}", name))}
			play.Handlers = append(play.Handlers, handler)
		}
		plays = append(plays, play)
	}
	add := drover.Task{Action: builtin.AddHost{Name: "h4", Groups: []string{"added"}, Dialer: p.world.added}}
	plays[0].PreTasks = []drover.Task{add}
	return append(plays, drover.Play{Hosts: "all", Tasks: []drover.Task{p.world.readVariables(p.names)}})
}
