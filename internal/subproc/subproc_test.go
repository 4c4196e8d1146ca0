//go:build linux

package subproc_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/subproc"
)

func TestCancellingEndsTheWholeTree(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		_, err := subproc.Output(ctx, dir, "/bin/sh", "-c", `sh -c 'sleep 300 & echo $! >pid; wait'; : >went-on`)
		ended <- err
	}()
	var pid []byte
	require.Eventually(t, func() bool {
		pid, _ = os.ReadFile(filepath.Join(dir, "pid"))
		return len(pid) > 0
	}, 30*time.Second, 5*time.Millisecond)

	cancel()
	require.ErrorIs(t, <-ended, context.Canceled)
	assert.Eventually(t, func() bool {
		argv, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline")
		return len(argv) == 0
	}, 30*time.Second, 20*time.Millisecond)
	assert.NoFileExists(t, filepath.Join(dir, "went-on"))
}

func TestFailureQuotesStandardError(t *testing.T) {
	_, err := subproc.Output(t.Context(), "", "/bin/sh", "-c", "echo no such key >&2; exit 3")
	assert.EqualError(t, err, "exit status 3: no such key")
}
