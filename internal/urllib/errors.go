package urllib

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
)

// ErrNoResponse reports a server that closed the connection without a byte. The request was sent.
var ErrNoResponse = errors.New("Remote end closed connection without response")

// ErrLongHead reports a response whose status lines and headers pass [MaxHead] bytes or 1,000 lines.
var ErrLongHead = fmt.Errorf("the response's headers are longer than %d bytes or %d lines", MaxHead, maxHeadLines)

// ErrCut is for a caller that cannot use a [Response] that is Cut.
var ErrCut = errors.New("the response ends among its headers")

// ErrPlainProxy reports an https proxy that answered the start of TLS with
// something else. It was not yet asked for its tunnel, so nothing was sent.
var ErrPlainProxy = errors.New("the proxy does not speak TLS")

// ErrMuteProxy reports an https proxy that met the start of TLS with silence, or by hanging up.
// One with TLS does so too when it is overloaded, so it is told nothing in plain text.
var ErrMuteProxy = errors.New("the proxy gave no answer to the start of TLS: if it has none, begin https_proxy with http://")

// An UnableError reports a request that cannot be made this way, though Python might make it. Nothing of it was sent.
type UnableError struct {
	// Option is the one of uri that is to blame.
	Option string
	Err    error
	// Weak reports a certificate that only old versions of Python take. No more lenient program may judge it.
	Weak bool
}

func (e *UnableError) Error() string { return e.Err.Error() }

// A NetworkError is a failed exchange, in the words that Ansible gives it, since playbooks test for those.
type NetworkError struct {
	// Sent reports that it was the answer that failed.
	Sent bool
	Err  error
}

func (e *NetworkError) Error() string {
	if e.Sent {
		return "Connection failure: " + pythonWords(e.Err)
	}
	return "<urlopen error " + pythonWords(e.Err) + ">"
}

func (e *NetworkError) Unwrap() error { return e.Err }

// targetFaults are what sshd, curl and wget say of a failed connection, in lower case, and what Python says on Linux.
var targetFaults = [][2]string{
	{"connection refused", "[Errno 111] Connection refused"},
	{"connection reset by peer", "[Errno 104] Connection reset by peer"},
	{"no route to host", "[Errno 113] No route to host"},
	{"host is unreachable", "[Errno 113] Host is unreachable"},
	{"network is unreachable", "[Errno 101] Network is unreachable"},
	{"temporary failure in name resolution", "[Errno -3] Temporary failure in name resolution"},
	{"server misbehaving", "[Errno -3] Temporary failure in name resolution"},
	{"name or service not known", unknownName},
	{"no such host", unknownName},
	{"could not resolve", unknownName},
	{"unable to resolve", unknownName},
	{"bad address '", unknownName},
}

const unknownName = "[Errno -2] Name or service not known"

func pythonWords(err error) string {
	_, isLookup := errors.AsType[*net.DNSError](err)
	if errno, ok := errors.AsType[syscall.Errno](err); ok && !isLookup {
		text := errno.Error()
		return fmt.Sprintf("[Errno %d] %s", errno, strings.ToUpper(text[:1])+text[1:])
	}
	if isTimeout(err) {
		return "timed out"
	}
	for _, fault := range targetFaults {
		if strings.Contains(strings.ToLower(err.Error()), fault[0]) {
			return fault[1]
		}
	}
	return err.Error()
}

func isTimeout(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}
