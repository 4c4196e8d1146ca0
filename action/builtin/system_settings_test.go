package builtin_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/run/ability"
)

// newSettingsRig is root on a simulated machine, where no command may run.
func newSettingsRig(t *testing.T) (*fileRig, *drovertest.Host) {
	h := drovertest.NewMachine(t, "box")
	h.Login = "root"
	return newFileRig(t, h), h
}

const rootsCrontab = "/var/spool/cron/crontabs/root"

// An alteredDialer gives connections that have the files of a simulated machine, and what alter makes of its abilities.
type alteredDialer struct {
	host  *drovertest.Host
	alter func(*alteredConn)
}

type alteredConn struct {
	connection.Connection
	remote.FileSystem
	ability.Crontabs
	ability.Hostnames
}

func (d *alteredDialer) Dial(ctx context.Context) (connection.Connection, error) {
	conn, err := d.host.Dial(ctx)
	if err != nil {
		return nil, err
	}
	altered := &alteredConn{conn, conn.(remote.FileSystem), conn.(ability.Crontabs), conn.(ability.Hostnames)}
	d.alter(altered)
	return altered, nil
}

// otherSystem describes a target as one that no simulated machine is.
type otherSystem struct {
	ability.Hostnames
	state ability.HostnameState
}

func (o otherSystem) ReadHostnames(context.Context) (ability.HostnameState, error) {
	return o.state, nil
}

func newOtherSystemRig(t *testing.T, state ability.HostnameState) (*fileRig, *drovertest.Host) {
	_, h := newSettingsRig(t)
	return newFileRig(t, &alteredDialer{h, func(c *alteredConn) { c.Hostnames = otherSystem{c.Hostnames, state} }}), h
}

// rivalled crontabs let another writer in after each read.
type rivalled struct {
	ability.Crontabs
	rival func()
}

func (r rivalled) ReadCrontab(ctx context.Context, user string) (string, error) {
	defer r.rival()
	return r.Crontabs.ReadCrontab(ctx, user)
}

// settles checks that a is predicted, is done, and is then done with.
func (r *fileRig) settles(a action.ActionPlugin) {
	r.Helper()
	r.check = true
	r.changes(a)
	r.check = false
	r.changes(a)
	r.ok(a)
}

func (r *fileRig) textOf(name string) string {
	r.Helper()
	f, err := remote.Stat(r.Context(), r.conn(), remote.Query{Path: name, Read: 1 << 10})
	require.NoError(r, err)
	return string(f.Content)
}

func TestSettingsNeedNoShellOnATargetWithTheAbilities(t *testing.T) {
	r, h := newSettingsRig(t)
	r.settles(builtin.Cron{Name: "a", Job: "x", Hour: "3", User: "tester"})
	assert.Equal(t, "#Ansible: a\n* 3 * * * x\n", r.textOf("/var/spool/cron/crontabs/tester"))
	r.settles(builtin.Cron{Name: "a", Job: "x", User: "tester", CronFile: "app"})
	assert.Equal(t, "#Ansible: a\n* * * * * tester x\n", r.textOf("/etc/cron.d/app"))

	// Only a reload of the file gives the kernel its first line.
	h.WriteFile("/etc/sysctl.conf", ttl+"=70\n", 0o644)
	r.settles(builtin.Sysctl{Name: "net.ipv4.ip_forward", Value: "yes", SysctlSet: true})
	assert.Equal(t, "1\n", r.textOf("/proc/sys/net/ipv4/ip_forward"))
	assert.Equal(t, ttl+"=70\nnet.ipv4.ip_forward=1\n", r.textOf("/etc/sysctl.conf"))

	r.settles(builtin.Hostname{Name: "web"})
	assert.Equal(t, "web\nweb\n", r.textOf("/proc/sys/kernel/hostname")+r.textOf("/etc/hostname"))
	assert.Equal(t, []string{
		"crontab tester", "write /etc/cron.d/app", "sysctl net.ipv4.ip_forward", "write /etc/sysctl.conf", "sysctl " + ttl, "hostname web",
	}, h.Changes())

	r, _ = newOtherSystemRig(t, ability.HostnameState{Distribution: "alpine"})
	r.settles(builtin.Hostname{Name: "db"})
	assert.Equal(t, "db\ndb\n", r.textOf("/proc/sys/kernel/hostname")+r.textOf("/etc/hostname"))
}

func TestCronKeepsWhatAnotherWriterAdded(t *testing.T) {
	_, h := newSettingsRig(t)
	rival := sync.OnceFunc(func() { h.WriteFile(rootsCrontab, "@daily theirs\n", 0o600) })
	r := newFileRig(t, &alteredDialer{h, func(c *alteredConn) { c.Crontabs = rivalled{c.Crontabs, rival} }})
	r.changes(builtin.Cron{Name: "a", Job: "x"})
	assert.Equal(t, "@daily theirs\n#Ansible: a\n* * * * * x\n", r.textOf(rootsCrontab))
}

func TestSettingsRejectWhatWouldBeMisread(t *testing.T) {
	r, h := newOtherSystemRig(t, ability.HostnameState{Distribution: "debian"})
	noMinute, err := action.Bind(builtin.Cron{Name: "a", Job: "x"}, action.Vars{}, map[string]any{"minute": ""})
	require.NoError(t, err)
	for cause, a := range map[string]action.ActionPlugin{
		"minute cannot be empty":           noMinute,
		"weekday cannot be empty or hold":  builtin.Cron{Name: "a", Job: "x", Weekday: "1\n"},
		"name cannot hold a line break":    builtin.Cron{Name: "a\nb", Job: "x"},
		"user cannot hold a line break":    builtin.Cron{Name: "a", Job: "x", User: "a\n", CronFile: "f"},
		"variable cannot hold a line":      builtin.Cron{Name: "A", Job: "x\ny", Env: true},
		"Will not manage /etc/crontab":     builtin.Cron{Name: "a", Job: "x", User: "root", CronFile: "../crontab"},
		"value cannot hold a line break":   builtin.Sysctl{Name: "a", Value: "1\nb=2"},
		"value cannot be blank":            builtin.Sysctl{Name: "a", Value: " "},
		`"a=b" cannot be the name`:         builtin.Sysctl{Name: "a=b", Value: "1"},
		`"#a" cannot be the name`:          builtin.Sysctl{Name: "#a", Value: "1"},
		"name cannot be blank":             builtin.Hostname{Name: " "},
		`"$(id)" is no host name`:          builtin.Hostname{Name: "$(id)"},
		"Unable to locate hostname entry":  builtin.Hostname{Name: "a", Use: "openrc"},
		"use: systemd needs hostnamectl, ": builtin.Hostname{Name: "a", Use: "systemd"},
	} {
		r.fails(a, cause)
	}
	assert.Empty(t, h.Changes())
}

func TestHostnameLeavesOtherSystemsToTheModule(t *testing.T) {
	for _, c := range []struct {
		use   string
		names ability.HostnameState
	}{
		{"freebsd", ability.HostnameState{Systemd: true}},
		{"", ability.HostnameState{Distribution: "slackware"}},
		{"", ability.HostnameState{Distribution: "debian", FileIsMounted: true}},
	} {
		r, h := newOtherSystemRig(t, c.names)
		_, err := builtin.Hostname{Name: "a", Use: c.use}.Run(t.Context(), &action.Request{Conn: r.conn()})
		_, refused := errors.AsType[*action.UnsupportedError](err)
		assert.True(t, refused, fmt.Sprint(c, err))
		assert.Empty(t, h.Changes())
	}
}

func TestCronTakesAnEmptyValueFromArgs(t *testing.T) {
	r, _ := newSettingsRig(t)
	mail := builtin.Cron{Name: "MAILTO", Env: true}
	r.fails(mail, "You must specify 'job'")
	bound, err := action.Bind(mail, action.Vars{}, map[string]any{"job": ""})
	require.NoError(t, err)
	r.settles(bound)
	assert.Equal(t, "MAILTO=\"\"\n", r.textOf(rootsCrontab))
}
