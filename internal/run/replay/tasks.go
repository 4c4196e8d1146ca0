package replay

import "slices"

// A Place is where a host is about to run a task.
type Place struct {
	Play      int
	Host, Key string
	// Left is how many tasks follow it in its list.
	Left int
	// Batch is the batch's number if the host runs the task for all of it, and otherwise 0.
	Batch int
	// Stopped says that the host is out of the run, and only finishes what it has to.
	Stopped bool
	// Undoes is the key of the block whose cleanup the task is, if that block was cut short.
	Undoes string
	// ComesLater reports whether a task that is still ahead of the host has a definition for which same holds.
	ComesLater func(same func(*Definition) bool) bool
}

// Task returns the work of a task. It is an error if the journal has another that is finished in its place.
func (j *Journal) Task(at Place, d *Definition) (*Work, error) {
	if runner := j.Runner(at.Play, at.Batch, at.Key); runner != "" {
		at.Host = runner
	}
	w := &Work{j: j, definition: d, undoes: at.Undoes, known: j.secretsKnown(), about: record{
		Play: at.Play, Host: at.Host, Key: at.Key, Digest: d.digest, Left: at.Left, Batch: at.Batch, Stopped: at.Stopped,
	}}
	w.task = w
	past := j.past.finished[taskKey{at.Play, at.Host, at.Key}]
	switch {
	case past == nil:
		past = j.unfinished(at, d)
	case past.digest != d.digest && !j.mayDiffer(past, at, d):
		return nil, j.changed(past, d)
	}
	w.continues(past)
	w.mended = past != nil && past.digest != d.digest
	// A result stays that of the task which gave it. That of an include is made anew.
	if past != nil && (past.key != at.Key || w.mended) && (past.result == nil || past.result.Reloads) {
		adopt := w.record(kindAdopt)
		adopt.Was = &was{past.key, past.digest}
		j.noteContext(d)
		j.note(adopt)
	}
	if w.mended {
		w.job = "" // Its result would not be this task's.
	}
	return w, nil
}

func (j *Journal) nameOf(task *entry) string {
	if d := j.past.definitions[task.digest]; d != nil {
		return d.Name
	}
	return task.key
}

// Runner returns the host that has begun a task for a whole batch, or "" if none has.
func (j *Journal) Runner(play, batch int, key string) string {
	if e := j.past.shared[batchKey{play, batch, key}]; e != nil {
		return e.host
	}
	return ""
}

// FinishedForAll reports whether a host has finished a task for a whole batch.
func (j *Journal) FinishedForAll(play, batch int, key string) bool {
	e := j.past.shared[batchKey{play, batch, key}]
	return e != nil && e.result != nil
}

// Awaits reports whether a host has a finished task with that key, which this pass has not got to.
func (j *Journal) Awaits(play int, host, key string) bool {
	e := j.past.finished[taskKey{play, host, key}]
	return e != nil && e.met.Load() != j.pass
}

// AwaitsAny reports whether this pass has yet to get to the last task that a host had finished in a play.
func (j *Journal) AwaitsAny(play int, host string) bool {
	course := j.past.course[playKey{play, host}]
	return len(course) > 0 && course[len(course)-1].met.Load() != j.pass
}

// Unmet names the first task that a host had finished in a play, and that this pass has not got to.
func (j *Journal) Unmet(play int, host string) (name string, found bool) {
	for _, e := range j.past.course[playKey{play, host}] {
		if e.met.Load() != j.pass {
			return j.nameOf(e), true
		}
	}
	return "", false
}

// NoteMove records that a host has been moved from the task with that key.
// A move that stops the host is made again only if its failure was cleared.
func (j *Journal) NoteMove(play int, host, key string, move Move, stops bool) {
	j.note(&record{Kind: kindMove, Play: play, Host: host, Key: key, Move: &move, Stops: stops})
}

// TakeMove returns the next move that an earlier run made of a host from the task with that key, or nil.
func (j *Journal) TakeMove(play int, host, key string) *Move {
	for _, e := range j.past.moves[playKey{play, host}] {
		if e.key == key && !j.Awaits(play, host, key) && e.claim(j.pass) {
			return e.move
		}
	}
	return nil
}

// KeepsCourse reports whether the journal tells what the work, which is finished, has done to a
// host: it has a move for that, or a task that the host has begun since and finished.
func (w *Work) KeepsCourse(host string) bool {
	at := playKey{w.about.Play, host}
	if course := w.j.past.course[at]; len(course) > 0 && course[len(course)-1].first > w.past.last {
		return true
	}
	return slices.ContainsFunc(w.j.past.moves[at], func(e *entry) bool { return e.move.By == w.about.Key })
}
