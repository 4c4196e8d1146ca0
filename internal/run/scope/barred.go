package scope

import (
	"cmp"
	"errors"

	"github.com/drover/drover/result"
)

type barred struct{ error }

func (b barred) Unwrap() error { return b.error }

// Barred returns the error of a gate that has returned out and err, or nil if it has not failed. No failed_when,
// ignore_errors or retry gets round it, also where the gate ran within another action that then fails with it.
func Barred(out result.Outcome, err error) error {
	if err == nil && !out.Failed {
		return nil
	}
	return Mistake(barred{cmp.Or(err, errors.New(cmp.Or(out.Msg, "the gate stayed shut")))})
}

// IsBarred reports whether err wraps what [Barred] returned.
func IsBarred(err error) bool {
	_, ok := errors.AsType[barred](err)
	return ok
}
