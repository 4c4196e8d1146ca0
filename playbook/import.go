package playbook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/value"
)

// staticImport replaces an import with a block of what it names. p is inside the import.
func (p *place) staticImport(ctx context.Context, f *fields, c *call, t executor.Task) (executor.Task, error) {
	if t.Loop != nil {
		instead := strings.Replace(c.name, "import_", "include_", 1)
		return t, f.node.Errorf("You cannot use loops on '%s' statements. You should use '%s' instead", c.name, instead)
	}
	if applied(f, c) != nil {
		return t, c.node.Errorf("Invalid options for %s: apply", c.name)
	}
	p.warnUnused(f, c.name, "register until retries delay async poll changed_when failed_when listen")
	in, err := readInclusion(c)
	if err != nil {
		return t, err
	}
	args, err := p.static(ctx, c.node, in.args)
	if err != nil {
		return t, err
	}
	t.Block = &executor.Block{}
	if in.isRole {
		t.Block.Tasks, err = p.importRole(ctx, f, args)
	} else {
		t.Block.Tasks, err = p.importTasks(ctx, args)
	}
	return t, at(c.node, err)
}

func (p *place) importTasks(ctx context.Context, resolved any) ([]executor.Task, error) {
	args, err := decodeArgs(tasksArgs{}, resolved)
	if err != nil {
		return nil, err
	}
	file, err := p.findTasks(args.File, true)
	if err != nil {
		return nil, err
	}
	if slices.Contains(p.imports, file) {
		return nil, fmt.Errorf("a task file imports itself: %s", strings.Join(append(p.imports, file), " -> "))
	}
	return p.namedTasks(ctx, args.File, file)
}

func (p *place) importRole(ctx context.Context, f *fields, resolved any) ([]executor.Task, error) {
	if p.handlers {
		return nil, errors.New("Using a role as a handler is not supported")
	}
	args, err := decodeArgs(roleArgs{Public: !p.Config.PrivateRoleVars, AllowDuplicates: true, RolespecValidate: true}, resolved)
	if err != nil {
		return nil, err
	}
	// Imports of a role with different vars count as different uses of it.
	vars, _ := f.get("vars").Value().(*value.Dict)
	return p.useRole(ctx, roleRequest{roleArgs: args, node: f.node, included: true, identity: vars, taskVars: vars})
}
