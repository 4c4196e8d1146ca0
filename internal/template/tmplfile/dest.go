package tmplfile

import "context"

type destKey struct{}

// WithDest returns a context for rendering a template to a temporary place, on its way to dest.
func WithDest(ctx context.Context, dest string) context.Context {
	return context.WithValue(ctx, destKey{}, dest)
}

// Dest returns where a template that is written to path will end up.
func Dest(ctx context.Context, path string) string {
	if dest, ok := ctx.Value(destKey{}).(string); ok {
		return dest
	}
	return path
}
