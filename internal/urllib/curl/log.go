package curl

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/urllib/certs"
)

// Exit statuses of curl.
const (
	exitNoConnection  = 7
	exitTimeout       = 28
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
	// connected reports that a request has been sent, be it only for a tunnel.
	connected bool
	// byCommonName reports that curl has named the common name as a match. With GnuTLS, it does so for any match.
	byCommonName, byGnuTLS bool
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
	case strings.HasPrefix(line, "curl: ("):
		t.complaint = line
	case !isNote:
		// A failure of the script comes before curl has said anything.
		if t.complaint == "" && !t.connected && strings.IndexAny(line, "*<{}") != 0 && !strings.HasPrefix(line, "Note: ") {
			t.complaint = line
		}
	case connectFailure.MatchString(note):
		t.cause = connectFailure.FindStringSubmatch(note)[1]
	case strings.HasPrefix(note, "public key hash: "):
		t.keyHash = strings.TrimPrefix(note, "public key hash: ")
	case strings.HasPrefix(note, "common name: ") && strings.HasSuffix(note, "(matched)"):
		t.byCommonName = true
	case note == "server certificate verification OK":
		t.byGnuTLS = true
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
		return fmt.Sprintf("Tunnel connection failed: %s%s", m[1], m[2])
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

// failure words why curl gave no response.
func failure(err error) error {
	exit, ok := errors.AsType[*exitError](err)
	return &urllib.NetworkError{Sent: !ok || exit.connected && !tunnelRefusal.MatchString(exit.complaint), Err: err}
}

// Distrusts reports whether err is that of a curl whose authorities do not vouch for the server. It has sent none of the request.
func Distrusts(err error) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && (exit.code == exitUntrusted || exit.code == exitNoAuthorities)
}
