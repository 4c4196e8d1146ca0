package journal_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const overList = `loop: "{{ lookup('file', 'list').split() }}"`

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
				s.write("list", "x y z")
				plays := s.on("a", "{include_tasks: each.yml, "+overList+"}", "{command: last}")
				s.failAt("a end y", plays)
				s.write("list", list)
				s.failAt("a last", plays)
				assert.Equal(t, want+", last", s.commands("a"))
				assert.Equal(t, !strings.Contains(list, "y"), strings.Contains(strings.Join(s.warnings(), ""), "the item 'y' had not succeeded"))

				// The host is past the include, so its list counts no more.
				delete(s.files, "list")
				a, _ := s.resumed(plays)
				assert.Equal(t, "last", a)
			})
		})
	}
}

func TestAnIncludeGoesOnWithAnItemThatItsOwnWorkHasRemoved(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.write("each.yml", "[{command: 'take {{ item }}'}, {command: 'slow {{ item }}'}]")
		s.write("list", "x y")
		plays := s.on("a", "{include_tasks: each.yml, "+overList+"}")
		s.cancelWhenSlow(plays)
		s.write("list", "y")
		a, _ := s.resumed(plays)
		assert.Equal(t, "slow x, take y, slow y", a)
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
		plays := s.on("a", "{command: '{{ item }}', register: r, "+overList+"}", `{command: "got {{ r.results | map(attribute='item') | join }}"}`)
		s.failAt("a y", plays)
		s.write("list", "y")
		a, _ := s.resumed(plays)
		require.Equal(t, "y, got xyz", a)
	})
}
