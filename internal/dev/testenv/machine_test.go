package testenv_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/testenv"
)

func TestMachineBootsAndIsReachable(t *testing.T) {
	m := testenv.NewMachine(t, testenv.MachineOptions{Setup: "apt-get install -y tiny-daemon"})
	for _, d := range []connection.Dialer{m.Dialer(), m.SSHDialer()} {
		c, err := d.Dial(t.Context())
		require.NoError(t, err)
		var out strings.Builder
		script := "cat /proc/1/comm; uname -n; systemctl is-active tiny-daemon; ip -o link show up | cut -d: -f2"
		_, err = c.Exec(t.Context(), &connection.Cmd{Argv: []string{"/bin/sh", "-c", script}, Stdout: &out})
		require.NoError(t, err)
		assert.Equal(t, "systemd\nbox\nactive\n lo\n", out.String())
		require.NoError(t, c.Close())
	}
}
