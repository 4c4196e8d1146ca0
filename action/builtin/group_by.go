package builtin

import (
	"context"
	"errors"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// GroupBy puts the host in a group, whose variables apply from the next task on.
type GroupBy struct {
	// Key names the group. Spaces become dashes.
	Key string `arg:"key,required"`
	// Parents are the groups that it goes under. Empty means "all".
	Parents []string
}

// Info implements [action.ActionPlugin].
func (GroupBy) Info() action.Info {
	return action.Info{Name: "group_by", Check: true, Pure: true, InOrder: true, Sets: action.SetsGroups}
}

// Returns implements [action.Typed].
func (GroupBy) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (g GroupBy) Run(_ context.Context, req *action.Request) (result.Outcome, error) {
	if g.Key == "" {
		return result.Outcome{}, errors.New("key is empty, and a group needs a name")
	}
	join := result.JoinGroup{Group: strings.ReplaceAll(g.Key, " ", "-")}
	for _, parent := range g.Parents {
		join.Parents = append(join.Parents, strings.ReplaceAll(parent, " ", "-"))
	}
	if len(join.Parents) == 0 {
		join.Parents = []string{"all"}
	}
	return result.Outcome{
		Changed: !inGroups(req.Vars, req.Host, append([]string{join.Group}, join.Parents...)),
		Data:    map[string]any{"add_group": join.Group, "parent_groups": join.Parents},
		Effects: []result.Effect{join},
	}, nil
}
