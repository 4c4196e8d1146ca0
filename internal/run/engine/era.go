package engine

import (
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// A task has to see its vars_files as they are once all that came before it has ended. To spare it
// a look at the disk, the run counts eras. One begins with each play, and whenever a task ends that may
// have changed a file on the controller, or given others the time to. That is so of a task on any host,
// which may be the controller under another name. What was read in an era holds for all of it.

// era returns the earliest era whose files will do for the turn.
func (t *turn) era() int64 {
	r := t.batch.run
	switch {
	case t.within != nil:
		return r.era.Add(1) // The program's own code comes before each of its steps.
	case r.Forks == 1 || t.step.task.Throttle > 0 || t.step.source.Keywords[authored.Throttle] != nil:
		return r.era.Load() // The hosts of the step come one after another.
	}
	return t.claimedIn
}

// endEra is called when the turn's task has ended, before any other host can learn of that.
func (t *turn) endEra() {
	if !t.leftFilesAlone() {
		t.batch.run.era.Add(1)
	}
}

// leftFilesAlone reports whether the task only worked on variables, did not wait, and called none of the program's code.
func (t *turn) leftFilesAlone() bool {
	st := t.step
	task := t.scope.Task()
	switch t.batch.play.Strategy.(type) {
	case nil, strategy.Linear, strategy.Free, strategy.HostPinned, strategy.Rolling:
	default:
		return false
	}
	if st.source.Action == "" || task.Wrapped || len(t.batch.run.Interceptors) > 0 || task.Impure.Load() > 0 {
		return false
	}
	pauses := st.task.Loop != nil && st.task.Loop.Pause > 0 || st.source.Keywords[authored.Pause] != nil
	if pauses || st.task.Retry != nil || st.source.Keywords[authored.Retries] != nil {
		return false
	}
	if st.info.Kind == result.IncludeTask {
		return true
	}
	info := infoOf(st.task.Action)
	if info.Holds || info.Gate {
		return false
	}
	return info.Pure || info.Reloads || info.Steers != "" && info.Steers != result.RefreshInventory
}
