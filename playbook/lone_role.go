package playbook

import (
	"context"
	"errors"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
)

// Role reads one role, with its dependencies, and returns it as a block for a play that is
// written in Go. name is as in a playbook that lies in the working directory, or at the top
// of FS: a folder in roles or on the RolesPath, a path, or the name of a collection's role.
//
// Set the role's variables in the task's Vars. Its handlers come with it, and inherit
// from the task as its tasks do. As with import_role, it runs each time that a host gets to it.
// Its defaults and variables are not seen by other tasks. A mistake in a file is an [*Error].
func (l *Loader) Role(ctx context.Context, name string) (executor.Task, error) {
	task, err := l.session().loneRole(ctx, name)
	// A mistake in the name itself is in no file.
	if placed, ok := errors.AsType[*yaml.Error](err); ok && placed.Pos == (yaml.Pos{}) {
		err = placed.Err
	}
	return task, public(err)
}

func (s *session) loneRole(ctx context.Context, name string) (executor.Task, error) {
	dir := s.abs(".")
	if err := s.prepare(); err != nil {
		return executor.Task{}, err
	}
	if err := s.finder.AddPlaybookDir(ctx, dir, false); err != nil {
		return executor.Task{}, err
	}
	defer s.finder.Loaded()
	p := s.newPlace(dir)
	p.expansion = newExpansion(s.maxEntries)
	p.project.Actions = p.standaloneAction
	args := roleArgs{Name: name, AllowDuplicates: true, RolespecValidate: true}
	tasks, err := p.useRole(ctx, roleRequest{roleArgs: args, node: &yaml.Node{}, included: true})
	if err != nil {
		return executor.Task{}, err
	}
	source := p.source(yaml.Pos{})
	source.Handlers = p.found.handlers
	return executor.Task{Name: name, Block: &executor.Block{Tasks: tasks}, Source: source}, nil
}
