package journal_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/journal"
)

// The one list is a variable, and the other comes from a lookup.
const (
	overVariable = `loop: "{{ words.split() }}"`
	overFile     = `loop: "{{ lookup('file', 'list').split() }}"`
)

func TestAnIncludeKnowsItsItemsByValue(t *testing.T) {
	for list, want := range map[string]string{
		"x y z":     "end y, begin z, end z",
		"x new z":   "begin new, end new, begin z, end z",
		"x z":       "begin z, end z",
		"new x":     "begin new, end new",
		"z y":       "end y, begin z, end z",
		"new x y z": "end y, begin new, end new, begin z, end z",
	} {
		t.Run(list, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				s.write("each.yml", "[{command: 'begin {{ item }}'}, {command: 'end {{ item }}'}]")
				plays := s.on("a", "{include_tasks: each.yml, "+overVariable+"}", "{command: last}")
				plays[0].Vars = map[string]any{"words": "x y z"}
				s.failAt("a end y", plays)
				plays[0].Vars = nil
				require.ErrorContains(t, s.run(plays), "cannot be replayed")
				plays[0].Vars = map[string]any{"words": list}
				s.failAt("a last", plays)
				assert.Equal(t, want+", last", s.commands("a"))
				assert.Equal(t, !strings.Contains(list, "y"), strings.Contains(strings.Join(s.warnings(), ""), "its item 2 had not succeeded"))

				// The host is past the include, so its list counts no more.
				plays[0].Vars = nil
				a, _ := s.resumed(plays)
				assert.Equal(t, "last", a)
			})
		})
	}
}

func TestAListThatALookupGivesIsTheEarlierRuns(t *testing.T) {
	for list, want := range map[string]string{"z": "y, z", "": "y, z", "x y z x.bak": "y, z", "x new z": "new"} {
		for _, task := range []string{"include_tasks: each.yml", "command: '{{ item }}'"} {
			withSite(t, func(t *testing.T, s *site) {
				s.write("each.yml", "[{command: '{{ item }}'}]")
				s.write("list", "x y z")
				plays := s.on("a", "{"+task+", "+overFile+"}")
				s.failAt("a y", plays)
				ran := s.commands("a")
				s.write("list", list)
				a, _ := s.resumed(plays)
				assert.ElementsMatch(t, strings.Split("x, y, "+strings.TrimSuffix(want, ", z")+", z", ", "), strings.Split(ran+", "+a, ", "), task)
				a, _ = s.resumed(plays)
				assert.Empty(t, a)
			})
		}
	}
}

func TestAListThatHasChanceInItRepeatsNothing(t *testing.T) {
	for task, want := range map[string]string{"include_tasks: each.yml": "y, begin z, z", "command: '{{ item.0 }}'": "y"} {
		withSite(t, func(t *testing.T, s *site) {
			s.write("each.yml", "[{command: 'begin {{ item.0 }}'}, {command: '{{ item.0 }}'}]")
			const chance = `"{{ 1000000000000 | random }}"`
			plays := s.on("a", "{"+task+", loop: [[x, "+chance+"], [y, "+chance+"], [z, "+chance+"]]}")
			s.failAt("a y", plays)
			for _, want := range []string{want, ""} {
				a, _ := s.resumed(plays)
				assert.Equal(t, want, a)
			}
		})
	}
}

func TestAnItemThatHasChanceInItStaysInFlight(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		plays := s.on("a", `{command: "{{ item }}", loop: ["slow {{ 1000000000000 | random }}"]}`)
		s.killWhenSlow(func() { s.resumed(plays) })
		s.resumed(plays)
		require.Len(t, s.warnings(), 1)
		assert.Contains(t, s.warnings()[0], "was in flight")
	})
}

func TestAnIncludeWhoseItemsAreWithheldFailsForWantOfThem(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.write("each.yml", "[{command: '{{ item }}', no_log: true}]")
		plays := s.on("a", "{command: x y, register: r, no_log: true}", `{include_tasks: each.yml, loop: "{{ r.stdout.split() }}", loop_control: {label: one}}`)
		s.failAt("a y", plays)
		assert.NotContains(t, s.store.Text(), `"y"`)
		require.ErrorIs(t, s.run(plays), journal.ErrKey)
	})
}

func TestMendingAnIncludeKeepsHostsAndHandlersRight(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		each := func(last string) string {
			return `[{command: "once {{ item }}", run_once: true, register: r}, {command: note, notify: reload, when: item == 'bad'}, {command: "` + last + `"}]`
		}
		over := func(items string) []drover.Play { return s.on("all", "{include_tasks: each.yml, loop: ["+items+"]}") }
		s.write("each.yml", each("{{ r.stdout }} seen"))
		s.failAt("b once bad seen", over("x, bad, z"))
		s.write("each.yml", each("{{ r.stdout }} mended"))
		a, b := s.resumed(over("x, z"))
		assert.Empty(t, a)
		assert.Equal(t, "once z mended, reload", b)
	})
}

func TestAnIncludeWhoseOnlyItemIsRemovedStillOwesItsHandler(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.write("each.yml", "[{command: one, notify: reload}, {command: two}]")
		s.failAt("a two", s.on("a", "{include_tasks: each.yml, loop: [x]}"))
		for _, want := range []string{"reload", ""} {
			a, _ := s.resumed(s.on("a", "{include_tasks: each.yml, loop: []}"))
			assert.Equal(t, want, a)
		}
	})
}

func TestANewItemOfAnIncludeInheritsNothingFromTheOneThatItReplaces(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.write("each.yml", "[{command: '{{ item }} {{ user }}', loop: [make, enable]}]")
		over := func(user string) []drover.Play {
			return s.on("a", "{include_tasks: each.yml, loop: ["+user+"], loop_control: {loop_var: user}}")
		}
		s.failAt("a enable bad", over("bad"))
		a, _ := s.resumed(over("bob"))
		assert.Equal(t, "make bob, enable bob", a)
	})
}

func TestAFinishedLoopOfStepsKeepsItsListAsTheHostsLastTask(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		// The host b keeps a waiting between its tasks.
		function := drover.Steps(func(ctx context.Context, h *drover.Host) error {
			return do(ctx, h, map[string]string{"a": "one", "b": "slow"}[h.Name()])
		})
		looped := drover.Task{Action: function, Loop: &executor.Loop{Items: drover.Expr("[1000000000000 | random]")}}
		plays := tasksOn("all", looped, command("two"))
		s.killWhenSlow(func() { s.resumed(plays) })
		a, _ := s.resumed(plays)
		assert.Equal(t, "two", a)
	})
}

func TestTheItemsOfAnIncludeCanBeMendedInPlace(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.write("each.yml", "[{command: 'begin {{ item }}'}, {command: '{{ item }}'}]")
		over := func(items string) string { return "{include_tasks: each.yml, loop: [" + items + "]}" }
		s.failAt("a bad", s.on("a", over("x, bad")))
		s.failAt("a worse", s.on("a", over("x, worse, z")))
		for _, want := range []string{"begin y, y, begin z, z", ""} {
			a, _ := s.resumed(s.on("a", over("x, y, z")))
			assert.Equal(t, want, a)
		}
	})
}

func TestAFinishedIncludeKeepsItsCondition(t *testing.T) {
	for _, loop := range []string{"", ", loop: [1]"} {
		withSite(t, func(t *testing.T, s *site) {
			s.write("new.yml", "[{command: one}, {command: two}]")
			s.write("old.yml", "[{command: never}]")
			s.write("state", "new")
			when := func(state string) string {
				return "{include_tasks: " + state + `.yml, when: "lookup('file', 'state') == '` + state + `'"` + loop + "}"
			}
			plays := s.on("a", when("old"), when("new"))
			s.failAt("a two", plays)
			s.write("state", "old")
			a, _ := s.resumed(plays)
			assert.Equal(t, "two", a)
		})
	}
}

func TestALoopKeepsTheResultsOfItemsThatHaveLeftItsList(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.write("list", "x y z")
		plays := s.on("a", "{command: '{{ item }}', register: r, "+overFile+"}", `{command: "got {{ r.results | map(attribute='item') | join }}"}`)
		s.failAt("a y", plays)
		s.write("list", "y")
		a, _ := s.resumed(plays)
		require.Equal(t, "y, got xyz", a)
	})
}
