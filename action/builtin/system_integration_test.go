package builtin_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/result"
)

// A commandSpy notes the argv and environment of each command that passes through it.
type commandSpy struct {
	inner connection.Dialer
	mu    sync.Mutex
	seen  []string
}

type spiedConn struct {
	connection.Connection
	spy *commandSpy
}

func (s *commandSpy) Dial(ctx context.Context) (connection.Connection, error) {
	c, err := s.inner.Dial(ctx)
	return spiedConn{c, s}, err
}

func (c spiedConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	c.spy.mu.Lock()
	c.spy.seen = append(c.spy.seen, fmt.Sprint(cmd.Argv, cmd.Env))
	c.spy.mu.Unlock()
	return c.Connection.Exec(ctx, cmd)
}

// A machineRig runs actions on a machine of its own.
type machineRig struct {
	*fileRig
	*testenv.Machine
	spy *commandSpy
}

func newMachineRig(t *testing.T, setup string) machineRig {
	t.Parallel()
	m := testenv.NewMachine(t, testenv.MachineOptions{Setup: setup})
	spy := &commandSpy{inner: m.Dialer()}
	return machineRig{newFileRig(t, spy), m, spy}
}

func (r machineRig) sh(script string) string {
	r.Helper()
	out, err := r.Run(script)
	require.NoError(r, err)
	return out
}

func TestSystemActionsKeepTheContractInFewCommands(t *testing.T) {
	r := newMachineRig(t, "")
	r.diffs = []result.Diff{}
	for _, c := range []struct {
		do   action.ActionPlugin
		cost int
		diff string
	}{
		{builtin.Group{Name: "staff2", GID: new(3000)}, 2, "state: present"},
		{builtin.User{Name: "ann", Groups: []string{"staff2"}, Password: new("$6$a$b")}, 2, "state: present"},
		{builtin.User{Name: "ann", Shell: "/bin/bash", Groups: []string{}, PasswordExpireAccountDisable: new(3)}, 2, "shell: /bin/bash"},
		{builtin.Apt{Name: []string{"tiny-daemon"}}, 3, "NEW packages will be installed:\n  tiny-daemon"},
		{builtin.SystemdService{Name: "tiny-daemon", State: builtin.Stopped, Enabled: new(false)}, 2, "enabled: false\nstate: stopped"},
	} {
		r.spy.seen, r.diffs = nil, r.diffs[:0]
		r.changes(c.do)
		assert.Len(t, r.spy.seen, c.cost, "%+v", c.do)
		require.Len(t, r.diffs, 1)
		assert.Contains(t, r.diffs[0].After+r.diffs[0].Note, c.diff)
		r.spy.seen = nil
		r.ok(c.do)
		assert.Len(t, r.spy.seen, 1, "%+v", c.do)
	}
	r.spy.seen = nil
	r.ok(builtin.Setup{})
	assert.Len(t, r.spy.seen, 1)

	for _, a := range []action.ActionPlugin{
		builtin.Group{Name: "staff2", State: builtin.Absent},
		builtin.User{Name: "bob", GenerateSSHKey: true, SSHKeyType: "ed25519"},
		builtin.User{Name: "bob", Comment: new("-o 'x'"), Home: "/srv/it's $here", MoveHome: true},
		builtin.Package{Name: []string{"tiny-app"}},
		builtin.Service{Name: "tiny-daemon", State: builtin.Started},
	} {
		drovertest.TestAction(t, r.SSHDialer(), a)
	}
}

func TestUserKeepsSecrets(t *testing.T) {
	const hash, passphrase = "$6$s`id`$HUSH\\'", "HUSH $(id) \\ 'x' "
	r := newMachineRig(t, "useradd -m eve; mkdir /root/keys; ln -s /root/keys /home/eve/.ssh")
	r.diffs = []result.Diff{}
	res := r.changes(builtin.User{Name: "ann", Password: new(hash), GenerateSSHKey: true, SSHKeyType: "ed25519", SSHKeyPassphrase: passphrase})
	assert.NotContains(t, fmt.Sprint(r.spy.seen, res, r.diffs), "HUSH")
	assert.Equal(t, hash, r.sh("getent shadow ann | cut -d: -f2"))
	user := decodeAs[builtin.UserResult](t, res)
	opened := r.changes(builtin.Command{Argv: []string{"ssh-keygen", "-y", "-P", passphrase, "-f", user.SSHKeyFile}, ExpandArgumentVars: new(false)})
	assert.Equal(t, user.SSHPublicKey, decodeAs[builtin.CommandResult](t, opened).Stdout)
	assert.Contains(t, user.SSHFingerprint, "256 SHA256:")

	// A user's links lead neither a key into another's folder nor a secret into the result.
	key := builtin.User{Name: "eve", GenerateSSHKey: true, SSHKeyType: "ed25519"}
	r.fails(key, "not the user's")
	assert.Empty(t, r.sh("ls -A /root/keys; rm /home/eve/.ssh; mkdir /home/eve/.ssh; ln -s /etc/shadow /home/eve/.ssh/id_ed25519.pub"))
	assert.Empty(t, decodeAs[builtin.UserResult](t, r.ok(key)).SSHPublicKey)
	key.Force = true
	r.changes(key)
	assert.Equal(t, "root", r.sh("stat -c %U /etc/shadow; ! grep ssh-ed /etc/shadow; ls /tmp | grep ^tmp || :"))
}

func TestAptCorners(t *testing.T) {
	r := newMachineRig(t, `rm /var/lib/apt/lists/*_*; printf '#!/bin/sh\nexit 0\n' >/usr/sbin/policy-rc.d; chmod 755 /usr/sbin/policy-rc.d
systemd-run busybox httpd -f -p 127.0.0.1:8080 -h /srv/repo`)
	t.Log("a fresh image has no package lists, and its own policy-rc.d comes back")
	r.changes(builtin.Apt{Name: []string{"tiny-daemon"}, PolicyRcD: new(101)})
	assert.Equal(t, "inactive\n#!/bin/sh\nexit 0", r.sh("systemctl is-active tiny-daemon || cat /usr/sbin/policy-rc.d*"))

	t.Log("another tool holds a lock")
	r.sh(`systemd-run --unit lock python3 -c 'import fcntl, time
files = [open(name, "w") for name in ("/var/lib/dpkg/lock-frontend", "/var/lib/apt/lists/lock")]
for f in files: fcntl.lockf(f, fcntl.LOCK_EX)
open("/run/locked", "w"); time.sleep(600)'; until [ -e /run/locked ]; do sleep 0.05; done`)
	r.fails(builtin.Apt{Name: []string{"tiny-lib"}, LockTimeout: new(time.Duration(0))}, "Could not get lock")
	r.sh(`systemd-run sh -c 'sleep 2; systemctl stop lock'`)
	r.changes(builtin.Apt{Name: []string{"tiny-lib"}, UpdateCache: true, UpdateCacheRetries: 1})

	t.Log("a package from a URL, as the target sees it")
	overSSH := newFileRig(t, r.SSHDialer())
	fromURL := builtin.Apt{Deb: "http://127.0.0.1:8080/tiny-hello_1.0.deb"}
	overSSH.changes(fromURL)
	overSSH.ok(fromURL)
	overSSH.fails(builtin.Apt{Deb: "http://127.0.0.1:8080/none.deb"}, "404")
	assert.Equal(t, "1.0", r.sh("cat /usr/share/tiny-hello/version; ls /tmp | grep ^tmp || :"))

	t.Log("a package file costs a look at the lists and one at the file, and dpkg is asked once for its architecture")
	r.spy.seen = nil
	r.ok(builtin.Apt{Deb: "/srv/repo/tiny-hello_1.0.deb"})
	assert.Len(t, r.spy.seen, 2)
	assert.Equal(t, 1, strings.Count(fmt.Sprint(r.spy.seen), "--print-architecture"))

	t.Log("names stay names")
	for _, name := range []string{"--purge", "tiny-lib-", "?installed", "$(touch /run/ran)", "tiny-extra tiny-conf"} {
		r.fails(builtin.Apt{Name: []string{name}}, "No package")
		r.ok(builtin.Apt{Name: []string{name}, State: builtin.Absent})
	}
	assert.Equal(t, "tiny-daemon tiny-hello tiny-lib", r.sh("[ ! -e /run/ran ]; cd /usr/share; echo tiny-*"))

	t.Log("build dependencies")
	r.sh(`cd /srv/repo; printf 'Package: tiny-src\nBinary: tiny-hello\nVersion: 1.0\nArchitecture: all\nBuild-Depends: tiny-extra\n' >Sources; rm Release
echo 'deb-src [trusted=yes] file:/srv/repo ./' >>/etc/apt/sources.list; echo 'APT::Build-Essential "tiny-lib";' >/etc/apt/apt.conf.d/essential
rm /var/lib/apt/lists/*_*; apt-get update`)
	drovertest.TestAction(t, r.Dialer(), builtin.Apt{Name: []string{"tiny-src"}, State: builtin.BuildDep})
}

func TestSystemdCorners(t *testing.T) {
	r := newMachineRig(t, `useradd -m -u 1000 ann; cd /etc/systemd/system; unit='[Service]\nExecStart=/bin/sleep infinity\n'
printf "$unit" >static.service; printf "$unit[Install]\nAlso=cron.service\n" >indirect.service; printf "$unit" >../user/mine.service
mkdir user@.service.d; printf '[Service]\nEnvironment=XDG_RUNTIME_DIR=/run/user/%%i\n' >user@.service.d/dir.conf
systemctl daemon-reload; systemctl start user@1000; systemctl disable cron`)
	r.ok(builtin.SystemdService{Name: "static", Enabled: new(false)})
	r.changes(builtin.SystemdService{Name: "indirect", Enabled: new(true)})
	r.ok(builtin.SystemdService{Name: "indirect", Enabled: new(true)})
	r.ok(builtin.SystemdService{Name: "sshd", Enabled: new(true)})
	r.fails(builtin.SystemdService{Name: "--now $(id)", State: builtin.Started}, "Could not find the requested service")
	r.fails(builtin.SystemdService{Name: "/opt/own.service", Enabled: new(true)}, "Unsupported parameters")

	ann := r.SSHDialer()
	ann.User = "ann"
	drovertest.TestAction(t, ann, builtin.SystemdService{Name: "mine", Scope: "user", State: builtin.Started})
	plain := newFileRig(t, ann)
	plain.fails(builtin.SystemdService{Name: "cron", State: builtin.Stopped}, "Unable to stop service cron")
	plain.fails(builtin.User{Name: "new"}, "Permission denied")
	plain.fails(builtin.Apt{Name: []string{"tiny-lib"}}, "are you root?")
}

func TestADaemonOutlivesTheLoginThatStartedIt(t *testing.T) {
	r := newMachineRig(t, "systemctl disable --now cron; mv /run/systemd/system /run/systemd/hidden; rm /bin/systemctl /bin/ps")
	drovertest.TestAction(t, r.SSHDialer(), builtin.Service{Name: "cron", State: builtin.Started, Use: "sysvinit"})
	pid := r.sh("pgrep -x cron")
	r.ok(builtin.Service{Name: "cron", Use: "sysvinit", State: builtin.Started, Pattern: "sbin/cron"})
	r.changes(builtin.Service{Name: "cron", Use: "sysvinit", State: builtin.Restarted})
	assert.NotEqual(t, pid, r.sh("pgrep -x cron"))
	r.changes(builtin.Service{Name: "cron", Use: "sysvinit", State: builtin.Stopped, Pattern: "cron"})
	r.ok(builtin.Service{Name: "cron", Use: "sysvinit", State: builtin.Stopped, Pattern: "cron"})
}

func TestSetupDoesNotWaitForADeadFileServer(t *testing.T) {
	r := newMachineRig(t, `mkdir '/mnt/a 1%' /mnt/dead; mount -t tmpfs -o size=1m /dev/fake '/mnt/a 1%'; mount -t tmpfs server:/export /mnt/dead
printf '#!/bin/sh\ncase $* in *dead*) exec sleep 600 ;; esac\nexec /usr/bin/stat "$@"\n' >/usr/local/bin/stat; chmod 755 /usr/local/bin/stat`)
	for _, prepare := range []string{"", "rm /usr/bin/timeout"} {
		r.sh(prepare)
		res := r.ok(builtin.Setup{GatherSubset: []string{"mounts"}, GatherTimeout: time.Second})
		sizes := map[any]any{}
		for _, mount := range decodeAs[builtin.FactsResult](t, res).Facts["ansible_mounts"].([]any) {
			sizes[mount.(map[string]any)["mount"]] = mount.(map[string]any)["size_total"]
		}
		assert.Subset(t, sizes, map[any]any{"/mnt/a 1%": 1 << 20, "/mnt/dead": nil})
	}
}

// nameServer answers on the machine's own loopback that box is at 127.0.0.9, and
// that this is box.dns.test. While /run/mute exists, it answers nothing.
const nameServer = `import os, socket
s = socket.socket(socket.AF_INET, socket.SOCK_DGRAM); s.bind(("127.0.0.1", 53)); open("/run/serving", "w")
while True:
    query, peer = s.recvfrom(512)
    kind, data = query[-4:], {1: bytes([127, 0, 0, 9]), 12: b"\3box\3dns\4test\0"}.get(query[-3])
    answer = b"\xc0\x0c" + kind + bytes([0, 0, 0, 0, 0, len(data)]) + data if data else b""
    if not os.path.exists("/run/mute"):
        s.sendto(query[:2] + bytes([0x81, 0x80, 0, 1, 0, bool(data), 0, 0, 0, 0]) + query[12:] + answer, peer)`

func TestSetupAsksTheResolverButDoesNotWaitForADeadOne(t *testing.T) {
	r := newMachineRig(t, "echo nameserver 127.0.0.1 >/etc/resolv.conf; systemd-run python3 -c '"+nameServer+"'; until [ -e /run/serving ]; do sleep 0.05; done")
	names := func(timeout time.Duration) []any {
		facts := decodeAs[builtin.FactsResult](t, r.ok(builtin.Setup{GatherSubset: []string{"min"}, GatherTimeout: timeout})).Facts
		return []any{facts["ansible_fqdn"], facts["ansible_domain"]}
	}
	assert.Equal(t, []any{"box.example.test", "example.test"}, names(time.Minute))
	r.sh("echo hosts: dns files >/etc/nsswitch.conf")
	r.spy.seen = nil
	assert.Equal(t, []any{"box.dns.test", "dns.test"}, names(time.Minute))
	assert.Len(t, r.spy.seen, 1)
	assert.Equal(t, "box.dns.test", r.sh("python3 -c 'import socket; print(socket.getfqdn())'"))

	// Only the hosts file can give this name, since the resolver is never told to read it.
	for _, prepare := range []string{"echo hosts: dns >/etc/nsswitch.conf; touch /run/mute", "rm /usr/bin/timeout", "rm /usr/bin/getent"} {
		r.sh(prepare)
		assert.Equal(t, []any{"box.example.test", "example.test"}, names(time.Second), prepare)
	}
}

func TestFactsWithBusyBoxAlone(t *testing.T) {
	t.Parallel()
	r := newFileRig(t, busyBoxServer(t).Dialer())
	facts := decodeAs[builtin.FactsResult](t, r.ok(builtin.Setup{})).Facts
	assert.Subset(t, facts, map[string]any{
		"ansible_system": "Linux", "ansible_os_family": "OtherLinux", "ansible_user_id": "root", "ansible_pkg_mgr": "unknown", "ansible_service_mgr": "service",
	})
	assert.Contains(t, facts["ansible_interfaces"], "lo")
	assert.Equal(t, "127.0.0.1", facts["ansible_lo"].(map[string]any)["ipv4"].(map[string]any)["address"])
	assert.Positive(t, facts["ansible_processor_vcpus"])
	assert.Equal(t, "root", facts["ansible_env"].(map[string]any)["USER"])
	assert.True(t, strings.HasPrefix(facts["ansible_date_time"].(map[string]any)["year"].(string), "2"))

	for _, key := range []string{"guest", "1000"} {
		entries := decodeAs[builtin.FactsResult](t, r.ok(builtin.Getent{Database: "passwd", Key: key})).Facts["getent_passwd"]
		assert.Equal(t, map[string]any{"guest": []any{"x", "1000", "1000", "", "/tmp", "/bin/sh"}}, entries)
	}
	r.fails(builtin.Getent{Database: "group", Key: "g*"}, "could not be found")
	r.fails(builtin.Getent{Database: "hosts"}, "no getent program")
}
