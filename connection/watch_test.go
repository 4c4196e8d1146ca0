package connection_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/internal/dev/testenv"
)

// watchServer lets "free" become anyone, with PAM's limits and environment. more is further setup.
func watchServer(t *testing.T, more string) *testenv.Server {
	return testenv.SSHD(t, testenv.Options{
		Users: []testenv.User{{Name: "free"}, {Name: "app"}},
		Setup: `printf 'Defaults !fqdn, secure_path=/usr/sbin:/usr/bin, logfile=%s/sudo.log\nfree ALL=(ALL) NOPASSWD: ALL\n' $DIR >/etc/sudoers
echo 'permit nopass free' >/etc/doas.conf; chmod 400 /etc/doas.conf
for service in sudo sudo-i su doas; do
	printf 'auth sufficient pam_permit.so\naccount required pam_permit.so\nsession required pam_limits.so\nsession required pam_env.so\n' >/etc/pam.d/$service
done
echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts
echo COLOUR=red >/etc/environment; echo COLOUR=old >old; touch -d 2001-01-01 old
` + more,
	})
}

// asRoot returns a login that needs no become, and is not the one under test.
func asRoot(t *testing.T, s *testenv.Server) connection.Connection {
	return newPool(t).Bind(connection.Target{Host: "admin", Dialer: s.Dialer()})
}

func escalations(t *testing.T, s *testenv.Server) int {
	log, err := os.ReadFile(s.Dir + "/sudo.log")
	require.NoError(t, err)
	return strings.Count(string(log), "USER=app")
}

func TestBecomeSeesWhatANewEscalationWould(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	for name, tt := range map[string]struct {
		setup  string
		become connection.Become
	}{
		"sudo":         {},
		"su":           {become: connection.Become{Method: "su"}},
		"requiretty":   {setup: "echo Defaults requiretty, use_pty >>/etc/sudoers"},
		"sudo, bash":   {setup: "mount --bind /bin/bash /bin/sh"},
		"BusyBox's sh": {setup: `mount --bind "$(command -v busybox)" /bin/sh`},
		"no proc":      {setup: "mount -t tmpfs tmpfs /proc"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := watchServer(t, tt.setup)
			tt.become.User = "app"
			root, app := asRoot(t, s), newPool(t).Bind(as(s, "free", tt.become))
			for _, step := range []struct{ change, look, want string }{
				{"groupadd builders; usermod -aG builders app", "id -Gn", "app builders"},
				{"usermod -aG app -g builders app", "id -gn", "builders"},
				{"usermod -g app app", "id -gn", "app"},
				{"gpasswd -d app builders >/dev/null", "id -Gn", "app"},
				{"echo COLOUR=blue >/etc/environment", "echo $COLOUR", "blue"},
				{"mv ../old /etc/environment", "echo $COLOUR", "old"},
				{"rm /etc/environment", "echo $COLOUR", ""},
				{"echo COLOUR=new >/etc/environment", "echo $COLOUR", "new"},
				{"echo 'app - nofile 321' >>/etc/security/limits.conf", "ulimit -n", "321"},
				{"echo 'app - nofile 322' >/etc/security/limits.d/app.conf", "ulimit -n", "322"},
				{"echo 'app - nofile 323' >/etc/security/limits.d/app.conf", "ulimit -n", "323"},
				{"sed -i '/^app:/s|/app:|/moved:|' /etc/passwd", "echo ${HOME##*/}", "moved"},
			} {
				require.NotEqual(t, step.want, runScript(t, app, step.look))
				require.Empty(t, runScript(t, root, step.change))
				out, err := tryScript(t.Context(), app, step.look+"; cat", strings.NewReader("."))
				require.NoError(t, err)
				assert.Equal(t, strings.TrimSpace(step.want+"\n."), out, step.change)
			}
			assert.Empty(t, runScript(t, app, "for fd in 7 8; do (: <&$fd) 2>&- && echo $fd; done"), "the stamps stay hidden")
		})
	}
}

func TestBecomeSeesOtherChanges(t *testing.T) {
	s := watchServer(t, "")
	t.Parallel()
	pool := newPool(t)
	root, app := pool.Bind(as(s, "free", connection.Become{})), pool.Bind(as(s, "free", connection.Become{User: "app"}))
	runScript(t, app, "true")

	runScript(t, root, "cp -p ../old /etc/environment")
	assert.Equal(t, "old", runScript(t, app, "echo $COLOUR"), "a copy that keeps its old time")
	assert.Equal(t, "old", runScript(t, root, "echo $COLOUR"), "the shell that made the change")

	runScript(t, asRoot(t, s), "echo COLOUR=older >../old; touch -d 2000-01-01 ../old; cp -p ../old /etc/environment")
	assert.Eventually(t, func() bool { return runScript(t, app, "echo $COLOUR") == "older" }, patience, 100*time.Millisecond, "the same, by someone else")

	login := pool.Bind(as(s, "free", connection.Become{User: "app", Flags: []string{"-i"}}))
	runScript(t, login, "echo export SHAPE=round >.profile")
	assert.Equal(t, "round", runScript(t, login, "echo $SHAPE"))

	doas := pool.Bind(as(s, "free", connection.Become{User: "app", Method: "doas"}))
	runScript(t, doas, "true")
	runScript(t, root, "groupadd builders; gpasswd -a app builders")
	assert.Equal(t, "app builders", runScript(t, doas, "id -Gn"))

	runScript(t, root, "sed -i s/NOPASSWD:// /etc/sudoers")
	_, err := tryScript(t.Context(), app, "true", nil)
	assert.EqualError(t, err, "Missing sudo password", "a right that was taken away")
}

// A shell that was started, but has run nothing yet, is as old as its escalation.
func TestBecomeSeesAChangeBeforeItsFirstCommand(t *testing.T) {
	s := watchServer(t, "")
	t.Parallel()
	app := newPool(t).Bind(as(s, "free", connection.Become{User: "app"}))
	_, err := app.(connection.Wrapper).Unwrap(t.Context())
	require.NoError(t, err)
	runScript(t, asRoot(t, s), "echo COLOUR=blue >/etc/environment")
	assert.Equal(t, "blue", runScript(t, app, "echo $COLOUR"))
}

func TestBecomeSeesAChangeDuringItsEscalation(t *testing.T) {
	s := watchServer(t, `printf '#!/bin/sh\n[ $COLOUR = blue ] || echo COLOUR=blue >/etc/environment\nexec "$@"\n' >change
printf '#!/bin/sh\nshift 4; exec sudo %s/change "$@"\n' $DIR >slowsudo; chmod 755 change slowsudo`)
	t.Parallel()
	root := newPool(t).Bind(as(s, "free", connection.Become{Exe: s.Dir + "/slowsudo"}))
	assert.Equal(t, "blue", runScript(t, root, "echo $COLOUR"))
}

func TestBecomeShellOutlivesWhatDoesNotConcernIt(t *testing.T) {
	s := watchServer(t, "sleep 0.05")
	t.Parallel()
	root, app := asRoot(t, s), newPool(t).Bind(as(s, "free", connection.Become{User: "app"}))
	for _, change := range []string{"true", "useradd other", "groupadd more; gpasswd -a other more", "echo x >/etc/motd"} {
		runScript(t, root, change)
		runScript(t, app, "true")
	}
	assert.Equal(t, 1, escalations(t, s))

	// The server has process ids of its own. The least of a few, since a review is due now and then.
	fewest := 100
	for range 10 {
		before, _ := strconv.Atoi(runScript(t, app, "echo $$"))
		after, _ := strconv.Atoi(runScript(t, app, "echo $$"))
		fewest = min(fewest, after-before)
	}
	assert.Equal(t, 1, fewest, "processes for a command")
}

func TestReviewKeepsASoundShellOnOtherTargets(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	for user, options := range map[string]testenv.Options{
		"guest": {BusyBox: true, Setup: "sleep 1.1"}, // Its times are in whole seconds.
		"app":   {Users: []testenv.User{{Name: "app"}}, Setup: "mount --bind /bin/bash /bin/sh; sleep 0.05"},
	} {
		c := newPool(t).Bind(as(testenv.SSHD(t, options), "root", connection.Become{Method: "su", User: user}))
		const whichShell = "echo $PPID # A review follows a command that names /etc/environment."
		first := runScript(t, c, whichShell)
		for range 3 {
			assert.Equal(t, first, runScript(t, c, whichShell), user)
		}
	}
}

func TestContainerShellSeesNewGroups(t *testing.T) {
	// The tool stands for "docker exec --user app", which looks the groups up each time.
	s := watchServer(t, `printf '#!/bin/sh\nshift; exec setpriv --reuid app --regid app --init-groups "$@"\n' >tool; chmod 755 tool`)
	t.Parallel()
	inside := newPool(t).Bind(connection.Target{Dialer: container.Dialer{Kind: container.Chroot, Name: "/", Exe: s.Dir + "/tool", Via: s.Dialer()}})
	assert.Equal(t, "app", runScript(t, inside, "id -Gn"))
	runScript(t, asRoot(t, s), "groupadd builders; gpasswd -a app builders")
	assert.Equal(t, "app builders", runScript(t, inside, "id -Gn"))
}

func TestKeptShellDoesNotKeepItsAccountInUse(t *testing.T) {
	s := watchServer(t, "")
	t.Parallel()
	pool := newPool(t)
	runScript(t, pool.Bind(as(s, "free", connection.Become{User: "app"})), "true")
	assert.Empty(t, runScript(t, pool.Bind(as(s, "free", connection.Become{})), "userdel app"))
}

func TestReplacedShellDoesNotKeepItsAccountInUse(t *testing.T) {
	// A slow sleep makes any pause that is left behind last until userdel looks.
	s := watchServer(t, `cp /bin/sleep .; printf '#!/bin/sh\n[ $1 != 0.05 ] || set 3\nexec %s/sleep "$@"\n' $DIR >slow
chmod 755 slow; mount --bind slow /bin/sleep`)
	t.Parallel()
	pool := newPool(t)
	root, app := pool.Bind(as(s, "free", connection.Become{})), pool.Bind(as(s, "free", connection.Become{User: "app"}))
	runScript(t, root, "true")
	for _, group := range []string{"one", "two", "three"} {
		runScript(t, app, "true")
		runScript(t, root, "groupadd "+group+"; gpasswd -a app "+group)
	}
	assert.Equal(t, "app one two three", runScript(t, app, "id -Gn"))
	assert.Empty(t, runScript(t, root, "userdel app 2>&1"))
}

func TestBecomingOneselfGainsANewGroup(t *testing.T) {
	s := watchServer(t, "")
	t.Parallel()
	self := newPool(t).Bind(as(s, "free", connection.Become{User: "free"}))
	assert.Equal(t, "free", runScript(t, self, "echo $SUDO_USER$(id -Gn)"))
	runScript(t, asRoot(t, s), "groupadd builders; gpasswd -a free builders")
	assert.Equal(t, "free builders", runScript(t, self, "id -Gn"))
}

func TestLoginSeesItsNewStartupFile(t *testing.T) {
	s := watchServer(t, "usermod -s /bin/bash free")
	t.Parallel()
	target := as(s, "free", connection.Become{})
	target.Become = nil
	login := newPool(t).Bind(target)
	for _, shape := range []string{"round", "square"} {
		runScript(t, login, "echo export SHAPE="+shape+" >.bashrc")
		assert.Equal(t, shape, runScript(t, login, "echo $SHAPE"))
	}
	assert.Equal(t, 1, s.Logins())
}
