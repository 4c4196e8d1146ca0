// Package shell runs commands through POSIX shells that are kept between them.
//
// A transport supplies an [Opener], which starts one program with three byte
// streams. On such a stream a [Client] keeps this tree, in a session of its own:
//
//	leader ── guard    copies requests to the worker; kills the session when they end
//	       └─ worker   forks once for each command
//
// Output travels raw. The worker ends each command with a marker on both
// streams: the byte 0x1E, the shell's random nonce, a letter and a number.
//
//	D code   done; the shell can be used again
//	L code   done, and the last: the command left a process behind, so the guard is disarmed
//	W code   like L, and that process holds the output, which is read until it pauses
//	X code   exited; I follows once nothing holds its pipes (only without /proc)
//	P pid    the leader of a streamed command
//	H        the heartbeat of a streamed command
//	B pid    the process that sends it
//	S        nothing ran: a new shell would have other groups, limits or variables
//
// Cancelling closes the shell's input, just as a dying controller does. Because a
// shell retires as soon as a command leaves anything behind, the guard never
// finds an earlier command's daemon, and late output has nowhere to leak to.
//
// A command with large or interactive input gets a stream to itself.
package shell

import (
	"context"
	"errors"
	"io"
	"syscall"
)

// Cmd has the fields and the meaning of connection.Cmd, which converts to it.
type Cmd struct {
	Argv           []string
	Dir            string
	Env            map[string]string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Stream is a running program's input and output.
type Stream struct {
	// Stdin's Close delivers end of input. It is not called during a Write.
	Stdin          io.WriteCloser
	Stdout, Stderr io.Reader
	// Close hangs up, which ends pending reads and writes. It may block, and is called once.
	Close func()

	origin   int // the id of the process that ran a become method, if one ran
	droppers int // how many programs copy the output on its way, and may drop its end
}

// An Opener starts argv on a target. ctx bounds only the start. The program
// must write before it is written to, since a shell in front of it may read ahead.
type Opener func(ctx context.Context, argv []string) (*Stream, error)

var (
	// ErrUnreachable is connection.ErrUnreachable.
	ErrUnreachable = errors.New("unreachable")
	// ErrNotStarted is connection.ErrNotStarted.
	ErrNotStarted = errors.New("command not started")
	// ErrNoLogin is wrapped by the error of a login that failed, after which no command can have started.
	ErrNoLogin = errors.New("no login")
	// ErrRefused is wrapped by an error that keeps a task from its target though the
	// link is sound, such as a wrong become password. Nothing ran, so there is no result to judge.
	ErrRefused = errors.New("refused")
	// ErrFull is wrapped by an Opener's error when the target allows no more streams for now.
	ErrFull = errors.New("the server refused another session")
)

// marked is an error that also matches sentinels which its message leaves out.
type marked struct {
	error
	sentinels []error
}

func (m *marked) Unwrap() []error { return append([]error{m.error}, m.sentinels...) }

// Unreachable returns an error with err's message that also wraps [ErrUnreachable].
func Unreachable(err error) error { return &marked{err, []error{ErrUnreachable}} }

// NotStarted is like [Unreachable], and wraps [ErrNotStarted] too.
func NotStarted(err error) error { return &marked{err, []error{ErrUnreachable, ErrNotStarted}} }

// Refused returns an error with err's message that also wraps [ErrRefused], unless err is nil or a lost link.
func Refused(err error) error {
	if err == nil || errors.Is(err, ErrUnreachable) {
		return err
	}
	return &marked{err, []error{ErrRefused}}
}

// NoAnswer reports whether err means that the target could not be asked at all.
func NoAnswer(err error) bool { return errors.Is(err, ErrUnreachable) || errors.Is(err, ErrRefused) }

// OutOfDescriptors reports whether err means that this process, or its machine, can open no more files.
func OutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}
