package playbook

import (
	"fmt"
	"maps"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// inheritedKeywords are those of which a task gets the innermost that is set.
var inheritedKeywords = strings.Fields(`connection port remote_user become become_user become_method become_flags
	become_exe no_log run_once ignore_errors ignore_unreachable check_mode diff any_errors_fatal throttle timeout
	delegate_to delegate_facts notify`)

// keywords has, for each keyword, the values written around a task, innermost first.
type keywords map[string][]any

// evaluator sets fields from keywords, and keeps the first error.
type evaluator struct {
	scope *scope.Scope
	err   error
}

func (e *evaluator) fail(keyword string, err error) {
	if e.err == nil {
		e.err = fmt.Errorf("Error processing keyword '%s': %w", keyword, err)
	}
}

// set stores in dst the first of values that is neither null nor omitted, and reports whether there was one.
func set[T any](e *evaluator, dst *T, keyword string, values ...any) bool {
	for _, raw := range values {
		v, err := e.scope.Resolve(raw)
		if err != nil {
			e.fail(keyword, err)
			return false
		}
		if _, omitted := v.(value.Omit); !omitted && v != nil {
			return store(e, dst, keyword, v)
		}
	}
	return false
}

func store[T any](e *evaluator, dst *T, keyword string, v any) bool {
	typed, err := decode.As[T](v)
	if err != nil {
		e.fail(keyword, err)
		return false
	}
	*dst = typed
	return true
}

// inherited is set for a keyword that a task may take from around it. Null
// cancels what is around it, and turns a switch off, unless that is a safeguard.
func inherited[T any](e *evaluator, dst *T, k keywords, keyword string) bool {
	if keyword == "check_mode" || keyword == "no_log" {
		return set(e, dst, keyword, k[keyword]...)
	}
	for _, raw := range k[keyword] {
		v, err := e.scope.Resolve(raw)
		if err != nil {
			e.fail(keyword, err)
			return false
		}
		if _, isSwitch := any(dst).(*bool); isSwitch && v == nil {
			v = false
		}
		if _, omitted := v.(value.Omit); !omitted {
			return v != nil && store(e, dst, keyword, v)
		}
	}
	return false
}

// setDelegate heeds only the innermost delegate_to, even if that is omitted.
func setDelegate(e *evaluator, t *executor.Task, k keywords) {
	written := k["delegate_to"]
	if len(written) == 0 || written[0] == nil || written[0] == "" {
		return
	}
	to, err := e.scope.Resolve(written[0])
	switch _, omitted := to.(value.Omit); {
	case err != nil:
		e.fail("delegate_to", err)
	case to == nil:
		t.DelegateTo = "" // which fails, rather than running the task on the wrong host
	case !omitted:
		store(e, &t.DelegateTo, "delegate_to", to)
	}
}

// resolveInherited is the Resolve of a task that has only what its place gives it.
func (p *place) resolveInherited(t *executor.Task, s *scope.Scope, stage authored.Stage) error {
	e, k := &evaluator{scope: s}, p.keywords
	switch stage {
	case authored.Start:
		// These may depend on a loop item. The executor asks again, with one.
		early := &evaluator{scope: s}
		inherited(early, &t.NoLog, k, "no_log")
		setSwitch(early, &t.Check, k, "check_mode")
		inherited(e, &t.RunOnce, k, "run_once")
		inherited(e, &t.Throttle, k, "throttle")
		inherited(e, &t.AnyErrorsFatal, k, "any_errors_fatal")
	case authored.Guard:
		inherited(e, &t.NoLog, k, "no_log")
		t.NoLog = t.NoLog || e.err != nil // if in doubt, hide
		inherited(e, &t.IgnoreErrors, k, "ignore_errors")
		inherited(e, &t.IgnoreUnreachable, k, "ignore_unreachable")
		setDelegate(e, t, k)
		setSwitch(e, &t.Check, k, "check_mode")
	case authored.Run:
		inherited(e, &t.DelegateFacts, k, "delegate_facts")
		inherited(e, &t.Timeout, k, "timeout")
		setSwitch(e, &t.Diff, k, "diff")

		if notify := any(nil); inherited(e, &notify, k, "notify") {
			t.Notify = texts(flat(listOf(notify)))
		}
		p.setEnvironment(e, t)
	}
	return e.err
}

func setSwitch(e *evaluator, dst *executor.Switch, k keywords, keyword string) {
	if on := false; inherited(e, &on, k, keyword) {
		if *dst = executor.Off; on {
			*dst = executor.On
		}
	}
}

func (p *place) setEnvironment(e *evaluator, t *executor.Task) {
	if len(p.environment) == 0 {
		return
	}
	env := map[string]any{}
	for _, raw := range p.environment {
		v, err := e.scope.Resolve(raw)
		if err != nil {
			if !p.gathering(t) { // the environment may be made from the facts
				e.fail("environment", err)
			}
			continue
		}
		for _, layer := range listOf(v) {
			if d, ok := layer.(*value.Dict); ok {
				maps.Copy(env, value.Map(d))
			} else if _, omitted := layer.(value.Omit); !omitted && jinja.Truthy(layer) {
				warnOnce(e.scope, fmt.Sprintf("environment: skipping a %T, which is not a dictionary", value.Plain(layer)))
			}
		}
	}
	maps.Copy(env, t.Env)
	t.Env = env
}

func (p *place) gathering(t *executor.Task) bool {
	return t.Action != nil && t.Action.Info().Name == "setup"
}

// with returns a copy of k in which v is the innermost value of a keyword.
func (k keywords) with(keyword string, v any) keywords {
	own := keywords{}
	maps.Copy(own, k)
	own[keyword] = append([]any{v}, k[keyword]...)
	return own
}
