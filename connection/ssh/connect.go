package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/connection/internal/lane"
	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/contain"
)

const (
	defaultConnectTimeout = 10 * time.Second
	defaultKeepAlive      = 15 * time.Second
	defaultMisses         = 3
	defaultMaxSessions    = 10

	// defaultPatience is sshd's LoginGraceTime. A server may be waiting for someone to confirm on a phone.
	defaultPatience = 2 * time.Minute
	// laneHold is longer than a login to a bastion takes.
	laneHold = 5 * time.Second
)

// An attempt is one call of Dial.
type attempt struct {
	Dialer
	config   *sshconfig.Config
	forwards []sshconfig.Forward
	// passwordFirst is set once the keys have crowded the password out.
	passwordFirst bool
}

func (a *attempt) address() string {
	return net.JoinHostPort(a.config.HostName(), strconv.Itoa(a.config.Port()))
}

func (a *attempt) warn(format string, args ...any) {
	if a.Warn != nil {
		a.Warn(fmt.Sprintf(format, args...))
	}
}

func (a *attempt) connect(ctx context.Context) (*conn, error) {
	route, err := a.route(ctx)
	if err != nil {
		return nil, err
	}
	var c *conn
	ready := false
	defer func() { // Deferred, since a callback may panic.
		if !ready && c != nil {
			c.Close()
		}
		if !ready {
			route.release()
		}
	}()
	a.unlockKeys()
	login := func(ctx context.Context) (*conn, error) { return a.login(ctx, route) }
	c, err = outlastDrops(ctx, login)
	if _, crowdedOut := errors.AsType[crowdedOutError](err); crowdedOut && !a.passwordFirst {
		a.passwordFirst = true
		c, err = outlastDrops(ctx, login)
	}
	if err != nil {
		return nil, err
	}
	if err := a.openForwards(ctx, c); err != nil {
		return nil, err
	}
	c.release, ready = route.release, true
	return c, nil
}

func (a *attempt) login(ctx context.Context, r route) (*conn, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clock := &clock{expire: cancel, patience: a.patience()}
	defer clock.end()

	trust, err := a.trust(ctx, r)
	if err != nil {
		return nil, err
	}
	config, err := a.algorithms(trust)
	if err != nil {
		return nil, err
	}
	agent := a.forwardedAgent() // It may call Warn, which must not fail once there is a login to lose.
	leave := func() {}
	if r.viaSSH {
		if leave, err = lane.Enter(ctx, laneHold); err != nil {
			return nil, err
		}
		defer leave()
	}
	raw, err := a.reach(ctx, r, clock)
	if err != nil {
		return nil, err
	}
	w := newWire(raw)
	creds := &credentials{attempt: a, wire: w, clock: clock, trust: trust}
	defer creds.close()
	config.User, config.Auth, config.AuthCallback = a.config.User(), creds.methods(), creds.next
	config.HostKeyCallback = func(_ string, remote net.Addr, key ssh.PublicKey) error {
		leave()
		defer clock.pause()()
		return trust.verify(ctx, remote, key)
	}
	client, err := handshake(ctx, w, a.address(), config)
	if err == nil {
		return a.establish(client, w, trust, agent), nil
	}
	err = creds.conclude(cmp.Or(context.Cause(ctx), explain(ctx, err, r, creds)))
	if _, distrusted := errors.AsType[*HostKeyError](err); distrusted && trust.reread && !slices.Equal(trust.preferred(), config.HostKeyAlgorithms) {
		// The proxy has recorded another kind of key than the host was asked for. The next try asks for that.
		return nil, dropError{err, 1}
	}
	return nil, err
}

// patience returns how long the server may take over an answer in authentication.
func (a *attempt) patience() time.Duration {
	if !a.config.Has("serveraliveinterval") {
		return defaultPatience
	}
	return a.config.Duration("serveraliveinterval", 0) * time.Duration(a.config.Int("serveralivecountmax", defaultMisses)+1)
}

// reach connects to the server's port, and leaves the clock running for the rest of ConnectTimeout.
func (a *attempt) reach(ctx context.Context, r route, clock *clock) (net.Conn, error) {
	limit := a.config.Duration("connecttimeout", defaultConnectTimeout)
	timedOut := fmt.Errorf("timed out after %v", limit)
	for tries := 1; ; tries++ {
		started := time.Now()
		raw, err := dialWithin(ctx, r, limit, timedOut)
		if err == nil && limit > 0 {
			clock.run(max(limit-time.Since(started), 1), timedOut)
		}
		if err == nil || tries >= a.config.Int("connectionattempts", 1) || !sleep(ctx, time.Second) {
			return raw, err
		}
	}
}

// dialWithin states limit as a deadline, which a net.Dialer shares out among a name's addresses.
func dialWithin(ctx context.Context, r route, limit time.Duration, timedOut error) (net.Conn, error) {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, timedOut)
		defer cancel()
	}
	raw, err := r.dial(ctx)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return raw, nil
}

// handshake bounds the login by hanging up, since not every conn has deadlines.
func handshake(ctx context.Context, w *wire, address string, config *ssh.ClientConfig) (*ssh.Client, error) {
	stop := context.AfterFunc(ctx, func() { w.fail(context.Cause(ctx)) })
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
func explain(ctx context.Context, err error, r route, creds *credentials) error {
	w := creds.wire
	if refusal := creds.trust.refusal.Load(); refusal != nil {
		return *refusal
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
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		offered := shell.Printable(strings.Join(mismatch.RequestedAlgorithms, ", "))
		return sshconfig.Unsupportedf("no common algorithm for %s; the server offers %s", mismatch.What, offered)
	}
	if w.identified() {
		return errors.New(shell.Printable(strings.TrimPrefix(err.Error(), "ssh: ")))
	}
	return explainDrop(ctx, w, r)
}

// explainDrop is for a connection that ended before the server identified itself.
func explainDrop(ctx context.Context, w *wire, r route) error {
	opening := w.opening()
	said := fmt.Errorf("the server said %q and hung up", shell.Printable(opening))
	if strings.Contains(opening, "MaxStartups") || strings.Contains(opening, "Not allowed at this time") {
		return dropError{said, busyRetries}
	}
	if proxy, ok := w.Conn.(*proxyConn); ok && proxy.complaint() != "" {
		return proxyFailure(ctx, proxy.complaint())
	}
	if opening != "" {
		return dropError{said, dropRetries}
	}
	if r.viaSSH {
		return unexplainedDrop(ctx, errors.New("the ProxyCommand ended without a message; if its ssh has -q, leave that out to see why"))
	}
	return dropError{errors.New("the server hung up before it identified itself"), dropRetries}
}

// establish makes a connection of a client that has logged in.
func (a *attempt) establish(client *ssh.Client, w *wire, t *trust, agent string) *conn {
	c := newConn(client, w, cmp.Or(a.MaxSessions, defaultMaxSessions))
	c.env = a.environment()
	c.doubtful = t.doubtful.Load()
	c.work.Go(func() { w.fail(cmp.Or(client.Wait(), net.ErrClosed)) })
	if interval := a.config.Duration("serveraliveinterval", defaultKeepAlive); interval > 0 {
		c.work.Go(func() { c.keepAlive(interval, a.config.Int("serveralivecountmax", defaultMisses)) })
	}
	if agent != "" && !c.doubtful {
		c.forwardAgent(agent)
	}
	return c
}

// environment returns what SendEnv and SetEnv offer to the server.
func (a *attempt) environment() (env []string) {
	patterns := strings.Join(a.config.All("sendenv"), ",")
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "" && sshconfig.MatchList(patterns, name) {
			env = append(env, entry)
		}
	}
	return append(env, a.config.All("setenv")...)
}
