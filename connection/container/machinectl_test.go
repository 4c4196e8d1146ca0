package container_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

// The machine is a BusyBox root under systemd-nspawn, inside the test machine.
func TestMachinectl(t *testing.T) {
	t.Parallel()
	m := testenv.NewMachine(t, testenv.MachineOptions{Setup: `mkdir -p /srv/inner; cd /srv/inner; mkdir bin etc usr root; mkdir -m 1777 tmp
cp /bin/busybox bin; bin/busybox --install bin; echo inside >etc/place; echo ID=busybox >etc/os-release
printf 'root:x:0:0::/root:/bin/sh\nguest:x:1000:1000::/tmp:/bin/sh\n' >etc/passwd; printf 'root:x:0:\nguest:x:1000:\n' >etc/group
systemd-run --unit inner -p Delegate=yes -p Type=notify systemd-nspawn --keep-unit -M inner -D /srv/inner /bin/sh -c ': >/etc/up; sleep 600 & wait' ||
	{ journalctl -u inner; exit 1; }
until [ -e etc/up ]; do systemctl is-active inner; sleep 0.05; done`})
	d := container.Dialer{Kind: container.Machinectl, Name: "inner", Via: m.SSHDialer()}
	drovertest.TestDialer(t, d)

	d.User = "guest"
	c, err := d.Dial(t.Context())
	require.NoError(t, err)
	defer c.Close()
	assert.Equal(t, "inside\nguest", run(t, c, "cat /etc/place; id -un"))

	d.Name = "nothing"
	_, err = d.Dial(t.Context())
	assert.ErrorContains(t, err, "No machine 'nothing' known")
}
