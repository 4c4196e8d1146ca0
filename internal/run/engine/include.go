package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// includer is the action of a task with Include, for one host. As an action it gets
// conditions and loops from the executor like any other, and what it includes is its effect.
type includer struct{ turn *turn }

// unit is what one loop item included.
type unit struct {
	executor.Included
	key      string // equal for those that hosts go through together
	tag      string // what stands for its name in the keys of tasks
	parent   *step
	handlers []*handler
	walked   []executor.Task // Tasks, or a block of them that is retried
}

func (in includer) Info() action.Info {
	return action.Info{Name: in.turn.step.info.Action, Check: true, Reloads: true}
}

func (in includer) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	st := in.turn.step
	p := in.turn.batch.play
	if st.includes >= maxNesting {
		return result.Outcome{}, fmt.Errorf("includes are nested more than %d deep; does one include itself?", maxNesting)
	}
	if loop := st.task.Loop; loop != nil && loop.Parallel > 1 {
		return result.Outcome{}, errors.New("an include's loop cannot be parallel")
	}
	included, err := st.task.Include(req.Vars)
	if err != nil {
		return result.Outcome{}, err
	}
	if err := p.run.validateIncluded(included); err != nil {
		return result.Outcome{}, fmt.Errorf("%s: %w", included.Name, err)
	}
	locals := scope.Of(req.Vars).Locals()
	u := &unit{Included: included, key: unitKey(included.Name, locals), tag: tagOf(included.Name), parent: in.parent(locals)}
	if err := p.checkModules(ctx, u.parent, included.Tasks); err != nil {
		return result.Outcome{}, err
	}
	u.handlers, err = p.newHandlers(ctx, u.parent, u.tag, included.Handlers)
	if err != nil {
		return result.Outcome{}, err
	}
	brought, err := p.broughtHandlers(ctx, u.parent, u.tag+"/roles", included.Tasks)
	if err != nil {
		return result.Outcome{}, err
	}
	u.handlers = append(brought, u.handlers...)
	u.walked = st.retried(cmp.Or(in.turn.job.Task.Name, included.Name), included.Tasks)
	data := map[string]any{"include": included.Name}
	if st.task.Register != "" && st.source.Action != "" && len(included.Tasks) == 1 {
		maps.Copy(data, authored.Of(included.Tasks[0].Source).Registers)
	}
	return result.Outcome{Data: data, Effects: []result.Effect{&authored.Inclusion{Unit: u}}}, nil
}

// parent is what included tasks inherit: the include's surroundings and its variables.
func (in includer) parent(locals *value.Dict) *step {
	st := in.turn.step
	parent := *st.parent
	parent.includes++
	parent.vars = st.vars // The include's replace those of its blocks, even where dictionaries are merged.
	parent.params = st.params.Clone()
	parent.params.Update(in.turn.batch.play.ownVars(st.level))
	if st.source.IncludesRole {
		parent.params.Update(st.role().Params) // as in Ansible, the including role's win
	}
	parent.params.Update(locals)
	return &parent
}

// tagOf returns what stands for an inclusion in the keys of its tasks, beside its item's
// position or, with a journal, salted digest. Keys are not masked, so they hold neither its name nor its item. The
// name's folder is left out, since a project may lie elsewhere in the next run.
func tagOf(name string) string { return value.Digest("sha256", []byte(path.Base(name)))[:6] }

// unitKey is equal for inclusions that hosts go through together.
func unitKey(name string, locals *value.Dict) string {
	for _, naming := range []string{"ansible_loop_var", "ansible_index_var"} {
		variable, _ := locals.Get(naming)
		v, _ := locals.Get(variable)
		name += "\x00" + jinja.Repr(v)
	}
	return name
}

// refuseUnloadable makes the failure to load something final, or the end of the run.
func (t *turn) refuseUnloadable(res *result.TaskResult) {
	if res.Status != result.Failed || t.step.info.Kind != result.IncludeTask && t.step.source.Call == nil {
		return
	}
	if _, unloadable := errors.AsType[*authored.LoadError](res.Err); unloadable {
		res.Ignored = false
	}
	malformed, ok := errors.AsType[*authored.MalformedError](res.Err)
	if !ok {
		return
	}
	err := error(malformed)
	if t.step.info.Kind == result.IncludeTask && (t.hidden() || res.Task.NoLog) {
		err = fmt.Errorf("%s: what the task includes has a mistake, which no_log hides", t.info.Position)
	}
	t.batch.run.abort(err)
	refuse(res, result.Cancelled, err)
}

// inclusions returns what a result has included.
func inclusions(res *result.TaskResult) (all []*authored.Inclusion) {
	for _, effect := range res.Effects {
		if inclusion, ok := effect.(*authored.Inclusion); ok {
			all = append(all, inclusion)
		}
	}
	return all
}

// enter has the host run what res included next, and returns the events for it.
func (t *turn) enter(res *result.TaskResult) (events []result.Event) {
	var (
		frames []frame
		at     *slot
	)
	for _, inclusion := range inclusions(res) {
		u := inclusion.Unit.(*unit)
		var fresh bool
		at, fresh = t.at.unit(u.key, at)
		// Only the first host to include it adds its handlers and roles to the batch.
		if fresh {
			t.batch.handlers.add(u.handlers)
			for _, task := range u.Tasks {
				t.batch.play.expose(authored.Of(task.Source).Exposes)
			}
		}
		key := fmt.Sprintf("%s/%s:%s", t.info.Key, cmp.Or(inclusion.Item, "0"), u.tag)
		frames = append(frames, frame{section: inList, parent: u.parent, tasks: u.walked, base: at, key: key})
		events = append(events, &result.Included{Origin: res.Origin, Name: u.Name, Label: inclusion.Label})
	}
	t.member.pushInTurn(frames)
	return events
}
