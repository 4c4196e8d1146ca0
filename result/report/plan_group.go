package report

import (
	"cmp"
	"slices"
	"strings"
)

// findings has the hosts of each finding.
type findings struct{ hosts map[finding][]string }

func (all *findings) add(f finding, host string) {
	if all.hosts == nil {
		all.hosts = map[finding][]string{}
	}
	// A host's findings for one task come together, so this keeps it from being listed twice.
	if hosts := all.hosts[f]; len(hosts) == 0 || hosts[len(hosts)-1] != host {
		all.hosts[f] = append(hosts, host)
	}
}

// group is a finding as it is printed.
type group struct {
	verdict    verdict
	index      int
	hosts      []string // sorted
	name, body string
	dependsOn  string
	general    bool // ownNameShown stands for each host's name
}

// groups returns the findings in the order of printing. Those that one host has
// alone are joined where putting in each host's name gives exactly its text.
func (all *findings) groups() []group {
	type alike struct {
		finding
		*pattern
	}
	var groups []group
	lone := map[alike][]string{}
	for f, hosts := range all.hosts {
		hosts = sortedHosts(hosts)
		if len(hosts) > 1 || f.text.owner != line(hosts[0]) {
			groups = append(groups, newGroup(f, *f.text.pattern, f.text.owner, hosts))
			continue
		}
		key := alike{f, f.text.pattern}
		key.text = nil
		lone[key] = append(lone[key], hosts[0])
	}
	for key, hosts := range lone {
		name := ownNameShown
		if len(hosts) == 1 {
			name = line(hosts[0])
		}
		groups = append(groups, newGroup(key.finding, *key.pattern, name, sortedHosts(hosts)))
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(
			cmp.Compare(a.index, b.index), cmp.Compare(a.verdict, b.verdict), cmp.Compare(len(b.hosts), len(a.hosts)),
			slices.CompareFunc(a.hosts, b.hosts, compareHosts), strings.Compare(a.body, b.body),
		)
	})
	return groups
}

// newGroup returns a finding whose text is p with name for ownName.
func newGroup(f finding, p pattern, name string, hosts []string) group {
	own := ownNameShown
	if len(hosts) == 1 {
		own = line(hosts[0])
	}
	return group{
		verdict:   f.verdict,
		index:     f.index,
		hosts:     hosts,
		name:      strings.ReplaceAll(p.name, ownName, name),
		body:      strings.ReplaceAll(p.body, ownName, name),
		dependsOn: strings.ReplaceAll(f.dependsOn, ownName, own),
		general:   name == ownNameShown || own == ownNameShown && strings.Contains(f.dependsOn, ownName),
	}
}

// sharesHeading reports whether g can go on under the heading of earlier, as a loop's next item can.
func (g group) sharesHeading(earlier group) bool {
	return g.verdict == earlier.verdict && g.name == earlier.name && g.dependsOn == earlier.dependsOn && slices.Equal(g.hosts, earlier.hosts)
}
