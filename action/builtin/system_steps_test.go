package builtin_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// steps runs f on the machine.
func (r machineRig) steps(check bool, f func(context.Context, *drover.Host)) {
	runner := drover.Runner{Check: check}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "machine", Dialer: r.Machine.Dialer()}}}
	steps := drover.Steps(func(ctx context.Context, h *drover.Host) error {
		f(ctx, h)
		return nil
	})
	_, err := runner.Run(r.Context(), inv, drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: steps}}})
	require.NoError(r, err)
}

func succeeding[R any](ctx context.Context, t *testing.T, h *drover.Host, a action.Typed[R]) R {
	t.Helper()
	res, err := drover.Do(ctx, h, a)
	assert.NoError(t, err)
	return res
}

func failing[R any](ctx context.Context, t *testing.T, h *drover.Host, a action.Typed[R]) R {
	t.Helper()
	res, err := drover.Do(ctx, h, a)
	assert.ErrorAs(t, err, new(*result.Error))
	return res
}

func TestDoFillsTheResultsOfSystemActions(t *testing.T) {
	r := newMachineRig(t, `apt-get update -qq; apt-get install -y tiny-daemon
printf '#!/bin/sh\ncase $1 in start) touch /run/old;; status) test -e /run/old || exit 3;; esac\n' >/etc/init.d/old
chmod +x /etc/init.d/old; systemctl daemon-reload`)
	changed := result.Verdict{Changed: true}
	user := builtin.User{Name: "app", UID: new(1800), Group: "app", Shell: "/bin/bash"}

	for _, check := range []bool{true, false} {
		r.steps(check, func(ctx context.Context, h *drover.Host) {
			assert.Equal(t, builtin.GroupResult{Verdict: changed, Name: "app", State: builtin.Present, GID: 1700, System: true},
				succeeding(ctx, t, h, builtin.Group{Name: "app", GID: new(1700), System: true}))
			assert.Equal(t, builtin.GroupResult{Verdict: changed, Name: "games", State: builtin.Absent, GID: -1},
				succeeding(ctx, t, h, builtin.Group{Name: "games", State: builtin.Absent, Force: true}))

			want := builtin.UserResult{Verdict: changed, Name: "app", State: builtin.Present, UID: 1800, Group: -1, Shell: "/bin/bash"}
			if !check {
				want.Group = 1700
				want.Home = "/home/app"
				want.CreateHome = true
			}
			assert.Equal(t, want, succeeding(ctx, t, h.With(drover.StepOptions{Register: "made"}), user))
			made, err := action.Get[map[string]any](h.Vars(), "made")
			assert.NoError(t, err)
			assert.Equal(t, check, made["uid"] == nil, "what is registered stays as in Ansible")
			assert.Zero(t, succeeding(ctx, t, h, builtin.User{Name: "root"}).UID)
			assert.Equal(t, builtin.UserResult{Name: "none", State: builtin.Absent, UID: -1, Group: -1},
				succeeding(ctx, t, h, builtin.User{Name: "none", State: builtin.Absent}))
			assert.Equal(t, builtin.UserResult{Name: "daemon", UID: -1, Group: -1},
				failing(ctx, t, h, builtin.User{Name: "daemon", Group: "none"}))

			assert.Equal(t, builtin.ServiceResult{Verdict: changed, Name: "old", State: builtin.Started},
				succeeding(ctx, t, h, builtin.Service{Name: "old", State: builtin.Started, Use: "sysvinit"}))
			assert.Equal(t, builtin.ServiceResult{Name: "none"}, failing(ctx, t, h, builtin.Service{Name: "none", State: builtin.Started}))
			unit := succeeding(ctx, t, h, builtin.SystemdService{Name: "tiny-daemon", State: builtin.Stopped, Enabled: new(false)})
			assert.Equal(t, "active", unit.Status["ActiveState"])
			unit.Status = nil
			assert.Equal(t, builtin.ServiceResult{Verdict: changed, Name: "tiny-daemon", State: builtin.Stopped, Enabled: new(false)}, unit)

			installed := succeeding(ctx, t, h, builtin.Apt{Name: []string{"tiny-hello"}})
			assert.True(t, installed.Changed)
			assert.Contains(t, installed.StdoutLines, "  tiny-hello")
			assert.Equal(t, 100, failing(ctx, t, h, builtin.Apt{Name: []string{"tiny-unmet"}}).RC)
			assert.True(t, succeeding(ctx, t, h, builtin.Package{Name: []string{"tiny-lib"}, State: builtin.Present}).Changed)

			pretend := builtin.Reboot{RebootCommand: "/bin/touch /run/booted", BootTimeCommand: "ls /run/booted || echo no", RebootTimeout: time.Minute}
			rebooted := succeeding(ctx, t, h, pretend)
			assert.True(t, rebooted.Changed && rebooted.Rebooted)
		})
	}
}
