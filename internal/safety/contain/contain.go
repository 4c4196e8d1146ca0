// Package contain calls a program's own code, so that neither a panic nor
// runtime.Goexit in it can end the process or leave a run waiting.
package contain

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrExited reports a call of runtime.Goexit.
var ErrExited = errors.New("a callback ended its goroutine, as t.Fatal does")

// Error reports a function that did not return.
type Error struct {
	cause error
	stack []byte
}

func (e *Error) Error() string { return fmt.Sprintf("%v\n%s", e.cause, e.stack) }

func (e *Error) Unwrap() error { return e.cause }

// Call runs f on a goroutine of its own and waits for it. It returns f's error, or an [*Error].
func Call(f func() error) error {
	return On(func(work func()) { go work() }, f)
}

// On is [Call] on the goroutine that start provides.
func On(start func(work func()), f func() error) error {
	done := make(chan error, 1)
	start(func() {
		returned := false
		defer func() {
			if !returned {
				done <- &Error{ErrExited, debug.Stack()}
			}
		}()
		done <- Panic(f)
		returned = true
	})
	return <-done
}

// Panic calls f, and turns a panic into an [*Error]. It cannot stop a Goexit.
func Panic(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = &Error{fmt.Errorf("panic: %v", p), debug.Stack()}
		}
	}()
	return f()
}
