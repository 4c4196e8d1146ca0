package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/system/services"
	"github.com/drover/drover/result"
)

// ServiceFacts sets the fact services, which maps the names of systemd's services
// and of init scripts to a [ServiceFact]. Its result is a [FactsResult].
type ServiceFacts struct{}

// ServiceFact describes one service.
type ServiceFact struct {
	Name string `json:"name"`
	// State is "running" or "stopped", or systemd's word for a unit that is not loaded.
	State string `json:"state"`
	// Status is systemd's: "enabled", "disabled", "static", "masked", "failed", "not-found" and so on.
	Status string `json:"status,omitempty"`
	// Source is "systemd" or "sysv".
	Source string `json:"source"`
}

// Info implements [action.ActionPlugin].
func (ServiceFacts) Info() action.Info {
	return action.Info{Name: "service_facts", Check: true, Sets: action.SetsFacts}
}

// Returns implements [action.Typed].
func (ServiceFacts) Returns() FactsResult { return FactsResult{} }

// Run implements [action.ActionPlugin].
func (ServiceFacts) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	listed, err := services.List(ctx, req.Conn)
	if err != nil {
		return result.Outcome{}, err
	}
	if len(listed) == 0 {
		return result.Outcome{Skipped: true, Msg: "no services were found", Prediction: &result.Prediction{}}, nil
	}
	facts := make(map[string]ServiceFact, len(listed))
	for name, fact := range listed {
		facts[name] = ServiceFact(fact)
	}
	return factsOutcome(map[string]any{"services": facts}), nil
}
