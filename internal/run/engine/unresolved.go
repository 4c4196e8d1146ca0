package engine

import (
	"context"
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// Ansible ends the run when it loads a task whose module is not there. Here such a task ends
// the run only if it runs, so that a role may name modules for systems that it is not on. One
// that is sure to run is found beforehand, so that the tasks before it do not leave work half done.

// checkModules returns an error if one of tasks is sure to run a module that is not there.
func (p *play) checkModules(ctx context.Context, parent *step, tasks []executor.Task) (err error) {
	r := p.run
	_, standard := r.Executor.(executor.Default)
	// The program's code may stand in for the module, and a run that starts midway may be past it.
	if !standard || len(r.Interceptors) > 0 || r.inventory.enclosure.standIn() != nil || r.StartAt != "" || r.journal.Resumes() {
		return nil
	}
	s := scope.New(ctx, &scope.Task{Cache: &r.templates})
	// This saves each host of an include the making of steps.
	if !namesUnresolved(s, tasks) {
		return nil
	}
	sure := true
	p.walk(parent, tasks, func(st *step) {
		if st.task.Include != nil || slices.Contains(endings, infoOf(st.task.Action).Steers) {
			sure = false
		}
		if sure && err == nil && st.task.When == nil && st.task.Loop == nil {
			err = unresolved(s, st.level)
		}
	})
	return err
}

// endings are the controls after which a host may not get to the next task.
var endings = []result.Control{result.EndHost, result.EndRole, result.EndBatch, result.EndPlay, result.RefreshInventory}

func namesUnresolved(s *scope.Scope, tasks []executor.Task) bool {
	for i := range tasks {
		block := tasks[i].Block
		if block != nil && (namesUnresolved(s, block.Tasks) || namesUnresolved(s, block.Always)) || unresolved(s, &tasks[i]) != nil {
			return true
		}
	}
	return false
}

func unresolved(s *scope.Scope, task *executor.Task) error {
	if call := authored.Of(task.Source).Call; call != nil {
		return call.Unresolved(s, task.Action)
	}
	return nil
}
