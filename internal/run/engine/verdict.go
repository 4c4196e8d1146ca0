package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/result"
)

// The verdicts that package drover exports.
var (
	ErrFailed      = errors.New("hosts failed")
	ErrUnreachable = errors.New("hosts were unreachable")
	ErrUnfinished  = errors.New("hosts did not finish")
	ErrNoHosts     = errors.New("no hosts matched")
	ErrNoTask      = errors.New("no task to start at")
)

// verdict returns the error of a run that has ended, or nil if it succeeded.
func (r *run) verdict(ctx context.Context, recap *result.Recap, plays int) error {
	errs := []error{
		r.aborted,
		r.withCauses(withHostNames(ErrFailed, recap.Failed), recap.Failed),
		r.withCauses(withHostNames(ErrUnreachable, recap.Unreachable), recap.Unreachable),
		withHostNames(ErrUnfinished, recap.Unfinished),
	}
	switch {
	case ctx.Err() != nil:
		errs = append(errs, ctx.Err())
		if cause := context.Cause(ctx); !errors.Is(ctx.Err(), cause) {
			errs = append(errs, cause)
		}
	case r.aborted != nil, r.askedToStop():
		// The run may not have got as far as the play that would have matched.
	case !r.matched && plays > 0:
		errs = append(errs, ErrNoHosts)
	case r.seeking:
		errs = append(errs, fmt.Errorf("%w: none is named %q (a task in a run-time include cannot be one)", ErrNoTask, r.StartAt))
	}
	return errors.Join(errs...)
}

func withHostNames(verdict error, names []string) error {
	const shown = 10
	switch {
	case len(names) == 0:
		return nil
	case len(names) > shown:
		return fmt.Errorf("%w: %s and %d more", verdict, strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return fmt.Errorf("%w: %s", verdict, strings.Join(names, ", "))
}

// withCauses returns a verdict on the named hosts that also matches their tasks' errors.
func (r *run) withCauses(verdict error, names []string) error {
	if verdict == nil {
		return nil
	}
	var causes []error
	for _, name := range names {
		causes = append(causes, r.inventory.host(name).causes...)
	}
	return &causedError{verdict, errors.Join(causes...)}
}

// causedError keeps its causes out of its text and out of Unwrap, since no_log may hide them.
type causedError struct {
	verdict error
	causes  error
}

func (e *causedError) Error() string { return e.verdict.Error() }

func (e *causedError) Unwrap() error { return e.verdict }

func (e *causedError) As(target any) bool { return errors.As(e.causes, target) }

func (e *causedError) Is(target error) bool {
	// These say how the run itself ended, not an action's own deadline or inner run.
	ofRun := []error{context.Canceled, context.DeadlineExceeded, ErrFailed, ErrUnreachable, ErrUnfinished, ErrNoHosts, ErrNoTask}
	return !slices.Contains(ofRun, target) && errors.Is(e.causes, target)
}
