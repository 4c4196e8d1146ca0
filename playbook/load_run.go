package playbook

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// This file has the variables of a run, as what is evaluated while loading sees them.

// runVariables are those that Ansible has while it loads, and drover only once a run has begun.
var runVariables = strings.Fields(`groups ansible_check_mode ansible_diff_mode ansible_forks ansible_verbosity ansible_run_tags
	ansible_skip_tags ansible_inventory_sources ansible_play_name ansible_play_hosts_all role_names ansible_role_names`)

// errNeedsItem is what a loop's variable fails with in a reading that is to serve all of the loop's items.
var errNeedsItem = errors.New("it depends on the loop's item")

// includeRun is what one reading of a run-time include takes from the run. It does not change.
type includeRun struct {
	known *value.Dict // the runVariables
	// loops names the variables of the include's loop and of those around it. item has them, unless it is nil.
	loops []string
	item  *value.Dict
}

// within returns the includeRun of an include inside r, which may be nil, whose variables are s.
func (r *includeRun) within(s *scope.Scope) *includeRun {
	inner := &includeRun{known: value.NewDict(), loops: scope.Dict{Dict: s.Locals()}.Names()}
	if r != nil {
		inner.loops = append(inner.loops, r.loops...)
	}
	for _, name := range runVariables {
		if v, ok := s.Var(name); ok {
			inner.known.Set(name, v)
		}
	}
	return inner
}

// forItem returns r with the values that its loops have in s.
func (r includeRun) forItem(s *scope.Scope) *includeRun {
	r.item = value.NewDict()
	for _, name := range r.loops {
		if v, ok := s.Var(name); ok {
			r.item.Set(name, v)
		}
	}
	return &r
}

// Var implements jinja.Vars, also for a nil r. What is not known fails, so that no default passes for it.
func (r *includeRun) Var(name string) (any, bool) {
	switch {
	case r == nil && slices.Contains(runVariables, name):
		return jinja.Broken{Err: fmt.Errorf("'%s' is not known until a run begins: include the file, or give it as an extra variable", name)}, true
	case r == nil:
		return nil, false
	case !slices.Contains(r.loops, name):
		return r.known.GetString(name)
	case r.item == nil:
		return jinja.Broken{Err: errNeedsItem}, true
	}
	return r.item.GetString(name)
}

// Names implements jinja.Vars. It lists none, so that a template may go through all variables.
func (*includeRun) Names() []string { return nil }
