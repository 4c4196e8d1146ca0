package ability

import "context"

// A Caller is the task for which a connection is used, for one that keeps a record or has to complain.
type Caller struct {
	// ID is that of its events, and Host the inventory host that it runs for.
	ID   int
	Host string
	// Task is its name, and Position is empty unless it comes from a file.
	Task, Position string
	// NoLog forbids showing anything of its work. Without Diff, the content of its changes is not to be shown.
	NoLog, Diff bool
}

type callerKey struct{}

// WithCaller returns the context for an action that c calls.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf returns the zero Caller outside a task.
func CallerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}
