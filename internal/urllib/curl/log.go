package curl

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/urllib/certs"
)

// Exit statuses of curl.
const (
	exitNoConnection  = 7
	exitTimeout       = 28
	exitNoTLS         = 35
	exitWrongName     = 51
	exitNoReply       = 52
	exitUntrusted     = 60
	exitNoAuthorities = 77
	exitWrongKey      = 90
)

// A trace reads what "curl -v" says on standard error. It keeps none of the headers, which may hold secrets.
type trace struct {
	// line is the start of one that has not ended.
	line []byte
	// complaint is the first line that is not part of the trace.
	complaint string
	// cause is why the last try at connecting failed.
	cause   string
	keyHash string
	// greeted reports that the server or the proxy has taken the connection.
	greeted bool
	// connected reports that a request has been sent, be it only for a tunnel.
	connected bool
	// byCommonName reports that curl has named the common name as a match. With GnuTLS, it does so for any match.
	byCommonName, byGnuTLS bool
	// uploaded reports that the whole body has gone. It alone may be read while curl runs.
	uploaded atomic.Bool
	// gaveUp reports that curl has stopped sending the body, which it does not count as a failure.
	gaveUp bool
}

func (t *trace) Write(p []byte) (int, error) {
	const maxLine = 1 << 10
	for _, c := range p {
		if c == '\n' {
			t.read(string(t.line))
			t.line = t.line[:0]
		} else if len(t.line) < maxLine {
			t.line = append(t.line, c)
		}
	}
	return len(p), nil
}

var connectFailure = regexp.MustCompile(`(?i)^(?:connect to .* failed|immediate connect fail.*): (.*)`)

func (t *trace) read(line string) {
	note, isNote := strings.CutPrefix(line, "* ")
	note = strings.TrimSpace(note)
	switch {
	case strings.HasPrefix(line, "> "):
		t.connected = true
		// What was said of a certificate so far was of the proxy's.
		t.byCommonName = false
	case strings.HasPrefix(line, "curl: ("):
		t.complaint = line
	case !isNote:
		// A failure of the script comes before curl has said anything.
		if t.complaint == "" && !t.connected && strings.IndexAny(line, "*<{}") != 0 && !strings.HasPrefix(line, "Note: ") {
			t.complaint = line
		}
	case connectFailure.MatchString(note):
		t.cause = connectFailure.FindStringSubmatch(note)[1]
	case strings.HasPrefix(note, "Connected to "), strings.Contains(note, "Client hello"):
		t.greeted = true
	case strings.HasPrefix(note, "public key hash: "):
		t.keyHash = strings.TrimPrefix(note, "public key hash: ")
	case strings.HasPrefix(note, "common name: ") && strings.HasSuffix(note, "(matched)"):
		t.byCommonName = true
	case note == "server certificate verification OK":
		t.byGnuTLS = true
	case note == "We are completely uploaded and fine", strings.HasPrefix(note, "upload completely sent off"):
		t.uploaded.Store(true)
	case strings.HasSuffix(note, "stop send"), strings.HasSuffix(note, "stop sending"), strings.HasPrefix(note, "abort upload"):
		t.gaveUp = true
	}
}

// An exitError is a run of curl that failed.
type exitError struct {
	code int
	*trace
}

func (t *trace) exit(code int) error { return &exitError{code, t} }

var tunnelRefusal = regexp.MustCompile(`CONNECT tunnel failed, response (\d+)|code (\d+) from proxy after CONNECT`)

func (e *exitError) Error() string {
	text := cmp.Or(shell.Printable(e.complaint), fmt.Sprintf("curl ended with status %d", e.code))
	if m := tunnelRefusal.FindStringSubmatch(text); m != nil {
		return "Tunnel connection failed: " + m[1] + m[2]
	}
	switch e.code {
	case exitNoConnection:
		return strings.TrimSuffix(text+": "+e.cause, ": ")
	case exitTimeout:
		return "timed out"
	case exitNoReply:
		return urllib.ErrNoResponse.Error()
	case exitUntrusted, exitWrongName, exitNoAuthorities:
		return (&certs.Error{Reason: text}).Error()
	}
	return text
}

// failure words why curl gave no response to req.
func failure(req *urllib.Request, err error) error {
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		return &urllib.NetworkError{Sent: true, Err: err}
	}
	// Until it has asked for the tunnel, curl's only handshake is with the proxy.
	if req.URL.Scheme == "https" && req.Proxy != nil && req.Proxy.Scheme == "https" && !exit.connected {
		switch {
		case exit.code == exitNoTLS && notTLS.MatchString(exit.complaint):
			return urllib.ErrPlainProxy
		case exit.greeted && (exit.code == exitTimeout || exit.code == exitNoTLS && hungUp.MatchString(exit.complaint)):
			return &urllib.NetworkError{Err: urllib.ErrMuteProxy}
		}
	}
	return &urllib.NetworkError{Sent: exit.connected && !tunnelRefusal.MatchString(exit.complaint), Err: err}
}

// What curl's TLS libraries say when the answer to their hello is not TLS, and when there is none.
var (
	notTLS = regexp.MustCompile(`(?i)wrong.version.number|packet length too long|unknown protocol|unexpected TLS packet|exceeded the maximum permissible length`)
	hungUp = regexp.MustCompile(`(?i)SSL_ERROR_SYSCALL|unexpected eof|reset by peer|non-properly terminated`)
)

// Distrusts reports whether err is that of a curl whose authorities do not vouch for the server. It has sent none of the request.
func Distrusts(err error) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && (exit.code == exitUntrusted || exit.code == exitNoAuthorities)
}
