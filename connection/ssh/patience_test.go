package ssh_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/dev/testenv"
)

// A gatedAgent asks allow before each signature.
type gatedAgent struct {
	agent.Agent
	allow func(key gossh.PublicKey) error
}

func (a gatedAgent) Sign(key gossh.PublicKey, data []byte) (*gossh.Signature, error) {
	if err := a.allow(key); err != nil {
		return nil, err
	}
	return a.Agent.Sign(key, data)
}

// byAgent returns a Dialer whose only keys are those in files, behind a gatedAgent.
func byAgent(t *testing.T, d ssh.Dialer, allow func(gossh.PublicKey) error, files ...string) ssh.Dialer {
	keys := agent.NewKeyring()
	for _, file := range files {
		require.NoError(t, keys.Add(agent.AddedKey{PrivateKey: privateKey(t, file)}))
	}
	d.KeyFiles = nil
	return with(d, "IdentityFile=none", "IdentityAgent="+serve(t, gatedAgent{keys, allow}))
}

func TestAKeyThatWillNotSignGivesWayToTheNext(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Setup: `ssh-keygen -q -t ecdsa -N '' -f id_ecdsa; cat id_ecdsa.pub >>authorized_keys`})
	onlyEd25519 := func(key gossh.PublicKey) error {
		if key.Type() != gossh.KeyAlgoED25519 {
			return errors.New("declined")
		}
		return nil
	}
	bothAdmitted(t, byAgent(t, s.Dialer(), onlyEd25519, s.Dir+"/id_ecdsa", s.KeyFile))
	bothRefused(t, byAgent(t, s.Dialer(), onlyEd25519, s.Dir+"/id_ecdsa"), "Permission denied: offered 1 key(s); cannot use the key SHA256:")
}

func TestAnAgentMayWaitForATouch(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	d := byAgent(t, s.Dialer(), func(gossh.PublicKey) error { time.Sleep(6 * time.Second); return nil }, s.KeyFile)
	d.ConnectTimeout, d.KeepAlive, d.KeepAliveMisses = 5*time.Second, time.Second, 4
	admitted(t, d)
}

func TestAnAgentIsNotAwaitedForLongerThanTheServerWaits(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Config: []string{"LoginGraceTime 5"}})
	d := byAgent(t, s.Dialer(), func(gossh.PublicKey) error { <-t.Context().Done(); return t.Context().Err() }, s.KeyFile)
	refused(t, d, "the server did not wait for the key SHA256:")
}

// netFunc is a network whose dials it answers.
type netFunc func() (net.Conn, error)

func (f netFunc) DialContext(context.Context, string, string) (net.Conn, error) { return f() }

func offline(network netFunc) ssh.Dialer {
	return ssh.Dialer{Host: "h", ConfigFile: "none", Net: network, Options: []string{"UserKnownHostsFile=none", "GlobalKnownHostsFile=none"}}
}

func TestRetriesPauseAsAnsiblesDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var times []float64
		d := offline(func() (net.Conn, error) {
			times = append(times, time.Since(start).Seconds())
			return nil, errors.New("no route")
		})
		d.Retries = 7
		refused(t, d, "no route")
		assert.Equal(t, []float64{0, 0, 1, 4, 11, 26, 56, 86}, times)

		start, times, d.Retries = time.Now(), nil, 1
		refused(t, with(d, "ConnectionAttempts=3"), "no route")
		assert.Equal(t, []float64{0, 1, 2, 2, 3, 4}, times)
	})
}

func TestASilentServerTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		refused(t, offline(func() (net.Conn, error) { near, _ := net.Pipe(); return near, nil }), "timed out after 10s")
		assert.Equal(t, 10*time.Second, time.Since(start))
	})
}

func TestAServerThatStallsInAuthenticationTimesOut(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Config: []string{"AuthorizedKeysFile none", "AuthorizedKeysCommand /bin/sleep 600", "AuthorizedKeysCommandUser root"}})
	d := s.Dialer()
	d.KeepAlive, d.KeepAliveMisses = 100*time.Millisecond, 1
	refused(t, d, "the server did not answer for 200ms in authentication")
}

func TestRetriesSpareHostKeysAndPasswords(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Config: []string{"PasswordAuthentication yes"}})
	var dials atomic.Int32
	d := s.Dialer()
	d.Retries = 1
	d.Net = netFunc(func() (net.Conn, error) {
		if dials.Add(1) == 1 {
			return nil, errors.New("still booting")
		}
		return net.Dial("tcp", s.Addr())
	})
	admitted(t, d)

	keyless := with(d, "IdentityFile=none")
	keyless.KeyFiles = nil
	guessing, stranger := keyless, d
	guessing.Password, stranger.KnownHostsFile = "wrong", tempFile(t, "")
	for _, tt := range []struct {
		dialer ssh.Dialer
		want   string
		dials  int32
	}{{keyless, "Permission denied", 2}, {guessing, "offered the password", 1}, {stranger, "is not known", 1}} {
		before := dials.Load()
		refused(t, tt.dialer, tt.want)
		assert.Equal(t, tt.dials, dials.Load()-before, tt.want)
	}
}

func TestFortyHostsBehindAStockBastion(t *testing.T) {
	gate := testenv.SSHD(t, testenv.Options{Config: []string{"MaxStartups 10:30:100", "KexAlgorithms curve25519-sha256"}})
	s := testenv.SSHD(t, testenv.Options{})
	config := tempFile(t, fmt.Sprintf("Host gate\nHostName %s\nPort %d\nIdentityFile %s\nIdentityAgent none\nUserKnownHostsFile %s\n",
		gate.Host, gate.Port, gate.KeyFile, gate.KnownHostsFile))
	behind := func(program string) ssh.Dialer {
		return with(s.Dialer(), "ProxyCommand="+program+" -F "+config+" -W %h:%p gate")
	}
	crowd := func(reach func(host string) error) {
		var hosts sync.WaitGroup
		for i := range 40 {
			hosts.Go(func() { assert.NoError(t, reach(fmt.Sprint(i))) })
		}
		hosts.Wait()
	}
	for _, d := range []ssh.Dialer{behind("ssh -q"), bySystemProgram(behind("ssh"))} {
		var pool connection.Pool
		crowd(func(host string) error {
			_, err := output(t, &pool, connection.Target{Host: host, Dialer: d}, "true")
			return err
		})
		assert.NoError(t, pool.Close())
	}

	for _, program := range []string{"ssh", testenv.NewestSSH(t)} { // With no Pool, some are dropped and try again.
		crowd(func(string) error { _, err := login(t, behind(program), "true"); return err })
	}

	before := gate.Logins()
	d := behind("ssh")
	d.Port = 1
	refused(t, d, "open failed")
	assert.Equal(t, 1, gate.Logins()-before, "a host that is down is not taken for a busy bastion")
}

func TestAQuietProxysRefusalIsNotTakenForABusyBastion(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	proxy := fmt.Sprintf("ssh -q -F none -o IdentityAgent=none -o IdentityFile=none -o UserKnownHostsFile=%s -p %d -W %%h:%%p %s", s.KnownHostsFile, s.Port, s.Host)
	d := with(s.Dialer(), "ProxyCommand="+proxy)
	var pool connection.Pool
	defer pool.Close()
	assert.ErrorContains(t, ping(t, &pool, d), "if its ssh has -q")
	assert.Error(t, ping(t, &pool, bySystemProgram(d)))
	assert.Error(t, ping(t, &pool, byProgram(t, d)))
	refusals := func() int { return strings.Count(s.Log(), "by authenticating user") }
	require.Eventually(t, func() bool { return refusals() >= 3 }, time.Minute, time.Millisecond)
	assert.Equal(t, 3, refusals())
}

func TestAQuietProxyIsTriedAgainInACrowd(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	dir := t.TempDir()
	// Each host's first try waits for seven others, and then ends without a word.
	run(t, dir, `cat >ssh <<'END'
#!/bin/sh
cd "${0%/*}"
mkdir "tried-$1" 2>/dev/null || exec busybox nc 127.0.0.1 "$2"
until set -- tried-*; [ $# -ge 8 ]; do sleep 0.1; done
END
chmod +x ssh`)
	var pool connection.Pool
	defer pool.Close()
	var hosts sync.WaitGroup
	for i := range 10 {
		d := with(s.Dialer(), fmt.Sprintf("ProxyCommand=%s/ssh %d %%p", dir, i))
		hosts.Go(func() { assert.NoError(t, ping(t, &pool, d)) })
	}
	hosts.Wait()
}

func TestAPenaltyIsWaitedOut(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{
		Config: []string{"PerSourcePenalties authfail:4 min:1"},
		Setup:  "mount -t tmpfs -o mode=755 tmpfs /var; mkdir /var/empty; PATH=" + filepath.Dir(testenv.NewestSSH(t)) + ":$PATH",
	})
	stranger := s.Dialer()
	stranger.KeyFiles = []string{s.Dir + "/host_ed25519"}
	refused(t, stranger, "Permission denied")
	require.Eventually(t, func() bool { return strings.Contains(s.Log(), "active penalty") }, time.Minute, time.Millisecond)
	admitted(t, s.Dialer())
	assert.Contains(t, s.Log(), "drop connection")
}
