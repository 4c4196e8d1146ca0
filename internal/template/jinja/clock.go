package jinja

import (
	"context"
	"time"
)

type aheadKey struct{}

// WithClockAhead returns a context in which [Now] is later by d. A test can
// thus tell whether a template's text depends on the time, without waiting.
func WithClockAhead(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, aheadKey{}, d)
}

// Now returns the time as templates see it. ctx may be nil.
func Now(ctx context.Context) time.Time {
	var ahead time.Duration
	if ctx != nil {
		ahead, _ = ctx.Value(aheadKey{}).(time.Duration)
	}
	return time.Now().Add(ahead)
}
