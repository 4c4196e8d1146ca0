package builtin_test

import (
	"context"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// relayedRig reaches this machine through OpenSSH and a relay.
func relayedRig(t *testing.T) (*fileRig, *testenv.Relay) {
	server := testenv.SSHD(t, testenv.Options{})
	relay, dialer := testenv.NewRelay(t, server.Addr()), server.Dialer()
	dialer.Port = relay.Port
	return rigThrough(t, dialer), relay
}

func TestFileTasksTakeFewRoundTrips(t *testing.T) {
	r, relay := relayedRig(t)
	r.ok(builtin.Ping{})
	relay.SetRoundTrip(60 * time.Millisecond)
	checkRoundTrips(r, relay.RoundTrips)

	for _, want := range []int{2, 1} {
		before := relay.RoundTrips()
		r.runLoop(drover.Runner{}, numberedFiles(), 20)
		assert.Equal(t, want, relay.RoundTrips()-before, "a loop of 20 files")
	}
}

func TestConvergeOnBusyBoxAlone(t *testing.T) {
	server := busyBoxServer(t)
	plays, err := new(playbook.Loader).Load(t.Context(), "../../testdata/bench/converge.yml")
	require.NoError(t, err)
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "box", Dialer: server.Dialer(), Vars: map[string]any{"ansible_host": server.Host}}}}
	for _, want := range []result.Counts{{OK: 10, Changed: 6}, {OK: 9}} {
		runner := drover.Runner{ExtraVars: map[string]any{"workdir": "/tmp/work"}}
		recap, err := runner.Run(t.Context(), inv, plays...)
		require.NoError(t, err)
		assert.Equal(t, want, recap.Hosts["box"])
	}
}

func TestFullDiskLeavesTheOldFile(t *testing.T) {
	big := noise(200 << 10)
	for name, options := range map[string]testenv.Options{
		"gnu":     {Setup: "mkdir /run/small; mount -t tmpfs -o size=128k tmpfs /run/small"},
		"busybox": {BusyBox: true, Setup: "mkdir -p /run/busybox/run/small; mount -t tmpfs -o size=128k tmpfs /run/busybox/run/small"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFileRig(t, testenv.SSHD(t, options).Dialer())
			r.dir = "/run/small"
			old := strings.Repeat("old\n", 20<<10)
			r.write("f", old)
			sources := fstest.MapFS{"f": {Data: []byte(big)}, "g": {}, "huge": {Data: []byte(noise(4 << 20))}, "tar": {Data: tarOf(t, "g=", "f="+big)}}
			for _, a := range []action.ActionPlugin{
				builtin.Copy{Content: big, Dest: r.at("f")},
				builtin.Copy{Src: "huge", FS: sources, Dest: r.at("f")},
				builtin.Copy{Src: ".", FS: sources, Dest: r.dir},
				builtin.Copy{Content: "fits, but its backup does not", Dest: r.at("f"), Backup: true},
				builtin.LineInFile{Path: r.at("f"), Line: "new"},
				builtin.Unarchive{Src: "tar", FS: sources, Dest: r.dir},
				builtin.GetURL{URL: "file:///bin/sh", Dest: r.at("f")},
			} {
				r.fails(a, "o space left")
				require.Equal(t, []string{"f"}, r.names("."), "%T", a)
				require.True(t, old == r.read("f"), "%T", a)
			}
		})
	}
}

// stallingFS has one large file, which calls stall halfway through.
type stallingFS struct {
	fstest.MapFS
	stall func()
}

type stallingFile struct {
	fs.File
	left  int
	stall func()
}

func (s stallingFS) Open(name string) (fs.File, error) {
	file, err := s.MapFS.Open(name)
	return &stallingFile{file, len(s.MapFS[name].Data) / 2, s.stall}, err
}

func (f *stallingFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	if f.left -= n; f.left <= 0 && f.left+n > 0 {
		f.stall()
	}
	return n, err
}

func TestInterruptedCopyLeavesTheOldFile(t *testing.T) {
	for _, want := range []result.Status{result.Unreachable, result.Cancelled} {
		t.Run(string(want), func(t *testing.T) {
			r, relay := relayedRig(t)
			r.write("f", "old")
			files := func(n int) func() bool {
				return func() bool { entries, _ := os.ReadDir(r.dir); return len(entries) == n }
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			source := stallingFS{fstest.MapFS{"f": {Data: []byte(noise(4 << 20))}}, func() {
				assert.Eventually(t, files(2), time.Minute, 5*time.Millisecond, "the temporary file appears")
				map[result.Status]func(){result.Unreachable: relay.Cut, result.Cancelled: cancel}[want]()
			}}
			assert.Equal(t, want, r.runIn(ctx, builtin.Copy{Src: "f", FS: source, Dest: r.at("f")}).Status)
			require.Eventually(t, files(1), time.Minute, 5*time.Millisecond, "the target removes it by itself")
			assert.Equal(t, "old", r.read("f"))
		})
	}
}

func TestReplacedFilesKeepOwnerAndMode(t *testing.T) {
	r := remoteRig(t, busyBoxServer(t).Dialer())
	r.converges(builtin.Copy{Content: "1\n", Dest: r.at("f"), Owner: "guest", Group: "1234", Mode: "4750"})
	for _, a := range []action.ActionPlugin{
		builtin.Copy{Content: "2\n", Dest: r.at("f")},
		builtin.LineInFile{Path: r.at("f"), Line: "3"},
		builtin.Copy{Src: ".", FS: fstest.MapFS{"f": {}, "g": {}}, Dest: r.dir},
		builtin.GetURL{URL: "file:///bin/busybox", Dest: r.at("f")},
	} {
		r.converges(a)
		f := r.stat("f")
		assert.Equal(t, []any{"guest", 1234, fs.ModeSetuid | 0o750}, []any{f.Owner, f.GID, f.Mode}, "%T", a)
	}
}

func TestScriptUnderBecomeAndNoexec(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{
		Users: []testenv.User{{Name: "plain"}}, Setup: "mkdir /run/noexec; mount -t tmpfs -o noexec tmpfs /run/noexec",
	})
	var rec drovertest.Recorder
	runner := drover.Runner{Callbacks: []result.Handler{&rec}}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "h", Dialer: server.Dialer()}}}
	_, err := runner.Run(t.Context(), inv, drover.Play{Hosts: "all", Tasks: []drover.Task{{
		Name: "script", Become: &connection.Become{User: "plain"}, Env: map[string]any{"TMPDIR": "/run/noexec"},
		Action: builtin.Script{Cmd: "who", FS: fstest.MapFS{"who": {Data: []byte("#!/bin/sh\nid -un; ls -A /run/noexec")}}},
	}}})
	require.NoError(t, err)
	assert.Equal(t, "plain\n", rec.Result("h", "script").Data["stdout"])
}
