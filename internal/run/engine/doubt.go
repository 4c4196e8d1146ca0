package engine

import (
	"slices"
	"sync"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/result"
)

// A dry run has no true result for a task that it cannot predict. This file follows what
// is decided from such a result: through the variables that the task registers and sets, on
// to the tasks that read those, and on to what these include, notify and run as steps.

// doubt names, sorted, the tasks that could not be predicted and that something rests on. It is never changed.
type doubt []string

func (d doubt) with(other doubt) doubt {
	if len(other) == 0 {
		return d
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(d, other))))
}

// doubts is what one turn of a dry run rests on. Loop items and steps add to it at once.
type doubts struct {
	mu      sync.Mutex
	read    doubt // what the turn was decided from
	ownWork doubt // its items and steps that were not run, or rest on one that was not
	files   []namedFile

	regroups bool // it has put groups in doubt; only weigh uses this
}

func (d *doubts) add(read, ownWork doubt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.read = d.read.with(read)
	d.ownWork = d.ownWork.with(ownWork)
}

func (d *doubts) get() (read, ownWork doubt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.read, d.ownWork
}

// dry reports whether the play is part of a dry run.
func (p *play) dry() bool { return p.run.Check || p.check }

// watched is a store that tells a task's turn when a doubtful variable is read.
type watched struct {
	*store
	reader *scope.Task
}

func (w watched) Var(name string) (any, bool) {
	if t, ok := w.reader.Turn.(*turn); ok && t.doubts != nil {
		t.doubts.add(w.doubtOf(name), nil)
		if mayBeAnyVar(name) {
			t.doubts.add(w.doubtOf(anyVar), nil)
		}
	}
	return w.store.Var(name)
}

// readBy returns the store as a layer of reader's variables. A nil reader is not watched.
func (s *store) readBy(reader *scope.Task) jinja.Vars {
	if reader == nil {
		return s
	}
	return watched{s, reader}
}

func (s *store) doubtOf(name string) doubt {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.doubtful[name]
}

// addDoubt adds to what a variable rests on.
func (s *store) addDoubt(name string, d doubt) {
	if len(d) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.doubtful == nil {
		s.doubtful = map[string]doubt{}
	}
	s.doubtful[name] = s.doubtful[name].with(d)
}

// setDoubt records what a variable's new value rests on, which may be nothing.
func (s *store) setDoubt(name string, d doubt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(d) == 0 {
		delete(s.doubtful, name)
		return
	}
	if s.doubtful == nil {
		s.doubtful = map[string]doubt{}
	}
	s.doubtful[name] = d
}

// noteWork records that the turn has left out work, if a prediction says so.
func (t *turn) noteWork(p *result.Prediction) {
	// Creates predicts that a command would run, but not what it would print.
	if t.doubts != nil && p != nil && (p.Unknown || len(p.Commands) > 0) {
		t.doubts.add(nil, doubt{t.info.Name})
	}
}

// weigh marks a result of a dry run with what it rests on, and passes that on.
func (t *turn) weigh(res *result.TaskResult) {
	t.noteWork(res.Prediction)
	t.doubts.add(t.inheritedDoubt(), nil)
	t.weighConditions(res)
	t.weighFiles()
	read, ownWork := t.doubts.get()
	all := read.with(ownWork)
	if t.within != nil && t.within.steps.turn.doubts != nil {
		t.within.steps.turn.doubts.add(nil, all)
	}
	if name := t.job.Task.Register; name != "" {
		for _, h := range t.recipients("") {
			h.set.setDoubt(name, all)
		}
	}
	if verdict.Succeeded(res) || res.Ignored {
		t.doubtEffects(res, all, read)
	}
	t.doubtUnnamed(&t.job.Task, all)
	if len(read) == 0 && !t.doubts.regroups || onlySetsVars(res) {
		return
	}
	var marked result.Prediction
	if res.Prediction != nil {
		marked = *res.Prediction
	}
	marked.DependsOn = read
	if res.Status == result.Skipped && res.Prediction == nil {
		marked.Notifies = t.doubtSkipped(read)
	}
	if res.Status == result.OK {
		marked.Notifies = t.job.Task.Notify
	}
	marked.Regroups = t.doubts.regroups
	res.Prediction = &marked
}

// onlySetsVars reports whether res matters only to the tasks that read what it has set.
func onlySetsVars(res *result.TaskResult) bool {
	isOther := func(e result.Effect) bool {
		_, sets := e.(result.SetVars)
		return !sets
	}
	return res.Status == result.OK && res.Prediction == nil && len(res.Effects) > 0 && !slices.ContainsFunc(res.Effects, isOther)
}

// inheritedDoubt returns what it rests on that the host got to the turn at all.
func (t *turn) inheritedDoubt() (d doubt) {
	if t.within != nil {
		outer := t.within.steps.turn
		if outer.doubts != nil {
			d, _ = outer.doubts.get()
		}
		return d.with(outer.inheritedDoubt())
	}
	t.batch.locked(func() {
		for st := t.step; st != nil; st = st.parent {
			d = d.with(t.member.doubtful[st])
		}
	})
	return d
}

// doubtEffects passes doubt on: all to the variables that res sets, and read to what it includes and notifies.
func (t *turn) doubtEffects(res *result.TaskResult, all, read doubt) {
	var notices []string
	for _, effect := range res.Effects {
		switch e := effect.(type) {
		case result.SetVars:
			if verdict.Succeeded(res) {
				t.doubtVars(e, all)
			}
		case result.SetFacts:
			for _, h := range t.recipients(e.Host) {
				h.set.addDoubt(factsVar, all)
			}
		case result.AddHost, result.JoinGroup:
			if len(all) > 0 {
				t.doubtGroups(all)
			}
		case result.Notify:
			if res.Changed && verdict.Succeeded(res) {
				notices = append(notices, e.Handlers...)
			}
		}
	}
	t.batch.locked(func() {
		for _, inclusion := range inclusions(res) {
			t.member.setDoubt(inclusion.Unit.(*unit).parent, read)
		}
		for _, notice := range notices {
			t.doubtHandlers(notice, read)
		}
	})
}

func (t *turn) doubtVars(e result.SetVars, d doubt) {
	for _, h := range t.recipients(e.Host) {
		vars := &h.set
		if e.Weak {
			vars = &h.weak
		}
		for name := range e.Vars {
			vars.setDoubt(name, d)
		}
	}
}

// doubtHandlers records what a notification rests on. One that is certain makes its
// handlers certain, whatever else notifies them. The caller holds run.mu.
func (t *turn) doubtHandlers(notice string, d doubt) {
	set := &t.batch.handlers
	for _, h := range append(slices.Clip(set.listeners[notice]), set.named[notice]) {
		if h == nil {
			continue
		}
		earlier := t.member.doubtful[h.step]
		switch {
		case !t.member.awaits(h, set):
			t.member.setDoubt(h.step, d)
		case len(earlier) == 0 || len(d) == 0:
			t.member.setDoubt(h.step, nil)
		default:
			t.member.setDoubt(h.step, earlier.with(d))
		}
	}
}

// awaits reports whether h has been notified on the host and has yet to run.
func (m *member) awaits(h *handler, set *handlerSet) bool {
	return slices.Contains(m.pending, h.index) || slices.ContainsFunc(m.notices, func(notice string) bool {
		return set.named[notice] == h || slices.Contains(set.listeners[notice], h)
	})
}

// setDoubt records what it rests on that the host runs st and all within it. The caller holds run.mu.
func (m *member) setDoubt(st *step, d doubt) {
	if len(d) == 0 {
		delete(m.doubtful, st)
		return
	}
	if m.doubtful == nil {
		m.doubtful = map[*step]doubt{}
	}
	m.doubtful[st] = d
}
