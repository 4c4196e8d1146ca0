package accounts

import (
	"context"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/ability"
)

// ReadGroup implements [ability.Accounts].
func (p *posix) ReadGroup(ctx context.Context, name string) (ability.GroupState, error) {
	said, err := probe.Run(ctx, p.conn, getentFunction+accountTools+observeGroup(name))
	p.noteTools(said)
	return p.groupState(name, said), err
}

// ChangeGroup implements [ability.Accounts].
func (p *posix) ChangeGroup(ctx context.Context, name string, c ability.GroupChange) (ability.GroupState, error) {
	var script system.Script
	script.Run(append(p.groupCommand(c), name)...)
	said, err := script.Apply(ctx, p.conn, getentFunction, observeGroup(name))
	return p.groupState(name, said), err
}

func observeGroup(name string) string {
	return "say group; lookup_name group " + quote.Word(name) + ` && printf %s "$_found"` + "\n"
}

func (p *posix) groupState(name string, said probe.Answers) ability.GroupState {
	state := ability.GroupState{Tools: p.tools}
	if fields := accountEntry(said["group"], name, 3); fields != nil {
		state.Exists = true
		state.GID = accountID(fields[2])
	}
	return state
}

// groupCommand lacks only the group's name.
func (p *posix) groupCommand(c ability.GroupChange) []string {
	var argv system.Flags
	switch {
	case c.Remove && p.busyBox():
		return []string{"delgroup"}
	case c.Remove:
		argv = system.Flags{"groupdel"}
		argv.When(c.Force, "-f")
	case c.Add && p.busyBox():
		argv = system.Flags{"addgroup"}
		argv.Number("-g", "", c.GID)
		argv.When(c.System, "-S")
	case c.Add:
		argv = system.Flags{"groupadd"}
		argv.Number("-g", "", c.GID)
		argv.When(c.NonUnique, "-o")
		argv.When(c.System, "-r")
		argv.Number("-K", "GID_MIN=", c.GIDMin)
		argv.Number("-K", "GID_MAX=", c.GIDMax)
	default:
		argv = system.Flags{"groupmod"}
		argv.Number("-g", "", c.GID)
		argv.When(c.NonUnique, "-o")
	}
	return append(argv, "--")
}
