package playbook

import (
	"fmt"

	"github.com/drover/drover/internal/safety/typo"
)

// suggest returns a hint that names the known word nearest to word, if one is near.
func suggest(word string, known []string) string {
	best := typo.Nearest(word, known)
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean '%s'?", best)
}
