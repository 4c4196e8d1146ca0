package builtin

import (
	"cmp"
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/accounts"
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
		if !entry.Exists {
			out.Data = dataWithout(res, "gid system")
		}
	}
	return out, err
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
