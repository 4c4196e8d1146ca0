package engine

import (
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/safety/credential"
	"github.com/drover/drover/inventory"
)

// A target's passwords are certain only when a task connects to it, and route adds
// them then. What follows finds them sooner, since any task can print a variable.

// learnGiven adds the passwords that the program gave to the run.
func (r *run) learnGiven(inv inventory.Inventory, plays []executor.Play) {
	credential.AddWritten(&r.secrets, scope.Dict{Dict: r.extra})
	r.secrets.Add(credential.Of(inv.Localhost)...)
	for _, h := range inv.Hosts {
		r.secrets.Add(credential.Of(h.Dialer)...)
		credential.AddWritten(&r.secrets, scope.Dict{Dict: r.inventory.graph.Host(h.Name).Vars})
	}
	for _, g := range r.inventory.graph.Groups() {
		credential.AddWritten(&r.secrets, scope.Dict{Dict: g.Vars})
	}
	for _, p := range plays {
		r.secrets.Add(credential.Of(p.Become)...)
		eachTask(slices.Concat(p.PreTasks, p.Tasks, p.PostTasks, p.Handlers), func(t *executor.Task) {
			r.secrets.Add(credential.Of(t.Become)...)
		})
	}
}
