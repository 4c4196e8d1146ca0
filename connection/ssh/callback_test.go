package ssh_test

import (
	"context"
	"crypto"
	"errors"
	"io"
	"net"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gossh "golang.org/x/crypto/ssh"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/dev/testenv"
)

func eachAbort(t *testing.T, test func(abort func(), want string)) {
	t.Helper()
	test(func() { panic("oops") }, "panic: oops")
	test(runtime.Goexit, "ended its goroutine")
}

func ping(t *testing.T, pool *connection.Pool, d connection.Dialer) error {
	lease := pool.Bind(connection.Target{Host: "h", Dialer: d})
	defer lease.Close()
	_, err := lease.Exec(t.Context(), &connection.Cmd{Argv: []string{"true"}})
	return err
}

//go:noinline
func answering(answer func() string) gossh.KeyboardInteractiveChallenge {
	return func(string, string, []string, []bool) ([]string, error) { return []string{answer()}, nil }
}

func TestChallenges(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{
		Config: []string{"KbdInteractiveAuthentication yes", "UsePAM yes", "PubkeyAuthentication no"},
		Users:  []testenv.User{{Name: "app", Password: "right"}},
		Setup:  `printf 'auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n' >/etc/pam.d/sshd`,
	})
	asked := func(challenge gossh.KeyboardInteractiveChallenge) ssh.Dialer {
		d := s.Dialer()
		d.User, d.Challenge = "app", challenge
		return d
	}
	var pool connection.Pool
	defer pool.Close()
	right := answering(func() string { return "right" })
	require.NoError(t, ping(t, &pool, asked(right)))
	require.NoError(t, ping(t, &pool, asked(right)))
	assert.Equal(t, 1, s.Logins())
	assert.ErrorContains(t, ping(t, &pool, asked(answering(func() string { return "wrong" }))), "Permission denied")
	assert.ErrorContains(t, ping(t, &pool, asked(nil)), "Permission denied")
	eachAbort(t, func(abort func(), want string) {
		refused(t, asked(answering(func() string { abort(); return "" })), want)
	})
}

// A token has the right key, and signs only if unlock agrees.
type token struct {
	crypto.Signer
	unlock func() error
}

func (k token) Sign(random io.Reader, digest []byte, opts crypto.SignerOpts) ([]byte, error) {
	if err := k.unlock(); err != nil {
		return nil, err
	}
	return k.Signer.Sign(random, digest, opts)
}

func TestSignersShareALoginOnlyIfTheySignAlike(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	signing := func(key any) ssh.Dialer {
		signer, err := gossh.NewSignerFromKey(key)
		require.NoError(t, err)
		d := with(s.Dialer(), "IdentityFile=none")
		d.KeyFiles, d.Signers = nil, []gossh.Signer{signer}
		return d
	}
	var pool connection.Pool
	defer pool.Close()
	for range 2 {
		require.NoError(t, ping(t, &pool, signing(privateKey(t, s.KeyFile))))
	}
	assert.Equal(t, 1, s.Logins(), "a key that is read twice")

	key := privateKey(t, s.KeyFile).(crypto.Signer)
	unlocked := signing(token{key, func() error { return nil }})
	for range 2 {
		require.NoError(t, ping(t, &pool, unlocked))
	}
	assert.Equal(t, 2, s.Logins())
	assert.ErrorContains(t, ping(t, &pool, signing(token{key, func() error { return errors.New("wrong PIN") }})), "wrong PIN")
	eachAbort(t, func(abort func(), want string) {
		refused(t, signing(token{key, func() error { abort(); return nil }}), want)
	})
}

// vaultDialer has DialKey only because it embeds a Dialer.
type vaultDialer struct {
	ssh.Dialer
	role   string
	secret func() string
}

func TestEmbeddingDoesNotHideADialersOwnFields(t *testing.T) {
	secret := func() string { return "one" }
	build := func(role string, secret func() string) any {
		return connection.KeyOf(vaultDialer{ssh.Dialer{Host: "h", Args: []string{"-4"}, Warn: func(string) { _ = role }}, role, secret})
	}
	assert.True(t, build("admin", secret) == build("admin", secret))
	assert.False(t, build("admin", secret) == build("guest", secret))
	assert.False(t, build("admin", secret) == build("admin", func() string { return "two" }))
	assert.False(t, connection.KeyOf(&vaultDialer{role: "admin"}) == connection.KeyOf(&vaultDialer{role: "guest"}))
}

// A faultyNet aborts in one of its methods or its connection's, and counts the connections that are open.
type faultyNet struct {
	net.Conn
	in    string
	abort func()
	open  atomic.Int32
}

func (f *faultyNet) at(method string) {
	if f.in == method {
		f.abort()
	}
}

func (f *faultyNet) DialContext(ctx context.Context, network, address string) (_ net.Conn, err error) {
	f.at("DialContext")
	f.open.Store(1)
	f.Conn, err = new(net.Dialer).DialContext(ctx, network, address)
	return f, err
}

func (f *faultyNet) Read(p []byte) (int, error)  { f.at("Read"); return f.Conn.Read(p) }
func (f *faultyNet) Write(p []byte) (int, error) { f.at("Write"); return f.Conn.Write(p) }
func (f *faultyNet) RemoteAddr() net.Addr        { f.at("RemoteAddr"); return f.Conn.RemoteAddr() }

func (f *faultyNet) Close() error {
	f.open.Store(0)
	defer f.at("Close")
	return f.Conn.Close()
}

func TestAbortInTheNetworkOrInWarn(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	eachAbort(t, func(abort func(), want string) {
		for _, method := range []string{"DialContext", "Read", "Write", "RemoteAddr", "Close"} {
			network := &faultyNet{in: method, abort: abort}
			d := s.Dialer()
			d.Net = network
			if method == "Close" {
				admitted(t, d)
			} else {
				refused(t, d, want)
			}
			assert.Zero(t, network.open.Load(), method)
		}

		changed := with(s.Dialer(), "StrictHostKeyChecking=no")
		changed.KnownHostsFile = tempFile(t, "* "+string(gossh.MarshalAuthorizedKey(hostKey(t, newServer(t)))))
		changed.Warn = func(string) { abort() }
		refused(t, changed, want)
	})
}
