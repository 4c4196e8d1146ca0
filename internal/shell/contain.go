package shell

import (
	"fmt"

	"github.com/drover/drover/internal/contain"
)

// Contain is [contain.Call] for a caller's code on one of the connection's goroutines.
// Its error travels in messages of one line, so the stack stays out of the text.
func Contain(call func() error) error {
	err := contain.Call(call)
	if aborted, ok := err.(*contain.Error); ok { //nolint:errorlint // One that call has wrapped is call's own error.
		return &marked{aborted.Unwrap(), []error{aborted, ErrAborted}}
	}
	return err
}

// ContainValue is [Contain] for a call that has a result.
func ContainValue[T any](call func() (T, error)) (value T, err error) {
	err = Contain(func() (err error) {
		value, err = call()
		return err
	})
	return value, err
}

// Guarded is [Contain] for a caller's Read or Write.
func Guarded(call func([]byte) (int, error), p []byte) (int, error) {
	n, err := ContainValue(func() (int, error) { return call(p) })
	if n < 0 || n > len(p) {
		return 0, fmt.Errorf("a reader or writer reported %d bytes out of %d", n, len(p))
	}
	return n, err
}
