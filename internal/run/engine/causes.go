package engine

import (
	"context"
	"errors"
	"slices"
)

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
