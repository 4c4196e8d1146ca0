package ability

import (
	"context"
	"time"
)

// A FactSource states the target's facts.
type FactSource interface {
	// StateFacts returns at least the facts of the named subsets, such as "platform" and "network".
	// Local facts are the *.fact files in localDir.
	StateFacts(ctx context.Context, subsets []string, localDir string) (StatedFacts, error)
}

// StatedFacts is a [FactSource]'s answer.
type StatedFacts struct {
	// Facts are named without the "ansible_" prefix. They win over what the other fields give.
	Facts map[string]any
	// Now, unless it is zero, gives date_time.
	Now time.Time
	// Local, unless it is nil, has the text of each local fact, by the path of its file.
	Local map[string]string
}
