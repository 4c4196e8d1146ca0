package builtin_test

import (
	"context"
	"errors"
	"fmt"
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

// A settingsHost is a fake host that has crontabs, kernel parameters and names in memory.
type settingsHost struct {
	host *drovertest.Host

	crontabs, kernel map[string]string
	names            ability.HostnameState
	loaded           []string
	// rival, if set, is added to a crontab just after the next read.
	rival string
}

type settingsConn struct {
	connection.Connection
	remote.FileSystem
	*settingsHost
}

func newSettingsRig(t *testing.T) (*fileRig, *settingsHost) {
	h := &settingsHost{host: drovertest.NewHost(t, "fake"), crontabs: map[string]string{}, kernel: map[string]string{}}
	r := newFileRig(t, h)
	r.apply(remote.Change{Op: remote.Mkdir, Path: "/etc/cron.d"})
	t.Cleanup(func() { assert.Empty(t, h.host.Calls(), "no command may run") })
	return r, h
}

func (h *settingsHost) Dial(ctx context.Context) (connection.Connection, error) {
	conn, err := h.host.Dial(ctx)
	if err != nil {
		return nil, err
	}
	files, _, err := connection.As[remote.FileSystem](ctx, conn)
	return settingsConn{conn, files, h}, err
}

func (h *settingsHost) FindCrontabProgram(context.Context) error { return nil }

func (h *settingsHost) ReadCrontab(_ context.Context, user string) (string, error) {
	text := h.crontabs[user]
	h.crontabs[user] += h.rival
	h.rival = ""
	return text, nil
}

func (h *settingsHost) InstallCrontab(_ context.Context, user, was, text string) error {
	if h.crontabs[user] != was {
		return remote.ErrChanged
	}
	h.crontabs[user] = text
	return nil
}

func (h *settingsHost) ReadKernelParameter(_ context.Context, name string) (string, error) {
	return h.kernel[name], nil
}

func (h *settingsHost) SetKernelParameter(_ context.Context, name, value string, _ bool) error {
	h.kernel[name] = value
	return nil
}

func (h *settingsHost) LoadKernelParameters(_ context.Context, file string, _ bool) error {
	h.loaded = append(h.loaded, file)
	return nil
}

func (h *settingsHost) ReadHostnames(context.Context) (ability.HostnameState, error) {
	return h.names, nil
}

func (h *settingsHost) SetHostname(ctx context.Context, name string, permanent bool) error {
	if permanent {
		h.names.Permanent = name
	}
	return h.SetKernelHostname(ctx, name)
}

func (h *settingsHost) SetKernelHostname(_ context.Context, name string) error {
	h.names.Current = name
	return nil
}

func (h *settingsHost) ResolveHostname(context.Context) (string, error) {
	return h.names.Current + ".test", nil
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
	r.settles(builtin.Cron{Name: "a", Job: "x", Hour: "3", User: "ann"})
	assert.Equal(t, map[string]string{"ann": "#Ansible: a\n* 3 * * * x\n"}, h.crontabs)
	r.settles(builtin.Cron{Name: "a", Job: "x", User: "ann", CronFile: "app"})
	assert.Equal(t, "#Ansible: a\n* * * * * ann x\n", r.textOf("/etc/cron.d/app"))

	r.settles(builtin.Sysctl{Name: "a.b", Value: "yes", SysctlSet: true})
	assert.Equal(t, map[string]string{"a.b": "1"}, h.kernel)
	assert.Equal(t, []string{"/etc/sysctl.conf"}, h.loaded)
	assert.Equal(t, "a.b=1\n", r.textOf("/etc/sysctl.conf"))

	h.names.Systemd = true
	r.settles(builtin.Hostname{Name: "web"})
	assert.Equal(t, ability.HostnameState{Systemd: true, Current: "web", Permanent: "web"}, h.names)
	h.names = ability.HostnameState{Distribution: "alpine"}
	r.settles(builtin.Hostname{Name: "db"})
	assert.Equal(t, "db", h.names.Current)
	assert.Equal(t, "db\n", r.textOf("/etc/hostname"))
}

func TestCronKeepsWhatAnotherWriterAdded(t *testing.T) {
	r, h := newSettingsRig(t)
	h.rival = "@daily theirs\n"
	r.changes(builtin.Cron{Name: "a", Job: "x"})
	assert.Equal(t, "@daily theirs\n#Ansible: a\n* * * * * x\n", h.crontabs[""])
}

func TestSettingsRejectWhatWouldBeMisread(t *testing.T) {
	r, h := newSettingsRig(t)
	h.names.Distribution = "debian"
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
	assert.Empty(t, h.crontabs)
	assert.Empty(t, h.loaded)
}

func TestHostnameLeavesOtherSystemsToTheModule(t *testing.T) {
	r, h := newSettingsRig(t)
	for _, c := range []struct {
		use   string
		names ability.HostnameState
	}{
		{"freebsd", ability.HostnameState{Systemd: true}},
		{"", ability.HostnameState{Distribution: "slackware"}},
		{"", ability.HostnameState{Distribution: "debian", FileIsMounted: true}},
	} {
		h.names = c.names
		_, err := builtin.Hostname{Name: "a", Use: c.use}.Run(t.Context(), &action.Request{Conn: r.conn()})
		_, refused := errors.AsType[*action.UnsupportedError](err)
		assert.True(t, refused, fmt.Sprint(c, err))
		assert.Equal(t, c.names, h.names)
	}
}

func TestCronTakesAnEmptyValueFromArgs(t *testing.T) {
	r, h := newSettingsRig(t)
	mail := builtin.Cron{Name: "MAILTO", Env: true}
	r.fails(mail, "You must specify 'job'")
	bound, err := action.Bind(mail, action.Vars{}, map[string]any{"job": ""})
	require.NoError(t, err)
	r.settles(bound)
	assert.Equal(t, "MAILTO=\"\"\n", h.crontabs[""])
}
