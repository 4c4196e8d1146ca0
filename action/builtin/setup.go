package builtin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/hostfacts"
	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/result"
)

// Setup gathers facts about the target in one round trip; docs/facts.md lists them.
// Its result is a [FactsResult].
type Setup struct {
	// GatherSubset names the groups of facts to gather, or with "!" to leave out. The default is "all".
	GatherSubset []string
	// Filter keeps only the facts whose names match one of these glob patterns.
	Filter []string
	// FactPath is the folder of *.fact files. The default is /etc/ansible/facts.d.
	FactPath string
	// GatherTimeout bounds each wait for the resolver or a network file system. The default is 10 seconds.
	GatherTimeout time.Duration
}

// FactsResult is what [Setup], [Getent], [PackageFacts] and [ServiceFacts] register.
type FactsResult struct {
	result.Verdict
	Facts map[string]any `json:"ansible_facts"`
}

// Info implements [action.ActionPlugin].
func (Setup) Info() action.Info { return action.Info{Name: "setup", Check: true, Gathers: true} }

// Returns implements [action.Typed].
func (Setup) Returns() FactsResult { return FactsResult{} }

// Run implements [action.ActionPlugin].
func (s Setup) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if len(s.GatherSubset) == 0 {
		s.GatherSubset = []string{"all"}
	}
	found, warnings, err := s.gather(ctx, req)
	if errors.Is(err, hostfacts.ErrForeign) {
		err = unsupported(s, "gather_subset", err.Error())
	}
	if err != nil {
		return result.Outcome{}, err
	}
	named := map[string]any{"gather_subset": s.GatherSubset, "module_setup": true}
	for name, fact := range found {
		named["ansible_"+name] = fact
	}
	maps.DeleteFunc(named, func(name string, _ any) bool { return !s.keeps(name) })
	out := factsOutcome(named)
	out.Warnings = warnings
	return out, nil
}

func (s Setup) gather(ctx context.Context, req *action.Request) (hostfacts.Facts, []string, error) {
	opts := hostfacts.Options{
		Subsets: s.GatherSubset, LocalDir: cmp.Or(s.FactPath, "/etc/ansible/facts.d"), Timeout: cmp.Or(max(s.GatherTimeout, 0), 10*time.Second),
		Resolve: s.keeps("ansible_fqdn") || s.keeps("ansible_domain"),
	}
	if req.Target == req.Host {
		opts.Python, _ = action.Get[string](req.Vars, "ansible_python_interpreter")
	}
	return hostfacts.Gather(ctx, req.Conn, opts)
}

// keeps applies Filter, whose patterns need not start with "ansible_".
func (s Setup) keeps(name string) bool {
	return len(s.Filter) == 0 || slices.ContainsFunc(s.Filter, func(pattern string) bool {
		return pattern == "" || glob.Match(pattern, name) || glob.Match("ansible_"+pattern, name)
	})
}

func factsOutcome(found map[string]any) result.Outcome {
	return result.Outcome{Data: FactsResult{Facts: found}, Effects: []result.Effect{result.SetFacts{Facts: found}}}
}

// factsLookUp returns one of the target's facts: the one gathered earlier, if the
// task is not delegated, or else a fresh one.
func factsLookUp(ctx context.Context, req *action.Request, name string) (string, error) {
	if known, err := action.Get[string](req.Vars, "ansible_facts", name); err == nil && req.Target == req.Host {
		return known, nil
	}
	found, _, err := Setup{GatherSubset: []string{"!all", "!min", name}, Filter: []string{name}}.gather(ctx, req)
	fact, _ := found[name].(string)
	return fact, err
}
