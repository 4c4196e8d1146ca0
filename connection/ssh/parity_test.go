package ssh_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/dev/testenv"
)

// These tests give the same settings to the built-in client and to OpenSSH's.

func byProgram(t *testing.T, d ssh.Dialer) ssh.Dialer {
	d.Program = testenv.NewestSSH(t)
	return d
}

func bothAdmitted(t *testing.T, d ssh.Dialer) {
	t.Helper()
	admitted(t, d)
	admitted(t, byProgram(t, d))
}

// bothRefused checks the built-in client's reason.
func bothRefused(t *testing.T, d ssh.Dialer, want string) {
	t.Helper()
	refused(t, d, want)
	refused(t, byProgram(t, d), "")
}

// run runs shell text in dir.
func run(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestConfigurationsOfOtherSystems(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{
		Config: []string{"HostCertificate $DIR/host_ed25519-cert.pub", "TrustedUserCAKeys $DIR/ca.pub"},
		Setup: `for key in ca signed; do ssh-keygen -q -t ed25519 -N '' -f $key; done
ssh-keygen -q -s ca -h -I host -n '*.cluster.test' host_ed25519.pub; ssh-keygen -q -s ca -I user -n root signed.pub
mv signed-cert.pub cluster-cert.pub; cp id_ed25519.pub 'chosen key.pub'; echo "@cert-authority *.cluster.test $(cat ca.pub)" >authorities
port=$(sed -n 's/^ListenAddress.*://p' sshd_config)
cat >sss_ssh_knownhosts <<END
#!/bin/sh
echo "\$1 $(cat host_ecdsa.pub)"
END
cat >tunnel <<END
#!/bin/sh
echo "\$*" >>$DIR/tunnels; echo 'Starting a session'; exec busybox nc 127.0.0.1 $port
END
cat >'ssh proxy fdpass' <<END
#!/bin/sh
exec python3 -c 'import socket as s; c = s.create_connection(("127.0.0.1", $port)); s.send_fds(s.socket(fileno=1), [b"."], [c.fileno()])'
END
chmod +x sss_ssh_knownhosts tunnel 'ssh proxy fdpass'; mkdir configs`,
	})
	fill := strings.NewReplacer("@DIR@", s.Dir, "@PORT@", fmt.Sprint(s.Port), "@AGENT@", serveAgent(t, privateKey(t, s.KeyFile), 10))
	files, err := filepath.Glob("testdata/configs/*.conf")
	require.NoError(t, err)
	for _, file := range files {
		require.NoError(t, os.WriteFile(s.Dir+"/configs/"+filepath.Base(file), []byte(fill.Replace(read(t, file))), 0o600))
	}
	for _, tt := range []struct{ name, host string }{
		{"fedora", "target"}, {"ubuntu", "target"}, {"macos", "target"}, {"teleport", "node.cluster.test"},
		{"1password", "target"}, {"ssm", "i-0abc"}, {"vagrant", "target"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			d := ssh.Dialer{Host: tt.host, ConfigFile: s.Dir + "/configs/" + tt.name + ".conf", Warn: func(w string) { t.Error(w) }}
			if tt.name != "1password" {
				d.Options = []string{"IdentityAgent=none"}
			}
			bothAdmitted(t, d)
		})
	}
	assert.Equal(t, strings.Repeat("proxy ssh --cluster=cluster.test --proxy=proxy.cluster.test:443 root@node.cluster.test:3022\n", 2)+
		strings.Repeat("ssm start-session --target i-0abc --document-name AWS-StartSSHSession --parameters portNumber=22\n", 2),
		read(t, s.Dir+"/tunnels"), "both take the same route")
}

func TestCryptoPolicies(t *testing.T) {
	t.Parallel()
	certified := func(signature string) (*testenv.Server, ssh.Dialer) {
		s := testenv.SSHD(t, testenv.Options{
			Config: []string{"HostKey $DIR/host_rsa", "HostCertificate $DIR/host_ed25519-cert.pub", "HostKeyAlgorithms +ssh-rsa"},
			Setup: `for key in ca host_rsa id_rsa; do ssh-keygen -q -t rsa -b 2048 -N '' -f $key; done; cat id_rsa.pub >>authorized_keys
ssh-keygen -q -s ca -t ` + signature + ` -h -I host -n '127.0.*' host_ed25519.pub`,
		})
		d := s.Dialer()
		d.KnownHostsFile = tempFile(t, "@cert-authority * "+read(t, s.Dir+"/ca.pub"))
		return s, d
	}
	_, d := certified("ssh-rsa")
	bothRefused(t, d, "signed with ssh-rsa, which CASignatureAlgorithms does not allow")
	bothAdmitted(t, with(d, "CASignatureAlgorithms=+ssh-rsa"))

	s, d := certified("rsa-sha2-256")
	bothAdmitted(t, d)
	bothRefused(t, with(d, "CASignatureAlgorithms=ssh-ed25519,rsa-sha2-512"), "CASignatureAlgorithms does not allow")
	bothAdmitted(t, with(s.Dialer(), "CASignatureAlgorithms=ssh-ed25519"))
	bothRefused(t, with(s.Dialer(), "HostKeyAlgorithms=ssh-ed25519-cert-v01@openssh.com"), "needs a valid certificate")

	d.KnownHostsFile = tempFile(t, "* "+read(t, s.Dir+"/host_rsa.pub"))
	bothAdmitted(t, with(d, "RequiredRSASize=2048"))
	bothAdmitted(t, with(d, "HostKeyAlgorithms=+ssh-rsa"))
	bothRefused(t, with(d, "RequiredRSASize=3072", "StrictHostKeyChecking=no"), "has 2048 bits, and RequiredRSASize is 3072")

	d = s.Dialer()
	d.KeyFiles = []string{s.Dir + "/id_rsa"}
	bothAdmitted(t, with(d, "RequiredRSASize=2048"))
	bothRefused(t, with(d, "RequiredRSASize=3072"), "it has 2048 bits")
	d.KeyFiles = append(d.KeyFiles, s.KeyFile)
	bothAdmitted(t, with(d, "RequiredRSASize=3072"))
}

func TestRevokedHostKeys(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{
		Config: []string{"HostCertificate $DIR/host_ed25519-cert.pub"},
		Setup:  `ssh-keygen -q -t ed25519 -N '' -f ca; ssh-keygen -q -s ca -h -I web -z 7 -n 127.0.0.1 host_ed25519.pub`,
	})
	d := with(s.Dialer(), "StrictHostKeyChecking=no", "RevokedHostKeys="+s.Dir+"/revoked-%h")
	d.KnownHostsFile = tempFile(t, "@cert-authority * "+read(t, s.Dir+"/ca.pub"))
	bothRefused(t, d, "no host is trusted while RevokedHostKeys cannot be read")
	for script, want := range map[string]string{
		"cp host_ecdsa.pub $list":                               "",
		"cat host_ecdsa.pub host_ed25519.pub >$list":            "is revoked in " + s.Dir,
		"cp ca.pub $list":                                       "is revoked",
		"echo nonsense >$list":                                  "line 1 is not a public key",
		"echo 'serial: 6' | ssh-keygen -k -s ca.pub -f $list -": "",
		"echo 'serial: 7' | ssh-keygen -k -s ca.pub -f $list -": "is revoked",
	} {
		run(t, s.Dir, "list=revoked-127.0.0.1; rm -f $list; "+script)
		if want == "" {
			bothAdmitted(t, d)
		} else {
			bothRefused(t, d, want)
		}
	}
}

func TestKnownHostsCommand(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Setup: `cat >lookup <<'END'
#!/bin/sh
cd "${0%/*}"; line=$1; shift; echo "$*" >>asked; eval "$line"
END
chmod +x lookup`})
	d := s.Dialer()
	d.KnownHostsFile = tempFile(t, "")
	running := func(line string) ssh.Dialer {
		return with(d, "KnownHostsCommand="+s.Dir+"/lookup '"+line+"' %H %I %t %f %K %r@%h:%p")
	}
	knows := running(`echo "$1 $(cat host_ecdsa.pub)"`)
	for _, d := range []ssh.Dialer{knows, with(knows, "FingerprintHash=md5")} {
		bothAdmitted(t, d)
		asked := read(t, s.Dir+"/asked")
		assert.Equal(t, asked[:len(asked)/2], asked[len(asked)/2:], "both ask the same questions")
		assert.Contains(t, asked, "HOSTNAME ecdsa-sha2-nistp256")
		require.NoError(t, os.Remove(s.Dir+"/asked"))
	}
	bothRefused(t, running("true"), "is not known")
	bothRefused(t, with(d, "KnownHostsCommand=echo %H %t %K"), "is not known")
	bothRefused(t, with(running(`echo "$1 $(cat id_ed25519.pub)"`), "StrictHostKeyChecking=accept-new"), "is not the one in KnownHostsCommand's output")

	d.KnownHostsFile = s.KnownHostsFile
	bothAdmitted(t, with(d, "KnownHostsCommand=/no/such/program %H"))
	bothRefused(t, running("echo no directory >&2; exit 1"), "KnownHostsCommand failed: exit status 1: no directory")
	bothRefused(t, running(`echo "@revoked * $(cat host_ed25519.pub)"`), "is revoked")
}

func TestOnlyThisMachineIsLocalhost(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	d := with(s.Dialer(), "NoHostAuthenticationForLocalhost=yes")
	d.KnownHostsFile = tempFile(t, "")
	bothAdmitted(t, d)
	bothAdmitted(t, with(d, "BindInterface=lo"))
	bothRefused(t, with(d, "BindInterface=nowhere0"), "BindInterface nowhere0")
	bothRefused(t, with(d, "ProxyCommand=busybox nc %h %p"), "is not known")
	bothRefused(t, with(d, "HostKeyAlias=elsewhere"), "is not known")
}

func TestACertificateGivenAsAnIdentity(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{
		Config: []string{"TrustedUserCAKeys $DIR/ca.pub"},
		Setup: `for key in ca own; do ssh-keygen -q -t ed25519 -N '' -f $key; done
ssh-keygen -q -s ca -I user -n root own.pub; mv own-cert.pub from-vault`,
	})
	d := s.Dialer()
	d.KeyFiles = []string{s.Dir + "/from-vault", s.Dir + "/own"}
	bothAdmitted(t, d)
}

func TestACertificateThatOnlyTheAgentCanUse(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{
		Config: []string{"TrustedUserCAKeys $DIR/ca.pub"},
		Setup:  `for key in ca own; do ssh-keygen -q -t ed25519 -N '' -f $key; done; ssh-keygen -q -s ca -I user -n root own.pub`,
	})
	cert, _, _, _, err := gossh.ParseAuthorizedKey([]byte(read(t, s.Dir+"/own-cert.pub")))
	require.NoError(t, err)
	keys := agent.NewKeyring()
	require.NoError(t, keys.Add(agent.AddedKey{PrivateKey: privateKey(t, s.Dir+"/own"), Certificate: cert.(*gossh.Certificate)}))
	require.NoError(t, os.Remove(s.Dir+"/own"))
	d := with(s.Dialer(), "IdentityAgent="+serve(t, keys), "IdentitiesOnly=yes")
	d.KeyFiles = []string{s.Dir + "/own"}
	bothAdmitted(t, d)
}

func TestAKeyThatOnlySSHCanDecrypt(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Setup: `ssh-keygen -q -t ecdsa -m PKCS8 -N sesame -f pkcs8
ssh-keygen -q -t ed25519 -a 1 -Z aes256-gcm@openssh.com -N sesame -f gcm; cat pkcs8.pub gcm.pub >authorized_keys`})
	d := s.Dialer()
	d.Passphrase = "sesame"
	for _, key := range []string{"pkcs8", "gcm"} {
		d.KeyFiles = []string{s.Dir + "/" + key}
		refused(t, d, pointer)
		admitted(t, byProgram(t, d))
	}
}

func TestWhatDoesNotVouchForAHost(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	d := s.Dialer()
	portless := "127.0.0.1 " + read(t, s.Dir+"/host_ed25519.pub")
	d.KnownHostsFile = tempFile(t, portless)
	bothAdmitted(t, d)
	d.KnownHostsFile = tempFile(t, portless+fmt.Sprintf("[127.0.0.1]:%d %s", s.Port, read(t, s.KeyFile+".pub")))
	bothRefused(t, d, "line 2. Someone may be intercepting")

	d.KnownHostsFile = ""
	d = with(d, "StrictHostKeyChecking=no")
	bothRefused(t, with(d, "UserKnownHostsFile=none"), "accepts no new key")
	bothAdmitted(t, with(d, "UserKnownHostsFile=/dev/null"))
	bothAdmitted(t, with(d, "UserKnownHostsFile="+s.Dir))
}

func TestKeysComeBeforeThePassword(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Config: []string{"PasswordAuthentication yes"}, Users: []testenv.User{{Name: "app", Password: "right"}}})
	d := s.Dialer()
	d.KeyFiles = nil
	d.User = "app"
	d.Password = "stale"
	bothAdmitted(t, with(d, "IdentityFile="+s.KeyFile))
	assert.NotContains(t, s.Log(), "Failed password")

	// With so many keys, the server hangs up before it is the password's turn.
	d = with(d, "IdentityFile=none", "IdentityAgent="+serveAgent(t, privateKey(t, s.Dir+"/host_ed25519"), 10))
	refused(t, d, "the password")
	assert.Equal(t, 1, strings.Count(s.Log(), "Failed password"))
	d.Password = "right"
	admitted(t, d)
}

func TestProxyCommandRunsInTheUsersShell(t *testing.T) {
	s := testenv.SSHD(t, testenv.Options{})
	t.Setenv("SHELL", "/bin/bash")
	bothAdmitted(t, with(s.Dialer(), "ProxyCommand=busybox {nc,%h} %p"))
}

// echoing returns the socket of a server that sends back what it is sent.
func echoing(t *testing.T, path string) string {
	l, err := net.Listen("unix", path)
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			_, _ = io.Copy(c, c)
			c.Close()
		}
	}()
	return path
}

func freeAddress(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer l.Close()
	return l.Addr().String()
}

func TestForwardsThatWereAskedFor(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	echo := echoing(t, s.Dir+"/echo")
	for _, d := range []ssh.Dialer{s.Dialer(), byProgram(t, s.Dialer())} {
		near, far := freeAddress(t), freeAddress(t)
		_, farPort, _ := net.SplitHostPort(far)
		d.Args = []string{"-R", farPort + ":" + echo, "-o", "LocalForward " + near + " " + far, "-o", "ExitOnForwardFailure=yes"}
		c, err := d.Dial(t.Context())
		require.NoError(t, err)
		through, err := net.Dial("tcp", near)
		require.NoError(t, err)
		_, err = io.WriteString(through, "there and back")
		require.NoError(t, err)
		require.NoError(t, through.(*net.TCPConn).CloseWrite())
		answer, err := io.ReadAll(through)
		assert.NoError(t, err)
		assert.Equal(t, "there and back", string(answer))
		through.Close()

		refused(t, d, "forward")
		admitted(t, with(d, "ExitOnForwardFailure=no"))
		require.NoError(t, c.Close())
		_, err = net.Dial("tcp", near)
		assert.Error(t, err, "it ends with the login")
	}
}

// isRunning reports whether a process has mark in its command line.
func isRunning(mark string) bool { return exec.Command("pgrep", "-f", mark).Run() == nil }

func TestAProxyThatOutlivesItsInputIsEnded(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	run(t, s.Dir, `cat >proxy <<'END'
#!/bin/sh
sh -c '"$@"; sleep 100; :' "$0-child" "$@"
echo done >&2
END
chmod +x proxy`)
	ended := func() bool { return !isRunning(s.Dir + "/proxy-child") }
	admitted(t, with(s.Dialer(), "ProxyCommand="+s.Dir+"/proxy busybox nc %h %p"))
	assert.Eventually(t, ended, time.Minute, 10*time.Millisecond)

	d := with(s.Dialer(), "ProxyCommand="+s.Dir+"/proxy true")
	d.ConnectTimeout = time.Second
	refused(t, d, "timed out")
	assert.Eventually(t, ended, time.Minute, 10*time.Millisecond)
}

// Okta's and Teleport's proxies, among others, fetch the keys that they vouch for.
func TestAProxyThatWritesKnownHosts(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	run(t, s.Dir, `cat >proxy <<'END'
#!/bin/sh
cd "${0%/*}"
echo "[127.0.0.1]:$2 $(cat "$1.pub")" >fetched
exec busybox nc 127.0.0.1 "$2"
END
chmod +x proxy`)
	fetching := func(key string) ssh.Dialer {
		d := with(s.Dialer(), "ProxyCommand="+s.Dir+"/proxy "+key+" %p")
		d.KnownHostsFile = s.Dir + "/fetched"
		return d
	}
	// Each login starts with the record of the one before.
	for _, key := range []string{"host_ed25519", "host_ecdsa"} {
		bothAdmitted(t, fetching(key))
	}
	admitted(t, fetching("host_ed25519"))
	bothRefused(t, fetching("id_ed25519"), "Someone may be intercepting")
	admitted(t, fetching("host_ed25519"))
}

func TestAKeyAmongOtherPEMBlocks(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{Setup: `openssl ecparam -name prime256v1 -genkey -out after_parameters
openssl req -x509 -subj /CN=x -key after_parameters | cat - after_parameters >after_certificate
chmod 600 after_*; ssh-keygen -y -f after_parameters >authorized_keys`})
	d := s.Dialer()
	for _, key := range []string{"after_parameters", "after_certificate"} {
		d.KeyFiles = []string{s.Dir + "/" + key}
		bothAdmitted(t, d)
	}
}

func TestKnownHostsCommandGetsTheChosenFingerprint(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	for _, hash := range []string{"md5", "sha1", "sha256", "sha384", "SHA512"} {
		bothAdmitted(t, with(s.Dialer(), "FingerprintHash="+hash, `KnownHostsCommand=/bin/sh -c 'echo "$1" >>"$0"' `+s.Dir+"/"+hash+" %f"))
		told := slices.DeleteFunc(strings.Fields(read(t, s.Dir+"/"+hash)), func(word string) bool { return word == "NONE" })
		require.Len(t, told, 2)
		assert.Equal(t, told[1], told[0])
	}
}

func TestABadSettingIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	s := testenv.SSHD(t, testenv.Options{})
	d := s.Dialer()
	d.Retries = 1000 // They would outlast the test.
	for _, option := range []string{"IdentityFile=${DROVER_UNSET}", "CertificateFile=%z", "PubkeyAcceptedAlgorithms=odd", "Novelty=yes", "ConnectionAttempts=some"} {
		bothRefused(t, with(d, option), "ssh option")
	}
	d.ConfigFile = tempFile(t, "Compression\n")
	bothRefused(t, d, "line 1")
	d.ConfigFile = s.Dir + "/absent"
	bothRefused(t, d, "no such file")
}
