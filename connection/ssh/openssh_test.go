package ssh_test

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/dev/testenv"
)

func TestOpenSSHKeysAndCertificates(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{
		Config: []string{"HostKey $DIR/host_rsa", "HostCertificate $DIR/host_ed25519-cert.pub", "TrustedUserCAKeys $DIR/ca.pub", "RekeyLimit 16K"},
		Setup: `for key in host_rsa id_rsa; do ssh-keygen -q -t rsa -b 2048 -N '' -f $key; done; cat id_rsa.pub >>authorized_keys
for key in ca signed; do ssh-keygen -q -t ed25519 -N '' -f $key; done
ssh-keygen -q -s ca -h -I host -n 127.0.0.1 host_ed25519.pub; ssh-keygen -q -s ca -I user -n root signed.pub`,
	})
	knowing := func(hosts, key string) ssh.Dialer {
		d := s.Dialer()
		d.KnownHostsFile = tempFile(t, hosts+" "+read(t, s.Dir+"/"+key+".pub"))
		return d
	}
	for _, key := range []string{"host_ed25519", "host_ecdsa", "host_rsa"} {
		d := knowing(fmt.Sprintf("[127.0.0.1]:%d", s.Port), key)
		require.NoError(t, exec.Command("ssh-keygen", "-H", "-f", d.KnownHostsFile).Run())
		admitted(t, d)
	}
	admitted(t, knowing("@cert-authority *", "ca"))
	admitted(t, knowing("@cert-authority 127.0.0.1", "ca"))
	refused(t, knowing("@cert-authority *", "signed"), "is not known")
	refused(t, with(knowing("@cert-authority *", "ca"), "HostKeyAlias=other"), "invalid certificate")

	d := s.Dialer()
	for _, key := range []string{"id_rsa", "signed"} {
		d.KeyFiles = []string{s.Dir + "/" + key}
		admitted(t, d)
	}
	d.KeyFiles = []string{s.Dir + "/id_rsa"}
	admitted(t, with(d, "PubkeyAcceptedAlgorithms=rsa-sha2-256"))
	refused(t, with(d, "PubkeyAcceptedAlgorithms=ssh-rsa"), "")

	out, err := login(t, s.Dialer(), "yes | head -c 200000")
	require.NoError(t, err, "across renewals of the session's keys")
	assert.Len(t, out, 199999)

	recorded := knowing("#", "ca")
	admitted(t, with(recorded, "StrictHostKeyChecking=accept-new", "HashKnownHosts=yes"))
	assert.NoError(t, exec.Command("ssh-keygen", "-F", fmt.Sprintf("[127.0.0.1]:%d", s.Port), "-f", recorded.KnownHostsFile).Run())
}

func TestOpenSSHPasswords(t *testing.T) {
	t.Parallel()
	for name, config := range map[string][]string{
		"password":             {"PasswordAuthentication yes"},
		"keyboard-interactive": {"KbdInteractiveAuthentication yes", "UsePAM yes"},
		"both":                 {"PasswordAuthentication yes", "KbdInteractiveAuthentication yes", "UsePAM yes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := testenv.SSHD(t, testenv.Options{
				Config: append(config, "PubkeyAuthentication no"), Users: []testenv.User{{Name: "app", Password: "right"}},
				Setup: `printf 'auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n' >/etc/pam.d/sshd`,
			})
			d := s.Dialer()
			d.User, d.Password = "app", "hunter2"
			assert.NotContains(t, refusal(t, d, "Permission denied: offered the password").Error(), "hunter2")
			assert.Equal(t, 1, strings.Count(s.Log(), "Failed password")+strings.Count(s.Log(), "PAM: Authentication failure"))
			d.Password = "right"
			admitted(t, d)

			changed := with(d, "StrictHostKeyChecking=no")
			changed.KnownHostsFile = tempFile(t, "* "+read(t, s.KeyFile+".pub"))
			refused(t, changed, "no password is sent to a host whose key has changed")

			if name != "password" {
				d.Password = ""
				d.Challenge = func(_, _ string, _ []string, _ []bool) ([]string, error) { return []string{"right"}, nil }
				admitted(t, d)
			}
		})
	}
}

func TestOpenSSHSessions(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Config: []string{"AcceptEnv DROVER_*"}})
	d := with(s.Dialer(), "IdentityAgent="+serveAgent(t, privateKey(t, s.KeyFile), 10), "SetEnv DROVER_A=b")
	out, err := login(t, d, `echo "$DROVER_A[$SSH_AUTH_SOCK]"`)
	require.NoError(t, err, "the configured key comes before a full agent's")
	assert.Equal(t, "b[]", out)

	d.ForwardAgent = true
	out, err = login(t, d, "ssh-add -l")
	require.NoError(t, err)
	assert.Contains(t, out, "the-test-key")

	admitted(t, with(s.Dialer(), "ProxyCommand busybox nc %h %p"))
	admitted(t, with(s.Dialer(), "Ciphers aes256-ctr", "MACs hmac-sha2-512", "KexAlgorithms ecdh-sha2-nistp256", "BindAddress 127.0.0.7"))
	assert.Contains(t, s.Log(), "from 127.0.0.7")
}

func TestOpenSSHOverIPv6(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Setup: `sed -i '/^ListenAddress/{p;s/127.0.0.1/[::1]/}' sshd_config`})
	d := s.Dialer()
	for _, d.Host = range []string{"::1", "[::1]"} {
		admitted(t, d)
	}
	refused(t, with(d, "AddressFamily=inet"), "no suitable address")
}

func TestSFTPIsUsedWhereItWorks(t *testing.T) {
	t.Parallel()
	for subsystem, works := range map[string]bool{"internal-sftp": true, "/no/sftp-server": false, "/bin/echo some noise": false} {
		s := testenv.SSHD(t, testenv.Options{Config: []string{"Subsystem sftp " + subsystem}})
		c, err := s.Dialer().Dial(t.Context())
		require.NoError(t, err)
		defer c.Close()
		for range 12 { // More than the server has sessions.
			require.NoError(t, connection.Upload(t.Context(), c, "-file", strings.NewReader("text"), 0o600))
		}
		assert.Equal(t, "text", read(t, s.Home+"/-file"))
		var got bytes.Buffer
		err = c.(connection.Transferer).Download(t.Context(), "-file", &got)
		assert.Equal(t, works, got.String() == "text")
		assert.Equal(t, !works, errors.Is(err, errors.ErrUnsupported))
	}
}
