package accounts

import (
	"cmp"
	"context"
	"errors"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/internal/run/ability"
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
	accounts, err := of(ctx, req.Conn)
	if err != nil {
		return result.Outcome{}, err
	}
	state, err := accounts.ReadGroup(ctx, g.Name)
	if err = cmp.Or(err, needTools("group", state.Tools)); err != nil {
		return result.Outcome{}, err
	}
	var plan system.Plan
	change, err := g.plan(&plan, state)
	if err != nil {
		return result.Outcome{}, err
	}
	if req.Check && (change.Add || change.Remove) {
		return plan.Outcome(g.Name, nil), nil
	}
	if plan.Changed && !req.Check {
		if state, err = accounts.ChangeGroup(ctx, g.Name, change); err != nil {
			return result.Outcome{Data: map[string]any{"name": g.Name}}, err
		}
	}
	return plan.Outcome(g.Name, GroupEntry{Exists: state.Exists, GID: state.GID}), nil
}

// plan returns the change that is needed, if any, and notes it.
func (g Group) plan(plan *system.Plan, state ability.GroupState) (change ability.GroupChange, _ error) {
	var beyondBusyBox map[string]bool
	switch {
	case g.State == option.Absent && state.Exists:
		plan.Note("state", option.Present, option.Absent)
		change = ability.GroupChange{Remove: true, Force: g.Force}
		beyondBusyBox = map[string]bool{"force": g.Force}
	case g.State != option.Absent && !state.Exists:
		plan.Note("state", option.Absent, option.Present)
		change = ability.GroupChange{Add: true, GID: g.GID, GIDMin: g.GIDMin, GIDMax: g.GIDMax, NonUnique: g.NonUnique, System: g.System}
		beyondBusyBox = map[string]bool{"non_unique": g.NonUnique, "gid_min": g.GIDMin != nil, "gid_max": g.GIDMax != nil}
	case g.State != option.Absent && g.GID != nil && *g.GID != state.GID:
		plan.Note("gid", state.GID, *g.GID)
		change = ability.GroupChange{GID: g.GID, NonUnique: g.NonUnique}
		beyondBusyBox = map[string]bool{"gid": true}
	}
	return change, refuseOnBusyBox("group", state.Tools, beyondBusyBox)
}
