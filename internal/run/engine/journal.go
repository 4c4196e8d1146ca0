package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/playsource"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
)

// openJournal opens the run's journal, if it has one, and refuses plays that differ from it.
// cfg is as the program gave it. After a success the caller must call closeJournal.
func (r *run) openJournal(ctx context.Context, cfg Config, inv inventory.Inventory, plays []executor.Play) error {
	if r.Journal == nil {
		return nil
	}
	keys, err := r.journalKeys(ctx, plays)
	if err != nil {
		return err
	}
	j, err := replay.Open(ctx, r.cleanup, replay.Options{
		Journal: r.Journal, Keys: keys, Secrets: &r.secrets, Check: r.Check, ExtraVars: r.extra, Decide: r.decide,
		Tags: r.Tags, SkipTags: r.SkipTags, StartAt: r.StartAt, ResumeAt: r.ResumeAt, Vaults: jinja.Vaults{Cache: &r.templates},
	})
	if err != nil {
		return err
	}
	if err := rehearse(ctx, j, cfg, inv, plays); err != nil {
		return errors.Join(err, j.Close())
	}
	j.Begin()
	r.journal = j
	return nil
}

// closeJournal aborts the run if anything could not be written.
func (r *run) closeJournal() {
	if r.journal == nil {
		return
	}
	if err := r.journal.Close(); err != nil && (r.journal.Err() == nil || !errors.Is(r.aborted, r.journal.Err())) {
		r.aborted = errors.Join(r.aborted, err)
	}
}

// journalKeys returns the program's key, and then the vault passwords of the run's projects.
// What comes from a vault is not known to be secret, so a project that has one is always sealed.
func (r *run) journalKeys(ctx context.Context, plays []executor.Play) (keys []string, err error) {
	if r.JournalKey != nil {
		key, err := r.JournalKey.Value(ctx)
		if err != nil {
			return nil, err
		}
		if key == "" {
			return nil, errors.New("the journal's key is empty")
		}
		keys = append(keys, key)
	}
	add := func(project *authored.Project) {
		if project == nil {
			return
		}
		for _, key := range project.Keys {
			if !slices.Contains(keys, key.Password) {
				keys = append(keys, key.Password)
			}
		}
	}
	add(r.inventory.source.Project)
	for _, p := range plays {
		if source, ok := p.Source.(*playsource.Play); ok {
			add(source.Root.Project)
		}
		eachTask(slices.Concat(p.PreTasks, p.Tasks, p.PostTasks, p.Handlers), func(t *executor.Task) { add(authored.Of(t.Source).Project) })
	}
	return keys, nil
}

// decide asks the program what to do about work that was in flight, and warns of what it chose.
func (r *run) decide(ctx context.Context, work journal.InFlight) journal.Choice {
	work.Item = censor(work.Item, work.Task.NoLog && work.Item != "")
	masker{&r.secrets}.origin(&work.Origin, &work.Item)
	choice := journal.RunAgain
	if r.InFlight != nil {
		choice = r.InFlight(ctx, work)
	}
	what := fmt.Sprintf("the task %q", work.Task.Name)
	if work.Item != "" {
		what = fmt.Sprintf("the item %q of %s", work.Item, what)
	}
	var outcome string
	switch choice {
	case journal.RunAgain:
		outcome = "it runs again"
	case journal.TakeAsDone:
		outcome = "it is taken as done"
	default:
		return choice // The task's failure says so.
	}
	r.warnOfTask(work.Origin, fmt.Sprintf("%s was in flight on %s when an earlier run stopped, and may have had its effect; %s", what, work.Host, outcome))
	return choice
}

// warnOfTask publishes a warning that has none of the task's data, and so shows under no_log too.
func (r *run) warnOfTask(origin result.Origin, msg string) {
	origin.Task.NoLog = false
	r.warn(origin, msg)
}

// batches cuts the play's hosts into batches. One that an earlier run has begun keeps its hosts and its place.
func (p *play) batches() (all [][]*member) {
	left := p.members
	if j := p.run.journal; j != nil {
		left = nil
		for _, m := range p.members {
			number := j.BatchOf(p.index, m.name)
			for len(all) < number {
				all = append(all, nil)
			}
			if number == 0 {
				left = append(left, m)
			} else {
				all[number-1] = append(all[number-1], m)
			}
		}
	}
	// The last of those takes more hosts if it has room.
	for i := max(len(all)-1, 0); len(left) > 0; i++ {
		if i == len(all) {
			all = append(all, nil)
		}
		room := min(max(p.batchSize(i)-len(all[i]), 0), len(left))
		all[i] = append(all[i], left[:room]...)
		left = left[room:]
	}
	return all
}

// noteCleared puts on record the hosts that clear_host_errors is about to bring back. The caller holds run.mu.
func (b *batch) noteCleared() {
	var names []string
	for _, m := range b.members {
		if m.state != active {
			names = append(names, m.name)
		}
	}
	if b.run.journal != nil && names != nil {
		b.run.journal.NoteCleared(names)
	}
}

// noteBatch puts on record the hosts that are new to the batch.
func (b *batch) noteBatch() {
	j := b.run.journal
	if j == nil {
		return
	}
	var names []string
	for _, m := range b.members {
		if j.BatchOf(b.play.index, m.name) == 0 {
			names = append(names, m.name)
		}
	}
	if names != nil {
		j.NoteBatch(b.play.index, b.number, names)
	}
}
