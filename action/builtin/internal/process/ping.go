package process

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// Ping makes sure that the target can be reached and runs commands.
func Ping(ctx context.Context, req *action.Request) error {
	checker, ok, err := connection.As[ability.LinkChecker](ctx, req.Conn)
	if err != nil {
		return err
	}
	if ok {
		return checker.CheckLink(ctx)
	}
	_, err = askVerdict(ctx, req, "")
	return err
}
