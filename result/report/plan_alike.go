package report

import (
	"slices"
	"strings"
)

// nearCopy is a group whose text is that of another but for a few lines, as when each host's file has its own address.
type nearCopy struct {
	hosts []string
	lines string
}

// nearCopies returns the groups at the start of later that are better printed as their differences from g.
func (g group) nearCopies(later []group) (copies []nearCopy) {
	model := slices.Collect(strings.Lines(g.body))
	for _, other := range later {
		if other.index != g.index || other.verdict != g.verdict || other.name != g.name || other.dependsOn != g.dependsOn {
			break
		}
		lines := departures(slices.Collect(strings.Lines(other.body)), model)
		if lines == "" {
			break
		}
		copies = append(copies, nearCopy{other.hosts, lines})
	}
	const short = 12 // lines, which are easier to read whole
	if len(copies)*len(model) <= short {
		return nil
	}
	return copies
}

// departures returns the lines that replace some of model's, or "" if the two are not that much alike.
func departures(lines, model []string) string {
	const most = 10
	if len(lines) != len(model) {
		return ""
	}
	var differing []string
	for i, text := range lines {
		if text == model[i] {
			continue
		}
		verbatim := text[0] == diffLine || text[0] == commandLine || text[0] == subjectLine
		if !verbatim || !replacesOnly(text, i, model) || len(differing) == min(len(model)/2, most) {
			return ""
		}
		differing = append(differing, text)
	}
	return strings.Join(differing, "")
}

// replacesOnly reports whether a reader can tell that text replaces model[i], since no other line starts as much like it.
func replacesOnly(text string, i int, model []string) bool {
	n := 0
	for n < min(len(text), len(model[i])) && text[n] == model[i][n] {
		n++
	}
	for j, other := range model {
		if j != i && strings.HasPrefix(other, text[:n]) {
			return false
		}
	}
	return n > 0
}
