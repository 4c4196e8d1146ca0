package builtin

import "github.com/drover/drover/action"

func systemActions() []action.ActionPlugin {
	return []action.ActionPlugin{Getent{}, Setup{}}
}
