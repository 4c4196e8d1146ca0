package scope

import "errors"

type barred struct{ error }

func (b barred) Unwrap() error { return b.error }

// Barred marks err as the failure of a gate. No failed_when, ignore_errors or retry gets
// round it, also where the gate ran within another action that then fails with it.
func Barred(err error) error { return Mistake(barred{err}) }

// IsBarred reports whether err wraps what [Barred] returned.
func IsBarred(err error) bool {
	_, ok := errors.AsType[barred](err)
	return ok
}
