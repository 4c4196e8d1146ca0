package builtin_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/posix/quote"
)

// targetTools are the programs that the native actions start on a target by their own choice.
const targetTools = `apt-cache cat chgrp chmod chown cp curl date dd dirname dpkg dpkg-query find getent grep head id
ln ls md5sum mkdir mktemp mv od readlink rm rmdir sha1sum sha256sum stat tail touch tr uname wc`

// A toolbox is a Dialer for this machine, on whose PATH a test can put tools of its own first.
type toolbox struct {
	t   testing.TB
	bin string
}

func newToolbox(t testing.TB) *toolbox { return &toolbox{t: t, bin: t.TempDir()} }

func (b *toolbox) Dial(ctx context.Context) (connection.Connection, error) {
	conn, err := local.Dialer{}.Dial(ctx)
	return toolboxConn{conn, b.bin + ":" + os.Getenv("PATH")}, err
}

type toolboxConn struct {
	connection.Connection
	path string
}

func (c toolboxConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	own := *cmd
	own.Env = map[string]string{"PATH": c.path}
	maps.Copy(own.Env, cmd.Env)
	return c.Connection.Exec(ctx, &own)
}

// replace has body run in tool's place, with the real one in $real. It reports false if there is no real one.
func (b *toolbox) replace(tool, body string) bool {
	original, err := exec.LookPath(tool)
	if err != nil {
		return false
	}
	// A child writes it: were it open here while another test forks, it could not be run.
	install := exec.Command("/bin/sh", "-c", `cat >"$0" && chmod 755 "$0"`, filepath.Join(b.bin, tool))
	install.Stdin = strings.NewReader("#!/bin/sh\nreal=" + quote.Word(original) + "\n" + body + "\n")
	require.NoError(b.t, install.Run())
	return true
}

func (b *toolbox) restore(tool string) {
	require.NoError(b.t, os.RemoveAll(filepath.Join(b.bin, tool)))
}

// used returns the tools that work starts.
func (b *toolbox) used(work func()) []string { return slices.Compact(b.started(work)) }

// started is used with a name for each time that a tool is started.
func (b *toolbox) started(work func()) []string {
	log := filepath.Join(b.t.TempDir(), "log")
	require.NoError(b.t, os.WriteFile(log, nil, 0o600))
	for tool := range strings.FieldsSeq(targetTools) {
		b.replace(tool, fmt.Sprintf(`echo %s >>%s; exec "$real" "$@"`, tool, quote.Word(log)))
		defer b.restore(tool)
	}
	work()
	started, err := os.ReadFile(log)
	require.NoError(b.t, err)
	return slices.Sorted(strings.FieldsSeq(string(started)))
}
