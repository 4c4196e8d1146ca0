package builtin

import "github.com/drover/drover/action"

func systemActions() []action.ActionPlugin {
	return []action.ActionPlugin{
		Apt{}, Getent{}, Group{}, Package{}, PackageFacts{}, Service{}, ServiceFacts{}, Setup{}, SystemdService{}, User{},
	}
}
