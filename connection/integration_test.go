package connection_test

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

// pooled dials a Target through a Pool of its own, which ends with the connection.
type pooled connection.Target

func (p pooled) Dial(ctx context.Context) (connection.Connection, error) {
	pool := new(connection.Pool)
	c := &pooledConn{pool.Bind(connection.Target(p)), pool}
	if _, err := c.Unwrap(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	return c, nil
}

type pooledConn struct {
	connection.Binding
	pool *connection.Pool
}

func (c *pooledConn) Close() error { return c.pool.Close() }
func (c *pooledConn) Unwrap(ctx context.Context) (connection.Connection, error) {
	return c.Binding.(connection.Wrapper).Unwrap(ctx)
}

// execOnly hides everything about a Dialer's connections but Exec and Close, as a user's transport would.
type execOnly struct{ connection.Dialer }

func (d execOnly) Dial(ctx context.Context) (connection.Connection, error) {
	c, err := d.Dialer.Dial(ctx)
	return struct{ connection.Connection }{c}, err
}

func newPool(t testing.TB) *connection.Pool {
	pool := new(connection.Pool)
	t.Cleanup(func() { assert.NoError(t, pool.Close()) })
	return pool
}

func tryScript(ctx context.Context, c connection.Connection, script string, stdin io.Reader) (string, error) {
	var out bytes.Buffer
	_, err := c.Exec(ctx, &connection.Cmd{Argv: []string{"/bin/sh", "-c", "exec 2>&1; " + script}, Stdin: stdin, Stdout: &out})
	return strings.TrimSpace(out.String()), err
}

func runScript(t testing.TB, c connection.Connection, script string) string {
	t.Helper()
	out, err := tryScript(t.Context(), c, script, nil)
	require.NoError(t, err)
	return out
}

const secret = `s3 'cr"et $(x) \`

// becomeServer has one account for each way in which an escalation can be set up.
func becomeServer(t *testing.T) *testenv.Server {
	return testenv.SSHD(t, testenv.Options{
		Users: []testenv.User{
			{Name: "free"}, {Name: "asked", Password: secret}, {Name: "ttyfree"}, {Name: "ttyasked", Password: secret},
			{Name: "nosy"}, {Name: "greeted", Password: secret},
			{Name: "nobody2", Password: secret}, {Name: "app", Password: secret}, {Name: "cshell", Password: secret, Shell: "/usr/bin/tcsh"},
		},
		Setup: `cat >/etc/sudoers <<END
Defaults use_pty, !fqdn, secure_path=/usr/sbin:/usr/bin, lecture=always, timestamp_timeout=0, logfile=$DIR/sudo.log
Defaults:greeted passprompt="Your company credentials: "
greeted ALL=(ALL) ALL
Defaults:ttyfree,ttyasked,cshell requiretty
free,ttyfree ALL=(ALL) NOPASSWD: ALL
asked,ttyasked,cshell ALL=(ALL) ALL
END
printf 'permit nopass free\npermit asked\n' >/etc/doas.conf; chmod 400 /etc/doas.conf
sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth
echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts
mkdir 'my tools'; ln -s /usr/bin/sudo 'my tools/sudo'
echo 'printf "Your wish: "; sleep 0.2; if timeout 0.2 head -c1 >/dev/null; then exit; fi' >nosy/.profile
echo 'printf "Your wish: "; sleep 0.2' >app/.profile; echo 'echo noise' >cshell/.cshrc`,
	})
}

func as(s *testenv.Server, login string, b connection.Become) connection.Target {
	d := s.Dialer()
	d.User = login
	return connection.Target{Host: login, Dialer: d, Become: &b}
}

func overExec(t connection.Target) connection.Target {
	t.Dialer = execOnly{t.Dialer}
	return t
}

func TestBecomeContract(t *testing.T) {
	s := becomeServer(t)
	t.Parallel()
	for name, target := range map[string]connection.Target{
		"sudo to root":                   as(s, "free", connection.Become{}),
		"sudo with a password to a user": as(s, "asked", connection.Become{User: "app", Password: secret}),
		"sudo with requiretty":           as(s, "ttyasked", connection.Become{User: "app", Password: secret}),
		"su with a password":             as(s, "nobody2", connection.Become{Method: "su", User: "app", Password: secret}),
		"doas with a password":           as(s, "asked", connection.Become{Method: "doas", Password: secret}),
		"sudo over Exec":                 overExec(as(s, "asked", connection.Become{Password: secret})),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			drovertest.TestDialer(t, pooled(target))
		})
	}
}

func TestBecomeContractOnOtherTransports(t *testing.T) {
	dropbear := testenv.SSHD(t, testenv.Options{Dropbear: true, Users: []testenv.User{{Name: "app"}}})
	root := testenv.SSHD(t, testenv.Options{})
	require.NoError(t, testenv.BusyBoxRoot(root.Dir+"/root"))
	runScript(t, newPool(t).Bind(connection.Target{Dialer: root.Dialer()}), "mknod -m 666 "+root.Dir+"/root/dev/null c 1 3")
	sudo := fakeSudo(t)
	t.Parallel()
	for name, target := range map[string]connection.Target{
		"dropbear": {Dialer: dropbear.Dialer(), Become: &connection.Become{Method: "su", User: "app"}},
		"local":    {Dialer: local.Dialer{}, Become: &connection.Become{Exe: sudo, Password: "right"}},
		"container": {
			Dialer: container.Dialer{Kind: container.Chroot, Name: root.Dir + "/root", Via: root.Dialer()},
			Become: &connection.Become{Method: "su", User: "guest"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			drovertest.TestDialer(t, pooled(target))
		})
	}
}

func TestBecomeWays(t *testing.T) {
	s := becomeServer(t)
	t.Parallel()
	type become = connection.Become
	for _, tt := range []struct {
		name, login string
		become      become
		user, err   string
	}{
		{"sudo ignores a password that it does not ask for", "free", become{Password: "echo leaked"}, "root", ""},
		{"sudo with Ansible's default flags", "asked", become{Password: secret, Flags: []string{"-H", "-S", "-n"}}, "root", ""},
		{"sudo with a login shell", "asked", become{User: "app", Password: secret, Flags: []string{"-in"}}, "app", ""},
		{"sudo with a csh login shell", "free", become{User: "cshell", Flags: []string{"-i"}}, "cshell", ""},
		{"sudo with requiretty", "ttyfree", become{}, "root", ""},
		{"sudo with requiretty from csh", "cshell", become{Password: secret}, "root", ""},
		{"oneself, without rights", "nobody2", become{User: "nobody2"}, "nobody2", ""},
		{"su from root", "root", become{Method: "su", User: "app"}, "app", ""},
		{"su to csh", "free", become{Method: "su", User: "cshell", Password: secret}, "cshell", ""},
		{"su with a profile that looks like a prompt", "root", become{Method: "su", User: "app", Password: "exit", Flags: []string{"-l"}}, "app", ""},
		{"su from root, to such a profile", "root", become{Method: "su", User: "app", Flags: []string{"-"}}, "app", ""},
		{"su with a password, to such a profile", "free", become{Method: "su", User: "app", Password: secret, Flags: []string{"-"}}, "app", ""},
		{"sudo su -, to such a profile", "free", become{Method: "su", User: "app", Exe: "sudo su -"}, "app", ""},
		{"sudo su - with a password, to such a profile", "asked", become{Method: "su", User: "app", Exe: "sudo su -", Password: secret}, "app", ""},
		{"sudo su - with a prompt of the site's", "greeted", become{Method: "su", User: "app", Exe: "sudo su -", Password: secret}, "app", ""},
		{"sudo su - with such a prompt, missing", "greeted", become{Method: "su", User: "app", Exe: "sudo su -"}, "", "Missing su password"},
		{"sudo su - with such a prompt, wrong", "greeted", become{Method: "su", User: "app", Exe: "sudo su -", Password: "bad"}, "", "Incorrect su password"},
		{"su gives a profile no password", "root", become{Method: "su", User: "nosy", Password: secret, Flags: []string{"-"}}, "nosy", ""},
		{"sudo su - gives a profile no password", "free", become{Method: "su", User: "nosy", Exe: "sudo su -", Password: secret}, "nosy", ""},
		{"sudo behind a sudo that asks", "asked", become{Exe: "sudo -u free sudo", Password: secret}, "root", ""},
		{"sudo behind a sudo that asks, missing", "asked", become{Exe: "sudo -u free sudo"}, "", "Missing sudo password"},
		{"doas", "free", become{Method: "doas", User: "app"}, "app", ""},
		{"doas with a password", "asked", become{Method: "doas", User: "app", Password: secret}, "app", ""},
		{"sudo su -", "free", become{Method: "su", User: "nobody2", Exe: "sudo su -"}, "nobody2", ""},
		{"sudo su - with a password", "asked", become{Method: "su", User: "nobody2", Exe: "sudo su -", Password: secret}, "nobody2", ""},
		{"sudo su - with requiretty", "ttyfree", become{Method: "su", User: "cshell", Exe: "sudo su -\n"}, "cshell", ""},
		{"sudo su - with a prompt of its own", "asked", become{Method: "su", Exe: `sudo -S -p "Password: " su -`, Password: secret}, "root", ""},
		{"sudo with an option in Exe", "asked", become{Exe: "sudo -E", Password: secret}, "root", ""},
		{"sudo with a login shell in Exe", "free", become{User: "cshell", Exe: "sudo -i"}, "cshell", ""},
		{"sudo behind env", "asked", become{Exe: "/usr/bin/env X=1 sudo", Password: secret}, "root", ""},
		{"sudo behind an assignment", "ttyasked", become{Exe: "X=1 sudo", Password: secret}, "root", ""},
		{"sudo at a path with a space", "free", become{Exe: s.Dir + "/my tools/sudo"}, "root", ""},
		{"sudo su -, missing", "asked", become{Method: "su", Exe: "sudo su -"}, "", "Missing su password"},
		{"sudo su -, wrong", "asked", become{Method: "su", Exe: "sudo su -", Password: "hunter2"}, "", "Incorrect su password"},
		{"unbalanced Exe", "free", become{Exe: "sudo 'x"}, "", "Unterminated quoted string"},
		{"sudo, missing", "asked", become{}, "", "Missing sudo password"},
		{"sudo, wrong", "asked", become{Password: "hunter2"}, "", "Incorrect sudo password"},
		{"sudo with requiretty, missing", "ttyasked", become{}, "", "Missing sudo password"},
		{"sudo with requiretty, wrong", "ttyasked", become{Password: "hunter2"}, "", "Incorrect sudo password"},
		{"su, missing", "free", become{Method: "su", User: "app"}, "", "Missing su password"},
		{"su, wrong", "free", become{Method: "su", User: "app", Password: "hunter2"}, "", "Incorrect su password"},
		{"doas, missing", "asked", become{Method: "doas"}, "", "Missing doas password"},
		{"doas, wrong", "asked", become{Method: "doas", Password: "hunter2"}, "", "Incorrect doas password"},
		{"not in sudoers", "nobody2", become{Password: secret}, "", "not in the sudoers file"},
		{"unknown user", "free", become{User: "ghost"}, "", "unknown user ghost"},
		{"missing program", "free", become{Exe: "/no/sudo"}, "", "/no/sudo: not found"},
	} {
		target := as(s, tt.login, tt.become)
		for suffix, target := range map[string]connection.Target{"": target, " over Exec": overExec(target)} {
			t.Run(tt.name+suffix, func(t *testing.T) {
				t.Parallel()
				c := newPool(t).Bind(target)
				out, err := tryScript(t.Context(), c, "id -un", nil)
				if tt.err != "" {
					require.ErrorContains(t, err, tt.err)
					assert.NotErrorIs(t, err, connection.ErrUnreachable)
					assert.NotContains(t, err.Error(), "hunter2")
					return
				}
				require.NoError(t, err)
				assert.Equal(t, tt.user, out)
				out, err = tryScript(t.Context(), c, "id -un; cat", io.MultiReader(strings.NewReader("streamed")))
				require.NoError(t, err)
				assert.Equal(t, tt.user+"\nstreamed", out)
			})
		}
	}
}

func TestBecomeEscalatesOnceAndHidesSecrets(t *testing.T) {
	s := becomeServer(t)
	t.Parallel()
	pool := newPool(t)
	c := pool.Bind(as(s, "asked", connection.Become{Password: secret}))
	var seen bytes.Buffer
	for range 10 {
		cmd := &connection.Cmd{Argv: []string{"/bin/sh", "-c", "cat /proc/[0-9]*/cmdline"}, Env: map[string]string{"TOKEN": "t0ken"}, Stdout: &seen}
		_, err := c.Exec(t.Context(), cmd)
		require.NoError(t, err)
	}
	_, setUp, _ := strings.Cut(seen.String(), "sshd: ") // The fixture's own script comes first.
	assert.Contains(t, setUp, "sudo")
	assert.NotContains(t, seen.String(), "t0ken")
	assert.Empty(t, runScript(t, c, `for p in /proc/[0-9]*; do ! grep -qs 's3 .*c[r]"et' $p/cmdline $p/environ || grep -q useradd $p/cmdline || echo $p; done`))
	assert.Equal(t, "1", runScript(t, c, "grep -c 'asked :' "+s.Dir+"/sudo.log"))

	var tasks sync.WaitGroup
	for range 8 {
		tasks.Go(func() {
			_, err := tryScript(t.Context(), pool.Bind(as(s, "ttyasked", connection.Become{Password: "wrong"})), "true", nil)
			assert.EqualError(t, err, "Incorrect sudo password")
		})
	}
	tasks.Wait()
	assert.LessOrEqual(t, len(runScript(t, c, "grep 'ttyasked.*incorrect' "+s.Dir+"/sudo.log | sed s/.*/x/")), 1, "waiting tasks share one attempt")
}

func TestResetShowsANewGroup(t *testing.T) {
	s := becomeServer(t)
	t.Parallel()
	pool, root := newPool(t), as(s, "free", connection.Become{})
	plain := root
	plain.Become = nil
	runScript(t, pool.Bind(root), "groupadd fresh && usermod -aG fresh free")
	assert.NotContains(t, runScript(t, pool.Bind(plain), "id -Gn"), "fresh")
	require.NoError(t, pool.Bind(plain).Reset(t.Context()))
	assert.Contains(t, runScript(t, pool.Bind(plain), "id -Gn"), "fresh")
	assert.Equal(t, 2, s.Logins())
}

func TestServerContracts(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	for name, options := range map[string]testenv.Options{
		"OpenSSH and dash": {},
		"bash as sh":       {Setup: "mount --bind /bin/bash /bin/sh"},
		"BusyBox":          {BusyBox: true},
		"BusyBox, no proc": {BusyBox: true, Setup: "umount /run/busybox/proc"},
		"dropbear":         {Dropbear: true},
		"no setsid":        {Setup: noSetsid},
		"noisy csh, no SFTP": {
			Config: []string{"Subsystem sftp /usr/lib/openssh/sftp-server"},
			Setup:  `sed -i '/^root:/s|/bin/sh|/usr/bin/tcsh|' /etc/passwd; echo 'echo hello; sh -c "echo oops >&2"' >home/.cshrc`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			drovertest.TestDialer(t, testenv.SSHD(t, options).Dialer())
		})
	}
}

const noSetsid = `mkdir /run/bin /run/binwork; mount -t overlay -o lowerdir=/usr/bin,upperdir=/run/bin,workdir=/run/binwork overlay /usr/bin
rm /usr/bin/setsid`

// Under become the output passes through relays, which must outlast the command too.
func TestChildThatKeepsWritingIsHeardOut(t *testing.T) {
	s := becomeServer(t)
	t.Parallel()
	c := newPool(t).Bind(as(s, "free", connection.Become{User: "app"}))
	var commands sync.WaitGroup
	for _, stdin := range []io.Reader{nil, io.MultiReader()} {
		commands.Go(func() {
			out, err := tryScript(t.Context(), c, "(for i in 1 2 3 4 5 6 7 8 9; do sleep 0.3; printf $i; done; exec sleep 300) &", stdin)
			assert.NoError(t, err)
			assert.Equal(t, "123456789", out)
		})
	}
	commands.Wait()
	assert.Eventually(t, func() bool {
		return runScript(t, c, "grep -ls '_dv_relaye[d]' /proc/[0-9]*/cmdline") == ""
	}, patience, 200*time.Millisecond, "the streamed command's shell ends")
}
