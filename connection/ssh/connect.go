package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/contain"
)

const (
	defaultConnectTimeout = 10 * time.Second
	defaultKeepAlive      = 15 * time.Second
	defaultMisses         = 3
	defaultMaxSessions    = 10

	// A server past its MaxStartups hangs up before it says who it is. That is
	// tried again: a few times, or many if the server said that it is busy.
	dropRetries = 6
	busyRetries = 60
)

// An attempt is one call of Dial.
type attempt struct {
	Dialer
	config *sshconfig.Config
}

func (a *attempt) address() string {
	return net.JoinHostPort(a.config.HostName(), strconv.Itoa(a.config.Port()))
}

func (a *attempt) warn(format string, args ...any) {
	if a.Warn != nil {
		a.Warn(fmt.Sprintf(format, args...))
	}
}

// A dropError is a connection that ended before the server identified itself.
type dropError struct {
	error
	retries int // that it deserves
}

func (e dropError) Unwrap() error { return e.error }

func (a *attempt) connect(ctx context.Context) (*conn, error) {
	route, err := a.route(ctx)
	if err != nil {
		return nil, err
	}
	var c *conn
	defer func() { // Deferred, since a callback may panic.
		if c == nil {
			route.release()
		}
	}()
	a.unlockKeys()
	for tries, retries := 0, 0; ; tries++ {
		c, err = a.login(ctx, route)
		if err == nil {
			c.release = route.release
			return c, nil
		}
		drop, dropped := errors.AsType[dropError](err)
		retries = max(retries, drop.retries)
		if !dropped || tries >= retries || !pause(ctx, tries) {
			return nil, err
		}
	}
}

// pause waits longer for each try, at random so that a crowd spreads out.
func pause(ctx context.Context, tries int) bool {
	span := 40 * time.Millisecond << min(tries, 5)
	select {
	case <-time.After(span/2 + rand.N(span)):
		return true
	case <-ctx.Done():
		return false
	}
}

func (a *attempt) login(ctx context.Context, r route) (*conn, error) {
	if limit := a.config.Duration("connecttimeout", defaultConnectTimeout); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %v", limit))
		defer cancel()
	}
	trust, err := a.trust()
	if err != nil {
		return nil, err
	}
	creds := &credentials{attempt: a, ctx: ctx, trust: trust}
	defer creds.close()
	config, err := a.clientConfig(trust, creds)
	if err != nil {
		return nil, err
	}
	agent := a.forwardedAgent() // It may call Warn, which must not fail once there is a login to lose.
	raw, err := r.dial(ctx)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), error(dropError{err, a.config.Int("connectionattempts", 1) - 1}))
	}
	w := newWire(raw)
	client, err := handshake(ctx, w, a.address(), config)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), explain(err, w, creds))
	}
	return a.establish(client, w, trust, agent), nil
}

// handshake bounds the login by hanging up, since not every conn has deadlines.
func handshake(ctx context.Context, w *wire, address string, config *ssh.ClientConfig) (*ssh.Client, error) {
	stop := context.AfterFunc(ctx, func() { w.Close() })
	var client *ssh.Client
	err := contain.Brief(func() error { // It calls Challenge and the Signers.
		c, channels, requests, err := ssh.NewClientConn(w, address, config)
		if err == nil {
			client = ssh.NewClient(c, channels, requests)
		}
		return err
	})
	if err != nil {
		stop()
		w.Close()
		return nil, err
	}
	if !stop() {
		return nil, ctx.Err()
	}
	return client, nil
}

// explain turns a failed handshake into what the user needs to know.
func explain(err error, w *wire, creds *credentials) error {
	if refusal, ok := errors.AsType[*HostKeyError](err); ok {
		return refusal
	}
	if creds.shortage != nil {
		return creds.shortage
	}
	if errors.Is(err, contain.ErrAborted) {
		return err
	}
	if cause := w.err(); errors.Is(cause, contain.ErrAborted) {
		return cause
	}
	if creds.trust.verified.Load() {
		return creds.denied(err)
	}
	opening := w.opening()
	if proxy, ok := w.Conn.(*proxyConn); ok && proxy.complaint() != "" {
		return fmt.Errorf("the ProxyCommand failed: %s", proxy.complaint())
	}
	if strings.Contains(opening, "SSH-") {
		return errors.New(shell.Printable(strings.TrimPrefix(err.Error(), "ssh: ")))
	}
	drop := dropError{errors.New("the server hung up before it identified itself"), dropRetries}
	if opening != "" {
		drop.error = fmt.Errorf("the server said %q and hung up", shell.Printable(opening))
	}
	if strings.Contains(opening, "MaxStartups") || strings.Contains(opening, "Not allowed at this time") {
		drop.retries = busyRetries
	}
	return drop
}

func (a *attempt) clientConfig(t *trust, creds *credentials) (_ *ssh.ClientConfig, err error) {
	config := &ssh.ClientConfig{User: a.config.User(), Auth: creds.methods(), HostKeyCallback: t.verify}
	safe, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	for _, choice := range []struct {
		keyword        string
		list           *[]string
		defaults, more []string
	}{
		{"ciphers", &config.Ciphers, safe.Ciphers, weak.Ciphers}, // AES-GCM comes first, and is the fastest.
		{"kexalgorithms", &config.KeyExchanges, safe.KeyExchanges, append(weak.KeyExchanges, "curve25519-sha256@libssh.org")},
		{"macs", &config.MACs, safe.MACs, weak.MACs},
		{"hostkeyalgorithms", &config.HostKeyAlgorithms, t.algorithms(), slices.Concat(safe.HostKeys, weak.HostKeys)},
	} {
		if *choice.list, err = a.config.Algorithms(choice.keyword, choice.defaults, slices.Concat(choice.defaults, choice.more)); err != nil {
			return nil, err
		}
	}
	return config, nil
}

// establish makes a connection of a client that has logged in.
func (a *attempt) establish(client *ssh.Client, w *wire, t *trust, agent string) *conn {
	c := newConn(client, w, cmp.Or(a.MaxSessions, defaultMaxSessions))
	c.env = a.environment()
	c.work.Go(func() { w.fail(cmp.Or(client.Wait(), net.ErrClosed)) })
	if interval := a.config.Duration("serveraliveinterval", defaultKeepAlive); interval > 0 {
		c.work.Go(func() { c.keepAlive(interval, a.config.Int("serveralivecountmax", defaultMisses)) })
	}
	if agent != "" && !t.doubtful.Load() {
		c.forwardAgent(agent)
	}
	return c
}

// environment returns what SendEnv and SetEnv offer to the server.
func (a *attempt) environment() (env []string) {
	patterns := strings.ReplaceAll(","+strings.Join(a.config.All("sendenv"), ","), ",-", ",!")
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "" && sshconfig.MatchList(patterns, name) {
			env = append(env, entry)
		}
	}
	return append(env, a.config.All("setenv")...)
}
