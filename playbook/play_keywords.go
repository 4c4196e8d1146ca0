package playbook

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value/decode"
)

// playKeywordsOf returns the function that evaluates a play's own keywords when it starts.
func playKeywordsOf(session *session, f *fields) func(*executor.Play, *scope.Scope) error {
	written := strings.Join(texts(listOf(f.get("hosts").Value())), ",")
	return func(play *executor.Play, s *scope.Scope) error {
		e := &evaluator{scope: s}
		keyword := func(name string) any { return f.get(name).Value() }
		// What the program has changed since loading stays as it set it.
		if hosts := any(nil); play.Hosts == written {
			if set(e, &hosts, "hosts", keyword("hosts")); hosts == "" {
				e.fail("hosts", errors.New("it is empty"))
			}
			play.Hosts = joinPatterns(texts(flat(listOf(hosts))))
		}
		if deferred(keyword("name")) && play.Name == literalName(f.get("name")) {
			play.Name = renderName(s, keyword("name"))
		}
		if gather := true; set(e, &gather, "gather_facts", keyword("gather_facts")) && !gather && deferred(keyword("gather_facts")) {
			play.Facts = nil
		}
		set(e, &play.ForceHandlers, "force_handlers", keyword("force_handlers"))
		if play.Order == "" {
			set(e, &play.Order, "order", keyword("order"))
		}
		if limit := percentage(0); play.MaxFailPercentage == nil && set(e, &limit, "max_fail_percentage", keyword("max_fail_percentage")) {
			play.MaxFailPercentage = new(float64(limit))
		}
		if serial := any(nil); play.Serial == nil && set(e, &serial, "serial", keyword("serial")) {
			play.Serial = shares(e, serial)
		}
		name := cmp.Or(session.Config.Strategy, "linear")
		if set(e, &name, "strategy", keyword("strategy")); e.err == nil && play.Strategy == nil {
			play.Strategy, e.err = session.strategy(name)
		}
		return public(at(f.node, e.err))
	}
}

// percentage is a number that may be written with a percent sign.
type percentage float64

func (p *percentage) UnmarshalArg(v any) error {
	f, err := decode.Float(strings.TrimSuffix(decode.Text(v), "%"))
	*p = percentage(f)
	return err
}

// joinPatterns makes one pattern of a list, in which colons still divide terms.
func joinPatterns(patterns []string) string {
	if len(patterns) == 1 {
		return patterns[0]
	}
	var terms []string
	for _, pattern := range patterns {
		terms = append(terms, hosts.SplitPattern(pattern)...)
	}
	return strings.Join(terms, ",")
}

func shares(e *evaluator, serial any) (list []executor.Share) {
	for _, text := range texts(flat(listOf(serial))) {
		number, relative := strings.CutSuffix(strings.TrimSpace(text), "%")
		n, err := strconv.ParseFloat(number, 64)
		switch {
		case err != nil:
			e.fail("serial", fmt.Errorf("%q is neither a number nor a percentage", text))
		case relative:
			list = append(list, executor.Share{Percent: max(n, math.SmallestNonzeroFloat64)})
		default:
			list = append(list, executor.Share{Hosts: int(max(n, 0))})
		}
	}
	return list
}
