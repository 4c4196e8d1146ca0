package accounts

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/result"
)

// A Group is a group as it is wanted. Its fields are those of builtin.Group.
type Group struct {
	Name      string
	State     option.State
	GID       *int
	NonUnique bool
	System    bool
	GIDMin    *int
	GIDMax    *int
	Force     bool
	Local     bool
}

// A GroupEntry is a group as it is after the task. It is the Data of an outcome, unless
// that is a failure or predicts that the group would be made or removed.
type GroupEntry struct {
	Exists bool
	GID    int
}

// Converge makes the group so or, in check mode, predicts that.
func (g Group) Converge(ctx context.Context, req *action.Request) (result.Outcome, error) {
	switch {
	case g.Local:
		return result.Outcome{}, option.Refuse("group", "local", "")
	case g.NonUnique && g.GID == nil:
		return result.Outcome{}, errors.New("non_unique needs gid")
	}
	observe := "say group; entries group " + quote.Word(g.Name) + "\n"
	said, err := probe.Run(ctx, req.Conn, getentFunction+accountTools+observe)
	if err != nil {
		return result.Outcome{}, err
	}
	plan, err := g.plan(said)
	if err != nil {
		return result.Outcome{}, err
	}
	if exists := accountEntry(said["group"], g.Name, 3) != nil; req.Check && exists == (g.State == option.Absent) {
		return plan.Outcome(g.Name, nil), nil
	}
	if plan.Changed && !req.Check {
		if said, err = plan.Apply(ctx, req, getentFunction, observe); err != nil {
			return result.Outcome{Data: map[string]any{"name": g.Name}}, err
		}
	}
	return plan.Outcome(g.Name, g.entry(said)), nil
}

func (g Group) entry(said probe.Answers) GroupEntry {
	fields := accountEntry(said["group"], g.Name, 3)
	if fields == nil {
		return GroupEntry{}
	}
	return GroupEntry{Exists: true, GID: accountID(fields[2])}
}

func (g Group) plan(said probe.Answers) (*system.Plan, error) {
	busyBox, err := usesBusyBox("group", said)
	if err != nil {
		return nil, err
	}
	plan := new(system.Plan)
	entry := accountEntry(said["group"], g.Name, 3)
	var argv system.Flags
	var beyondBusyBox map[string]bool
	switch {
	case g.State == option.Absent && entry != nil:
		plan.Note("state", option.Present, option.Absent)
		argv = system.Flags{"groupdel"}
		beyondBusyBox = map[string]bool{"force": g.Force}
		argv.When(g.Force, "-f")
	case g.State != option.Absent && entry == nil:
		plan.Note("state", option.Absent, option.Present)
		argv = g.addition(busyBox)
		beyondBusyBox = map[string]bool{"non_unique": g.NonUnique, "gid_min": g.GIDMin != nil, "gid_max": g.GIDMax != nil}
	case g.State != option.Absent && g.GID != nil && *g.GID != accountID(entry[2]):
		plan.Note("gid", entry[2], *g.GID)
		argv = system.Flags{"groupmod", "-g", fmt.Sprint(*g.GID)}
		beyondBusyBox = map[string]bool{"gid": true}
		argv.When(g.NonUnique, "-o")
	default:
		return plan, nil
	}
	if busyBox {
		argv[0] = strings.TrimPrefix(argv[0], "group") + "group" // addgroup, delgroup
		err = refuseOnBusyBox("group", beyondBusyBox)
	}
	argv.When(!busyBox || argv[0] != "delgroup", "--")
	plan.Run(append(argv, g.Name)...)
	return plan, err
}

func (g Group) addition(busyBox bool) system.Flags {
	argv := system.Flags{"groupadd"}
	argv.Number("-g", "", g.GID)
	argv.When(g.NonUnique, "-o")
	argv.When(g.System && busyBox, "-S")
	argv.When(g.System && !busyBox, "-r")
	argv.Number("-K", "GID_MIN=", g.GIDMin)
	argv.Number("-K", "GID_MAX=", g.GIDMax)
	return argv
}
