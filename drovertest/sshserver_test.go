package drovertest_test

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

func startSSHServer(t *testing.T) *drovertest.SSHServer {
	s, err := drovertest.NewSSHServer(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestSSHServerAdmitsOnlyItsOwnKey(t *testing.T) {
	s, other := startSSHServer(t), startSSHServer(t)
	d := s.Dialer()
	d.KeyFiles, d.Password = []string{other.KeyFile}, "anything"
	_, err := d.Dial(t.Context())
	assert.ErrorContains(t, err, "Permission denied")
	assert.Zero(t, s.Logins())
	require.NoError(t, s.Close())
	assert.NoFileExists(t, s.KeyFile)
}

func TestSSHServerForwardsOnlyToLoopback(t *testing.T) {
	c, err := startSSHServer(t).Dialer().Dial(t.Context())
	require.NoError(t, err)
	defer c.Close()
	// Were the guard to fail, this would still reach nothing but the test's own server.
	_, err = c.(connection.NetDialer).DialContext(t.Context(), "tcp", "0.0.0.0:"+strconv.Itoa(startSSHServer(t).Port))
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}

func TestSSHServerServesOpenSSH(t *testing.T) {
	testenv.Integration(t)
	s := startSSHServer(t)
	client := exec.Command("ssh", "-F", "none", "-i", s.KeyFile, "-o", "UserKnownHostsFile="+s.KnownHostsFile,
		"-p", strconv.Itoa(s.Port), s.User+"@"+s.Host, "cat; echo $HOME; exit 7")
	client.Stdin = strings.NewReader("in ")
	out, _ := client.Output()
	assert.Equal(t, "in "+s.Home+"\n", string(out))
	assert.Equal(t, 7, client.ProcessState.ExitCode())
	assert.Equal(t, 1, s.Logins())
}
