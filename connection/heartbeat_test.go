package connection_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/testenv"
)

// eachSh runs test on servers whose /bin/sh is dash, bash and BusyBox's, after setup.
func eachSh(t *testing.T, setup string, test func(*testing.T, connection.Connection)) {
	testenv.Integration(t)
	t.Parallel()
	for _, sh := range []string{"dash", "bash", "busybox"} {
		t.Run(sh, func(t *testing.T) {
			t.Parallel()
			s := testenv.SSHD(t, testenv.Options{Setup: setup + "\nmount --bind $(command -v " + sh + ") /bin/sh"})
			test(t, newPool(t).Bind(connection.Target{Host: "h", Dialer: s.Dialer()}))
		})
	}
}

func TestReplyThatEndsLikeAMarkerNeedsNoRegularHeartbeat(t *testing.T) {
	const neverBeat = `cp /usr/bin/sleep .; printf '#!/bin/sh\n[ $1 != 1 ] || set 3600\nexec %s $1\n' "$DIR/sleep" >long
chmod 755 long; mount --bind long /usr/bin/sleep`
	eachSh(t, neverBeat, func(t *testing.T, c connection.Connection) {
		for _, redirection := range []string{"", ">&2"} {
			stdin, feed := io.Pipe()
			var got strings.Builder
			answer := onOutput(func(p []byte) {
				got.Write(p)
				if strings.HasSuffix(got.String(), "\x1e") {
					go io.WriteString(feed, "\n") //nolint:errcheck // The command would time out.
				}
			})
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			script := `for n in 1 2 3; do printf "$n\036" ` + redirection + "; read -r x; done"
			exit, err := c.Exec(ctx, &connection.Cmd{Argv: []string{"/bin/sh", "-c", script}, Stdin: stdin, Stdout: answer, Stderr: answer})
			cancel()
			feed.Close()
			require.NoError(t, err)
			assert.Zero(t, exit.Code)
			assert.Equal(t, "1\x1e2\x1e3\x1e", got.String())
		}
	})
}

// The command's stderr keeps asking for heartbeats while its stdout has no room for one.
func TestAskingForAHeartbeatSparesABlockedCommand(t *testing.T) {
	eachSh(t, "", func(t *testing.T, c connection.Connection) {
		const size = 16 << 20
		stdout, stderr := 0, ""
		cmd := &connection.Cmd{
			Argv:  []string{"/bin/sh", "-c", `head -c 16777216 /dev/zero & for n in 1 2 3 4 5 6 7 8; do printf '\036' >&2; sleep 0.2; done; wait`},
			Stdin: io.MultiReader(),
			Stdout: onOutput(func(p []byte) {
				if stdout == 0 {
					time.Sleep(2 * time.Second)
				}
				stdout += len(p)
			}),
			Stderr: onOutput(func(p []byte) { stderr += string(p) }),
		}
		exit, err := c.Exec(t.Context(), cmd)
		require.NoError(t, err)
		assert.Zero(t, exit.Code)
		assert.Equal(t, size, stdout)
		assert.Equal(t, strings.Repeat("\x1e", 8), stderr)
	})
}
