package builtin

import (
	"cmp"
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/accounts"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/result"
)

// Group manages a group of accounts on Linux. Its result is a [GroupResult].
type Group struct {
	Name string `arg:"name,required"`
	// State is [Present], the default, or [Absent].
	State State `arg:"state,choices=present|absent"`
	GID   *int  `arg:"gid"`
	// NonUnique allows a GID that another group has.
	NonUnique bool
	// System, GIDMin and GIDMax choose the range of a new group's id.
	System bool
	GIDMin *int `arg:"gid_min"`
	GIDMax *int `arg:"gid_max"`
	// Force removes a group even if it is a user's primary one.
	Force bool
	// Local is refused if it is set.
	Local bool
}

// GroupResult is what [Group] registers.
//
// From drover.Do and action.Call it always has Name, and State unless the action failed. GID is -1 if
// there is none, as after a failure. A group that check mode predicts has the one that was asked for.
type GroupResult struct {
	result.Verdict
	Name   string `json:"name"`
	State  State  `json:"state"`
	GID    int    `json:"gid"`
	System bool   `json:"system"`
}

// Info implements [action.ActionPlugin].
func (Group) Info() action.Info { return action.Info{Name: "group", Check: true} }

// Returns implements [action.Typed].
func (Group) Returns() GroupResult { return GroupResult{} }

// Run implements [action.ActionPlugin].
func (g Group) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	out, err := g.options().Converge(ctx, req)
	if entry, ok := out.Data.(accounts.GroupEntry); ok {
		res := GroupResult{Name: g.Name, State: cmp.Or(g.State, Present), GID: entry.GID, System: g.System}
		out.Data = res
		if entry.Exists {
			return out, err
		}
		out.Data = dataWithout(res, "gid system")
	}
	out.Data = typed.WithUnregistered(out.Data, g.unregistered(err))
	return out, err
}

// unregistered returns what a GroupResult has where Ansible registers nothing.
func (g Group) unregistered(err error) map[string]any {
	members, present := accountMembers(g.Name, g.State, err)
	members["gid"] = noID
	if !present {
		return members
	}
	members["system"] = g.System
	if g.GID != nil {
		members["gid"] = *g.GID
	}
	return members
}

func (g Group) options() accounts.Group {
	return accounts.Group{
		Name:      g.Name,
		State:     option.State(g.State),
		GID:       g.GID,
		NonUnique: g.NonUnique,
		System:    g.System,
		GIDMin:    g.GIDMin,
		GIDMax:    g.GIDMax,
		Force:     g.Force,
		Local:     g.Local,
	}
}
