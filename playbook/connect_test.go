package playbook_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
)

// targets notes where tasks would connect, and lets their commands succeed.
type targets []connection.Target

func (t *targets) Bind(target connection.Target) connection.Binding {
	*t = append(*t, target)
	return t
}

func (*targets) Exec(context.Context, *connection.Cmd) (connection.Exit, error) {
	return connection.Exit{}, nil
}
func (*targets) Reset(context.Context) error { return nil }
func (*targets) Close() error                { return nil }

func targetsOf(t *testing.T, l playbook.Loader, hosts string, tasks ...string) targets {
	t.Helper()
	l.FS = tree("site.yml", playOf(tasks...), "hosts", hosts)
	inv, err := l.Inventory(t.Context(), "hosts")
	require.NoError(t, err)
	var seen targets
	_, err = runSite(t, &l, drover.Runner{Connections: &seen, Limit: "h1"}, inv)
	require.NoError(t, err)
	return seen
}

func TestConnectionVariablesBecomeDialers(t *testing.T) {
	seen := targetsOf(t, playbook.Loader{Config: playbook.Config{RemoteUser: "cfg", RemotePort: 2}},
		`h1 ansible_host=10.0.0.1 ansible_password=pw ansible_ssh_private_key_file=/key ansible_ssh_common_args="-o 'ProxyJump={{ ansible_user }}@gate'"
box ansible_connection=community.docker.docker ansible_user=app
other:2200`,
		"raw: x",
		"{raw: x, remote_user: keyword, port: 3}",
		"set_fact: {ansible_user: fact, ansible_port: 4}",
		"{raw: x, remote_user: keyword}",
		"{raw: x, delegate_to: other}",
		"{raw: x, delegate_to: box}",
	)
	own := func(user string, port int) ssh.Dialer {
		return ssh.Dialer{Host: "10.0.0.1", User: user, Port: port, Password: "pw", KeyFiles: []string{"/key"}, Args: []string{"-o", "ProxyJump=" + user + "@gate"}}
	}
	require.Len(t, seen, 5)
	for i, want := range []connection.Dialer{
		own("cfg", 2), own("keyword", 3), own("fact", 4),
		ssh.Dialer{Host: "other", User: "cfg", Port: 2200}, container.Dialer{Kind: container.Docker, Name: "box", User: "app"},
	} {
		assert.Equal(t, connection.KeyOf(want), connection.KeyOf(seen[i].Dialer), "%d: %+v", i, seen[i].Dialer)
	}
}

func TestBecomeKeywordsAndVariables(t *testing.T) {
	seen := targetsOf(t, playbook.Loader{Config: playbook.Config{BecomePassword: "asked"}}, "h1 ansible_user=ops",
		"{raw: x, become_user: ignored}",
		"{raw: x, become: true}",
		"{raw: x, become: true, become_user: ops}",
		"{raw: x, become: true, become_user: app, become_method: su, become_flags: '-s /bin/sh', vars: {ansible_become_password: own}}",
		"{raw: x, become: false, become_user: app, vars: {ansible_become: yes, ansible_become_user: db, ansible_become_method: community.general.doas}}",
	)
	require.Len(t, seen, 5)
	for i, want := range []*connection.Become{
		nil, {Password: "asked"}, nil,
		{User: "app", Method: "su", Password: "own", Flags: []string{"-s", "/bin/sh"}}, {User: "db", Method: "doas", Password: "asked"},
	} {
		assert.Equal(t, want, seen[i].Become, i)
	}
}

func TestConfiguredBecomeProgramAndFlags(t *testing.T) {
	l := playbook.Loader{Config: configOf(t, "[privilege_escalation]\nbecome = yes\nbecome_exe = /opt/sudo\nbecome_flags = -H -i\n")}
	seen := targetsOf(t, l, "h1", "raw: x", "{raw: x, become_flags: -E}")
	require.Len(t, seen, 2)
	assert.Equal(t, &connection.Become{Exe: "/opt/sudo", Flags: []string{"-H", "-i"}}, seen[0].Become)
	assert.Equal(t, []string{"-E"}, seen[1].Become.Flags)
}

func TestBecomeFlagsThatNeedAShellAreRefused(t *testing.T) {
	for _, task := range []string{
		`{raw: x, become: true, become_flags: -E PATH=$PATH}`,
		`{raw: x, become: true, become_flags: '-g "$(id -gn)"'}`,
		"{raw: x, become: true, vars: {ansible_sudo_flags: '-g `id -gn`'}}",
	} {
		_, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf(task))})
		require.ErrorContains(t, err, "become_flags: shell variables and commands are not expanded", task)
	}
	seen := targetsOf(t, playbook.Loader{}, "h1", `{raw: x, become: true, become_flags: "-g pc$ 'A=$B' C=\\$D"}`)
	require.Len(t, seen, 1)
	assert.Equal(t, []string{"-g", "pc$", "A=$B", "C=$D"}, seen[0].Become.Flags)
}

func TestOwnConnectionByName(t *testing.T) {
	host := drovertest.NewHost(t, "serial")
	var line string
	seen := targetsOf(t, playbook.Loader{Connections: map[string]playbook.Connector{"serial": func(_ string, v action.Vars) (_ connection.Dialer, err error) {
		line, err = action.Get[string](v, "line")
		return host, err
	}}}, "h1 ansible_connection=serial line=ttyS0", "raw: x")
	assert.Same(t, host, seen[0].Dialer)
	assert.Equal(t, "ttyS0", line)
}
