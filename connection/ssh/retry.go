package ssh

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"time"

	"github.com/drover/drover/connection/internal/lane"
	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/safety/contain"
)

// A server past its MaxStartups hangs up before it says who it is. That is
// tried again whatever Retries says, and the more often the surer the cause is.
const (
	dropRetries      = 6
	proxyDropRetries = 12
	busyRetries      = 60
)

// A dropError is a connection that ended before any credential was sent, and may last if it is made again.
type dropError struct {
	error
	retries int // that it deserves
}

func (e dropError) Unwrap() error { return e.error }

// unexplainedDrop is for a proxy that has ended without a word, as "ssh -q" does. Its bastion may have been busy, or
// may have refused a key or a password, which more tries would turn into a lockout. Only a crowd makes the first likely.
func unexplainedDrop(ctx context.Context, err error) error {
	if lane.Crowded(ctx) {
		return dropError{err, dropRetries}
	}
	return err
}

// A finalError is a failure that another try would not mend, or would make worse by bringing a lockout nearer.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

func isFinal(err error) bool {
	_, final := errors.AsType[finalError](err)
	_, distrusted := errors.AsType[*HostKeyError](err)
	_, unsupported := errors.AsType[sshconfig.UnsupportedError](err)
	return final || distrusted || unsupported || errors.Is(err, contain.ErrAborted)
}

// retry calls login up to retries more times, with Ansible's pauses.
func retry[T any](ctx context.Context, retries int, login func(context.Context) (T, error)) (T, error) {
	for tries := 0; ; tries++ {
		c, err := login(ctx)
		pause := min(time.Second<<min(tries, 5)-time.Second, 30*time.Second)
		if err == nil || tries == retries || isFinal(err) || !sleep(ctx, pause) {
			return c, err
		}
	}
}

// outlastDrops calls login again while it is dropped. The pauses grow, and are random so that a crowd spreads out.
func outlastDrops[T any](ctx context.Context, login func(context.Context) (T, error)) (T, error) {
	for tries, retries := 0, 0; ; tries++ {
		c, err := login(ctx)
		drop, dropped := errors.AsType[dropError](err)
		retries = max(retries, drop.retries)
		span := 40 * time.Millisecond << min(tries, 5)
		if !dropped || tries >= retries || !sleep(ctx, span/2+rand.N(span)) {
			return c, err
		}
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

var (
	hungUp = regexp.MustCompile(`exchange_identification|banner exchange: Connection to|Connection (closed|reset) by \S+ port`)
	// closedByServer wants an address, which the end of a proxy has not: that is "UNKNOWN".
	closedByServer = regexp.MustCompile(`Connection (closed by|reset by|to) [[:xdigit:]:]\S* port`)
	// A program behind a proxy sees a hang-up whatever stopped the proxy, which says why first.
	otherCause = regexp.MustCompile(`(?i)permission denied|authentication fail|host key verification|unable to negotiate|` +
		`open failed|could not resolve|connect to host|timed out|not found`)
	// incurable finds an ssh program's complaint of a host key or of its own settings.
	incurable = regexp.MustCompile(`Host key verification failed|command-line:? line 0: |bad configuration options|` +
		`open user config file|Bad owner or permissions|percent_expand|usage: ssh`)
)

// markDrop returns err, as a dropError if it holds the complaint of an ssh program that a busy server has dropped.
func markDrop(ctx context.Context, err error) error {
	complaint := err.Error()
	switch {
	case !hungUp.MatchString(complaint) || otherCause.MatchString(complaint):
		return err
	case !closedByServer.MatchString(complaint):
		return unexplainedDrop(ctx, err)
	}
	return dropError{err, proxyDropRetries}
}
