package fleet

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// RunOn runs a play on one host, in real time.
func RunOn(t *testing.T, host inventory.Host, play drover.Play) (*drovertest.Recorder, error) {
	var rec drovertest.Recorder
	play.Hosts = "all"
	runner := drover.Runner{Callbacks: []result.Handler{&rec}}
	_, err := runner.Run(t.Context(), inventory.Inventory{Hosts: []inventory.Host{host}}, play)
	return &rec, err
}

// Locally runs tasks in a real shell, and returns the events.
func Locally(t *testing.T, list ...drover.Task) *drovertest.Recorder {
	rec := new(drovertest.Recorder)
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "here", Dialer: local.Dialer{Dir: t.TempDir()}}}}
	_, err := (&drover.Runner{Callbacks: []result.Handler{rec}}).Run(t.Context(), inv, drover.Play{Hosts: "all", Tasks: list})
	require.NoError(t, err, "%s", Failures(rec))
	return rec
}

// SudoServer lets ops become anyone, with the password "right".
func SudoServer(t *testing.T) *testenv.Server {
	return testenv.SSHD(t, testenv.Options{
		Users: []testenv.User{{Name: "ops", Password: "right"}, {Name: "app"}},
		Setup: `printf 'Defaults !fqdn, secure_path=/usr/sbin:/usr/bin:/bin\nops ALL=(ALL) ALL\n' >/etc/sudoers
echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts`,
	})
}

// ThisMachine is an inventory of one host, h1, whose commands run here and whose jobs are kept in jobs.
func ThisMachine(jobs string) inventory.Inventory {
	return inventory.Inventory{Hosts: []inventory.Host{{Name: "h1", Dialer: local.Dialer{}, Vars: map[string]any{"ansible_async_dir": jobs}}}}
}

// RunHere runs tasks on this machine.
func RunHere(t *testing.T, runner drover.Runner, list ...drover.Task) (*drovertest.Recorder, error) {
	rec := new(drovertest.Recorder)
	runner.Callbacks = []result.Handler{rec}
	_, err := runner.Run(t.Context(), ThisMachine(t.TempDir()), drover.Play{Hosts: "all", Tasks: list})
	return rec, err
}
