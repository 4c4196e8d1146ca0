package memfs

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
)

// denied is the error for a lack of permission bits, and forbidden for what only an owner may do. Both are fs.ErrPermission.
func denied(op, name string) error { return &fs.PathError{Op: op, Path: name, Err: syscall.EACCES} }

func forbidden(op, name string) error { return &fs.PathError{Op: op, Path: name, Err: syscall.EPERM} }

func missing(op, name string) error { return &fs.PathError{Op: op, Path: name, Err: syscall.ENOENT} }

// A toolError is a failed change in the words of a target's programs. They start
// the cause with a capital, and roles look for "Permission denied".
type toolError struct{ error }

func (e toolError) Unwrap() error { return e.error }

func (e toolError) Error() string {
	errno, hasErrno := errors.AsType[syscall.Errno](e.error)
	if !hasErrno {
		return e.error.Error()
	}
	cause := errno.Error()
	return strings.ReplaceAll(e.error.Error(), ": "+cause, ": "+strings.ToUpper(cause[:1])+cause[1:])
}
