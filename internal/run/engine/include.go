package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// includer is the action of a task with Include, for one host. As an action it
// gets conditions and loops from the executor like any other.
type includer struct {
	turn    *turn
	include func(action.Vars) (executor.Included, error)

	mu         sync.Mutex
	units      []unit
	unloadable *authored.LoadError
}

// unit is what one loop item included.
type unit struct {
	executor.Included
	key, label string
	parent     *step
	handlers   []*handler
}

func (in *includer) Info() action.Info { return action.Info{Name: in.turn.info.Action, Check: true} }

func (in *includer) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	st, p := in.turn.step, in.turn.batch.play
	if st.includes >= maxNesting {
		return result.Outcome{}, fmt.Errorf("includes are nested more than %d deep; does one include itself?", maxNesting)
	}
	if loop := st.task.Loop; loop != nil && loop.Parallel > 1 {
		return result.Outcome{}, errors.New("an include's loop cannot be parallel")
	}
	included, err := in.include(req.Vars)
	if err != nil {
		if unloadable, ok := errors.AsType[*authored.LoadError](err); ok && (in.unloadable == nil || unloadable.Malformed) {
			in.unloadable = unloadable
		}
		return result.Outcome{}, err
	}
	err = errors.Join(checker{kind: "task"}.list(included.Tasks), checker{kind: "handler", handlers: true}.list(included.Handlers))
	if err != nil {
		return result.Outcome{}, fmt.Errorf("%s: %w", included.Name, err)
	}
	locals := scope.Of(req.Vars).Locals()
	u := unit{Included: included, key: unitKey(included.Name, locals), parent: in.parent(locals)}
	if u.handlers, err = p.newHandlers(ctx, u.parent, included.Handlers); err != nil {
		return result.Outcome{}, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.units = append(in.units, u)
	return result.Outcome{Data: map[string]any{"include": included.Name}}, nil
}

// parent is what included tasks inherit: the include's surroundings and its variables.
func (in *includer) parent(locals *value.Dict) *step {
	st := in.turn.step
	parent := *st.parent
	parent.own, parent.task.Block = nil, nil
	parent.includes++
	parent.params = st.params.Clone()
	parent.params.Update(in.turn.batch.play.ownVars(st.own))
	if st.source.Action == "include_role" {
		parent.params.Update(st.role().Params) // as in Ansible, the including role's win
	}
	parent.params.Update(locals)
	return &parent
}

// unitKey is equal for inclusions that hosts go through together.
func unitKey(name string, locals *value.Dict) string {
	for _, naming := range []string{"ansible_loop_var", "ansible_index_var"} {
		variable, _ := locals.Get(naming)
		v, _ := locals.Get(variable)
		name += "\x00" + jinja.Repr(v)
	}
	return name
}

// overrule makes the failure to load something final, or the end of the run.
func (in *includer) overrule(res *result.TaskResult) {
	if in.unloadable == nil || res.Status != result.Failed {
		return
	}
	if res.Ignored = false; in.unloadable.Malformed {
		err := error(in.unloadable)
		if in.turn.info.NoLog || res.Task.NoLog {
			err = fmt.Errorf("%s: what the task includes has a mistake, which no_log hides", in.turn.info.Position)
		}
		in.turn.batch.run.abort(err)
		refuse(res, result.Cancelled, err)
	}
}

// observe takes each unit's label from its item's event.
func (in *includer) observe(e result.Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if item, ok := e.(*result.ItemResult); ok && item.Status == result.OK && len(in.units) > 0 {
		in.units[len(in.units)-1].label = item.Label
	}
}

// enter has the host run what was included next, and returns the events for it.
func (in *includer) enter(origin result.Origin) (events []result.Event) {
	b := in.turn.batch
	frames := make([]frame, len(in.units))
	var at *slot
	for i, u := range in.units {
		var fresh bool
		if at, fresh = in.turn.at.unit(u.key, at); fresh {
			b.handlers.add(u.handlers)
			for _, task := range u.Tasks {
				if source, ok := task.Source.(*taskSource); ok {
					b.play.expose(source.Exposes)
				}
			}
		}
		frames[i] = frame{section: inList, parent: u.parent, tasks: u.Tasks, base: at}
		events = append(events, &result.Included{Origin: origin, Name: u.Name, Label: u.label})
	}
	in.turn.member.pushInTurn(frames)
	return events
}
