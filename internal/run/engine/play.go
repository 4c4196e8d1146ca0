package engine

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/safety/credential"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

type (
	playSource = authored.Play[executor.Play, executor.Task]
	taskSource = authored.Task[executor.Task]
)

// play is one play under way.
type play struct {
	executor.Play
	run     *run
	index   int
	source  *playSource
	root    *step           // what every task inherits
	program []executor.Task // facts, sections and flushes, in order
	vars    *value.Dict
	magic   *value.Dict

	ownRoles *exposedVars                // what each batch starts with
	exposed  atomic.Pointer[exposedVars] // and what it has included since

	members  []*member
	listed   []*member // in the inventory's order, which ansible_play_hosts keeps
	everyone *value.Names

	// Guarded by run.mu.
	version int // of the set of members that are still in the play
	ended   bool
}

// newPlay evaluates what a play needs before its hosts are known.
func (r *run) newPlay(ctx context.Context, def executor.Play, prompt bool) (*play, error) {
	p := &play{Play: def, run: r, vars: authored.Vars(&scope.Task{Cache: &r.templates}, def.Vars)}
	if p.source, _ = def.Source.(*playSource); p.source == nil {
		p.source = &playSource{Root: &taskSource{Connect: r.inventory.source.Connect}}
	}
	p.root = p.rootStep()
	if p.ownRoles = new(exposedVars); def.Source != nil {
		p.ownRoles = p.ownRoles.with(p.source.Roles, true)
	}
	p.exposed.Store(p.ownRoles)
	p.magic = value.NewDict("hostvars", hostvarsVar{p})
	p.magic.Update(p.source.Shared)
	if def.Source != nil {
		if err := p.resolve(ctx, prompt); err != nil {
			return nil, fmt.Errorf("play at %s: %w", def.Source, err)
		}
	}
	p.Name = cmp.Or(p.Name, p.Hosts)
	p.magic.Set("ansible_play_name", p.Name)
	p.program = p.compile()
	return p, nil
}

func (p *play) resolve(ctx context.Context, prompt bool) error {
	s, err := p.playScope(ctx, p.root)
	if err != nil || p.source.Resolve == nil {
		return err
	}
	if p.source.Prompt != nil && prompt {
		answers, err := p.source.Prompt(ctx, s, p.run.extra, p.run.Prompt)
		if err != nil {
			return err
		}
		p.vars = p.vars.Clone()
		p.vars.Update(answers)
		if s, err = p.playScope(ctx, p.root); err != nil {
			return err
		}
	}
	if err := p.source.Resolve(&p.Play, s); err != nil {
		return err
	}
	if _, known := orders[p.Order]; !known {
		return fmt.Errorf("Invalid 'order' specified for inventory hosts: %s", p.Order)
	}
	return nil
}

// compile lays the play out as one list of tasks.
func (p *play) compile() []executor.Task {
	var program []executor.Task
	if p.Facts != nil {
		gather := p.source.Gather
		gather.Name, gather.Action = "Gathering Facts", p.Facts
		if len(p.Tags) == 0 {
			gather.Tags = []string{"always"}
		}
		program = append(program, gather)
	}
	flush := executor.Task{Action: implicitFlush{}}
	for _, section := range [][]executor.Task{p.PreTasks, p.Tasks, p.PostTasks} {
		if p.ForceHandlers || p.run.ForceHandlers {
			program = append(program, executor.Task{Block: &executor.Block{Tasks: section, Always: []executor.Task{flush}}})
		} else {
			program = append(program, executor.Task{Block: &executor.Block{Tasks: section}}, flush)
		}
	}
	return program
}

// gathers reports whether st is the task that starts the play by gathering facts.
func (p *play) gathers(st *step) bool { return p.Facts != nil && st.own == &p.program[0] }

var orders = map[executor.Order]func([]string){
	"":                        func([]string) {},
	executor.InventoryOrder:   func([]string) {},
	executor.ReverseInventory: slices.Reverse[[]string],
	executor.Sorted:           slices.Sort[[]string],
	executor.ReverseSorted:    func(names []string) { slices.Sort(names); slices.Reverse(names) },
	executor.Shuffle: func(names []string) {
		rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	},
}

func (p *play) matchNames(pattern string) ([]string, error) {
	names, _, err := p.run.inventory.match(pattern)
	return names, err
}

// selectHosts returns the play's hosts within the run's limit, in the inventory's order.
func (p *play) selectHosts() ([]string, error) {
	names, unmatched, err := p.run.inventory.match(p.Hosts)
	if err != nil {
		return nil, err
	}
	for _, term := range unmatched {
		p.run.warn(result.Origin{}, "Could not match supplied host pattern, ignoring: "+term)
	}
	p.run.inventory.keepController(names)
	return p.run.narrow(names)
}

// ordered returns a copy of names in the play's order.
func (p *play) ordered(names []string) []string {
	names = slices.Clone(names)
	orders[p.Order](names)
	return names
}

func (r *run) runPlay(ctx context.Context, def executor.Play) error {
	p, err := r.newPlay(ctx, def, true)
	if err != nil {
		return err
	}
	names, err := p.selectHosts()
	if err != nil {
		return err
	}
	if err := p.enrol(names); err != nil {
		return err
	}
	p.index, r.loaded = r.begun, r.loaded || def.Source != nil
	if r.begun++; len(names) == 0 {
		p.announce(nil)
		return nil
	}
	r.matched = true
	if r.seeking && !p.holdsStart() {
		p.announce(p.members)
		return nil
	}
	defer func() { r.seeking = false }()
	return p.runBatches(ctx)
}

// enrol makes the play's members, and reads their variables so that a broken file stops the play first.
func (p *play) enrol(names []string) error {
	p.everyone = value.NewNames(names)
	p.listed = make([]*member, len(names))
	for _, name := range p.ordered(names) {
		h := p.run.inventory.host(name)
		static := p.run.inventory.static(h, p.source.VarsDir)
		if static.err != nil {
			return static.err
		}
		credential.AddWritten(&p.run.secrets, static.layers)
		m := &member{host: h, removed: h.fate != alive}
		p.members, p.listed[p.everyone.Index(name)] = append(p.members, m), m
	}
	return nil
}

func (p *play) announce(members []*member) {
	e := &result.PlayStart{
		Time: time.Now(), Index: p.index, Name: p.Name, Pattern: p.Hosts, Hosts: []string{},
		NoMatch: members == nil, Check: p.root.task.Check == executor.On,
	}
	for _, m := range members {
		if !m.removed {
			e.Hosts = append(e.Hosts, m.name)
		}
	}
	p.run.publish(e)
}

func (p *play) runBatches(ctx context.Context) (err error) {
	left := p.members
	for i := 0; len(left) > 0 && !p.ended && err == nil && ctx.Err() == nil && !p.run.over(); i++ {
		size := min(p.batchSize(i), len(left))
		p.announce(left[:size])
		err = p.runBatch(ctx, left[:size])
		left = left[size:]
	}
	if !p.ended {
		(&batch{play: p, run: p.run, members: left}).haltUnstarted()
	}
	return err
}

func (p *play) batchSize(i int) int {
	if len(p.Serial) == 0 {
		return len(p.members)
	}
	switch share := p.Serial[min(i, len(p.Serial)-1)]; {
	case share.Percent > 0:
		return max(int(min(share.Percent, 100)/100*float64(len(p.members))), 1)
	case share.Hosts > 0:
		return share.Hosts
	}
	return len(p.members)
}

func (p *play) runBatch(ctx context.Context, members []*member) error {
	b, err := p.newBatch(ctx, members)
	if err != nil {
		return err
	}
	defer b.close()
	schedule := p.Strategy
	if schedule == nil {
		schedule = strategy.Linear{}
	}
	err = contain.Call(func() error { return schedule.Run(ctx, b.view()) })
	if _, crashed := err.(*contain.Error); crashed { //nolint:errorlint // one that Step returned is not the strategy's
		return fmt.Errorf("strategy: %w", err)
	}
	return err
}
