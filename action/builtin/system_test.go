package builtin_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/result"
)

func TestSetupTakesAFakeHostsFacts(t *testing.T) {
	host := drovertest.NewHost(t, "fake")
	host.Facts = map[string]any{"os_family": "Suse", "kernel": "6"}
	r := newFileRig(t, host)
	got := decodeAs[builtin.FactsResult](t, r.ok(builtin.Setup{Filter: []string{"os_*"}}))
	assert.Equal(t, map[string]any{"ansible_os_family": "Suse"}, got.Facts)
	r.fails(builtin.Setup{GatherSubset: []string{"weather"}}, "Bad subset 'weather'")
	assert.Empty(t, host.Calls())
}

// backEndRun runs a on a host with the given facts, where every other action only reports its name and arguments.
func backEndRun(t *testing.T, a action.ActionPlugin, facts, vars map[string]any) (map[string]any, error) {
	host := drovertest.NewHost(t, "fake")
	host.Facts = facts
	var pool connection.Pool
	defer pool.Close()
	out, err := a.Run(t.Context(), &action.Request{
		Conn: pool.Bind(connection.Target{Host: "fake", Dialer: host}), Vars: action.NewVars(vars),
		Actions: func(name string) (action.ActionPlugin, bool) {
			return action.Define(action.Info{Name: name}, func(_ context.Context, _ *action.Request, args map[string]any) (result.Outcome, error) {
				return result.Outcome{Data: map[string]any{name: args}}, nil
			})(nil), true
		},
	})
	data, _ := out.Data.(map[string]any)
	return data, err
}

func TestPackageChoosesItsBackEnd(t *testing.T) {
	task := builtin.Package{Name: []string{"{{ a }}"}, State: builtin.Latest, Options: map[string]any{"enablerepo": "epel"}}
	args := map[string]any{"name": []any{"{{ a }}"}, "state": "latest", "enablerepo": "epel"}
	for want, vars := range map[string]map[string]any{
		"dnf":    nil,
		"apk":    {"ansible_facts": map[string]any{"pkg_mgr": "apk"}},
		"zypper": {"ansible_facts": map[string]any{"pkg_mgr": "apk"}, "ansible_package_use": "zypper"},
	} {
		got, err := backEndRun(t, task, map[string]any{"pkg_mgr": "dnf"}, vars)
		require.NoError(t, err)
		assert.Equal(t, map[string]any{want: args}, got)
	}
	_, err := backEndRun(t, task, map[string]any{"pkg_mgr": "fetch"}, nil)
	assert.ErrorContains(t, err, `pkg_mgr is "fetch"`, "a host does not choose the action")
}

func TestServiceChoosesItsBackEnd(t *testing.T) {
	task := builtin.Service{Name: "a", Enabled: new(false), Pattern: "p", Options: map[string]any{"masked": true}}
	got, err := backEndRun(t, task, map[string]any{"service_mgr": "systemd"}, nil)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"systemd": map[string]any{"name": "a", "enabled": false, "masked": true}}, got)

	got, err = backEndRun(t, task, map[string]any{"service_mgr": "openwrt_init"}, nil)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"openwrt_init": map[string]any{"name": "a", "enabled": false, "masked": true, "pattern": "p"}}, got)
}

func TestSystemActionsRejectBadInputBeforeAnyCommand(t *testing.T) {
	host := drovertest.NewHost(t, "fake")
	r := newFileRig(t, host)
	for cause, a := range map[string]action.ActionPlugin{
		"password is no hash":       builtin.User{Name: "a", Password: new("x\nroot:y")},
		"ssh_key_passphrase cannot": builtin.User{Name: "a", SSHKeyPassphrase: "x\ny"},
		"umask must be octal":       builtin.User{Name: "a", Umask: "u=rwx"},
		"non_unique needs gid":      builtin.Group{Name: "a", NonUnique: true},
		"mutually exclusive":        builtin.Apt{Name: []string{"a"}, Deb: "a.deb"},
		"invalid package spec":      builtin.Apt{Name: []string{"a=1=2"}},
		"additional packages":       builtin.Apt{Name: []string{"*", "a"}, State: builtin.Latest},
		"not a pattern":             builtin.SystemdService{Name: "a*", State: builtin.Stopped},
		"scope=global":              builtin.SystemdService{Name: "a", State: builtin.Stopped, Scope: "global"},
		"Could not find":            builtin.Service{Name: "../../bin/true", State: builtin.Started, Use: "sysvinit"},
	} {
		r.fails(a, cause)
	}
	assert.Zero(t, host.Logins())
}

func TestSystemActionsRefuseByName(t *testing.T) {
	for option, a := range map[string]action.ActionPlugin{
		"local":         builtin.User{Name: "a", Local: true},
		"manager":       builtin.PackageFacts{Manager: []string{"pacman"}},
		"gather_subset": builtin.Setup{GatherSubset: []string{"facter"}},
	} {
		_, err := backEndRun(t, a, nil, nil)
		refusal, ok := errors.AsType[*action.UnsupportedError](err)
		require.True(t, ok, "%v", err)
		assert.Equal(t, []string{option}, refusal.Options)
	}
}

func TestAptUpgradeTakesYAMLBooleans(t *testing.T) {
	for given, want := range map[any]builtin.AptUpgrade{true: "yes", false: "no", "True": "yes", "dist": "dist"} {
		bound, err := action.Bind(builtin.Apt{}, action.Vars{}, map[string]any{"upgrade": given})
		require.NoError(t, err)
		assert.Equal(t, want, bound.(builtin.Apt).Upgrade)
	}
}
