package builtin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// addEachName has n hosts, all of which reach the rig's target, add their names to a file there.
func (r *fileRig) addEachName(n int, file string, delegate any) {
	r.Helper()
	var inv inventory.Inventory
	var want []string
	for i := range n {
		want = append(want, fmt.Sprint("host", i))
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: want[i], Dialer: r.dialer})
	}
	task := drover.Task{
		Action: builtin.LineInFile{}, DelegateTo: delegate,
		Args: map[string]any{"path": r.at(file), "create": true, "line": action.Expr("inventory_hostname")},
	}
	var rec drovertest.Recorder
	runner := drover.Runner{Forks: n, Callbacks: []result.Handler{&rec}}
	_, err := runner.Run(r.Context(), inv, drover.Play{Hosts: "all", Tasks: []drover.Task{task}})
	for _, res := range drovertest.Events[*result.TaskResult](&rec) {
		require.Equal(r, result.Changed, res.Status, res.Msg)
	}
	require.NoError(r, err)
	assert.ElementsMatch(r, want, strings.Fields(r.read(file)))
	assert.Equal(r, []string{filepath.Base(file)}, r.names(filepath.Dir(file)))
}

func TestHostsThatShareADelegateEditInTurn(t *testing.T) {
	t.Parallel()
	spy := &execOnly{Dialer: local.Dialer{}}
	var edits atomic.Int32
	r := rigThrough(t, spy)
	spy.seen = func(cmd *connection.Cmd) {
		if strings.Contains(cmd.Argv[2], "_claim") {
			edits.Add(1)
		}
	}
	r.addEachName(50, "etc/hosts", "host0")
	assert.EqualValues(t, 50, edits.Load(), "no write is wasted")
}

func TestLoginsThatShareAFileLoseNoEdit(t *testing.T) {
	t.Parallel()
	t.Run("local", func(t *testing.T) { localRig(t).addEachName(20, "etc/hosts", nil) })
	t.Run("fake", func(t *testing.T) { remoteRig(t, drovertest.NewHost(t, "fake")).addEachName(20, "etc/hosts", nil) })
	t.Run("busybox", func(t *testing.T) {
		r := remoteRig(t, busyBoxServer(t, "MaxStartups 100").Dialer())
		r.changes(builtin.Copy{Dest: r.at("hosts"), Content: "", Mode: "0660"})
		r.addEachName(50, "hosts", nil)
		assert.EqualValues(t, 0o660, r.stat("hosts").Mode)
	})
}

// intruded returns a rig on whose target intrude runs once, between a task's look and its write.
func intruded(t *testing.T, intrude func(r *fileRig)) *fileRig {
	spy := &execOnly{Dialer: local.Dialer{}}
	r := rigThrough(t, spy)
	spy.seen = func(*connection.Cmd) {
		if spy.commands.Load() == 2 {
			intrude(r)
		}
	}
	return r
}

func TestAnOutsideWriterIsNoticed(t *testing.T) {
	t.Parallel()
	put := func(r *fileRig, text string) { require.NoError(t, os.WriteFile(r.at("f"), []byte(text), 0o600)) }

	// The size is the same, and on a coarse clock the time too.
	r := intruded(t, func(r *fileRig) { put(r, "drop\nb\n") })
	put(r, "drop\na\n")
	res := decodeAs[builtin.EditResult](t, r.changes(builtin.LineInFile{Path: r.at("f"), Line: "drop", State: builtin.Absent, Backup: true}))
	assert.Equal(t, "b\n", r.read("f"))
	assert.Equal(t, 1, res.Found)
	assert.Equal(t, "drop\nb\n", r.read(filepath.Base(res.Backup)))
	assert.Len(t, r.names("."), 2)

	for want, task := range map[string]func(path string) action.ActionPlugin{
		"theirs\nours\n": func(path string) action.ActionPlugin {
			return builtin.LineInFile{Path: path, Line: "ours", Create: true}
		},
		"theirs\n": func(path string) action.ActionPlugin { return builtin.File{Path: path, State: builtin.Touched} },
	} {
		r = intruded(t, func(r *fileRig) { put(r, "theirs\n") })
		r.changes(task(r.at("f")))
		assert.Equal(t, want, r.read("f"))
	}

	r = intruded(t, func(r *fileRig) { put(r, "theirs\n") })
	r.ok(builtin.Copy{Dest: r.at("f"), Content: "ours", Force: new(false)})
	assert.Equal(t, "theirs\n", r.read("f"))
}

func TestATreeIsNotWrittenThroughWhatWasPutInItsStage(t *testing.T) {
	t.Parallel()
	tools := newToolbox(t)
	r := rigThrough(t, tools)
	r.write("theirs", "")
	tools.replace("mkdir", `"$real" "$@" && for dir; do case $dir in */.drover-*) ln -s ../theirs "$dir/.a" ;; esac; done`)
	sources := fstest.MapFS{"tree/.a": {Data: []byte("secret")}, "tree/b": {Data: []byte("b")}}
	r.fails(builtin.Copy{Dest: r.dir, Src: "tree/", FS: sources}, "someone else has written to")
	assert.Empty(t, r.read("theirs"))
	assert.Equal(t, []string{"theirs"}, r.names("."))
}

func TestALinkThatCannotBeFollowedIsNoRivalWriter(t *testing.T) {
	t.Parallel()
	r := localRig(t)
	for name, target := range map[string]string{"loop": "loop", "first": "second", "second": "no/directory"} {
		require.NoError(t, os.Symlink(target, r.at(name)))
	}
	for _, name := range []string{"loop", "first"} {
		r.fails(builtin.LineInFile{Path: r.at(name), Line: "x", Create: true}, "is a link that cannot be followed")
		r.fails(builtin.File{Path: r.at(name), State: builtin.Touched}, "is a link that cannot be followed")
	}
	assert.Equal(t, []string{"first", "loop", "second"}, r.names("."))
}

func TestASlowValidatorHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	r := localRig(t)
	r.write("f", "")
	slow := builtin.LineInFile{Path: r.at("f"), Line: "slow", Validate: `sh -c 'cd "${0%/*}"; : >begun; until grep -q quick f; do sleep 0.05; done' %s`}
	done := make(chan result.Report)
	go func() { done <- r.runIn(t.Context(), slow) }()
	other := localRig(t)
	other.ok(builtin.WaitFor{Path: r.at("begun"), Sleep: 20 * time.Millisecond})
	other.changes(builtin.LineInFile{Path: r.at("f"), Line: "quick"})
	assert.Equal(t, result.Changed, (<-done).Status)
	assert.Equal(t, "quick\nslow\n", r.read("f"))
}

func TestTheClaimOfAKilledWriterLapses(t *testing.T) {
	t.Parallel()
	tools := newToolbox(t)
	r := rigThrough(t, tools)
	r.write("f", "")
	// The file is hashed while the claim is held, so that tool can leave a copy of the mark.
	tools.replace("sha1sum", `for mark in `+quote.Word(r.dir)+`/.drover-*-*; do : >"$mark-dead"; done; exec "$real"`)
	r.changes(builtin.LineInFile{Path: r.at("f"), Line: "one"})
	tools.restore("sha1sum")
	marks, err := filepath.Glob(r.at(".drover-*-dead"))
	require.NoError(t, err)
	require.Len(t, marks, 1)
	then := time.Now().Add(-time.Minute)
	require.NoError(t, os.Chtimes(marks[0], then, then))
	r.changes(builtin.LineInFile{Path: r.at("f"), Line: "two"})
	assert.Equal(t, "one\ntwo\n", r.read("f"))
	assert.Equal(t, []string{"f"}, r.names("."))
}
