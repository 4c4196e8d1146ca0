package executor

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/safety/credential"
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

// goVars is a map as a layer of variables. It converts only those that are read.
type goVars map[string]any

func (vars goVars) Var(name string) (any, bool) {
	v, ok := vars[name]
	return value.Of(v), ok
}

func (vars goVars) Names() []string { return slices.Sorted(maps.Keys(vars)) }
