package builtin_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/result"
)

// ttl belongs to the machine's own network. Most other parameters are the real machine's, and no test may set them.
const ttl = "net.ipv4.ip_default_ttl"

// newIsolatedRig makes sure that the machine's name and network are its own.
func newIsolatedRig(t *testing.T, setup string) machineRig {
	r := newMachineRig(t, ": >/etc/sysctl.conf\n"+setup)
	for _, namespace := range []string{"/proc/self/ns/uts", "/proc/self/ns/net"} {
		ours, err := os.Readlink(namespace)
		require.NoError(t, err)
		require.NotEqual(t, ours, r.sh("readlink "+namespace))
	}
	return r
}

// The diffs are those that ansible-core 2.20.3 gives.
func TestSettingsKeepTheContractInFewCommands(t *testing.T) {
	r := newIsolatedRig(t, "")
	const job, fileJob, file = "#Ansible: a\n* * * * * x\n", "#Ansible: a\n* * * * * root x\n", "/etc/cron.d/f"
	const theirs = `crontab for user "nobody"`
	for _, c := range []struct {
		do                 action.ActionPlugin
		unchanged, changed int
		diffs              []result.Diff
	}{
		{builtin.Cron{Name: "a", Job: "x"}, 1, 2, []result.Diff{{BeforeName: "crontab", AfterName: "crontab", After: job}}},
		{builtin.Cron{Name: "a", Job: "x", User: "nobody"}, 1, 2, []result.Diff{{BeforeName: theirs, AfterName: theirs, After: job}}},
		{builtin.Cron{Name: "a", Job: "x", User: "root", CronFile: "f"}, 2, 3, []result.Diff{{BeforeName: file, AfterName: file, After: fileJob}}},
		{builtin.Cron{Name: "a", State: builtin.Absent, CronFile: "f"}, 2, 3, []result.Diff{{BeforeName: file, AfterName: "/dev/null", Before: fileJob}}},
		{builtin.Sysctl{Name: ttl, Value: "70"}, 2, 4, []result.Diff{}},
		{builtin.Sysctl{Name: ttl, Value: "71", SysctlSet: true}, 2, 5, []result.Diff{}},
		{builtin.Sysctl{Name: ttl, Value: "72", Reload: new(false)}, 1, 2, []result.Diff{}},
		{builtin.Hostname{Name: "web"}, 2, 3, []result.Diff{{Before: "hostname = box\n", After: "hostname = web\n"}}},
	} {
		r.spy.seen = nil
		r.diffs = []result.Diff{}
		r.changes(c.do)
		assert.Equal(t, c.changed, len(r.spy.seen), "%+v", c.do)
		r.spy.seen = nil
		r.ok(c.do)
		assert.Equal(t, c.unchanged, len(r.spy.seen), "%+v", c.do)
		assert.Equal(t, c.diffs, r.diffs)
	}
	for _, a := range []action.ActionPlugin{
		builtin.Cron{Name: "b", Job: "y"},
		builtin.Cron{Name: "B", Job: "y", Env: true, User: "root", CronFile: "g"},
		builtin.Sysctl{Name: ttl, Value: "73"},
		builtin.Hostname{Name: "db"},
	} {
		drovertest.TestAction(t, r.SSHDialer(), a)
	}
}

func TestDoFillsTheResultsOfSettings(t *testing.T) {
	r := newIsolatedRig(t, "")
	changed := result.Verdict{Changed: true}
	r.steps(false, func(ctx context.Context, h *drover.Host) {
		job := builtin.Cron{Name: "a", Job: "x", User: "root", CronFile: "f"}
		assert.Equal(t, builtin.CronResult{Verdict: changed, Jobs: []string{"a"}, Envs: []string{}, CronFile: "f"}, succeeding(ctx, t, h, job))
		removed := succeeding(ctx, t, h, builtin.Cron{Name: "a", State: builtin.Absent, CronFile: "f", Backup: true})
		assert.Equal(t, builtin.Absent, removed.State)
		assert.Equal(t, "600\n#Ansible: a\n* * * * * root x", r.sh("stat -c %a "+removed.BackupFile+"; cat "+removed.BackupFile))
		rejected := failing(ctx, t, h, builtin.Cron{Name: "a", Job: "x", Minute: "77"})
		assert.Equal(t, 1, rejected.RC)
		assert.Contains(t, rejected.Stderr, "bad minute")

		assert.Equal(t, builtin.SysctlResult{Verdict: changed}, succeeding(ctx, t, h, builtin.Sysctl{Name: ttl, Value: "70"}))
		facts := map[string]any{"ansible_hostname": "a", "ansible_nodename": "a.b", "ansible_fqdn": "a.b", "ansible_domain": "b"}
		assert.Equal(t, builtin.HostnameResult{Verdict: changed, Name: "a.b", Facts: facts}, succeeding(ctx, t, h, builtin.Hostname{Name: "a.b"}))
	})
}

func TestCronCorners(t *testing.T) {
	r := newIsolatedRig(t, "echo '@daily mine' | crontab -")
	// wrap puts shell text in front of the real crontab.
	wrap := func(text string) {
		r.sh("cat >/usr/local/bin/crontab <<'END'\n#!/bin/sh\n" + text + "\nexec /usr/bin/crontab \"$@\"\nEND\nchmod 755 /usr/local/bin/crontab")
	}
	job := builtin.Cron{Name: "a", Job: "HUSH"}

	t.Log("a crontab that cannot be read is not taken for an empty one")
	wrap(`[ "$1" != -l ] || { echo 'crontabs/root: Input/output error' >&2; exit 1; }`)
	r.fails(job, "Input/output error")
	wrap(`[ "$1" != -l ] || exit 1`)
	r.fails(job, "gave no reason")

	t.Log("another writer gets in between")
	wrap(`[ -e /run/once ] || { touch /run/once; /usr/bin/crontab -l; printf '@daily mine\n@daily theirs\n' | /usr/bin/crontab -; exit; }`)
	r.changes(job)
	assert.Equal(t, "@daily mine\n@daily theirs\n#Ansible: a\n* * * * * HUSH", r.sh("crontab -l; ls /tmp | grep ^tmp || :"))
	assert.NotContains(t, fmt.Sprint(r.spy.seen), "HUSH")

	t.Log("a crontab larger than a command line")
	r.sh("rm /usr/local/bin/crontab; yes '# " + strings.Repeat("x", 200) + "' | head -n 900 | crontab -")
	r.settles(job)
	assert.Equal(t, "902", r.sh("crontab -l | wc -l"))

	t.Log("logins of their own write at once")
	r.sh("crontab -r")
	var writers sync.WaitGroup
	for i := range 8 {
		other := newFileRig(t, r.Machine.Dialer())
		writers.Go(func() {
			res := other.runIn(t.Context(), builtin.Cron{Name: fmt.Sprint(i), Job: fmt.Sprint(i)})
			assert.Equal(t, result.Changed, res.Status, res.Msg)
		})
	}
	writers.Wait()
	assert.Equal(t, "8", r.sh("crontab -l | grep -c ^#Ansible"))
}

func TestCronFileThatCronWouldMisread(t *testing.T) {
	r := newIsolatedRig(t, `printf '#Ansible: a\r\n@daily root x\r\n\r\n#\351' >/etc/cron.d/f; cp /etc/cron.d/f /srv/old`)
	job := builtin.Cron{Name: "a", Job: "y", User: "root", CronFile: "f", Minute: "0, 30", Backup: true}
	r.fails(job, `minute cannot hold a space: "0, 30"`)

	job.Minute = ""
	for _, name := range []string{"minute", "hour", "day", "month", "weekday"} {
		unset, err := action.Bind(job, action.Vars{}, map[string]any{name: nil})
		require.NoError(t, err)
		r.fails(unset, name+" cannot be empty")
	}

	odd := builtin.Cron{Name: "a", Job: "x\ny", User: "root", CronFile: "f.x"}
	out, err := odd.Run(t.Context(), &action.Request{Conn: r.conn(), Check: true})
	require.NoError(t, err)
	assert.Equal(t, []string{
		`Filename portion of cron_file ("f.x") should consist solely of upper- and lower-case letters, digits, underscores, and hyphens`,
		"Job should not contain line breaks",
	}, out.Warnings)

	job.Minute = "0,30"
	backup := decodeAs[builtin.CronResult](t, r.changes(job)).BackupFile
	assert.Equal(t, "#Ansible: a\n0,30 * * * * root y\n\n#\xe9", r.sh("cmp /srv/old "+backup+"; cat /etc/cron.d/f"))
}

func TestSettingsWithBusyBoxsPrograms(t *testing.T) {
	r := newIsolatedRig(t, `useradd -m ann; for name in crontab hostname sysctl; do ln -s /bin/busybox /usr/local/bin/$name; done
rm /usr/bin/crontab /usr/bin/hostname /usr/sbin/sysctl`)
	r.settles(builtin.Cron{Name: "a", Job: "x", User: "ann"})
	r.ok(builtin.Cron{Name: "a", State: builtin.Absent, User: "none"})
	r.settles(builtin.Sysctl{Name: ttl, Value: "70", SysctlSet: true})
	r.settles(builtin.Sysctl{Name: ttl, Value: "71"})
	r.fails(builtin.Sysctl{Name: ttl, Value: "bad", SysctlSet: true}, "Invalid argument")
	r.changes(builtin.Sysctl{Name: "net.ipv4.none", Value: "1", IgnoreErrors: true})
	r.settles(builtin.Hostname{Name: "web", Use: "alpine"})
	assert.Equal(t, "#Ansible: a\n* * * * * x\n71\nweb\nweb",
		r.sh("cat /var/spool/cron/crontabs/ann /proc/sys/net/ipv4/ip_default_ttl /etc/hostname; uname -n"))
}

func TestSysctlAndHostnameCorners(t *testing.T) {
	r := newIsolatedRig(t, "")
	t.Log("a mounted /etc/hostname is left to the module")
	r.sh("mv /run/systemd/system /run/systemd/hidden; mount --bind /etc/hostname /etc/hostname")
	r.fails(builtin.Hostname{Name: "web"}, "is a mount point")

	t.Log("a sysctl that complains and exits with 0")
	r.sh(`printf '#!/bin/sh\necho "sysctl: setting key \\"a\\": Read-only file system" >&2\n' >/usr/sbin/sysctl`)
	r.fails(builtin.Sysctl{Name: ttl, Value: "70", SysctlSet: true}, "Read-only file system")

	t.Log("a missing sysctl is noticed before the file changes")
	r.sh("rm /usr/sbin/sysctl")
	r.fails(builtin.Sysctl{Name: ttl, Value: "70"}, `Failed to find required executable "sysctl"`)
	assert.Empty(t, r.sh("cat /etc/sysctl.conf"))
}

// toolsUsed returns those of targetTools that work starts on the machine.
func (r machineRig) toolsUsed(work func()) string {
	r.sh(`cd /usr/local/bin; for tool in ` + strings.Join(strings.Fields(targetTools), " ") + `; do
real=$(command -v $tool) || continue
printf '#!/bin/sh\necho %s >>/run/used; exec %s "$@"\n' $tool $real >$tool
done; chmod 755 *; : >/run/used`)
	work()
	return r.sh("/bin/rm /usr/local/bin/*; sort -u /run/used")
}

func TestSettingsAreRightOrFailWhateverAToolDoes(t *testing.T) {
	r := newIsolatedRig(t, "")
	const (
		layOut  = "rm -rf /srv/own; mkdir /srv/own; cd /srv/own; printf '# first\\n# last\\n' >conf; ln -s conf link"
		noLists = "cd /etc/apt/sources.list.d; find . -type f -delete; echo 'deb file:/old ./' >own.list"
		// Without rm, a draft has to stay.
		files = `; find . ! -name '.drover-*' -printf '%p %m %u %l\n' | sort; grep -r --exclude='.drover-*' '' . | sort`
	)
	for _, c := range []struct {
		do action.ActionPlugin
		// If there are no tools to break, they are all that the task starts.
		reset, look, tools string
	}{
		{builtin.INIFile{Path: "/srv/own/link", Section: "db", Option: "port", Value: "5432", Follow: true}, layOut, "cd /srv/own" + files, ""},
		{builtin.AuthorizedKey{User: "root", Key: "ssh-rsa AAAA", Path: "/srv/own/conf", ManageDir: new(false)}, layOut, "cd /srv/own" + files, ""},
		{builtin.AptRepository{Repo: "deb file:/new ./", Filename: "own", UpdateCache: new(false)}, noLists, "cd /etc/apt/sources.list.d" + files, ""},
		{builtin.Cron{Name: "a", Job: "x", User: "root"}, "echo @daily mine | crontab -", "crontab -l", "cat id mktemp rm sha1sum uname"},
		{builtin.Sysctl{Name: ttl, Value: "70"}, "echo '# mine' >/etc/sysctl.conf", "cat /etc/sysctl.conf", "head mv sysctl uname"},
		{builtin.Hostname{Name: "web"}, "hostnamectl set-hostname box", "uname -n; cat /etc/hostname", "grep hostnamectl uname"},
	} {
		r.env = nil
		before := r.sh(c.reset + "; " + c.look)
		var want result.Report
		used := r.toolsUsed(func() { want = r.changes(c.do) })
		require.NotEmpty(t, used)
		after := r.sh(c.look)

		r.env = oddEnvironment()
		r.sh(c.reset)
		assert.Equal(t, want.Data, r.changes(c.do).Data)
		assert.Equal(t, after, r.sh(c.look))
		for tool := range strings.FieldsSeq(cmp.Or(c.tools, used)) {
			original := r.sh("command -v " + tool)
			for _, fault := range []string{"exit 127", "exit 1", original + ` "$@" | /bin/busybox head -c 2`} {
				r.sh(fmt.Sprintf("%s; cd /usr/local/bin; printf '#!/bin/sh\\n%%s\\n' '%s' >%s; chmod 755 *", c.reset, fault, tool))
				got := r.runIn(t.Context(), c.do)
				r.sh("/bin/rm /usr/local/bin/" + tool)
				if got.Status == result.Failed {
					assert.NotEmpty(t, got.Msg)
					assert.Contains(t, []string{before, after}, r.sh(c.look), "%s does: %s", tool, fault)
					continue
				}
				assert.Equal(t, want.Data, got.Data, "%s does: %s", tool, fault)
				assert.Equal(t, after, r.sh(c.look), "%s does: %s", tool, fault)
			}
		}
	}
}
