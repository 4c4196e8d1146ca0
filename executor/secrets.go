package executor

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/safety/credential"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// learnSecrets adds the secrets that an outcome brings, before any event shows it.
func (r *item) learnSecrets(out *result.Outcome) {
	secrets := r.scope.Task().Secrets
	secrets.Add(printed.TakeSecrets(out)...)
	for _, effect := range out.Effects {
		switch e := effect.(type) {
		case result.SetVars:
			credential.AddReferred(secrets, goVars(e.Vars))
		case result.AddHost:
			credential.AddReferred(secrets, goVars(e.Vars))
			secrets.Add(credential.Of(e.Dialer)...)
		}
	}
}

// limitFetches has the task's Timeout bound each wait for a secret or a plugin in what the item evaluates.
func (r *item) limitFetches() {
	if r.task.Timeout > 0 {
		r.scope = r.scope.Until(lifetime.WithTimeout(r.vars().Context(), r.task.Timeout))
	}
}

// goVars is a map as a layer of variables. It converts only those that are read.
type goVars map[string]any

func (vars goVars) Var(name string) (any, bool) {
	v, ok := vars[name]
	return value.Of(v), ok
}

func (vars goVars) Names() []string { return slices.Sorted(maps.Keys(vars)) }
