package printed

import (
	"context"
	"fmt"

	"github.com/drover/drover/internal/run/scope"
)

// A Limit is how much of each of a command's streams a result holds.
type Limit struct {
	Max    int
	Excess Excess
}

// Excess is what output beyond a limit leads to. Job files store these words.
type Excess string

// The consequences.
const (
	Fail Excess = "fail" // the task fails, and there is no result
	Warn Excess = "warn" // the output is cut and flagged, with a warning
	Flag Excess = "flag" // the output is flagged, and an excerpt stands for it
)

// WholeLimit is the default for output that something reads.
func WholeLimit() Limit { return Limit{Max: 256 << 20, Excess: Fail} }

// UnreadLimit is the default for output that only events show.
func UnreadLimit() Limit { return Limit{Max: 16 << 20, Excess: Flag} }

// excerptSize is how much of its start, and of its end, stands for output past [UnreadLimit].
const excerptSize = 512 << 10

// Capture returns a writer that keeps what a result needs of one stream.
func (l Limit) Capture() *Capture {
	return &Capture{Max: l.Max, excerpt: l.Excess == Flag}
}

type limitKey struct{}

// WithLimit returns a context that tells an action what its request's MaxOutput means.
func WithLimit(ctx context.Context, limit Limit) context.Context {
	return context.WithValue(ctx, limitKey{}, limit)
}

// LimitOf returns the limit for a request with that MaxOutput. An action that
// hands work to another may have changed the number, which is then its own choice.
func LimitOf(ctx context.Context, maxOutput int) Limit {
	if limit, ok := ctx.Value(limitKey{}).(Limit); ok && limit.Max == maxOutput {
		return limit
	}
	if maxOutput <= 0 || maxOutput == WholeLimit().Max {
		return WholeLimit()
	}
	return Limit{Max: maxOutput, Excess: Warn}
}

// TooLong returns the error for a stream that had to be whole and went past limit
// bytes. Neither failed_when nor retries apply to it, since they would judge a part.
func TooLong(stream string, limit int) error {
	size := fmt.Sprintf("%d bytes", limit)
	if limit%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return scope.Mistake(fmt.Errorf("%s is longer than the limit of %s for output that is read; send it to a file instead", stream, size))
}
