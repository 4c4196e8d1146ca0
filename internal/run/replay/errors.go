package replay

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// storedError is what a journal keeps of an error, so that a function of steps can take the same branch again.
type storedError struct {
	// Matches has the texts of the errors that it is or wraps.
	Matches []string `json:"matches,omitempty"`
	Barred  bool     `json:"barred,omitempty"`
}

// wellKnown are errors that others match by a method, without wrapping them.
var wellKnown = []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, errors.ErrUnsupported, context.DeadlineExceeded, context.Canceled, connection.ErrUnreachable}

// maxMatches ends the walk through an error, which for a long loop has one for each item.
const maxMatches = 32

func (s storer) storeError(err error) *storedError {
	if err == nil {
		return nil
	}
	own := &storedError{Barred: scope.IsBarred(err)}
	for _, known := range wellKnown {
		if errors.Is(err, known) {
			own.Matches = append(own.Matches, known.Error())
		}
	}
	left := []error{err}
	for n := 0; n < maxMatches && len(left) > 0 && !s.hides; n++ {
		err, left = left[0], left[1:]
		switch e := err.(type) { //nolint:errorlint // This is the walk that errors.As would make.
		case nil:
			continue
		case interface{ Unwrap() error }:
			left = append(left, e.Unwrap())
		case interface{ Unwrap() []error }:
			left = append(left, e.Unwrap()...)
		}
		if text := s.secrets.Text(err.Error()); !slices.Contains(own.Matches, text) {
			own.Matches = append(own.Matches, text)
		}
	}
	return own
}

// restore returns an error with the text msg. On a nil storedError it returns nil.
func (s *storedError) restore(msg string) error {
	switch {
	case s == nil:
		return nil
	case s.Barred:
		return scope.Barred(result.Outcome{}, &pastError{msg, s.Matches})
	}
	return &pastError{msg, s.Matches}
}

// pastError is the error of an earlier run. It matches any error with the text of one that that did.
type pastError struct {
	msg     string
	matches []string
}

func (e *pastError) Error() string { return e.msg }

func (e *pastError) Is(target error) bool { return slices.Contains(e.matches, target.Error()) }
