package scope

import "errors"

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Mistake marks err, which may be nil, as a fault in what a play's author wrote, such
// as a source file that is not there, or a command whose output is too long to judge.
// It fails a task whatever its failed_when and retries say.
func Mistake(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

// IsMistake reports whether err wraps what [Mistake] returned.
func IsMistake(err error) bool {
	_, ok := errors.AsType[mistake](err)
	return ok
}
