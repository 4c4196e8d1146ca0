package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// runBackEnd runs another action, which has the given options or refuses them.
func runBackEnd(ctx context.Context, req *action.Request, backEnd action.ActionPlugin, args map[string]any) (result.Outcome, error) {
	bound, err := action.Bind(backEnd, req.Vars, args)
	if err != nil {
		return result.Outcome{}, err
	}
	if req.Check && !bound.Info().Check {
		return notInCheckMode(bound), nil
	}
	return bound.Run(ctx, req)
}

// findBackEnd finds an action as the playbook would, or else among the built-in ones.
func findBackEnd(req *action.Request, name string) (action.ActionPlugin, bool) {
	if req.Actions != nil {
		if found, ok := req.Actions(name); ok {
			return found, true
		}
	}
	found, ok := Actions()[name]
	return found, ok
}
