package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/value"
)

var (
	colonTerm   = regexp.MustCompile(`(?:\[[^\]]*\]|[^\s:\[\]])+`)
	nameAndPort = regexp.MustCompile(`^[\w.-]+:\d+$`)
	subscript   = regexp.MustCompile(`^(.+)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$`)
)

// ErrSubscript is the error of a pattern such as web[5] for a group with fewer hosts.
var ErrSubscript = errors.New("No hosts matched the subscripted pattern")

// IsLocalhost reports whether name stands for the controller even when the
// inventory does not list it.
func IsLocalhost(name string) bool {
	return name == "localhost" || name == "127.0.0.1" || name == "::1"
}

// Localhost returns the host that alias stands for: localhost, 127.0.0.1 and ::1 are one host.
func (g *Graph) Localhost(alias string) string {
	if i := slices.IndexFunc(g.hosts, func(h *Host) bool { return IsLocalhost(h.Name) }); i >= 0 {
		return g.hosts[i].Name
	}
	return cmp.Or(g.Implicit, alias)
}

// Match returns a new list of the hosts that the patterns select, in Ansible's
// order, and the terms that name no host or group. Several patterns act as one,
// as a list under a play's hosts does. An implicit localhost is among the names
// although it is not in the graph.
func (g *Graph) Match(patterns ...string) (names, unmatched []string, err error) {
	for _, term := range orderedTerms(patterns) {
		operator, body := cutOperator(term)
		found, known, err := g.matchTerm(body)
		if err != nil {
			return nil, nil, err
		}
		if !known {
			unmatched = append(unmatched, body)
		}
		if operator == 0 {
			names = append(names, found...)
			continue
		}
		set := value.NewNames(found)
		names = slices.DeleteFunc(names, func(name string) bool { return (set.Index(name) >= 0) == (operator == '!') })
	}
	return Distinct(names), unmatched, nil
}

// orderedTerms lists unions, then intersections, then exclusions.
func orderedTerms(patterns []string) []string {
	terms := map[byte][]string{}
	for _, pattern := range patterns {
		for _, term := range SplitPattern(pattern) {
			term = strings.TrimSpace(term)
			if term != "" {
				operator, _ := cutOperator(term)
				terms[operator] = append(terms[operator], term)
			}
		}
	}
	if len(terms) > 0 && terms[0] == nil {
		terms[0] = []string{All}
	}
	return slices.Concat(terms[0], terms['&'], terms['!'])
}

func cutOperator(term string) (byte, string) {
	if term[0] == '&' || term[0] == '!' {
		return term[0], term[1:]
	}
	return 0, term
}

// SplitPattern returns a pattern's terms: parted by commas or, if there are none, by colons.
func SplitPattern(pattern string) []string {
	pattern = strings.TrimSpace(pattern)
	if strings.Contains(pattern, ",") {
		return strings.Split(pattern, ",")
	}
	if _, err := netip.ParseAddr(pattern); err == nil || nameAndPort.MatchString(pattern) {
		return []string{pattern}
	}
	return colonTerm.FindAllString(pattern, -1)
}

func (g *Graph) matchTerm(term string) (names []string, known bool, err error) {
	parts := subscript.FindStringSubmatch(term)
	if parts == nil || term[0] == '~' || g.Host(term) != nil {
		return g.enumerate(term)
	}
	names, known, err = g.enumerate(parts[1])
	if err != nil || len(names) == 0 {
		return nil, known, err
	}
	// Atoi clamps a number that is too large, which is out of range all the same.
	if parts[2] == "" {
		first, _ := strconv.Atoi(parts[3])
		last := len(names) - 1
		if parts[4] != "" {
			n, _ := strconv.Atoi(parts[4])
			last = min(last, n)
		}
		return names[min(first, last+1) : last+1], true, nil
	}
	i, _ := strconv.Atoi(parts[2])
	if i < 0 {
		i += len(names)
	}
	if i < 0 || i >= len(names) {
		return nil, true, fmt.Errorf("%w '%s'", ErrSubscript, term)
	}
	return names[i : i+1], true, nil
}

// enumerate returns a list that the caller must not change.
func (g *Graph) enumerate(term string) (names []string, known bool, err error) {
	switch {
	case g.Host(term) != nil:
		return []string{term}, true, nil
	case strings.HasPrefix(term, "~"):
		return g.searchRegexp(term)
	case glob.HasWildcard(term):
		names, known = g.search(func(name string) bool { return glob.Match(term, name) })
		return names, known, nil
	case g.Group(term) != nil:
		return g.Members(term).Strings(), true, nil
	case IsLocalhost(term):
		return []string{g.Localhost(term)}, true, nil
	}
	return nil, false, nil
}

// searchRegexp searches with a term that is a ~ and a regular expression.
func (g *Graph) searchRegexp(term string) (names []string, known bool, err error) {
	re, err := pyre.Compile(term[1:], 0)
	names, known = g.search(func(name string) bool {
		var m *pyre.Match
		if err == nil {
			m, err = re.Match(name)
		}
		return m != nil
	})
	if err != nil {
		return nil, false, fmt.Errorf("Invalid host list pattern '%s': %w", term, err)
	}
	return names, known, nil
}

// search returns the members of the groups that match, then the hosts that do.
// A group that matches is known even if it is empty.
func (g *Graph) search(matches func(name string) bool) (names []string, known bool) {
	for _, group := range g.groups {
		if matches(group.Name) {
			known = true
			names = append(names, g.Members(group.Name).Strings()...)
		}
	}
	for _, h := range g.hosts {
		if matches(h.Name) {
			known = true
			names = append(names, h.Name)
		}
	}
	return Distinct(names), known
}
