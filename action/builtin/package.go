package builtin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/hostfacts"
	"github.com/drover/drover/result"
)

// Package manages packages through the action that is named after the target's
// package manager, such as [Apt], and has that action's result.
type Package struct {
	Name []string
	// State is [Present], [Absent], or another that the back end takes, such as [Latest].
	State State
	// Use names the back end. The default, "auto", is the variable
	// ansible_package_use, or else the fact pkg_mgr.
	Use string
	// Options go to the back end as they are.
	Options map[string]any `arg:"options,rest"`

	record
}

// Info implements [action.ActionPlugin].
func (Package) Info() action.Info { return action.Info{Name: "package", Check: true} }

// Returns implements [action.Typed].
func (Package) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (p Package) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	manager, err := p.manager(ctx, req)
	if err != nil {
		return result.Outcome{}, err
	}
	backEnd, ok, err := packageBackEnd(ctx, req, manager)
	if err != nil {
		return result.Outcome{}, err
	}
	if !ok || backEnd.Info().Name == "package" {
		return result.Outcome{}, fmt.Errorf("Could not find a matching action for the %q package manager.", manager)
	}
	args := map[string]any{}
	maps.Copy(args, p.Options)
	if p.Name != nil {
		args["name"] = p.Name
	}
	if state := given(p.record, "state", string(p.State)); state != nil {
		args["state"] = *state
	}
	return runBackEnd(ctx, req, backEnd, args)
}

func (p Package) manager(ctx context.Context, req *action.Request) (string, error) {
	if p.Use != "" && p.Use != "auto" {
		return p.Use, nil
	}
	chosen, err := action.Get[string](req.Vars, "ansible_package_use")
	if err != nil && !errors.Is(err, action.ErrUndefined) || chosen != "" && chosen != "auto" {
		return chosen, err
	}
	found, err := factsLookUp(ctx, req, "pkg_mgr")
	if err == nil && !slices.Contains(hostfacts.PackageManagers(), found) { // A host must not pick just any action.
		err = fmt.Errorf("Could not detect a package manager (pkg_mgr is %q). Name one with the use option.", found)
	}
	return found, err
}
