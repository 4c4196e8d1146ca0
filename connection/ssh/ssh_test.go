package ssh_test

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/drovertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newServer(t *testing.T) *drovertest.SSHServer {
	s, err := drovertest.NewSSHServer(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestContract(t *testing.T) {
	t.Parallel()
	drovertest.TestDialer(t, newServer(t).Dialer())
}

// login dials d and runs a script, whose output it returns.
func login(t *testing.T, d connection.Dialer, script string) (string, error) {
	c, err := d.Dial(t.Context())
	if err != nil {
		return "", err
	}
	defer c.Close()
	var out strings.Builder
	_, err = c.Exec(t.Context(), &connection.Cmd{Argv: []string{"/bin/sh", "-c", script}, Stdout: &out})
	return strings.TrimSpace(out.String()), err
}

func admitted(t *testing.T, d connection.Dialer) {
	t.Helper()
	out, err := login(t, d, "echo in")
	if assert.NoError(t, err) {
		assert.Equal(t, "in", out)
	}
}

func refused(t *testing.T, d connection.Dialer, want string) {
	t.Helper()
	_ = refusal(t, d, want)
}

func refusal(t *testing.T, d connection.Dialer, want string) error {
	t.Helper()
	_, err := login(t, d, "true")
	assert.ErrorContains(t, err, want)
	assert.ErrorIs(t, err, connection.ErrUnreachable)
	return err
}

func tempFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func with(d ssh.Dialer, options ...string) ssh.Dialer {
	d.Options = append(options, d.Options...)
	return d
}

func hostKey(t *testing.T, s *drovertest.SSHServer) gossh.PublicKey {
	_, _, key, _, _, err := gossh.ParseKnownHosts([]byte(read(t, s.KnownHostsFile)))
	require.NoError(t, err)
	return key
}

func TestHostKeys(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	key, other := hostKey(t, s), hostKey(t, newServer(t))
	knowing := func(text string) ssh.Dialer {
		d := s.Dialer()
		d.KnownHostsFile = tempFile(t, text)
		return d
	}
	line := func(key gossh.PublicKey) string { return knownhosts.Line([]string{s.Addr()}, key) + "\n" }

	err := refusal(t, knowing(""), gossh.FingerprintSHA256(key)+", is not known")
	assert.ErrorContains(t, err, "StrictHostKeyChecking=accept-new")
	assert.ErrorAs(t, err, new(*ssh.HostKeyError))
	refused(t, knowing("\n"+line(other)), "file line 2. Someone may be intercepting")
	refused(t, with(knowing(line(other)), "StrictHostKeyChecking=accept-new"), "ssh-keygen -R")
	refused(t, with(knowing(line(key)+"@revoked "+line(key)), "StrictHostKeyChecking=no"), "is revoked")
	refused(t, knowing("*,![127.*]:* "+string(gossh.MarshalAuthorizedKey(other))), "is not known")
	pinned := with(s.Dialer(), "StrictHostKeyChecking=no")
	pinned.HostKeys = []gossh.PublicKey{other}
	refused(t, pinned, "the dialer's HostKeys")
	assert.Zero(t, s.Logins())

	pinned.HostKeys = []gossh.PublicKey{other, key}
	admitted(t, pinned)
	admitted(t, knowing("garbage in the file\n@odd\n"+line(other)+line(key)))
	admitted(t, with(knowing(line(other)), "StrictHostKeyChecking=no"))
	for _, hash := range []string{"yes", "no"} {
		d := knowing("# no newline at the end")
		admitted(t, with(d, "StrictHostKeyChecking=accept-new", "HashKnownHosts="+hash))
		assert.Equal(t, hash == "no", strings.Contains(read(t, d.KnownHostsFile), "127.0.0.1"))
		admitted(t, d)
	}
}

// serveAgent returns the socket of an agent that holds key, after n others.
func serveAgent(t *testing.T, key any, n int) string {
	keys := agent.NewKeyring()
	for range n {
		_, other, err := ed25519.GenerateKey(nil)
		require.NoError(t, errors.Join(err, keys.Add(agent.AddedKey{PrivateKey: other})))
	}
	require.NoError(t, keys.Add(agent.AddedKey{PrivateKey: key, Comment: "the-test-key"}))
	return serve(t, keys)
}

// serve returns the socket of an agent.
func serve(t *testing.T, keys agent.Agent) string {
	dir, err := os.MkdirTemp("", "agent") // A socket's path must be short.
	require.NoError(t, err)
	l, err := net.Listen("unix", dir+"/s")
	require.NoError(t, err)
	t.Cleanup(func() { l.Close(); os.RemoveAll(dir) })
	go func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			go func() { _ = agent.ServeAgent(keys, c); c.Close() }()
		}
	}()
	return dir + "/s"
}

func privateKey(t *testing.T, path string) any {
	key, err := gossh.ParseRawPrivateKey([]byte(read(t, path)))
	require.NoError(t, err)
	return key
}

func TestKeys(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	key, keyless := privateKey(t, s.KeyFile), with(s.Dialer(), "IdentityFile=none")
	keyless.KeyFiles = nil
	refused(t, keyless, "Permission denied: there was no key")

	d := keyless
	d.Keys = [][]byte{[]byte(read(t, s.KeyFile))}
	admitted(t, d)
	signer, err := gossh.NewSignerFromKey(key)
	require.NoError(t, err)
	d.Keys, d.Signers = nil, []gossh.Signer{signer}
	admitted(t, d)
	refused(t, with(d, "PubkeyAcceptedAlgorithms=-ssh-ed25519"), "Permission denied")

	inAgent := "IdentityAgent=" + serveAgent(t, key, 0)
	admitted(t, with(keyless, inAgent))
	refused(t, with(keyless, inAgent, "IdentitiesOnly=yes"), "Permission denied")

	locked, err := gossh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open sesame"))
	require.NoError(t, err)
	d = keyless
	d.KeyFiles = []string{"/no/such/key", tempFile(t, string(pem.EncodeToMemory(locked)))}
	assert.ErrorContains(t, refusal(t, d, "passphrase protected"), "cannot use the key /no/such/key")
	admitted(t, with(d, "IdentityAgent="+serveAgent(t, key, 10), "IdentitiesOnly=yes"))
	d.Passphrase = "open sesame"
	admitted(t, d)
}

func TestDefaultsComeFromTheHomeDirectory(t *testing.T) {
	s, home := newServer(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("SSH_AUTH_SOCK", "")
	require.NoError(t, os.Mkdir(home+"/.ssh", 0o700))
	for name, text := range map[string]string{
		"config":      "Include more\n",
		"more":        fmt.Sprintf("Host alias\nHostName %s\nPort %d\nUser %s\n", s.Host, s.Port, s.User),
		"id_ed25519":  read(t, s.KeyFile),
		"known_hosts": read(t, s.KnownHostsFile),
	} {
		require.NoError(t, os.WriteFile(home+"/.ssh/"+name, []byte(text), 0o600))
	}
	admitted(t, ssh.Dialer{Host: "alias"})
	refused(t, ssh.Dialer{Host: "someone@alias"}, "ssh to someone@"+s.Addr()+": Permission denied")
}

func stanza(name string, s *drovertest.SSHServer) string {
	return fmt.Sprintf("Host %s\nHostName %s\nPort %d\nUser %s\nIdentityFile %s\nIdentityAgent none\nUserKnownHostsFile %s\n",
		name, s.Host, s.Port, s.User, s.KeyFile, s.KnownHostsFile)
}

func TestBastionsAreShared(t *testing.T) {
	t.Parallel()
	outer, inner, target := newServer(t), newServer(t), newServer(t)
	jumping, via := target.Dialer(), target.Dialer()
	jumping.ConfigFile, jumping.Args = tempFile(t, stanza("outer", outer)+stanza("inner", inner)), []string{"-J", "outer,inner"}
	via.Via = outer.Dialer()
	var pool connection.Pool
	defer pool.Close()
	var hosts sync.WaitGroup
	for i, d := range []ssh.Dialer{jumping, jumping, jumping, via, via} {
		hosts.Go(func() {
			_, err := pool.Bind(connection.Target{Host: fmt.Sprint(i), Dialer: d}).Exec(t.Context(), &connection.Cmd{Argv: []string{"true"}})
			assert.NoError(t, err)
		})
	}
	hosts.Wait()
	assert.Equal(t, []int{2, 1, 5}, []int{outer.Logins(), inner.Logins(), target.Logins()})

	outer.Disconnect()
	assert.Eventually(t, func() bool {
		_, err := pool.Bind(connection.Target{Host: "0", Dialer: jumping}).Exec(t.Context(), &connection.Cmd{Argv: []string{"true"}})
		return err == nil && inner.Logins() == 2
	}, 30*time.Second, 10*time.Millisecond, "a dead bastion is replaced")

	jumping.ConfigFile = tempFile(t, stanza("*", outer)+"ProxyJump outer\n")
	refused(t, jumping, "loop")
}

func TestForwardedConnectionsHaveDeadlinesAndReportALostLink(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c, err := s.Dialer().Dial(t.Context())
	require.NoError(t, err)
	defer c.Close()
	forwarded, err := c.(connection.NetDialer).DialContext(t.Context(), "tcp", newServer(t).Addr())
	require.NoError(t, err)
	defer forwarded.Close()
	require.NoError(t, forwarded.SetDeadline(time.Now().Add(50*time.Millisecond)))
	_, err = io.ReadAll(forwarded)
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded)

	s.Disconnect()
	require.NoError(t, forwarded.SetDeadline(time.Time{}))
	_, err = io.ReadAll(forwarded)
	assert.ErrorIs(t, err, connection.ErrUnreachable, "a lost link is not the end of the data")
}

type givenConn struct{ net.Conn }

func (g givenConn) DialContext(context.Context, string, string) (net.Conn, error) { return g.Conn, nil }

func TestCallersOwnConnAndClient(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	raw, err := net.Dial("tcp", s.Addr())
	require.NoError(t, err)
	d := s.Dialer()
	d.Host, d.HostKeys, d.Net = "name.invalid", []gossh.PublicKey{hostKey(t, s)}, givenConn{raw}
	admitted(t, d)

	signer, err := gossh.NewSignerFromKey(privateKey(t, s.KeyFile))
	require.NoError(t, err)
	client, err := gossh.Dial("tcp", s.Addr(), &gossh.ClientConfig{
		User: s.User, Auth: []gossh.AuthMethod{gossh.PublicKeys(signer)}, HostKeyCallback: gossh.FixedHostKey(hostKey(t, s)),
	})
	require.NoError(t, err)
	defer client.Close()
	admitted(t, ssh.FromClient(client))
	admitted(t, ssh.FromClient(client))
	assert.Equal(t, 2, s.Logins())
}

func TestDialErrorsNameTheCause(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	refused(t, ssh.Dialer{}, "no Host")
	refused(t, with(s.Dialer(), "RemoteCommand=top"), "RemoteCommand is not supported")
	refused(t, with(s.Dialer(), "Ciphers=rot13"), "Ciphers=rot13 leaves no algorithm")
	refused(t, with(s.Dialer(), "HostKeyAlgorithms=rsa-sha2-512"), "no common algorithm for host key")
	refused(t, with(s.Dialer(), `ProxyCommand=sh -c 'echo no way to %h >&2'`), "the ProxyCommand failed: no way to 127.0.0.1")
	require.NoError(t, s.Close())
	refused(t, s.Dialer(), "connection refused")
}

func TestDialKey(t *testing.T) {
	build := func() ssh.Dialer {
		return ssh.Dialer{Host: "h", Password: "hunter2", KeyFiles: []string{"k"}, Via: ssh.Dialer{Host: "b", Args: []string{"-4"}}, Warn: func(string) {}}
	}
	key := connection.KeyOf(build())
	assert.True(t, key == connection.KeyOf(build()))
	assert.NotContains(t, fmt.Sprintf("%#v %v", key, build()), "hunter2")

	for _, field := range reflect.VisibleFields(reflect.TypeFor[ssh.Dialer]()) {
		d := build()
		switch v := reflect.ValueOf(&d).Elem().FieldByIndex(field.Index); {
		case !field.IsExported() || field.Type.Kind() == reflect.Func || field.Name == "Signers" || field.Name == "HostKeys":
			continue
		case v.Kind() == reflect.String:
			v.SetString("other")
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.CanInt():
			v.SetInt(7)
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		case field.Name == "Net":
			d.Net = new(net.Dialer)
		case field.Name == "PasswordSecret":
			d.PasswordSecret = connection.NewSecret("password", nil)
			assert.True(t, key == connection.KeyOf(d), "beside a Password, it is not used")
			d.Password = ""
			without := d
			without.PasswordSecret = nil
			assert.False(t, connection.KeyOf(without) == connection.KeyOf(d))
		default:
			v.SetZero()
		}
		assert.False(t, key == connection.KeyOf(d), field.Name)
	}
}

func BenchmarkDialKey(b *testing.B) {
	d := ssh.Dialer{Host: "web1.example.com", User: "deploy", KeyFiles: []string{"~/.ssh/deploy"}, Args: []string{"-C", "-o", "ControlMaster=auto"}}
	b.ReportAllocs()
	for b.Loop() {
		connection.KeyOf(d)
	}
}
