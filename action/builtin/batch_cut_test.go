package builtin_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
)

// These are of batched loops that are disturbed.

// meddler is a Dialer for this machine that shows a test each command, with its number from 1.
type meddler struct {
	exec  func(n int, cmd *connection.Cmd, run func() error) error
	count int
}

type meddledConn struct {
	connection.Connection
	*meddler
}

func (m *meddler) Dial(ctx context.Context) (connection.Connection, error) {
	conn, err := local.Dialer{}.Dial(ctx)
	return meddledConn{conn, m}, err
}

func (c meddledConn) Exec(ctx context.Context, cmd *connection.Cmd) (exit connection.Exit, err error) {
	c.count++
	own := *cmd
	err = c.exec(c.count, &own, func() error {
		exit, err = c.Connection.Exec(ctx, &own)
		return err
	})
	return exit, err
}

// cutAfter runs a shared script, and passes on only what it has printed for its first two items.
func cutAfter(cmd *connection.Cmd, run func() error) {
	var all bytes.Buffer
	out := cmd.Stdout
	cmd.Stdout = &all
	if run() == nil {
		end := len("ABCDEFGHIJKLMNOPQRSTUVWXYZ" + "Z")
		_, _ = io.CopyN(out, &all, int64(2*end))
	}
}

func TestItemsThatWereSentOverALostLinkAreNotSentAgain(t *testing.T) {
	t.Parallel()
	r := loopRigThrough(t, &meddler{exec: func(n int, cmd *connection.Cmd, run func() error) error {
		if n != 3 {
			return run()
		}
		cutAfter(cmd, run)
		return connection.ErrUnreachable
	}})
	r.loop(templated(builtin.Stat{}, "path", "{{ dir }}"), 1)
	task := numberedFiles()
	task.When = action.Expr("item != 3")
	rec := r.runLoop(r.runner, task, 5)
	assert.Equal(t, "ccfsf", lettersOf(rec))
	assert.Equal(t, result.Unreachable, rec.Result("target", "task").Status)
	assert.Equal(t, "0644", drovertest.Events[*result.ItemResult](rec)[1].Data["mode"], "it is asked again over a new login")
}

func TestALostLinkFailsOneItemThatOnlyLooked(t *testing.T) {
	t.Parallel()
	r := loopRigThrough(t, &meddler{exec: func(n int, _ *connection.Cmd, run func() error) error {
		if n == 1 {
			return connection.ErrUnreachable
		}
		return run()
	}})
	statuses, _ := r.loop(numberedFiles(), 4)
	assert.Equal(t, "fccc", statuses)
}

func TestACancelledLoopTellsOfEachItemThatItSent(t *testing.T) {
	t.Parallel()
	for cancelAt, want := range map[int]string{1: "x", 2: strings.Repeat("x", 100), 4: strings.Repeat("c", 100) + strings.Repeat("x", 20)} {
		ctx, cancel := context.WithCancel(t.Context())
		r := loopRigThrough(t, &meddler{exec: func(n int, _ *connection.Cmd, run func() error) error {
			if n == cancelAt {
				cancel()
			}
			return run()
		}})
		rec, err := r.runLoopIn(ctx, r.runner, numberedFiles(), 120)
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, want, lettersOf(rec))
		assert.Equal(t, result.Cancelled, rec.Result("target", "task").Status)
	}
}

func TestACancelledLoopTellsOfTheChangesThatItHasMade(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := loopRigThrough(t, &meddler{exec: func(n int, cmd *connection.Cmd, run func() error) error {
		if n != 2 {
			return run()
		}
		cutAfter(cmd, run)
		cancel()
		return ctx.Err()
	}})
	rec, _ := r.runLoopIn(ctx, r.runner, numberedFiles(), 4)
	assert.Equal(t, "ccxx", lettersOf(rec))
}

func TestAnActionThatInsistsGivesUpWhenItHasToBeginAgain(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	insists := ownAction(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
		for ctx.Err() == nil {
			if _, err := action.Call(ctx, req, builtin.Copy{Dest: r.at("a"), Content: "a"}); err == nil {
				break
			}
		}
		return result.Outcome{}, ctx.Err()
	})
	statuses, _ := r.loop(drover.Task{Action: oneOf{Actions: []action.ActionPlugin{insists, insists, insists}}}, 3)
	assert.Equal(t, "coo", statuses)
}

func TestACancelledLoopRunsNoLookupOfALaterItem(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := loopRigThrough(t, &meddler{exec: func(_ int, _ *connection.Cmd, run func() error) error {
		cancel()
		return run()
	}})
	task := numberedFiles()
	task.Args["content"] = action.Template("{{ lookup('pipe', 'touch ' ~ dir ~ '/looked') if item == 2 else 'x' }}")
	rec, _ := r.runLoopIn(ctx, r.runner, task, 4)
	assert.Equal(t, "x", lettersOf(rec))
	assert.NoFileExists(t, r.at("looked"))
}

// recordedJournal keeps the kinds of the records of items.
type recordedJournal struct {
	mu    sync.Mutex
	kinds []string
}

func (j *recordedJournal) Open(context.Context, func([]byte) error) (journal.Writer, error) {
	return j, nil
}

func (*recordedJournal) Sync(context.Context) error { return nil }

func (*recordedJournal) Close() error { return nil }

func (j *recordedJournal) Append(_ context.Context, records [][]byte) error {
	for _, text := range records {
		var record struct {
			Kind string
			Part []string
		}
		if err := json.Unmarshal(text, &record); err != nil {
			return err
		}
		if len(record.Part) > 0 {
			j.add(record.Kind)
		}
	}
	return nil
}

func (j *recordedJournal) add(kind string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.kinds = append(j.kinds, kind)
}

func TestAJournalHasOneItemInFlightAtATime(t *testing.T) {
	t.Parallel()
	log := new(recordedJournal)
	r := loopRigThrough(t, &meddler{exec: func(_ int, cmd *connection.Cmd, run func() error) error {
		if strings.Contains(fmt.Sprint(cmd.Argv, cmd.Env), "_arm") {
			log.add("CHANGE")
		}
		return run()
	}})
	r.loop(numberedFiles(), 2)
	log.kinds = nil
	r.runner.Journal = log
	statuses, commands := r.loop(numberedFiles(), 4)
	assert.Equal(t, "oocc", statuses)
	assert.Equal(t, 3, commands)
	assert.Equal(t, "start result start result start CHANGE result start CHANGE result", strings.Join(log.kinds, " "))

	_, commands = r.loop(numberedFiles(), 4)
	assert.Equal(t, 1, commands, "items that change nothing still look together")
}

func TestLoopsOfManyHostsEditOneFile(t *testing.T) {
	t.Parallel()
	r := localRig(t)
	r.write("one", "")
	inv := inventory.Inventory{Localhost: local.Dialer{}}
	var want []string
	for host := range 12 {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: fmt.Sprint("h", host), Dialer: local.Dialer{}})
		want = append(want, fmt.Sprint("h", host, "a"), fmt.Sprint("h", host, "b"))
	}
	task := templated(builtin.LineInFile{Path: r.at("one")}, "line", "{{ inventory_hostname }}{{ item }}")
	task.Loop = &executor.Loop{Items: []string{"a", "b"}}
	task.DelegateTo = "localhost"
	runner := drover.Runner{Forks: 12}
	_, err := runner.Run(t.Context(), inv, drover.Play{Hosts: "all", Tasks: []drover.Task{task}})
	require.NoError(t, err)
	assert.ElementsMatch(t, want, strings.Fields(r.read("one")))
}

func TestABatcherMayDoMoreThanItPromised(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	items := []action.ActionPlugin{
		builtin.Copy{Dest: r.at("a"), Content: "a"},
		ownAction(func(context.Context, *action.Request) (result.Outcome, error) { panic("a fault") }),
		builtin.Copy{Dest: r.at("b"), Content: "b"},
		ownAction(func(context.Context, *action.Request) (result.Outcome, error) {
			runtime.Goexit()
			return result.Outcome{}, nil
		}),
		builtin.Copy{Dest: r.at("c"), Content: "c"},
		builtin.Shell{Cmd: "cat a b c >all; echo said", Chdir: r.dir},
		builtin.Copy{Dest: r.at("all"), Content: "abc"},
		ownAction(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
			_, err := action.Call(ctx, req, builtin.Copy{Dest: r.at("all"), Content: "called"})
			return result.Outcome{}, err
		}),
	}
	rec := r.runLoop(r.runner, drover.Task{Action: oneOf{Actions: items}}, len(items))
	assert.Equal(t, "cfcfccoc", lettersOf(rec))
	assert.Equal(t, "called", r.read("all"))
	events := drovertest.Events[result.Event](rec)
	said := slices.IndexFunc(events, func(e result.Event) bool { _, is := e.(*result.Output); return is })
	require.Positive(t, said)
	assert.Equal(t, 4, events[said-1].(*result.ItemResult).Index, "its output follows the earlier items")
}
