package replay

import (
	"errors"
	"slices"
	"sync"

	"github.com/drover/drover/journal"
)

// A resumed loop evaluates its list again, so that a wrong item can be corrected, and knows
// an item by its value. items_merge.go says what it runs if the list has changed.

// storedList is a loop's list as a journal has it. An item's value is with its result, by which time its secrets are known.
type storedList struct {
	// Names are those of the items' parts.
	Names []string `json:"names"`
	// Retired are the items of an include that a mend has replaced, after some of their tasks had finished.
	Retired []string `json:"retired,omitempty"`
}

// A List is the items of a loop in this run.
type List struct {
	Values []any
	// Remarks say where the list is not the earlier run's, or not the given one.
	Remarks []string

	storedList
	whole   *Work // nil without a journal
	private bool
	noted   sync.Once
}

// Given is what a loop's list evaluates to in this run.
type Given struct {
	Items []any
	// Private says that the items may be secrets, although no_log does not hide them.
	Private bool
	// Varies reports whether the list may change with no edit, since it comes from files, programs or chance.
	Varies func() bool
}

// DoesWithoutList reports whether the work is a finished loop that can go on although evaluating its list has
// failed with err. That is so if the host is past it, or if the journal has withheld what the list is made from.
func (w *Work) DoesWithoutList(err error) bool {
	return w.Finished() && w.past.list != nil && (w.j.isPast(w.past) || errors.Is(err, journal.ErrKey))
}

// List returns the items that a loop has to go through. The work may be nil.
func (w *Work) List(given Given) (*List, error) {
	l := &List{Values: given.Items, whole: w, private: given.Private}
	if w == nil {
		return l, nil
	}
	seen := map[string]int{}
	for _, item := range given.Items {
		l.Names = append(l.Names, numbered(seen, w.j.digest(item)))
	}
	if w.past == nil || w.past.list == nil {
		return l, nil
	}
	l.Retired = w.past.list.Retired
	if !slices.Equal(l.Names, w.past.list.Names) {
		if err := l.merge(given.Varies); err != nil {
			return nil, w.Abandon(err)
		}
		l.note()
	}
	for _, name := range l.Retired {
		if !slices.Contains(l.Names, name) {
			w.excuse(name)
		}
	}
	return l, nil
}

// Name returns what stands for the i-th item in the keys of the tasks that it includes, or "" without a journal.
func (l *List) Name(i int) string {
	if l.whole == nil {
		return ""
	}
	return l.Names[i]
}

// Work returns that of the i-th item.
func (l *List) Work(i int) *Work {
	if l.whole == nil {
		return nil
	}
	part := l.whole.part(l.Names[i])
	part.list = l
	part.item = l.Values[i]
	return part
}

// note puts the list on record, once, unless it is so already. A loop that leaves no other record needs none.
// On a nil List it does nothing.
func (l *List) note() {
	if l == nil {
		return
	}
	w := l.whole
	l.noted.Do(func() {
		if w.past == nil || w.past.list == nil || !slices.Equal(l.Names, w.past.list.Names) {
			r := w.record(kindList)
			r.List = &l.storedList
			w.j.noteContext(w.definition)
			w.j.note(r)
		}
	})
}

// includes reports whether a task is one of those that the named item of the work has included.
func (w *Work) includes(item string, task *entry) bool {
	return task.isUnder(w.about.Play, w.about.Key+"/"+item+":")
}

// excuse lets the host go without the finished tasks of an item, but not without the handlers that they had notified.
func (w *Work) excuse(item string) {
	for _, e := range w.j.past.course[playKey{w.about.Play, w.about.Host}] {
		if !w.includes(item, e) {
			continue
		}
		e.claim(w.j.pass)
		for _, effect := range e.result.Effects {
			if effect.Kind == effectNotify && (e.result.Changed || e.result.Notifies) {
				w.owed = append(w.owed, effect.Names...)
			}
		}
	}
}

// Owed returns what the tasks of items that have left an include's list had notified. The work may be nil.
func (w *Work) Owed() []string {
	if w == nil {
		return nil
	}
	return w.owed
}

// isPast reports whether the host of a finished task has gone on beyond it and all that it includes.
func (j *Journal) isPast(task *entry) bool {
	h := j.past.hosts[task.host]
	return h.done || h.latest != task && !h.latest.isUnder(task.play, task.key+"/")
}
