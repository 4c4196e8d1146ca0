package playbook

import (
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/value/decode"
)

// gathersWithSetup is the last condition of a task that gathers facts. It holds, or else
// fails the task: ansible_facts_modules asks for modules whose facts drover would leave out.
type gathersWithSetup struct{}

func (gathersWithSetup) Holds(v action.Vars) (bool, error) {
	const name = "ansible_facts_modules"
	listed, _, err := scope.Of(v).Get(name)
	if err != nil || listed == nil {
		return true, err
	}
	for _, text := range decode.Texts(decode.Items(listed)) {
		if setting.Base.Find("FACTS_MODULES").Lacks(text) {
			return false, fmt.Errorf("%s names %s, but only setup gathers facts: run the module as a task", name, text)
		}
	}
	return true, nil
}

func (gathersWithSetup) String() string { return "ansible_facts_modules names only setup" }
