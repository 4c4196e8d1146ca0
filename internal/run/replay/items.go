package replay

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A resumed loop evaluates its list again, so that a wrong item can be corrected. But the list may also
// have changed by the loop's own work, as one of files does. So an item is known by its value, and
// those that the host has dealt with are taken from the earlier list.

// storedList is a loop's list as a journal has it. An item's value is with its result, by which time its secrets are known.
type storedList struct {
	// Names are those of the items' parts.
	Names []string `json:"names"`
	// Retired are the numbers, in the keys of an include's tasks, of items that a mend has replaced.
	Retired []int `json:"retired,omitempty"`
}

// A List is the items of a loop in this run.
type List struct {
	Values []any
	// Dropped are the items that had failed or were in flight, and that the list has no more.
	Dropped []any

	storedList
	whole *Work // nil without a journal
	noted sync.Once
}

// Listed reports whether the work is a finished loop, which has its list even if that cannot be evaluated any more.
func (w *Work) Listed() bool { return w.Finished() && w.past.list != nil }

// List returns the items that a loop has to go through, if its list is now given. The work may be nil.
func (w *Work) List(given []any) *List {
	l := &List{Values: given, whole: w}
	if w == nil {
		return l
	}
	seen := map[string]int{}
	for _, item := range given {
		l.Names = append(l.Names, numbered(seen, w.j.digest(item)))
	}
	if w.past == nil || w.past.list == nil {
		return l
	}
	earlier := w.past.list.Names
	l.Retired = w.past.list.Retired
	if !slices.Equal(l.Names, earlier) && w.Finished() {
		l.mergeFinished(earlier)
	} else if !slices.Equal(l.Names, earlier) {
		l.mergeUnfinished(earlier)
	}
	l.note()
	for _, number := range l.Retired {
		w.j.excuse(w.about.Play, w.about.Host, w.about.Key+"/"+strconv.Itoa(number)+":")
	}
	return l
}

// mergeUnfinished brings back the finished items that have left the list, unless the task has been mended.
func (l *List) mergeUnfinished(earlier []string) {
	given := l.byName()
	var kept []string
	restores := false
	for _, name := range earlier {
		_, isGiven := given[name]
		switch past := l.whole.past.part(name); {
		case isGiven:
			kept = append(kept, name)
		case past == nil:
		case past.result == nil && (past.failed || past.inFlight()):
			l.Dropped = append(l.Dropped, l.stored(name))
		case past.result != nil && !l.whole.mended:
			kept = append(kept, name)
			restores = true
		}
	}
	if restores {
		l.become(append(kept, l.Names...), given)
	}
}

// mergeFinished keeps the items of a finished include as far as the host has got, but for one that has failed and left the list.
func (l *List) mergeFinished(earlier []string) {
	w := l.whole
	given := l.byName()
	if w.j.isPast(w.past) {
		l.become(earlier, given)
		return
	}
	latest := w.j.past.hosts[w.about.Host].latest
	current := -1
	text, _, _ := strings.Cut(strings.TrimPrefix(latest.key, w.past.key+"/"), ":")
	if number, err := strconv.Atoi(text); err == nil {
		current = number
	}
	var kept []string
	for i := 0; i < len(earlier) && l.Number(i) <= current; i++ {
		if _, isGiven := given[earlier[i]]; isGiven || l.Number(i) < current || !latest.failed {
			kept = append(kept, earlier[i])
			continue
		}
		l.Dropped = append(l.Dropped, l.stored(earlier[i]))
		l.Retired = append(slices.Clip(l.Retired), current)
	}
	l.become(append(kept, l.Names...), given)
	w.closed = w.closed && !w.Reloaded() // New items need their records.
}

func (l *List) byName() map[string]any {
	values := make(map[string]any, len(l.Names))
	for i, name := range l.Names {
		values[name] = l.Values[i]
	}
	return values
}

// become makes the list of the named items, each once. Their values are the given ones, or else the journal's.
func (l *List) become(names []string, given map[string]any) {
	l.Names = nil
	l.Values = nil
	taken := map[string]bool{}
	for _, name := range names {
		if taken[name] {
			continue
		}
		taken[name] = true
		item, isGiven := given[name]
		if !isGiven {
			item = l.stored(name)
		}
		l.Names = append(l.Names, name)
		l.Values = append(l.Values, item)
	}
}

// stored returns the value that the journal has for an item.
func (l *List) stored(name string) any {
	u := &unpacker{task: l.whole.definition.Name}
	if past := l.whole.past.part(name); past != nil && past.item != nil {
		return u.unpackJSON(past.item)
	}
	return u.missing(fmt.Errorf("the list of the task %q has lost an item, whose value the journal lacks", u.task))
}

// Number returns what stands for the i-th item in the keys of the tasks that it includes.
func (l *List) Number(i int) int {
	for _, retired := range l.Retired { // They rise.
		if retired <= i {
			i++
		}
	}
	return i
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
func (l *List) note() {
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

// isPast reports whether the host of a finished task has gone on beyond it and all that it includes.
func (j *Journal) isPast(task *entry) bool {
	latest := j.past.hosts[task.host].latest
	return latest != task && (latest.play != task.play || !strings.HasPrefix(latest.key, task.key+"/"))
}

// excuse lets a host go without the finished tasks whose keys have a prefix.
func (j *Journal) excuse(play int, host, prefix string) {
	for _, e := range j.past.course[playKey{play, host}] {
		if strings.HasPrefix(e.key, prefix) {
			e.claim(j.pass)
		}
	}
}
