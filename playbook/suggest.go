package playbook

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/safety/typo"
)

// suggest returns a hint that names the known word nearest to word, if one is near.
func suggest(word string, known []string) string {
	best := ""
	// A word is near if about a third of its letters differ, at most.
	least := len(word)/3 + 2
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		// Of two that are as near, the longer wins: letters are more often dropped than added.
		if d := typo.Distance(word, candidate); d < least || d == least && best != "" && len(candidate) > len(best) {
			best = candidate
			least = d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean '%s'?", best)
}
