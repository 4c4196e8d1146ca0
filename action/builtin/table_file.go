package builtin

import "github.com/drover/drover/action"

func fileActions() []action.ActionPlugin {
	return []action.ActionPlugin{
		Command{}, Ping{}, Raw{}, Shell{},
	}
}
