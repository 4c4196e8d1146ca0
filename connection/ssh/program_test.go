package ssh_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

const pointer = "set ssh.Dialer.Program, or ansible_ssh_executable"

func bySystemProgram(d ssh.Dialer) ssh.Dialer {
	d.Program = "ssh"
	return d
}

func TestProgramContract(t *testing.T) {
	t.Parallel()
	drovertest.TestDialer(t, bySystemProgram(testenv.SSHD(t, testenv.Options{}).Dialer()))
}

func TestProgramReachesOtherAlgorithms(t *testing.T) {
	t.Parallel()
	for want, config := range map[string][]string{
		"key exchange; the server offers sntrup761x25519": {"KexAlgorithms sntrup761x25519-sha512@openssh.com"},
		"MAC; the server offers umac-128-etm":             {"Ciphers aes256-ctr", "MACs umac-128-etm@openssh.com"},
	} {
		s := testenv.SSHD(t, testenv.Options{Config: config})
		assert.ErrorContains(t, refusal(t, s.Dialer(), want), pointer)
		admitted(t, bySystemProgram(s.Dialer()))
	}
}

func TestProgramLogsInWithKerberos(t *testing.T) {
	tools := filepath.Dir(filepath.Dir(testenv.NewestSSH(t))) // MIT Kerberos is installed with it.
	_, port, _ := strings.Cut(freeAddress(t), ":")
	s := testenv.SSHD(t, testenv.Options{
		Config: []string{"GSSAPIAuthentication yes", "GSSAPIStrictAcceptorCheck no", "PubkeyAuthentication no"},
		Setup: fmt.Sprintf(`cat >krb5.conf <<END
[libdefaults]
default_realm = DROVER.TEST
dns_canonicalize_hostname = false
dns_lookup_kdc = false
dns_lookup_realm = false
qualify_shortname = ""
rdns = false
[realms]
DROVER.TEST = {
  kdc = 127.0.0.1:%[2]s
  kdc_listen = 127.0.0.1:%[2]s
  kdc_tcp_listen = 127.0.0.1:%[2]s
  database_name = $DIR/principals
  key_stash_file = $DIR/stash
}
END
cp krb5.conf /etc; export KRB5_CONFIG=$DIR/krb5.conf KRB5_KDC_PROFILE=$DIR/krb5.conf
%[1]s/sbin/kdb5_util create -s -P master
for query in 'addprinc -randkey host/127.0.0.1' 'ktadd -k /etc/krb5.keytab host/127.0.0.1' 'addprinc -pw secret root'; do %[1]s/sbin/kadmin.local -q "$query"; done
%[1]s/sbin/krb5kdc; echo secret | %[1]s/bin/kinit -c ticket root`, tools, port),
	})
	t.Setenv("KRB5_CONFIG", s.Dir+"/krb5.conf")
	t.Setenv("KRB5CCNAME", s.Dir+"/ticket")
	d := with(s.Dialer(), "GSSAPIAuthentication=yes")
	assert.ErrorContains(t, refusal(t, d, "the server also takes gssapi-with-mic"), pointer)
	admitted(t, bySystemProgram(d))
	assert.Contains(t, s.Log(), "Accepted gssapi-with-mic")
}

func output(t *testing.T, pool *connection.Pool, target connection.Target, argv ...string) (string, error) {
	lease := pool.Bind(target)
	defer lease.Close()
	var out strings.Builder
	_, err := lease.Exec(t.Context(), &connection.Cmd{Argv: argv, Stdout: &out})
	return strings.TrimSpace(out.String()), err
}

func TestProgramLogsInOnceWithAPasswordAndBecomes(t *testing.T) {
	t.Parallel()
	const password = `r "i$ght\ '`
	s := testenv.SSHD(t, testenv.Options{
		Config: []string{"PasswordAuthentication yes", "KbdInteractiveAuthentication yes", "UsePAM yes", "PubkeyAuthentication no"},
		Users:  []testenv.User{{Name: "app", Password: password}},
		Setup: `printf 'auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n' >/etc/pam.d/sshd
printf 'Defaults requiretty, !fqdn\napp ALL=(ALL) ALL\n' >/etc/sudoers`,
	})
	d := bySystemProgram(s.Dialer())
	d.User, d.Password, d.Retries = "app", "hunter2", 3
	assert.NotContains(t, refusal(t, d, "Permission denied").Error(), "hunter2")
	assert.Equal(t, 1, strings.Count(s.Log(), "PAM: Authentication failure"), "a wrong password is offered once")

	locked := d
	locked.Password = ""
	locked.Passphrase = "for a key"
	locked.Retries = 0
	refused(t, locked, "Permission denied")
	assert.Equal(t, 1, strings.Count(s.Log(), "PAM: Authentication failure"), "no empty password is offered")

	d.Password, d.Retries = password, 0
	d.Args = strings.Fields("-o ControlMaster=no -o ControlPath=none")
	var pool connection.Pool
	defer pool.Close()
	for want, become := range map[string]*connection.Become{"app": nil, "root": {Password: password}} {
		who, err := output(t, &pool, connection.Target{Host: "h", Dialer: d, Become: become}, "id", "-un")
		require.NoError(t, err)
		assert.Equal(t, want, who)
	}
	require.NoError(t, connection.Upload(t.Context(), pool.Bind(connection.Target{Host: "h", Dialer: d}), "file", strings.NewReader("text"), 0o600))
	assert.Equal(t, "text", read(t, s.Dir+"/app/file"))
	assert.Equal(t, 1, s.Logins())

	d.ConfigFile = tempFile(t, fmt.Sprintf("Host gate\nHostName %s\nPort %d\nUser app\nUserKnownHostsFile %s\nIdentityAgent none\n", s.Host, s.Port, s.KnownHostsFile))
	refused(t, with(d, "ProxyJump=gate"), "Permission denied")
	assert.Equal(t, 1, s.Logins(), "the bastion does not get the host's password")
}

func TestProgramUnlocksAKey(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Setup: `cp id_ed25519 'a "%locked" key'; ssh-keygen -q -p -a 1 -N 'open sesame' -f a*key`})
	d := bySystemProgram(s.Dialer())
	d.KeyFiles = []string{s.Dir + `/a "%locked" key`}
	refused(t, d, "Permission denied")
	d.Passphrase = "open sesame"
	admitted(t, d)
	d.KnownHostsFile = tempFile(t, "")
	refused(t, d, "Host key verification failed")
}

func TestProgramUsesAToken(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{Setup: `mkdir tokens; echo "directories.tokendir = $DIR/tokens" >hsm.conf; export SOFTHSM2_CONF=hsm.conf
ssh-keygen -q -t rsa -b 2048 -m PKCS8 -N '' -f on_token; cat on_token.pub >authorized_keys
softhsm2-util --init-token --free --label test --pin 1234 --so-pin 5678; softhsm2-util --import on_token --token test --label key --id 01 --pin 1234`})
	t.Setenv("SOFTHSM2_CONF", s.Dir+"/hsm.conf")
	d := with(s.Dialer(), "PKCS11Provider=/usr/lib/softhsm/libsofthsm2.so")
	d.Passphrase = "1234"
	assert.ErrorContains(t, refusal(t, d, "PKCS11Provider's keys are used only if the agent has them"), pointer)
	admitted(t, bySystemProgram(d))
}

func TestProgramLogsInAgainAndLeavesNothing(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{Config: []string{"MaxSessions 1"}})
	relay := testenv.NewRelay(t, s.Addr())
	tmp, err := os.MkdirTemp("", "short")
	require.NoError(t, err)
	defer os.RemoveAll(tmp)
	t.Setenv("TMPDIR", tmp)
	d := bySystemProgram(s.Dialer())
	d.Port, d.Args = relay.Port, strings.Fields("-C -tt -o ControlMaster=auto -o ControlPersist=60s")
	var pool connection.Pool
	defer pool.Close()
	require.NoError(t, ping(t, &pool, d))
	relay.Cut()
	assert.Eventually(t, func() bool { return ping(t, &pool, d) == nil }, 30*time.Second, 10*time.Millisecond)
	require.NoError(t, pool.Close())
	left, err := os.ReadDir(tmp)
	assert.NoError(t, err)
	assert.Empty(t, left)
}

func TestProgramUsesARunningMasterAndLendsNone(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	socket := s.Dir + "/master"
	d := with(bySystemProgram(s.Dialer()), "ControlPath="+socket)
	c, err := d.Dial(t.Context())
	require.NoError(t, err)
	assert.NoFileExists(t, socket, "another login would depend on this one")
	require.NoError(t, c.Close())

	// The master ends with the server.
	run(t, s.Dir, fmt.Sprintf("ssh -F none -fNM -S master -i id_ed25519 -o UserKnownHostsFile=known_hosts -p %d %s >/dev/null 2>&1", s.Port, s.Host))
	d.KeyFiles = []string{"/no/key"}
	admitted(t, d)
	admitted(t, d)
	assert.Equal(t, 2, s.Logins())
}

func TestProgramErrorsNameTheCause(t *testing.T) {
	t.Parallel()
	refused(t, ssh.Dialer{Host: "h", Program: "/no/ssh", Retries: 9}, "/no/ssh to h: fork/exec")
	refused(t, ssh.Dialer{Host: "-oProxyCommand=x", Program: "ssh"}, "is not a host's name")
	refused(t, ssh.Dialer{Host: "h", Program: "ssh", Keys: [][]byte{nil}}, "Keys cannot be used with its Program")
	refused(t, ssh.Dialer{Host: "h", Program: "ssh", Password: "a\nb"}, "several lines")

	dir := t.TempDir()
	run(t, dir, `printf '#!/bin/sh\necho started >"$0.mark"; sleep 600\n' >stuck; chmod +x stuck`)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		assert.Eventually(t, func() bool { _, err := os.Stat(dir + "/stuck.mark"); return err == nil }, time.Minute, time.Millisecond)
		cancel()
	}()
	_, err := ssh.Dialer{Host: "h", Program: dir + "/stuck"}.Dial(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

// Hardened systems mount /tmp with noexec. The test's own program runs again where its TMPDIR is so.
func TestProgramIsHandedASecretDespiteNoexec(t *testing.T) {
	t.Parallel()
	testenv.Integration(t)
	if os.Getenv("DROVER_NOEXEC") == "" {
		const script = `mount -t tmpfs -o noexec tmpfs "$TMPDIR"; exec "$0" -test.run="^$1\$"`
		self, err := os.Executable()
		require.NoError(t, err)
		home := t.TempDir()
		cmd := exec.Command("unshare", "--mount", "sh", "-ec", script, self, t.Name())
		cmd.Env = append(os.Environ(), "DROVER_NOEXEC=1", "TMPDIR="+t.TempDir(), "XDG_RUNTIME_DIR=/absent", "HOME="+home)
		out, err := cmd.CombinedOutput()
		assert.NoError(t, err, "%s", out)
		return
	}
	s := testenv.SSHD(t, testenv.Options{Setup: `ssh-keygen -q -p -a 1 -N sesame -f id_ed25519`})
	d := bySystemProgram(s.Dialer())
	d.Passphrase = "sesame"
	c, err := d.Dial(t.Context())
	require.NoError(t, err)
	defer c.Close()
	left, err := os.ReadDir(os.Getenv("HOME"))
	assert.NoError(t, err)
	assert.Empty(t, left)
}

func TestProgramOutlastsTheEndOfItsIdleSession(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]testenv.Options{
		"by the server": {Config: []string{"ChannelTimeout session:*=3s"}},
		"by the shell":  {Config: []string{"SetEnv TMOUT=2"}, Setup: "mount --bind /bin/bash /bin/sh"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := testenv.SSHD(t, options)
			for _, d := range []ssh.Dialer{s.Dialer(), bySystemProgram(s.Dialer())} {
				out, err := login(t, d, "for i in $(seq 30); do printf .; sleep 0.2; done")
				assert.NoError(t, err)
				assert.Len(t, out, 30)
			}
		})
	}
}
