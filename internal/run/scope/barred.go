package scope

import "errors"

type barred struct{ error }

func (b barred) Unwrap() error { return b.error }

// Barred marks err as the failure of a gate that ran within another action. If that
// action fails with it, neither failed_when nor ignore_errors lets its host go on.
func Barred(err error) error { return Mistake(barred{err}) }

// IsBarred reports whether err wraps what [Barred] returned.
func IsBarred(err error) bool {
	_, ok := errors.AsType[barred](err)
	return ok
}
