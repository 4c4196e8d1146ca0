package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/system/packages"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// PackageFacts sets the fact packages, which maps the name of each installed
// package to a list of [PackageFact]. Its result is a [FactsResult].
type PackageFacts struct {
	// Manager lists the managers to ask: "apt", "rpm" or "apk". The default, "auto", is all three.
	Manager []string
	// Strategy is "first", the default, to stop at a manager that has packages, or "all".
	Strategy string `arg:"strategy,choices=first|all"`
}

// PackageFact describes one installed package.
type PackageFact struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Source is the manager.
	Source string `json:"source"`
	// Arch is set by apt and rpm, Release by rpm and apk, Epoch by rpm, and Category and Origin by apt.
	Arch     string `json:"arch"`
	Release  string `json:"release"`
	Epoch    *int   `json:"epoch"`
	Category string `json:"category"`
	Origin   string `json:"origin"`
}

// Info implements [action.ActionPlugin].
func (PackageFacts) Info() action.Info {
	return action.Info{Name: "package_facts", Check: true, Sets: action.SetsFacts}
}

// Returns implements [action.Typed].
func (PackageFacts) Returns() FactsResult { return FactsResult{} }

// Run implements [action.ActionPlugin].
func (p PackageFacts) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	listed, err := packages.List(ctx, req.Conn, p.Manager, p.Strategy == "all")
	if err != nil {
		return result.Outcome{}, err
	}
	unset := map[string]string{"apt": "release epoch", "rpm": "category origin", "apk": "arch epoch category origin"}
	byName := map[string][]*value.Dict{}
	for _, fact := range listed {
		byName[fact.Name] = append(byName[fact.Name], dataWithout(PackageFact(fact), unset[fact.Source]))
	}
	return factsOutcome(map[string]any{"packages": byName}), nil
}
