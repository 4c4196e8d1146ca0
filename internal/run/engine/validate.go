package engine

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/playsource"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/inventory"
)

// maxNesting bounds blocks within blocks, and includes within includes.
const maxNesting = 200

// rule is a mistake and whether it was made.
type rule struct {
	broken bool
	msg    string
}

func firstBroken(rules ...rule) error {
	for _, r := range rules {
		if r.broken {
			return errors.New(r.msg)
		}
	}
	return nil
}

// validate refuses what is wrong with the input whatever the hosts are like.
func (r *run) validate(inv inventory.Inventory, plays []executor.Play) error {
	syntax := r.newSyntaxCheck()
	err := firstBroken(
		rule{r.Forks < 0, fmt.Sprintf("Forks is negative (%d)", r.Forks)},
		rule{r.MaxOutput < 0, "MaxOutput is negative"},
		rule{r.CleanupTimeout < 0, "CleanupTimeout is negative"},
		rule{r.Queue.Size < 0 || r.Queue.Grace < 0, "Queue has a negative size or grace period"},
		rule{slices.Contains(r.Callbacks, nil), "one of the Callbacks is nil"},
		rule{slices.ContainsFunc(r.Interceptors, func(i executor.Interceptor) bool { return i == nil }), "one of the Interceptors is nil"},
		rule{holdsNil(r.Filters) || holdsNil(r.Tests) || holdsNil(r.Lookups), "one of the Filters, Tests or Lookups is nil"},
		rule{r.Journal == nil && (r.JournalKey != nil || r.InFlight != nil || r.ResumeAt != ""), "JournalKey, ResumeAt and InFlight need a Journal"},
		rule{holdsFunc(r.ExtraVars), "ExtraVars " + funcVar},
	)
	err = cmp.Or(err, syntax.parts(part{"ExtraVars", r.ExtraVars}))
	if err != nil {
		return fmt.Errorf("runner: %w", err)
	}
	for i, p := range plays {
		if err := validatePlay(&p, syntax); err != nil {
			return fmt.Errorf("%s: %w", describe("play", i, p.Name, p.Source), err)
		}
	}
	return syntax.inventory(inv)
}

func (r *run) newSyntaxCheck() *syntaxCheck {
	return &syntaxCheck{compiler: &scope.Task{Env: r.plugins.env(r.project.Env), Cache: &r.templates}}
}

func (r *run) validateIncluded(included executor.Included) error {
	syntax := r.newSyntaxCheck()
	return errors.Join(
		checker{syntax: syntax, kind: "task"}.list(included.Tasks),
		checker{syntax: syntax, kind: "handler", handlers: true}.list(included.Handlers))
}

func holdsNil[F action.TemplateFunc | action.Lookup](funcs map[string]F) bool {
	for _, f := range funcs {
		if f == nil {
			return true
		}
	}
	return false
}

func describe(kind string, index int, name string, source fmt.Stringer) string {
	text := fmt.Sprintf("%s %d", kind, index+1)
	if name != "" {
		text += fmt.Sprintf(" (%q)", name)
	}
	if source != nil {
		text += " at " + source.String()
	}
	return text
}

const funcVar = "holds a function; a variable must be data, a Template or an Expr"

func holdsFunc(vars map[string]any) bool {
	for _, v := range vars {
		if reflect.ValueOf(v).Kind() == reflect.Func {
			return true
		}
	}
	return false
}

func validatePlay(p *executor.Play, syntax *syntaxCheck) error {
	err := firstBroken(
		rule{p.Hosts == "" && p.Source == nil, `Hosts is empty; use "all" for every host`},
		rule{!playsource.KnownOrder(p.Order), fmt.Sprintf("unknown Order %q", p.Order)},
		rule{p.Throttle < 0, "Throttle is negative"},
		rule{p.Timeout < 0, "Timeout is negative"},
		rule{p.Become != nil && p.AsLogin, "both Become and AsLogin are set"},
		rule{p.MaxFailPercentage != nil && !(*p.MaxFailPercentage >= 0), "MaxFailPercentage is negative"},
		rule{slices.ContainsFunc(p.Serial, func(s executor.Share) bool {
			return s.Hosts < 0 || !(s.Percent >= 0) || s.Hosts > 0 && s.Percent > 0
		}), "a Serial share is negative, or has both Hosts and Percent"},
		rule{holdsFunc(p.Vars), "Vars " + funcVar},
	)
	err = errors.Join(err,
		syntax.parts(part{"Vars", p.Vars}, part{"Env", p.Env}, part{"Facts", p.Facts}),
		checker{syntax: syntax, kind: "pre-task"}.list(p.PreTasks),
		checker{syntax: syntax, kind: "task"}.list(p.Tasks),
		checker{syntax: syntax, kind: "post-task"}.list(p.PostTasks),
		checker{syntax: syntax, kind: "handler", handlers: true}.list(p.Handlers))
	if err != nil {
		return err // The blocks may be too deep to walk.
	}
	return validateNotify(p)
}

// checker validates one list of tasks.
type checker struct {
	syntax   *syntaxCheck
	kind     string // what an error calls them
	handlers bool
	depth    int
}

func (c checker) list(tasks []executor.Task) error {
	for i := range tasks {
		if err := c.task(&tasks[i]); err != nil {
			return fmt.Errorf("%s: %w", describe(c.kind, i, tasks[i].Name, tasks[i].Source), err)
		}
	}
	return nil
}

func (c checker) task(t *executor.Task) error {
	_, named := t.DelegateTo.(string)
	_, computed := t.DelegateTo.(action.Value)
	kinds := count(t.Action != nil, t.Block != nil, t.Include != nil)
	err := firstBroken(
		rule{kinds == 0, "no action: set Action, Block or Include"},
		rule{kinds > 1, "more than one of Action, Block and Include is set"},
		rule{t.Action != nil && isNilPointer(t.Action), "no action: Action is a nil pointer"},
		rule{t.Throttle < 0 || t.Timeout < 0, "Throttle or Timeout is negative"},
		rule{t.DelegateTo != nil && !named && !computed, "DelegateTo is neither a string nor an action.Value"},
		rule{t.Become != nil && t.AsLogin, "both Become and AsLogin are set"},
		rule{t.Register != "" && !value.ValidName(t.Register), "Register is not a valid variable name"},
		rule{len(t.Listen) > 0 && !c.handlers, "only a handler can Listen"},
		rule{t.Async != nil && t.Async.Limit <= 0 && len(authored.Of(t.Source).Keywords[authored.Async]) == 0, "Async needs a positive Limit"},
		rule{holdsFunc(t.Vars), "Vars " + funcVar},
	)
	switch err := cmp.Or(err, c.syntax.task(t)); {
	case err != nil:
		return err
	case t.Block != nil:
		return c.block(t)
	case t.Include != nil && (actionOnly(t) || notForIncludes(t)):
		return errors.New("an Include takes only Name, When, Loop, Retry, Register, Tags, Vars, Listen, RunOnce, Timeout, IgnoreErrors and NoLog; put it in a Block for the rest")
	case t.Loop != nil:
		return validateLoop(t.Loop)
	}
	return nil
}

func actionOnly(t *executor.Task) bool {
	return len(t.Args) > 0 || t.Async != nil || t.ChangedWhen != nil || t.FailedWhen != nil
}

func notForIncludes(t *executor.Task) bool {
	return len(t.Env) > 0 || len(t.Notify) > 0 || t.Become != nil || t.AsLogin || t.DelegateTo != nil || t.DelegateFacts ||
		t.Throttle != 0 || t.IgnoreUnreachable || t.AnyErrorsFatal || t.Check != executor.Inherit || t.Diff != executor.Inherit
}

func (c checker) block(t *executor.Task) error {
	b := t.Block
	err := firstBroken(
		rule{actionOnly(t) || t.Register != "" || t.Loop != nil || len(t.Listen) > 0,
			"a Block cannot have Args, Register, Loop, Async, ChangedWhen, FailedWhen or Listen"},
		rule{c.handlers && len(b.Rescue)+len(b.Always)+len(b.Cleanup) > 0, "a Block of handlers cannot have Rescue, Always or Cleanup; Include one instead"},
		rule{c.handlers && t.Retry != nil, "a Block of handlers cannot have Retry; Include one instead"},
		rule{c.depth >= maxNesting, "blocks are nested too deeply"},
	)
	if err != nil {
		return err
	}
	c.depth++
	inner := func(kind string) checker { return checker{c.syntax, kind, c.handlers, c.depth} }
	if err := inner("task").list(b.Tasks); err != nil {
		return err
	}
	return errors.Join(inner("rescue task").list(b.Rescue), inner("always task").list(b.Always), inner("cleanup task").list(b.Cleanup))
}

func validateLoop(l *executor.Loop) error {
	_, computed := l.Items.(action.Value)
	kind := reflect.ValueOf(l.Items).Kind()
	return firstBroken(
		rule{!computed && kind != reflect.Slice && kind != reflect.Array, "Loop.Items is neither a slice nor an action.Value"},
		rule{l.Var != "" && !value.ValidName(l.Var) || l.IndexVar != "" && !value.ValidName(l.IndexVar), "the loop's Var or IndexVar is not a valid variable name"},
		rule{l.Parallel < 0 || l.Pause < 0, "the loop's Parallel or Pause is negative"},
		rule{l.Parallel > 1 && (l.Pause > 0 || l.BreakWhen != nil), "a parallel loop cannot have Pause or BreakWhen"},
	)
}

func count(flags ...bool) (n int) {
	for _, set := range flags {
		if set {
			n++
		}
	}
	return n
}

func isNilPointer(v any) bool {
	rv := reflect.ValueOf(v)
	return rv.Kind() == reflect.Pointer && rv.IsNil()
}

// validateDialers refuses a host that nothing could reach.
func validateDialers(inv inventory.Inventory, plays []executor.Play) error {
	fromVars := inv.Source != nil || !slices.ContainsFunc(plays, func(p executor.Play) bool { return p.Source == nil })
	for _, h := range inv.Hosts {
		if h.Dialer == nil && !fromVars || isNilPointer(h.Dialer) {
			return fmt.Errorf("inventory: host %q has a nil Dialer", h.Name)
		}
	}
	return nil
}

// validateHosts refuses malformed patterns, and a limit that leaves nothing.
func (r *run) validateHosts(plays []executor.Play) error {
	for i, p := range plays {
		if p.Source != nil {
			continue // its pattern may be a template
		}
		if _, _, err := r.inventory.match(p.Hosts); err != nil {
			return fmt.Errorf("%s: %w", describe("play", i, p.Name, nil), err)
		}
	}
	for _, name := range r.Only {
		if !r.inventory.listed(name) && !hosts.IsLocalhost(name) {
			return fmt.Errorf("runner: Only names %q, which the inventory lacks", name)
		}
	}
	if r.Limit == "" {
		return nil
	}
	names, _, err := r.inventory.match(r.Limit)
	if err == nil && len(names) == 0 && len(r.inventory.members("all").Strings()) > 0 {
		err = ErrNoHosts
	}
	if err != nil {
		return fmt.Errorf("limit %q: %w", r.Limit, err)
	}
	return nil
}
