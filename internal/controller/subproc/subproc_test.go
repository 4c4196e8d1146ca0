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

	"github.com/drover/drover/internal/controller/subproc"
)

func script(dir, text string) subproc.Program {
	return subproc.Program{Argv: []string{"/bin/sh", "-c", text}, Dir: dir, MaxOutput: 1 << 20}
}

func TestEndlessOutputIsRefused(t *testing.T) {
	for _, text := range []string{"yes", "yes >&2", "trap '' PIPE; while :; do yes; done"} {
		_, err := script("", text).Output(t.Context())
		assert.EqualError(t, err, "its output is larger than the limit of 1 MiB", text)
	}
}

func TestOutputOfAChildThatOutlivesTheProgramIsWhole(t *testing.T) {
	t.Parallel()
	out, err := script("", "echo early; (sleep 2.2; echo late) &").Output(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "early\nlate\n", string(out))
}

func TestCancellingEndsTheWholeTree(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		_, err := script(dir, `sh -c 'sleep 300 & echo $! >pid; wait'; : >went-on`).Output(ctx)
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
	_, err := script("", "echo no such key >&2; exit 3").Output(t.Context())
	assert.EqualError(t, err, "exit status 3: no such key")
}
