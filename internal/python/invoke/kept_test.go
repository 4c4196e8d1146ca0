package invoke_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/result"
)

const sudoSetup = `printf 'Defaults !fqdn\nroot ALL=(ALL) ALL\n' >/etc/sudoers; echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts
printf 'auth sufficient pam_permit.so\naccount required pam_permit.so\nsession required pam_limits.so\nsession required pam_env.so\n' >/etc/pam.d/sudo`

// overSSH returns a host on a server of its own, whose root may become each of users.
func overSSH(t *testing.T, config []string, users ...string) *host {
	options := testenv.Options{Config: config, Setup: sudoSetup}
	for _, name := range users {
		options.Users = append(options.Users, testenv.User{Name: name})
	}
	server := testenv.SSHD(t, options)
	h := newHost(t, debian(t))
	h.Dialer, h.Vars = server.Dialer(), nil
	return h
}

// as returns task for another user, and with a limit, so that a wait for a session is a failure.
func as(user string, task drover.Task) drover.Task {
	task.Become = &connection.Become{User: user}
	task.Timeout = time.Minute
	return task
}

func script(text string) drover.Task {
	return as("root", drover.Task{Action: builtin.Command{Argv: []string{"/bin/sh", "-ec", text}}})
}

const whoAmI = "import pwd; out['user'] = pwd.getpwuid(os.getuid()).pw_name"

func TestKeptPythonSeesWhatANewEscalationWould(t *testing.T) {
	t.Parallel()
	h := overSSH(t, nil, "app")
	look := as("app", h.code(whichProcess+`
import grp, resource
out['seen'] = '%s %s %d' % ([grp.getgrgid(g).gr_name for g in os.getgroups()], os.environ.get('COLOUR'), resource.getrlimit(resource.RLIMIT_NOFILE)[0])
out['ours'] = [name for name in os.environ if 'DROVER' in name]`))
	first := h.ok(look)
	assert.Empty(t, first["ours"])
	h.ok(script("useradd other; echo x >/etc/motd"))
	assert.Equal(t, first["server"], h.ok(look)["server"], "what does not concern it costs no process")

	for change, want := range map[string]string{
		"groupadd builders; gpasswd -a app builders":                             "builders",
		"echo COLOUR=blue >old; touch -d 2001-01-01 old; cp -p old /etc/envir*t": "blue",
		"echo 'app - nofile 321' >/etc/security/limits.d/app.conf":               " 321",
	} {
		require.NotContains(t, h.ok(look)["seen"], want)
		h.ok(script(change))
		assert.Contains(t, h.ok(look)["seen"], want)
	}
}

func TestKeptPythonDoesNotKeepItsAccountInUse(t *testing.T) {
	t.Parallel()
	h := overSSH(t, nil, "one", "two", "three")
	for user, removal := range map[string]drover.Task{
		"one":   script("userdel one"),
		"two":   {Action: builtin.User{Name: "two", State: builtin.Absent}},
		"three": h.Module("user", map[string]any{"name": "three", "state": "absent"}),
	} {
		h.ok(as(user, h.code(whoAmI)))
		h.ok(as(user, drover.Task{Action: builtin.Command{Cmd: "true"}}))
		assert.Equal(t, true, h.ok(removal)["changed"], user)
	}
}

func TestMoreBecomeUsersThanSessions(t *testing.T) {
	t.Parallel()
	users := strings.Fields("u1 u2 u3 u4 u5 u6 u7 u8 u9 u10 u11 u12")
	h := overSSH(t, nil, users...)
	for _, user := range users {
		assert.Equal(t, user, h.ok(as(user, h.code(whoAmI)))["user"])
	}
	h.ok(script("true"))
}

func TestOneSessionServesModulesAndCommands(t *testing.T) {
	t.Parallel()
	h := overSSH(t, []string{"MaxSessions 1"}, "one", "two")
	h.ok(as("one", h.code(whoAmI)))
	h.ok(script("true"))

	// Here a Python is busy at the moment when its session is wanted.
	var runs sync.WaitGroup
	for _, user := range []string{"one", "two", "root"} {
		own := *h
		runs.Go(func() {
			assert.Equal(t, user, own.ok(as(user, own.code("time.sleep(0.2); "+whoAmI)))["user"])
			own.ok(script("true"))
		})
	}
	runs.Wait()
}

func TestResetLetsAnotherRunsModuleFinish(t *testing.T) {
	t.Parallel()
	h, dir := newHost(t, debian(t)), t.TempDir()
	other := *h
	var resetting sync.WaitGroup
	resetting.Go(func() {
		awaitPids(t, dir+"/started")
		other.RunAll(t.Context(), drover.Task{Action: builtin.Meta{Do: result.ResetConnection}})
		pyhost.Write(t, dir, "gate", "")
	})
	data := h.ok(h.code(fmt.Sprintf(`os.chdir(%q)
with open('draft', 'w') as f: f.write('1 2 3')
os.rename('draft', 'started')
while not os.path.exists('gate'): time.sleep(0.01)
`, dir) + whichProcess))
	resetting.Wait()
	eventuallyGone(t, data["server"])
}

// aborting is a transport that calls abort in place of running a command.
type aborting struct{ abort func() }

func (a *aborting) Dial(context.Context) (connection.Connection, error) { return a, nil }
func (a *aborting) Close() error                                        { return nil }

func (a *aborting) Exec(context.Context, *connection.Cmd) (connection.Exit, error) {
	a.abort()
	return connection.Exit{}, nil
}

// fakeCore returns a host whose ansible-core has this version, and answers for every module.
func fakeCore(t *testing.T, version string) *host {
	site := t.TempDir()
	pyhost.Write(t, site, "ansible/release.py", "__version__ = '"+version+"'")
	pyhost.Write(t, site, "ansible/module_utils/basic.py", `print('{"changed": false}'); raise SystemExit(0)`)
	pyhost.Write(t, site, "ansible/config/ansible_builtin_runtime.yml", "")
	return newHost(t, site)
}

func TestTransportThatAbortsUnderAModule(t *testing.T) {
	for want, abort := range map[string]func(){"panic: oops": func() { panic("oops") }, "ended its goroutine": runtime.Goexit} {
		h := fakeCore(t, "2.20.3")
		h.Dialer = &aborting{abort}
		assert.Contains(t, h.fails(h.code("")), want)
	}
}

func TestNewerCoreIsWarnedOfOnce(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	for version, warnings := range map[string]int{"2.9.27": 0, "2.22.1": 0, "2.23.0.dev0": 1, "3.0.0": 1} {
		h := fakeCore(t, version)
		hidden := h.code("")
		hidden.NoLog = true
		require.Len(t, h.RunAll(t.Context(), hidden, h.code(""), h.code("")), 3)
		require.Len(t, h.Warnings, warnings, version)
		if warnings > 0 {
			assert.Contains(t, h.Warnings[0], "ansible-core "+version+" is newer than 2.22")
		}
	}
}

func TestModuleStartsInTheReplacedDirectory(t *testing.T) {
	t.Parallel()
	h, dir := newHost(t, debian(t)), t.TempDir()
	h.Dialer = local.Dialer{Dir: dir}
	h.ok(h.code("here = os.getcwd(); os.rmdir(here); os.makedirs(here + '/new')"))
	assert.Equal(t, []any{"new"}, h.ok(h.code("out['here'] = os.listdir('.')"))["here"])
}
