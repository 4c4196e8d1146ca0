package contain

import (
	"errors"
	"fmt"
)

// ErrAborted is wrapped by the error that [Brief] gives for a function that did not return.
var ErrAborted = errors.New("aborted")

// Brief is [Call] for a connection, whose errors travel in messages of one line.
// The stack stays out of the text.
func Brief(f func() error) error {
	err := Call(f)
	if aborted, ok := err.(*Error); ok { //nolint:errorlint // One that f has wrapped is f's own error.
		return briefError{aborted}
	}
	return err
}

type briefError struct{ full *Error }

func (e briefError) Error() string { return e.full.cause.Error() }

func (e briefError) Unwrap() []error { return []error{e.full, ErrAborted} }

// Value is [Brief] for a function that has a result.
func Value[T any](f func() (T, error)) (value T, err error) {
	err = Brief(func() (err error) {
		value, err = f()
		return err
	})
	return value, err
}

// IO is [Brief] for a Read or a Write.
func IO(f func([]byte) (int, error), p []byte) (int, error) {
	n, err := Value(func() (int, error) { return f(p) })
	if n < 0 || n > len(p) {
		return 0, fmt.Errorf("a reader or writer reported %d bytes out of %d", n, len(p))
	}
	return n, err
}
