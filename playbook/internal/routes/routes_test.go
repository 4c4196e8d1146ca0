package routes_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/routes"
)

// scopeOf returns a scope with alternating names and values.
func scopeOf(t *testing.T, vars ...any) *scope.Scope {
	return scope.New(t.Context(), &scope.Task{}, scope.Dict{Dict: value.NewDict(vars...)})
}

func routeTo(t *testing.T, keywords authored.Keywords, vars ...any) authored.Route {
	s := scopeOf(t, vars...)
	return authored.Route{Host: "web", Keywords: keywords, TaskVars: s, HostVars: s}
}

func TestAVariableBeatsAKeywordWhichBeatsTheConfiguration(t *testing.T) {
	router := &routes.Router{Defaults: routes.Defaults{Options: setting.Values{"ssh": {"remote_user": "configured"}}}}
	keyword := authored.Keywords{authored.RemoteUser: {"keyword"}}
	for want, route := range map[string]authored.Route{
		"configured": routeTo(t, nil),
		"keyword":    routeTo(t, keyword, "ansible_user", nil),
		"general":    routeTo(t, keyword, "ansible_user", "general"),
		"ssh":        routeTo(t, keyword, "ansible_user", "general", "ansible_ssh_user", "ssh"),
	} {
		dialer, err := router.Dialer(route)
		require.NoError(t, err)
		assert.Equal(t, want, router.Login(dialer))
	}
}

func TestSSHSettings(t *testing.T) {
	router := &routes.Router{Defaults: routes.Defaults{Options: setting.Values{"ssh": {
		"port": "2", "password": "pw", "private_key_file": "/key", "timeout": "1", "ssh_args": "-4", "ssh_common_args": "-C",
	}}}}
	dialer, err := router.Dialer(routeTo(t, nil,
		"ansible_host", "10.0.0.1", "ansible_timeout", 7, "ansible_private_key", "PEM",
		"ansible_host_key_checking", "no", "ansible_ssh_common_args", "-o 'User=a b'",
	))
	require.NoError(t, err)
	assert.Equal(t, ssh.Dialer{
		Host: "10.0.0.1", Port: 2, Password: "pw", KeyFiles: []string{"/key"}, Keys: [][]byte{[]byte("PEM")},
		ConnectTimeout: 7 * time.Second, Options: []string{"StrictHostKeyChecking=no"}, Args: []string{"-4", "-o", "User=a b"},
	}, dialer)
}

func TestOnlySSHArgsBeatThePluginsOwnOptions(t *testing.T) {
	router := &routes.Router{Defaults: routes.Defaults{Options: setting.Values{"ssh": {
		"port": "2", "remote_user": "own", "timeout": "1", "host_key_checking": "no",
	}}}}
	dial := func(variable, args string) ssh.Dialer {
		dialer, err := router.Dialer(routeTo(t, nil, variable, args))
		require.NoError(t, err)
		d := dialer.(ssh.Dialer)
		d.Args = nil
		return d
	}
	own := ssh.Dialer{Host: "web", Port: 2, User: "own", ConnectTimeout: time.Second, Options: []string{"StrictHostKeyChecking=no"}}
	for _, args := range []string{
		"-l other -Cp3 -o ConnectTimeout=60 -o StrictHostKeyChecking=yes",
		"-oUser=other -o 'port 3' -4oconnecttimeout=60 -o 'StrictHostKeyChecking = yes'",
	} {
		assert.Equal(t, ssh.Dialer{Host: "web", Options: []string{}}, dial("ansible_ssh_args", args))
		assert.Equal(t, own, dial("ansible_ssh_common_args", args))
	}
	assert.Equal(t, own, dial("ansible_ssh_args", "-oControlPath=/p -o UserKnownHostsFile=/k -o 'ProxyCommand=ssh -l gate -p 3 -o User=x gate'"))
}

func TestAPasswordForAKeyIsNotSentToTheServer(t *testing.T) {
	dialer, err := new(routes.Router).Dialer(routeTo(t, nil, "ansible_password", "pw", "ansible_sshpass_prompt", "Enter passphrase for key"))
	require.NoError(t, err)
	assert.Equal(t, ssh.Dialer{Host: "web", Passphrase: "pw"}, dialer)
}

func TestParamikoHasOptionsOfItsOwn(t *testing.T) {
	router := &routes.Router{Defaults: routes.Defaults{Connection: "paramiko", Options: setting.Values{
		"ssh":          {"port": "1", "ssh_args": "-o StrictHostKeyChecking=no", "private_key": "PEM"},
		"paramiko_ssh": {"port": "2", "host_key_auto_add": "yes", "proxy_command": "relay %h"},
	}}}
	dialer, err := router.Dialer(routeTo(t, nil, "ansible_ssh_user", "weaker", "ansible_paramiko_user", "own", "ansible_paramiko_host", "there"))
	require.NoError(t, err)
	assert.Equal(t, ssh.Dialer{
		Host: "there", Port: 2, User: "own", ConfigFile: "none", Options: []string{"StrictHostKeyChecking=accept-new", "ProxyCommand=relay %h"},
	}, dialer)
}

func TestEveryImplementedOptionOfAConnectionChangesItsDialer(t *testing.T) {
	for plugin, table := range setting.Connections {
		dial := func(configured setting.Values, vars ...any) connection.Dialer {
			router := &routes.Router{Defaults: routes.Defaults{Connection: plugin, Options: configured}}
			dialer, err := router.Dialer(routeTo(t, nil, append(vars, "ansible_password", "pw")...))
			if err != nil {
				return nil
			}
			return dialer
		}
		plain := dial(nil)
		for _, option := range table {
			if option.Class != setting.Implemented {
				continue
			}
			changes := func(text string) bool {
				dialer := dial(setting.Values{plugin: {option.Name: text}})
				if len(option.Vars) > 0 {
					dialer = dial(nil, option.Vars[0], text)
				}
				return dialer != nil && !assert.ObjectsAreEqual(plain, dialer)
			}
			assert.True(t, slices.ContainsFunc([]string{"2", "1", "0", "A=b", "disable", "passphrase", "su"}, changes), "%s of %s", option.Name, plugin)
		}
	}
}

func TestWhatAsksForTheSSHProgram(t *testing.T) {
	for _, tt := range []struct {
		configured string
		vars       []any
		want       ssh.Dialer
	}{
		{"ssh", nil, ssh.Dialer{}},
		{"/usr/bin/ssh", nil, ssh.Dialer{Program: "/usr/bin/ssh"}},
		{"wrapper", []any{"ansible_ssh_executable", "ssh", "ansible_ssh_retries", "3"}, ssh.Dialer{Program: "ssh", Retries: 3}},
		{
			"", []any{"ansible_ssh_pkcs11_provider", "/my lib.so", "ansible_password", "1234"},
			ssh.Dialer{Program: "ssh", Options: []string{`PKCS11Provider="/my lib.so"`}, Passphrase: "1234"},
		},
	} {
		router := &routes.Router{Defaults: routes.Defaults{Options: setting.Values{"ssh": {"ssh_executable": tt.configured}}}}
		dialer, err := router.Dialer(routeTo(t, nil, tt.vars...))
		require.NoError(t, err)
		tt.want.Host = "web"
		assert.Equal(t, tt.want, dialer)
	}
}

func TestKindsOfConnection(t *testing.T) {
	router := &routes.Router{Dir: "/project", Own: map[string]routes.Connector{
		"podman": func(host string, _ action.Vars) (connection.Dialer, error) { return local.Dialer{Dir: host}, nil },
	}}
	for kind, want := range map[string]connection.Dialer{
		"ansible.builtin.local": local.Dialer{Dir: "/project"},
		"docker":                container.Dialer{Kind: container.Docker, Name: "box", User: "app"},
		"podman":                local.Dialer{Dir: "web"},
	} {
		keywords := authored.Keywords{authored.Connection: {kind}, authored.RemoteUser: {"app"}}
		dialer, err := router.Dialer(routeTo(t, keywords, "ansible_host", "box"))
		require.NoError(t, err)
		assert.Equal(t, connection.KeyOf(want), connection.KeyOf(dialer), kind)
	}
}

func TestTheProgramsDialerYieldsOnlyToAnotherKind(t *testing.T) {
	for kind, want := range map[string]connection.Dialer{"ssh": ssh.Dialer{Host: "given", Port: 3}, "local": local.Dialer{}} {
		route := routeTo(t, authored.Keywords{authored.Connection: {kind}, authored.Port: {3}}, "ansible_host", "other")
		route.Given = ssh.Dialer{Host: "given"}
		dialer, err := new(routes.Router).Dialer(route)
		require.NoError(t, err)
		assert.Equal(t, want, dialer)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for name, want := range map[string]string{
		"ansible_connection":  "the connection plugin ''odd' was not found",
		"ansible_port":        "ansible_port",
		"ansible_ssh_args":    "the option ssh_args of ssh",
		"ansible_ssh_retries": "ansible_ssh_retries",
	} {
		_, err := new(routes.Router).Dialer(routeTo(t, nil, name, "'odd"))
		assert.ErrorContains(t, err, want)
	}
}

func TestImpliedVariables(t *testing.T) {
	s := scopeOf(t, "inventory_hostname", "web", "ansible_ssh_port", 2200)
	router := &routes.Router{}
	implied := router.Implied(s, authored.Keywords{authored.RemoteUser: {"ops"}}, "")
	for name, want := range map[string]any{
		"ansible_host": "web", "ansible_user": "ops", "ansible_port": 2200, "ansible_connection": "ssh", "ansible_timeout": 10,
	} {
		got, _ := implied.Var(name)
		assert.Equal(t, want, got, name)
	}
	_, defined := implied.Var("ansible_private_key_file")
	assert.False(t, defined)

	address, _ := router.Implied(s, nil, "db").Var("ansible_host")
	assert.Equal(t, "db", address, "a delegated task sees its delegate's")
}
