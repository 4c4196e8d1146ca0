package container_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

func TestDocker(t *testing.T) {
	t.Parallel()
	daemon := testenv.NewDocker(t)
	daemon.Start(t, "box", "--workdir", "/etc", "--hostname", "inside")
	box := container.Dialer{Kind: container.Docker, Name: "box", Flags: []string{"--host", daemon.Host}}

	t.Run("contract", func(t *testing.T) { drovertest.TestDialer(t, box) })

	t.Run("user and directory", func(t *testing.T) {
		asApp := box
		asApp.User = "app"
		asApp.ExecFlags = []string{"--workdir", "/tmp"}
		for want, d := range map[string]container.Dialer{"inside\nroot\n/etc": box, "inside\napp\n/tmp": asApp} {
			c, err := d.Dial(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, run(t, c, "hostname; id -un; pwd"))
			require.NoError(t, c.Close())
		}
	})

	t.Run("missing container or user", func(t *testing.T) {
		missing := box
		missing.Name = "nowhere"
		asGhost := box
		asGhost.User = "ghost"
		for want, d := range map[string]container.Dialer{"No such container: nowhere": missing, "unable to find user ghost": asGhost} {
			_, err := d.Dial(t.Context())
			require.ErrorIs(t, err, connection.ErrUnreachable)
			assert.ErrorContains(t, err, want)
		}
	})

	t.Run("stopped under a command", func(t *testing.T) {
		daemon.Start(t, "brief")
		brief := box
		brief.Name = "brief"
		c, err := brief.Dial(t.Context())
		require.NoError(t, err)
		defer c.Close()
		// The container's first process ends with its sleep.
		_, err = c.Exec(t.Context(), &connection.Cmd{Argv: []string{"/bin/sh", "-c", "killall sleep; sleep 600"}})
		require.ErrorIs(t, err, connection.ErrUnreachable)
		assert.NotErrorIs(t, err, connection.ErrNotStarted)
	})
}
