package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/playsource"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// play is one play under way.
type play struct {
	executor.Play
	run     *run
	index   int
	source  *playsource.Play
	root    *step           // what every task inherits
	program []executor.Task // facts, sections and flushes, in order
	keys    []string        // of the program's entries
	vars    *value.Dict
	magic   *value.Dict
	check   bool // the play as a whole is in check mode

	bringsHandlers bool // a block of the program has handlers of its own

	ownRoles *exposedVars                // what each batch starts with
	exposed  atomic.Pointer[exposedVars] // and what it has included since

	members  []*member    // in the play's order
	listed   []*member    // in the inventory's order, which ansible_play_hosts keeps
	everyone *value.Names // their names

	// Guarded by run.mu.
	version   int          // of the set of members that are still in the play
	ended     bool         // by end_play, so no further batch starts
	matched   *value.Names // the hosts of its pattern, when that was last matched
	remaining *value.Names // those of them that are still in the play
	added     []string     // the hosts that add_host has changed since
}

// newPlay evaluates what a play needs before its hosts are known.
func (r *run) newPlay(ctx context.Context, def executor.Play, prompt bool) (*play, error) {
	p := &play{Play: def, run: r, vars: authored.Vars(&scope.Task{Cache: &r.templates}, def.Vars)}
	p.source, _ = def.Source.(*playsource.Play)
	p.ownRoles = new(exposedVars)
	loaded := p.source != nil
	if loaded {
		p.ownRoles = p.ownRoles.with(p.source.Roles, true, p.source.Root.Project.MergeVars)
	} else {
		p.source = &playsource.Play{Root: &authored.Task{}}
	}
	p.exposed.Store(p.ownRoles)
	p.root = p.rootStep()
	p.check = p.root.task.Check == executor.On
	p.magic = value.NewDict("hostvars", hostvarsVar{play: p})
	if loaded {
		if err := p.evalKeywords(ctx, prompt); err != nil {
			return nil, fmt.Errorf("play at %s: %w", def.Source, err)
		}
	}
	p.Name = cmp.Or(p.Name, p.Hosts)
	p.magic.Set("ansible_play_name", p.Name)
	p.layOut()
	p.bringsHandlers = bringsHandlers(p.program)
	return p, nil
}

// evalKeywords asks a loaded play's questions, and evaluates those of its own keywords that are templates.
func (p *play) evalKeywords(ctx context.Context, prompt bool) error {
	s, err := p.playScope(ctx, p.root)
	if err != nil {
		return err
	}
	if p.source.Prompt != nil && prompt {
		ask := p.run.Prompt
		if j := p.run.journal; j != nil {
			ask = j.Prompter(p.run.begun, ask)
		}
		answers, err := p.source.Prompt(ctx, s, p.run.extra, ask)
		if err != nil {
			return err
		}
		p.vars = p.vars.Clone()
		p.vars.Update(answers)
		// The keywords may use the answers.
		s, err = p.playScope(ctx, p.root)
		if err != nil {
			return err
		}
	}
	e := &authored.Evaluator{Scope: s, Keywords: p.source.Keywords}
	playsource.Fill(e, &p.Play, p.source)
	p.Name = p.source.Root.EvalName(s, p.Name)
	// This is only for the play's event, so a template that needs a host may fail.
	authored.Get(&authored.Evaluator{Scope: s, Keywords: p.root.source.Keywords}, &p.check, authored.CheckMode)
	return p.source.Blame(e.Err)
}

// layOut makes one list of the play's tasks.
func (p *play) layOut() {
	add := func(key string, t executor.Task) {
		p.keys = append(p.keys, key)
		p.program = append(p.program, t)
	}
	if p.Facts != nil {
		add("facts", p.gatherTask())
	}
	flush := executor.Task{Action: implicitFlush{}}
	for _, section := range []struct {
		key   string
		tasks []executor.Task
	}{{"pre_tasks", p.PreTasks}, {"tasks", p.Tasks}, {"post_tasks", p.PostTasks}} {
		block := &executor.Block{Tasks: section.tasks}
		add(section.key, executor.Task{Block: block})
		if p.ForceHandlers || p.run.ForceHandlers {
			block.Always = []executor.Task{flush} // where a host that has failed gets to it too
		} else {
			add(section.key+"/end", flush)
		}
	}
}

func (p *play) gatherTask() executor.Task {
	t := p.source.Gather
	t.Name = "Gathering Facts"
	t.Action = p.Facts
	// Whatever tags are selected, their tasks may need facts. A play with tags gathers only under those.
	if len(p.Tags) == 0 {
		t.Tags = []string{"always"}
	}
	return t
}

// gathers reports whether st is the task that starts the play by gathering facts.
func (p *play) gathers(st *step) bool { return p.Facts != nil && st.level == &p.program[0] }

func (r *run) runPlay(ctx context.Context, def executor.Play) error {
	p, err := r.newPlay(ctx, def, true)
	if err != nil {
		return err
	}
	names, err := p.selectHosts()
	if err != nil {
		return err
	}
	if err := p.addMembers(names); err != nil {
		return err
	}
	p.index = r.begun
	r.begun++
	r.era.Add(1)
	r.loaded = r.loaded || def.Source != nil
	if err := p.recallFacts(ctx); err != nil {
		return err
	}
	if len(names) == 0 {
		p.announce(nil)
		return nil
	}
	r.matched = true
	// A play before the task to start at is announced, but runs nothing.
	if r.seeking && !p.holdsStart() {
		p.announce(p.members)
		return nil
	}
	if err := p.checkModules(ctx, p.root, p.program); err != nil {
		return err
	}
	// Every batch of this play passes over the same tasks. Later plays run whole.
	defer func() { r.seeking = false }()
	if err := p.runBatches(ctx); err != nil || !r.journal.Rehearsing() {
		return err
	}
	return p.checkAllMet()
}

func (p *play) announce(members []*member) {
	e := &result.PlayStart{
		Time: time.Now(), Index: p.index, Name: p.Name, Pattern: p.Hosts, Hosts: []string{},
		NoMatch: members == nil, Check: p.check,
	}
	for _, m := range members {
		if !m.removed {
			e.Hosts = append(e.Hosts, m.name)
		}
	}
	p.run.publish(e)
}

func (p *play) runBatches(ctx context.Context) (err error) {
	left := p.batches()
	for number := 1; len(left) > 0 && err == nil; number++ {
		if p.ended || ctx.Err() != nil || p.run.over() {
			break
		}
		if len(left[0]) > 0 {
			p.announce(left[0])
			err = p.runBatch(ctx, left[0], number)
		}
		left = left[1:]
	}
	// After end_play, the hosts that are left go on to the next play.
	if !p.ended {
		unstarted := &batch{play: p, run: p.run, members: slices.Concat(left...), remaining: value.NewNames(nil)}
		unstarted.haltUnstarted()
	}
	return err
}

func (p *play) batchSize(i int) int {
	if len(p.Serial) == 0 {
		return len(p.members)
	}
	// The last share holds for all further batches.
	share := p.Serial[min(i, len(p.Serial)-1)]
	switch {
	case share.Percent > 0:
		// A percentage is rounded down, but to no fewer than one host.
		return max(int(min(share.Percent, 100)/100*float64(len(p.members))), 1)
	case share.Hosts > 0:
		return share.Hosts
	}
	return len(p.members)
}

func (p *play) runBatch(ctx context.Context, members []*member, number int) error {
	b, err := p.newBatch(ctx, members, number)
	if err != nil {
		return err
	}
	defer b.close()
	schedule := p.Strategy
	if schedule == nil || p.run.journal.Rehearsing() {
		schedule = strategy.Linear{}
	}
	err = contain.Call(func() error { return schedule.Run(ctx, b.view()) })
	if _, crashed := err.(*contain.Error); crashed { //nolint:errorlint // one that Step returned is not the strategy's
		return fmt.Errorf("strategy: %w", err)
	}
	return err
}
