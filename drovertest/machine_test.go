package drovertest_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func (c *complaints) Errorf(format string, args ...any) { c.Error(fmt.Sprintf(format, args...)) }

// playsOf loads one play for all hosts, as root and without facts. tasks is its YAML, and may go on with handlers.
func playsOf(t testing.TB, tasks string) []drover.Play {
	t.Helper()
	text := "- hosts: all\n  become: true\n  gather_facts: false\n  tasks:" + tasks
	loader := playbook.Loader{FS: fstest.MapFS{"site.yml": {Data: []byte(text)}}}
	plays, err := loader.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	return plays
}

// tryTasks runs playsOf, and returns the last result.
func tryTasks(t *testing.T, tasks string, hosts ...*drovertest.Host) *result.TaskResult {
	t.Helper()
	return lastResult(t, drover.Runner{}, drovertest.Inventory(hosts...), playsOf(t, tasks)...)
}

// runTasks is tryTasks for tasks that must succeed.
func runTasks(t *testing.T, tasks string, hosts ...*drovertest.Host) *result.TaskResult {
	t.Helper()
	res := tryTasks(t, tasks, hosts...)
	require.Contains(t, []result.Status{result.OK, result.Changed}, res.Status, "%s: %s", res.Task.Name, res.Msg)
	return res
}

// found returns what one of a Host's methods has found.
func found[T any](value T, _ bool) T { return value }

func TestSeededStateIsReadBackAndIsNoChange(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.SetReachable(false)
	m.SetCatalogue(drovertest.Package{Name: "app", Version: "2.1", Units: []string{"app"}})
	m.Seed(
		builtin.Group{Name: "ops", GID: new(3000)},
		builtin.User{Name: "ann", Groups: []string{"sudo", "ops"}, Shell: "/bin/bash"},
		builtin.Package{Name: []string{"app"}},
		builtin.Service{Name: "app", State: builtin.Stopped},
		builtin.Cron{Name: "tidy", User: "ann", Job: "tidy", SpecialTime: "daily"},
	)
	m.WriteFile("/srv/app/note", "hello", 0o600)

	assert.Equal(t, 3000, found(m.Group("ops")))
	assert.Equal(t, drovertest.User{
		UID: 1001, Group: "ann", Groups: []string{"ops", "sudo"}, Home: "/home/ann", Shell: "/bin/bash", Password: "!",
	}, found(m.User("ann")))
	assert.Equal(t, "2.1", found(m.Package("app")))
	assert.Equal(t, drovertest.Service{Enabled: true}, found(m.Service("app")))
	assert.Equal(t, drovertest.File{Path: "/home/ann", Mode: fs.ModeDir | 0o755, Owner: "ann", Group: "ann"}, found(m.File("/home/ann")))
	assert.Equal(t, drovertest.File{Path: "/srv/app/note", Content: "hello", Mode: 0o600, Owner: "root", Group: "root"}, found(m.File("/srv/app/note")))
	assert.Equal(t, "#Ansible: tidy\n@daily tidy\n", found(m.ReadFile("/var/spool/cron/crontabs/ann")))
	assert.Empty(t, m.Changes())
	assert.Zero(t, m.Logins())
}

func TestWhatIsAbsentIsReportedSo(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	_, file := m.File("/etc/app")
	_, user := m.User("app")
	_, group := m.Group("app")
	_, pkg := m.Package("app")
	_, service := m.Service("app")
	assert.Equal(t, make([]bool, 5), []bool{file, user, group, pkg, service})
}

func TestChangesAreInOrder(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.SetCatalogue(drovertest.Package{Name: "app", Units: []string{"app"}})
	m.Add(drovertest.Rule{Command: "app -t *"}, drovertest.Rule{Command: "app warm"})
	runTasks(t, `
  - user: name=app
  - package: name=app
  - file: path=/etc/app state=directory owner=app
  - copy: {content: a, dest: /etc/app/conf, validate: app -t %s}
    notify: Restart
  - file: path=/etc/app/conf mode=0600
    notify: Restart
  - command: app warm
  handlers:
  - {name: Restart, service: name=app state=restarted}`, m)
	all := m.Changes()
	require.Len(t, all, 9)
	assert.Regexp(t, "^run app -t /etc/app/", all[4])
	assert.Equal(t, []string{"useradd app", "install app", "start app", "mkdir /etc/app"}, all[:4])
	assert.Equal(t, []string{"write /etc/app/conf", "chmod /etc/app/conf", "run app warm", "restart app"}, all[5:])
	assert.Equal(t, []string{"write /etc/app/conf", "restart app"}, m.Changes("restart *", "write *"))
}

func TestARuleCanDoWhatItsCommandWould(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.Add(drovertest.Rule{Command: "install-app", Run: func(context.Context, drovertest.Call, io.Writer, io.Writer) int {
		m.Seed(builtin.User{Name: "app"})
		m.WriteFile("/opt/app/run", "", 0o755)
		return 0
	}})
	drovertest.TestPlays(t, nil, drovertest.Inventory(m), playsOf(t, `
  - command: install-app creates=/opt/app/run
  - file: path=/opt/app owner=app`)...)
	assert.Equal(t, []string{"install-app"}, m.Commands())
}

func TestTheLoginIsUnprivilegedUnlessTheTestSaysOtherwise(t *testing.T) {
	const task = "\n  - {copy: content=a dest=/etc/app.conf, become: false}"
	m := drovertest.NewMachine(t, "web")
	assert.Contains(t, tryTasks(t, task, m).Msg, "not writable")
	assert.Contains(t, tryTasks(t, "\n  - {ping: , become_user: app}", m).Msg, "unknown user app")

	assert.Contains(t, tryTasks(t, "\n  - {apt: update_cache=true, become: false}", m).Msg, "Failed to lock apt", "it is not retried")

	m.Login = "root"
	runTasks(t, task, m)
	m.Login = "nobody-at-all"
	assert.Equal(t, result.Unreachable, tryTasks(t, task, m).Status)
}

func TestFactsFollowTheMachine(t *testing.T) {
	m := drovertest.NewMachine(t, "web.example.com")
	m.Facts = map[string]any{"memtotal_mb": 64, "ansible_kernel": "7"}
	runTasks(t, `
  - setup: gather_subset=min
    become: false
  - assert:
      that:
      - ansible_facts.os_family == 'Debian' and ansible_facts.distribution_release == 'bookworm'
      - ansible_facts.fqdn == 'web.example.com' and ansible_facts.hostname == 'web'
      - ansible_facts.user_id == 'tester' and ansible_facts.env.HOME == '/home/tester'
      - ansible_facts.date_time.tz == 'UTC'
      - ansible_facts.default_ipv4 is undefined
  - hostname: name=db
  - file: path=/etc/ansible/facts.d state=directory
  - copy: {content: '{"version": 3}', dest: /etc/ansible/facts.d/app.fact}
  - setup:
  - assert:
      that:
      - ansible_facts.hostname == 'db' and ansible_facts.user_id == 'root'
      - ansible_local.app.version == 3
      - ansible_facts.memtotal_mb == 64 and ansible_facts.kernel == '7'
      - ansible_facts.default_ipv4.address is match('10[.]')`, m)
}

func TestARedHatMachine(t *testing.T) {
	m := drovertest.NewRedHatMachine(t, "web")
	m.SetCatalogue(
		drovertest.Package{Name: "httpd", Version: "2.4.57-8.el9", Depends: []string{"apr"}, Users: []string{"apache"}, Units: []string{"httpd"}},
		drovertest.Package{Name: "apr"},
	)
	drovertest.TestPlays(t, nil, drovertest.Inventory(m), playsOf(t, "\n  - package: name=httpd enablerepo=epel")...)
	assert.Equal(t, drovertest.Service{}, found(m.Service("httpd")), "a package starts nothing there")
	runTasks(t, `
  - service: name=httpd state=started enabled=true
  - setup:
  - package_facts:
  - service_facts:
  - getent: database=passwd key=apache
  - assert:
      that:
      - ansible_facts.os_family == 'RedHat' and ansible_facts.pkg_mgr == 'dnf' and ansible_facts.distribution_major_version == '9'
      - ansible_facts.packages.httpd[0].version == '2.4.57' and ansible_facts.packages.httpd[0].release == '8.el9'
      - "'apr' in ansible_facts.packages"
      - ansible_facts.services['httpd.service'].state == 'running' and 'crond.service' in ansible_facts.services`, m)

	for task, want := range map[string]string{
		"package: name=apache2":                  "No package apache2 available",
		"package: name=httpd state=presnt":       "value of state must be one of",
		"{package: name=httpd, become: false}":   "root user",
		"package: name=systemd state=absent":     "protected",
		"apt: name=httpd":                        "no apt-get",
		"service: name=apache2 state=restarted ": "Could not find the requested service",
	} {
		assert.Contains(t, tryTasks(t, "\n  - "+task, m).Msg, want, task)
	}
	test := &complaints{TB: t}
	tryTasks(t, "\n  - package: name=httpd purge=true", drovertest.NewRedHatMachine(test, "other"))
	assert.Contains(t, test.only(t), "Unsupported parameters for (dnf) module: purge")

	removed := runTasks(t, "\n  - package: name=apr state=absent", m)
	assert.Equal(t, []any{"Removed: httpd-2.4.57-8.el9.x86_64", "Removed: apr-1.0-1.el9.x86_64"}, removed.Data["results"])
	assert.Equal(t, []string{"stop httpd", "uninstall httpd", "uninstall apr"}, m.Changes("stop *", "uninstall *"))
}

func TestTheWaysToNameAnRPM(t *testing.T) {
	for spec, name := range map[string]string{
		"nodejs-16.*":        "nodejs",
		"foo >= 2":           "foo",
		"@Development Tools": "development-tools",
		"https://example.com/epel-release-latest-9.noarch.rpm": "epel-release",
		"/tmp/tool-1.2-3.el9.x86_64.rpm":                       "tool",
	} {
		m := drovertest.NewRedHatMachine(t, "web")
		drovertest.TestPlays(t, nil, drovertest.Inventory(m), playsOf(t, "\n  - package: {name: '"+spec+"', allow_downgrade: true}")...)
		assert.Equal(t, []string{"install " + name}, m.Changes(), spec)
	}
}

func TestAUnitNeedsTheRightToWhatExists(t *testing.T) {
	for settings, fails := range map[string]bool{
		"ExecStart=/opt/missing":                                 false,
		"ExecStart=/opt/private":                                 false,
		"ExecStart=/opt/plain -v":                                true,
		"ExecStart=/opt/private\nUser=nobody":                    true,
		"ExecStart=/bin/sh\nUser=nobody\nWorkingDirectory=/root": true,
	} {
		m := drovertest.NewMachine(t, "web")
		m.WriteFile("/opt/plain", "", 0o644)
		m.WriteFile("/opt/private", "", 0o700)
		m.WriteFile("/etc/systemd/system/app.service", "[Service]\n"+settings, 0o644)
		runTasks(t, "\n  - service: name=app state=started", m)
		assert.Equal(t, fails, found(m.Service("app")).Failed, settings)
	}
}

func TestADropInMakesARestartFail(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.WriteFile("/etc/systemd/system/cron.service.d/fail.conf", "[Service]\nExecStartPre=/bin/false\n", 0o644)
	m.Seed(builtin.SystemdService{DaemonReload: true})
	assert.Contains(t, tryTasks(t, "\n  - service: name=cron state=restarted", m).Msg, "Its ExecStartPre failed")
}

func TestAUserHasUnitsOfTheirOwn(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	drovertest.TestPlays(t, nil, drovertest.Inventory(m), playsOf(t, `
  - become: false
    block:
    - file: path=~/.config/systemd/user state=directory
    - copy: {dest: ~/.config/systemd/user/app.service, content: "[Service]\nExecStart=/bin/app\n[Install]\nWantedBy=default.target\n"}
    - systemd_service: name=app scope=user state=started enabled=true`)...)
	assert.Equal(t, []string{"enable app", "start app"}, m.Changes("* app"))
	assert.Zero(t, found(m.Service("app")), "the system has no such unit")
}

func TestAPackageFileIsDownloadedAndInstalled(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.SetCatalogue(drovertest.Package{Name: "agent", Units: []string{"agent"}})
	m.Listen(drovertest.Port{Address: "example.com:443", Handler: says("Package: agent\nVersion: 3.1\n")})
	drovertest.TestPlays(t, nil, drovertest.Inventory(m), playsOf(t, "\n  - apt: deb=https://example.com/agent.deb")...)
	assert.Equal(t, "3.1", found(m.Package("agent")))
	assert.Equal(t, []string{"install agent", "start agent"}, m.Changes())
	assert.Contains(t, tryTasks(t, "\n  - apt: deb=/etc/hosts", m).Msg, `"Package: NAME"`)
}

func TestARelativePathStartsAtTheLoginsHome(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	runTasks(t, "\n  - copy: content=a dest=./here\n  - copy: content=a dest=~/there", m)
	assert.Equal(t, []string{"write /home/tester/here", "write /root/there"}, m.Changes())
}

func TestMachinesShareNoFiles(t *testing.T) {
	drovertest.NewMachine(t, "first").Seed(builtin.Copy{Dest: "/etc/cron.d/a", Content: "a"}, builtin.File{Path: "/etc/motd", State: builtin.Absent})
	m := drovertest.NewMachine(t, "second")
	assert.Zero(t, found(m.File("/etc/cron.d/a")))
	assert.NotZero(t, found(m.File("/etc/motd")))
	assert.Equal(t, "0\n", found(m.ReadFile("/proc/sys/net/ipv6/conf/all/disable_ipv6")))
}

func TestMisuseFailsTheTestAndNamesTheCause(t *testing.T) {
	for want, misuse := range map[string]func(t testing.TB){
		"User needs a host from NewMachine":   func(t testing.TB) { drovertest.NewHost(t, "web").User("app") },
		"Listen needs a host from NewMachine": func(t testing.TB) { drovertest.NewHost(t, "web").Listen(drovertest.Port{Address: ":80"}) },
		`the address "80" is neither`:         func(t testing.TB) { drovertest.NewMachine(t, "web").Listen(drovertest.Port{Address: "80"}) },
		`"a b" cannot be the name`:            func(t testing.TB) { drovertest.NewMachine(t, "web").SetCatalogue(drovertest.Package{Name: "a b"}) },
		"Group ops does not exist":            func(t testing.TB) { drovertest.NewMachine(t, "web").Seed(builtin.User{Name: "ann", Group: "ops"}) },
	} {
		test := &complaints{TB: t}
		misuse(test)
		assert.Contains(t, test.only(t), want)
	}
}

func BenchmarkNewMachine(b *testing.B) {
	for b.Loop() {
		drovertest.NewMachine(b, "web")
	}
}
