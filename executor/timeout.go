package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// timeoutError says that an attempt took longer than its task's Timeout.
type timeoutError struct {
	limit time.Duration
	cause error // what the action made of it, which may be nil
}

func (e *timeoutError) Error() string {
	msg := fmt.Sprintf("Task failed: Timed out after %v second(s).", e.limit.Seconds())
	if stuck, ok := errors.AsType[tracedError](e.cause); ok {
		msg += "\n" + stuck.Traceback()
	}
	return msg
}

// tracedError knows where a plugin in Python was when it was stopped.
type tracedError interface {
	error
	Traceback() string
}

func (e *timeoutError) Unwrap() error { return e.cause }

var errTimeout = errors.New("the task's timeout ran out")

// limited calls run under a task's timeout, if that is positive.
func limited(ctx context.Context, limit time.Duration, run func(context.Context) (result.Outcome, error)) (result.Outcome, error) {
	if limit <= 0 {
		return run(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeout)
	defer cancel()
	out, err := run(ctx)
	// An action that succeeded although the time ran out has done its work.
	if errors.Is(context.Cause(ctx), errTimeout) && (err != nil || out.Failed) {
		data := map[string]any{"timedout": value.NewDict("period", seconds(limit))}
		return result.Outcome{Data: data}, &timeoutError{limit, err}
	}
	return out, err
}

func seconds(d time.Duration) any {
	if d%time.Second == 0 {
		return int(d / time.Second)
	}
	return d.Seconds()
}
