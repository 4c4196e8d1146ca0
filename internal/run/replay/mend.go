package replay

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/journal"
)

// A task has no name that outlasts an edit. This file tells whether one is what an earlier run knew in another form.

// unfinished returns what an earlier run has done of a task, which may have been moved or mended since.
func (j *Journal) unfinished(at Place, d *Definition) *entry {
	if host := j.past.hosts[at.Host]; host != nil {
		if e := host.tasks[definedTask{at.Play, at.Key, d.digest}]; e != nil {
			return e
		}
	}
	isMoved := func(e *entry) bool { return e.digest == d.digest && slices.Equal(itemsIn(e.key), itemsIn(at.Key)) }
	isMended := func(e *entry) bool {
		isAlike := path.Dir(e.key) == path.Dir(at.Key) && d.resembles(j.past.definitions[e.digest])
		return (isAlike || j.takesPlaceOf(e, at, d)) && !comesLater(e, at)
	}
	for _, fits := range [...]func(*entry) bool{isMoved, isMended} {
		for _, e := range j.past.open[playKey{at.Play, at.Host}] {
			if e.met.Load() != j.pass && fits(e) {
				return e
			}
		}
	}
	return nil
}

// itemsIn returns the items of the includes around the task with that key. Each is a name, its count and the inclusion's tag.
func itemsIn(key string) []string {
	return slices.DeleteFunc(strings.Split(key, "/"), func(part string) bool { return strings.Count(part, ":") < 2 })
}

// takesPlaceOf reports whether a task stands where e did, with its name or else with its action and as many tasks after it.
func (j *Journal) takesPlaceOf(e *entry, at Place, d *Definition) bool {
	earlier := j.past.definitions[e.digest]
	if earlier == nil || e.key != at.Key {
		return false
	}
	isNamed := d.Parts["name"] != "" && d.Parts["name"] == earlier.Parts["name"]
	return isNamed || e.left == at.Left && d.Parts["action"] == earlier.Parts["action"]
}

func comesLater(e *entry, at Place) bool {
	return at.ComesLater(func(later *Definition) bool { return later.digest == e.digest })
}

// mayDiffer reports whether a finished task may now have the definition d.
func (j *Journal) mayDiffer(past *entry, at Place, d *Definition) bool {
	if !j.takesPlaceOf(past, at, d) || comesLater(past, at) {
		return false
	}
	// The task has failed elsewhere, or a task that it includes has.
	onlyItems := slices.Equal(differing(j.past.definitions[past.digest].Parts, d.Parts), []string{"loop"})
	return j.past.toMend[playKey{past.play, past.digest}] || onlyItems && past.list != nil && j.past.troubled[playKey{past.play, past.key}]
}

// changed returns the error for a finished task whose place now has the definition d.
func (j *Journal) changed(past *entry, d *Definition) error {
	earlier := j.past.definitions[past.digest]
	if !d.resembles(earlier) {
		return fmt.Errorf("%w: %s had finished the task %q, and the task %q is in its place now", journal.ErrDiffers, past.host, j.nameOf(past), d.Name)
	}
	keywords := strings.Join(differing(earlier.Parts, d.Parts), ", ")
	return fmt.Errorf("%w: %s had finished the task %q, which has changed in: %s", journal.ErrDiffers, past.host, earlier.Name, keywords)
}
