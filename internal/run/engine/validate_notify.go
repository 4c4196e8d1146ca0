package engine

import (
	"fmt"
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
)

// validateNotify refuses a Notify, written in Go, that no handler of the play could answer.
// A playbook's is left to the run: roles name handlers that exist only where their
// task runs, and Ansible objects only once that task has changed something.
func validateNotify(p *executor.Play) error {
	all := slices.Concat(p.PreTasks, p.Tasks, p.PostTasks, p.Handlers)
	open := false // a handler may yet come, or get its name, during the run
	eachTask(all, func(t *executor.Task) { open = open || t.Include != nil })
	answered := map[string]bool{}
	handlers := slices.Clip(p.Handlers)
	eachTask(all, func(t *executor.Task) { handlers = append(handlers, handlersOf(t)...) })
	eachHandler(handlers, nil, func(t *executor.Task, role *authored.Role) {
		open = open || authored.Of(t.Source).NameIsTemplate(t.Name)
		for _, notice := range slices.Concat(handlerNames(t.Name, role), topicsOf(t.Listen, role)) {
			answered[notice] = true
		}
	})
	if open {
		return nil
	}
	var err error
	eachTask(all, func(t *executor.Task) {
		i := slices.IndexFunc(t.Notify, func(notice string) bool { return !answered[notice] })
		if i >= 0 && t.Source == nil && err == nil {
			err = fmt.Errorf("%s notifies %q, but no handler has that name or listens to it", taskLabel(t), t.Notify[i])
		}
	})
	return err
}

func taskLabel(t *executor.Task) string {
	switch {
	case t.Name != "":
		return fmt.Sprintf("the task %q", t.Name)
	case t.Action != nil:
		return fmt.Sprintf("a task with the action %s", infoOf(t.Action).Name)
	}
	return "a block"
}

// eachTask visits tasks and blocks at any depth.
func eachTask(tasks []executor.Task, visit func(*executor.Task)) {
	for i := range tasks {
		t := &tasks[i]
		visit(t)
		if b := t.Block; b != nil {
			eachTask(b.Tasks, visit)
			eachTask(b.Rescue, visit)
			eachTask(b.Always, visit)
			eachTask(b.Cleanup, visit)
		}
	}
}

// eachHandler visits the handlers in tasks, each with the role that it is in, or nil.
func eachHandler(tasks []executor.Task, around *authored.Role, visit func(*executor.Task, *authored.Role)) {
	for i := range tasks {
		t := &tasks[i]
		role := around
		if t.Source != nil {
			role = authored.Of(t.Source).Role
		}
		if t.Block != nil {
			eachHandler(t.Block.Tasks, role, visit)
		} else {
			visit(t, role)
		}
	}
}
