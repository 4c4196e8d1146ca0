package connection_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
)

func TestDownloadCutShortIsAnError(t *testing.T) {
	t.Parallel()
	s, d, relay := inProcess(t)
	require.NoError(t, os.WriteFile(filepath.Join(s.Home, "big"), make([]byte, 16<<20), 0o600))
	for _, d := range []connection.Dialer{d, execOnly{d}} {
		c := newPool(t).Bind(connection.Target{Host: "h", Dialer: d})
		cut := sync.OnceFunc(func() { relay.Cut(); time.Sleep(20 * time.Millisecond) })
		err := connection.Download(t.Context(), c, "big", onOutput(func([]byte) { cut() }))
		assert.ErrorIs(t, err, connection.ErrUnreachable)
		assert.NotErrorIs(t, err, os.ErrNotExist)

		ctx, cancel := context.WithCancel(t.Context())
		err = connection.Download(ctx, c, "big", onOutput(func([]byte) { cancel(); time.Sleep(time.Millisecond) }))
		assert.ErrorIs(t, err, context.Canceled)
	}
}

func TestCancellingDoesNotWaitForASilentLink(t *testing.T) {
	t.Parallel()
	for name, transfer := range map[string]func(context.Context, connection.Connection, func()) error{
		"download": func(ctx context.Context, c connection.Connection, stall func()) error {
			return connection.Download(ctx, c, "big", onOutput(func([]byte) { stall() }))
		},
		"upload": func(ctx context.Context, c connection.Connection, stall func()) error {
			return connection.Upload(ctx, c, "new", onInput{strings.NewReader(strings.Repeat("x", 16<<20)), stall}, 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, d, relay := inProcess(t)
			d.KeepAlive = -1
			require.NoError(t, os.WriteFile(filepath.Join(s.Home, "big"), make([]byte, 16<<20), 0o600))
			c := newPool(t).Bind(connection.Target{Host: "h", Dialer: d})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			done := make(chan error, 1)
			go func() {
				done <- transfer(ctx, c, sync.OnceFunc(func() { relay.SetSilent(true); time.AfterFunc(200*time.Millisecond, cancel) }))
			}()
			select {
			case err := <-done:
				assert.ErrorIs(t, err, context.Canceled)
			case <-time.After(patience):
				t.Error("the transfer did not return")
			}
		})
	}
}

// onInput calls a function before each read.
type onInput struct {
	r      *strings.Reader
	before func()
}

func (in onInput) Read(p []byte) (int, error) { in.before(); return in.r.Read(p) }
