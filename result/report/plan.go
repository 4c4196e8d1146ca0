package report

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/drover/drover/result"
)

// Plan prints what a dry run says that the real run would do, for a person to approve:
// changes with their diffs, commands, and what could not be predicted. Hosts that share a
// change are listed together, so nothing is printed until the [result.Recap].
//
// It only reports. Set the Runner's Check and Diff: a run that was not in check mode
// is headed "NOT A PLAN". The zero value writes to standard output.
type Plan struct {
	// Out takes the plan. Nil means standard output.
	Out   io.Writer
	Color Color

	run *planRun // nil between runs
}

// Handle implements [result.Handler].
func (p *Plan) Handle(_ context.Context, e result.Event) error {
	if p.run == nil {
		p.run = &planRun{open: map[openKey]*openTask{}, texts: newTextSet()}
	}
	r := p.run
	switch e := e.(type) {
	case *result.PlayStart:
		r.startPlay(e)
	case *result.TaskStart:
		r.task(e.Origin)
	case *result.FileDiff:
		r.task(e.Origin).addDiff(e.Diff)
	case *result.ItemResult:
		r.endItem(e)
	case *result.TaskResult:
		r.endTask(e)
	case *result.Notified:
		r.play(e.Origin).notices.add(e.Handler, e.Host, nil)
	case *result.Warning:
		text := r.texts.keep(e.Host, "", styled(proseLine, e.Msg))
		r.warnings.add(finding{text: text}, e.Host)
	case *result.Recap:
		p.run = nil
		out := cmp.Or[io.Writer](p.Out, os.Stdout)
		return r.print(newPlanWriter(out, p.Color.on(out)), e)
	}
	return nil
}

// planRun is what a Plan has gathered of one run.
type planRun struct {
	plays    []*planPlay
	open     map[openKey]*openTask
	texts    *textSet
	warnings findings
	checked  bool // a play or a task was in check mode
	replayed bool // a result was from a journal
}

// planPlay is one play, with all its serial batches.
type planPlay struct {
	index int
	name  string
	hosts []string
	check bool
	real  bool // it was not in check mode, and a task has run
	order *taskOrder

	notices  notices
	regroups bool // it may put hosts in other groups than the dry run did
}

type openKey struct {
	host string
	id   int
}

// openTask is a task that one host has begun.
type openTask struct {
	key   string
	items []finding

	// These are of the item under way, or of the task if it has no loop.
	diffs       string // as styled lines
	differs     bool   // a diff has lines that change
	unshown     bool   // a file has a note in place of its lines
	hasSteps    bool
	stepChanged bool
}

func (r *planRun) startPlay(e *result.PlayStart) {
	if n := len(r.plays); n == 0 || r.plays[n-1].index != e.Index {
		r.plays = append(r.plays, &planPlay{index: e.Index, name: e.Name, check: e.Check, order: newTaskOrder()})
	}
	play := r.plays[len(r.plays)-1]
	play.hosts = append(play.hosts, e.Hosts...)
	r.checked = r.checked || e.Check
}

// play returns the play under way. A log may lack its start.
func (r *planRun) play(o result.Origin) *planPlay {
	if len(r.plays) == 0 {
		r.startPlay(&result.PlayStart{Name: o.Task.Play})
	}
	return r.plays[len(r.plays)-1]
}

func (r *planRun) task(o result.Origin) *openTask {
	key := openKey{o.Host, o.Task.ID}
	if r.open[key] == nil {
		r.open[key] = &openTask{key: cmp.Or(o.Task.Key, o.Task.Position+" "+o.Task.Name)}
	}
	return r.open[key]
}

func (r *planRun) endItem(e *result.ItemResult) {
	t := r.task(e.Origin)
	f := r.find(t, ending{Origin: e.Origin, Report: e.Report, label: e.Label, item: true})
	if !e.Task.NoLog {
		f.index = e.Index
	}
	t.items = append(t.items, f)
	r.noteNotices(e.Origin, e.Prediction)
}

func (r *planRun) endTask(e *result.TaskResult) {
	t := r.task(e.Origin)
	delete(r.open, openKey{e.Host, e.Task.ID})
	found := t.items
	// A loop's items speak for it, unless it went wrong and none of them did.
	if len(found) == 0 || wentWrong(e.Status) && !slices.ContainsFunc(found, finding.wentWrong) {
		f := r.find(t, ending{Origin: e.Origin, Report: e.Report})
		f.index = len(found)
		found = append(found, f)
	}
	key := t.key
	if parent := r.open[openKey{e.Host, e.Task.Parent}]; e.Task.Parent != 0 && parent != nil {
		parent.hasSteps = true
		parent.stepChanged = parent.stepChanged || e.Changed
		// A step's own key differs between hosts if its name or its delegate does.
		key = parent.key + "\n" + e.Task.Action + "\n" + withoutHost(line(e.Task.Name), e.Host)
	}
	r.checked = r.checked || e.Task.Check
	play := r.play(e.Origin)
	play.real = play.real || !play.check && !e.Task.Check && e.Status != result.Skipped
	r.noteNotices(e.Origin, e.Prediction)
	if e.Prediction != nil && e.Prediction.Regroups {
		play.regroups = true
	}
	task := play.order.next(key, e.Origin)
	for _, f := range settled(found, e) {
		task.add(f, e.Host)
	}
}
