package playsource_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/playsource"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/strategy"
)

var errNoStrategy = errors.New("no such strategy")

// fill returns play with keywords filled in, each of which is the value of an expression.
func fill(t *testing.T, play executor.Play, expressions map[authored.Keyword]string) (executor.Play, error) {
	e := &authored.Evaluator{Scope: scope.New(t.Context(), &scope.Task{})}
	for keyword, expr := range expressions {
		e.Keywords.Set(keyword, jinja.NewExpr(expr, jinja.Pos{}))
	}
	playsource.Fill(e, &play, &playsource.Play{Strategy: func(name string) (strategy.Strategy, error) {
		if name != "free" {
			return nil, errNoStrategy
		}
		return strategy.Free{}, nil
	}})
	return play, e.Err
}

func TestEachKeywordBecomesItsField(t *testing.T) {
	for _, tt := range []struct {
		keyword authored.Keyword
		expr    string
		want    executor.Play
	}{
		{playsource.Hosts, "'web:!db'", executor.Play{Hosts: "web:!db"}},
		{playsource.Hosts, "['web:&live', ['db'], '::1']", executor.Play{Hosts: "web,&live,db,::1"}},
		{playsource.ForceHandlers, "'yes'", executor.Play{ForceHandlers: true}},
		{playsource.Order, "'sorted'", executor.Play{Order: executor.Sorted}},
		{playsource.MaxFailPercentage, "'12.5%'", executor.Play{MaxFailPercentage: new(12.5)}},
		{playsource.MaxFailPercentage, "0", executor.Play{MaxFailPercentage: new(0.0)}},
		{playsource.MaxFailPercentage, "omit", executor.Play{}},
		{playsource.Serial, "2", executor.Play{Serial: []executor.Share{{Hosts: 2}}}},
		{playsource.Serial, "[1, '3', '50%', -1]", executor.Play{Serial: []executor.Share{{Hosts: 1}, {Hosts: 3}, {Percent: 50}, {}}}},
		{playsource.Serial, "'0%'", executor.Play{Serial: []executor.Share{{Percent: math.SmallestNonzeroFloat64}}}},
		{playsource.Serial, "1e30", executor.Play{Serial: []executor.Share{{Hosts: math.MaxInt32}}}},
		{playsource.Strategy, "'free'", executor.Play{Strategy: strategy.Free{}}},
	} {
		got, err := fill(t, executor.Play{}, map[authored.Keyword]string{tt.keyword: tt.expr})
		require.NoError(t, err, "%s: %s", tt.keyword, tt.expr)
		assert.Equal(t, tt.want, got, "%s: %s", tt.keyword, tt.expr)
	}
}

func TestOnlyAFalseGatherFactsDropsTheAction(t *testing.T) {
	gathering := executor.Play{Facts: action.From(func(action.Vars) (action.ActionPlugin, error) { return nil, errors.ErrUnsupported })}
	for expr, gathers := range map[string]bool{"true": true, "omit": true, "'no'": false} {
		got, err := fill(t, gathering, map[authored.Keyword]string{playsource.GatherFacts: expr})
		require.NoError(t, err, expr)
		assert.Equal(t, gathers, got.Facts != nil, expr)
	}
}

func TestAValueThatMakesNoSenseIsRefused(t *testing.T) {
	for _, tt := range []struct {
		keyword    authored.Keyword
		expr, want string
	}{
		{playsource.Hosts, "''", "'hosts': it is empty"},
		{playsource.Hosts, "nope", "'nope' is undefined"},
		{playsource.GatherFacts, "'perhaps'", "'gather_facts'"},
		{playsource.Order, "'up'", "Invalid 'order'"},
		{playsource.MaxFailPercentage, "'half'", "'max_fail_percentage'"},
		{playsource.Serial, "[1, 'few']", `"few" is neither a number nor a percentage`},
		{playsource.Serial, "'nan%'", "neither a number nor a percentage"},
		{playsource.Strategy, "'other'", errNoStrategy.Error()},
	} {
		_, err := fill(t, executor.Play{}, map[authored.Keyword]string{tt.keyword: tt.expr})
		assert.ErrorContains(t, err, tt.want, "%s: %s", tt.keyword, tt.expr)
	}
}

func TestAGoodKeywordDoesNotClearTheErrorOfAnother(t *testing.T) {
	_, err := fill(t, executor.Play{}, map[authored.Keyword]string{playsource.Serial: "nope", playsource.Strategy: "'free'"})
	assert.ErrorContains(t, err, "'serial'")
}

func TestWhatTheProgramHasSetStays(t *testing.T) {
	set := executor.Play{
		Hosts: "canary", ForceHandlers: true, Order: executor.Shuffle,
		MaxFailPercentage: new(0.0), Serial: []executor.Share{}, Strategy: strategy.Rolling{},
	}
	got, err := fill(t, set, map[authored.Keyword]string{
		playsource.Hosts: "nope", playsource.ForceHandlers: "nope", playsource.Order: "nope",
		playsource.MaxFailPercentage: "nope", playsource.Serial: "nope", playsource.Strategy: "nope",
	})
	require.NoError(t, err)
	assert.Equal(t, set, got)
}
