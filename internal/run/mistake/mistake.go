// Package mistake marks errors in what a play's author wrote, such as a source file
// that is not there, or a command whose output is too long to judge.
// They fail a task whatever its failed_when and retries say.
package mistake

import "errors"

type marked struct{ error }

func (m marked) Unwrap() error { return m.error }

// Mark returns err, which may be nil, as a mistake.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return marked{err}
}

// Is reports whether err wraps a mistake.
func Is(err error) bool {
	_, ok := errors.AsType[marked](err)
	return ok
}
