// Package playsource holds what a playbook says of a play beyond its fields, and turns
// the play's own keywords into those fields. The loader does that for the keywords that
// are literal, and the engine for those that are templates, when the play starts.
package playsource

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/strategy"
)

// Play is the source of a play.
type Play struct {
	// Root is the source of the keywords that the play's tasks inherit. It has the position too.
	Root *authored.Task
	// Keywords holds those of the play's own keywords that are templates.
	Keywords authored.Keywords
	// Hosts is the text that the Hosts field was given.
	Hosts string
	// Strategy finds the strategy that a template names.
	Strategy func(name string) (strategy.Strategy, error)
	// Blame gives an error in a keyword the play's place in its file.
	Blame func(err error) error
	// Roles are those that the whole play sees from its start.
	Roles []*authored.Role
	// Gather is the task that gathers facts, less its action.
	Gather executor.Task
	// GatherOnce passes over hosts whose facts the run has gathered.
	GatherOnce bool
	// OpensPlaybook marks the first play of a playbook, which starts only if no host has been lost.
	OpensPlaybook bool
	// FactsApart leaves facts in ansible_facts, and makes no variables of them.
	FactsApart bool
	// PatternMismatch is "error" or "ignore" if a host pattern that matches nothing is not to give a warning.
	PatternMismatch string
	// Prompt asks for vars_prompt's variables.
	Prompt func(ctx context.Context, s *scope.Scope, extra *value.Dict, ask action.Prompter) (*value.Dict, error)
	// VarsFiles returns the variables of vars_files, whose names may depend on the host.
	// naming gives the scope of those names, which has the files read so far.
	// What was read for the same era of the run, or a later one, will do. Era zero reads anew.
	VarsFiles func(era int64, naming func(fromFiles jinja.Vars) *scope.Scope) (jinja.Vars, error)
	// VarsDir reads the group_vars and host_vars beside the playbook.
	VarsDir authored.VarsDir
}

// String returns the play's position.
func (p *Play) String() string { return p.Root.String() }
