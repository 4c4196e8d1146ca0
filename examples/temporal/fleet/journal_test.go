package fleet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	enums "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// relay is a rollout of three hosts whose first attempt ends when h0 has finished, h1 has failed
// and h2 is in its second task. The rig's own worker makes the later attempts.
type relay struct {
	*rig
	dir string
	// report turns the first attempt's result into what Temporal gets. By default the worker falls silent.
	report func(progress) (progress, error)
	// between, if not nil, is called after the first attempt.
	between func(journal.Journal)
	// resume, if not nil, stands in for the worker that resumes.
	resume func(context.Context, sliceInput) (progress, error)

	guard sync.Mutex
	calls map[string]string // the tasks that each host has begun
}

func silence(p progress) (progress, error) {
	heartbeat := progress{States: strings.ReplaceAll(p.States, "S", "?"), Journaled: p.Journaled}
	heartbeat.Tasks = result.Counts{OK: p.Tasks.OK, Changed: p.Tasks.Changed}
	return progress{}, temporal.NewTimeoutError(enums.TIMEOUT_TYPE_HEARTBEAT, nil, heartbeat)
}

type handlerFunc func(result.Event)

func (f handlerFunc) Handle(_ context.Context, e result.Event) error {
	f(e)
	return nil
}

func newRelay(t *testing.T) *relay {
	r := &relay{rig: newRig(t, 3, failing()), dir: t.TempDir(), report: silence, calls: map[string]string{}}
	r.worker.Journals = JournalDir(r.dir)
	var settled sync.WaitGroup // until the three hosts are where the first attempt leaves them
	settled.Add(3)
	step := action.Define(action.Info{Name: "step"}, func(ctx context.Context, req *action.Request, args struct{ Name string }) (result.Outcome, error) {
		r.guard.Lock()
		r.calls[req.Host] += args.Name
		calls := r.calls[req.Host]
		r.guard.Unlock()
		switch req.Host + calls {
		case "h1ab":
			return result.Outcome{}, errors.New(secret)
		case "h2ab":
			settled.Done()
			<-ctx.Done()
			return result.Outcome{}, ctx.Err()
		}
		return result.Outcome{Changed: true, Msg: secret}, nil
	})
	r.Plays = []drover.Play{{Hosts: "all", Tasks: []drover.Task{
		{Action: step(struct{ Name string }{"a"}), Register: "first"},
	}}, {Hosts: "all", Strategy: strategy.Free{}, Tasks: []drover.Task{
		{Action: step(struct{ Name string }{"b"})},
		{Action: builtin.Assert{That: drover.Expr("first.changed and (ansible_play_hosts_all | length == 1 or hostvars.h0.first.changed)")}},
	}}}
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: "../" + strings.Repeat("ü/", 200)})
		first := true
		env.OnActivity(sliceActivity, mock.Anything, mock.Anything).Return(func(ctx context.Context, in sliceInput) (progress, error) {
			if !first {
				return r.worker.runSlice(ctx, in)
			}
			first = false
			doomed := Worker{Load: r.worker.Load, Journals: JournalDir(r.dir)}
			doomed.Runner.JournalKey = r.worker.Runner.JournalKey
			play := 0
			doomed.Runner.Callbacks = []result.Handler{handlerFunc(func(e result.Event) {
				if start, ok := e.(*result.PlayStart); ok {
					play = start.Index
				}
				if done, ok := e.(*result.HostDone); ok && play == 1 && done.Host != "h2" {
					settled.Done()
				}
			})}
			running, stop := context.WithCancel(ctx)
			defer stop()
			go func() {
				settled.Wait()
				stop()
			}()
			p, err := doomed.runSlice(running, in)
			assert.NoError(t, err)
			assert.Equal(t, ".FS", p.States)
			if r.between != nil {
				r.between(doomed.Journals.Journal(in.Journal.name(ctx)))
			}
			return r.report(p)
		})
		if r.resume != nil {
			env.OnActivity(resumeActivity, mock.Anything, mock.Anything).Return(r.resume)
		}
	}
	return r
}

func (r *relay) files() []os.DirEntry {
	entries, err := os.ReadDir(r.dir)
	require.NoError(r.t, err)
	return entries
}

// assertResumed runs the rollout, and checks that only the failed task and the one in flight were repeated.
func (r *relay) assertResumed(spec Rollout) {
	s, err := r.roll(spec)
	assert.NoError(r.t, err)
	assert.Equal(r.t, Summary{Hosts: 3, Finished: 3, Tasks: result.Counts{OK: 9, Changed: 6}}, s)
	assert.Equal(r.t, map[string]string{"h0": "ab", "h1": "abb", "h2": "abb"}, r.calls)
	assert.Empty(r.t, r.files())
}

func TestSliceGoesOnFromItsJournal(t *testing.T) {
	t.Run("dead worker", func(t *testing.T) { newRelay(t).assertResumed(Rollout{}) })
	t.Run("rather than rerun", func(t *testing.T) { newRelay(t).assertResumed(Rollout{RerunUnknown: 1, MaxFailures: -1}) })
	t.Run("stopped worker", func(t *testing.T) {
		r := newRelay(t)
		r.report = func(p progress) (progress, error) { return p, nil }
		r.assertResumed(Rollout{})
	})
	t.Run("lost result", func(t *testing.T) {
		r := newRelay(t)
		lost := false
		r.resume = func(ctx context.Context, in sliceInput) (progress, error) {
			p, err := r.worker.resumeSlice(ctx, in)
			if lost {
				return p, err
			}
			lost = true
			return progress{}, temporal.NewTimeoutError(enums.TIMEOUT_TYPE_HEARTBEAT, nil)
		}
		r.assertResumed(Rollout{})
	})
}

// watchedDir calls locked whenever a journal turns out to be held.
type watchedDir struct {
	JournalDir
	name   string
	locked func()
}

func (d watchedDir) Journal(name string) journal.Journal {
	d.name = name
	return d
}

func (d watchedDir) Open(ctx context.Context, read func([]byte) error) (journal.Writer, error) {
	writer, err := d.JournalDir.Journal(d.name).Open(ctx, read)
	if errors.Is(err, journal.ErrLocked) {
		d.locked()
	}
	return writer, err
}

func TestResumingWaitsForTheLock(t *testing.T) {
	r := newRelay(t)
	var held journal.Writer
	r.between = func(j journal.Journal) {
		var err error
		held, err = j.Open(t.Context(), func([]byte) error { return nil })
		assert.NoError(t, err)
	}
	waits := 0
	r.worker.Journals = watchedDir{JournalDir: JournalDir(r.dir), locked: func() {
		waits++
		assert.Equal(t, "ab", r.calls["h2"])
		if waits == 2 {
			assert.NoError(t, held.Close())
		}
	}}
	r.assertResumed(Rollout{RerunUnknown: 1, MaxFailures: -1})
	assert.Equal(t, 2, waits)
}

func TestSliceThatCannotBeResumed(t *testing.T) {
	key := func(text string) *connection.Secret {
		return connection.NewSecret("key", func(context.Context) (string, error) { return text, nil })
	}
	for name, spoil := range map[string]func(*relay){
		"no journals":   func(r *relay) { r.worker.Journals = nil },
		"other storage": func(r *relay) { r.worker.Journals = JournalDir(r.t.TempDir()) },
		"other run":     func(r *relay) { r.worker.Runner.ExtraVars = map[string]any{secret: 1} },
		"other key": func(r *relay) {
			r.worker.Runner.JournalKey = key("one")
			r.between = func(journal.Journal) { r.worker.Runner.JournalKey = key("another") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelay(t)
			spoil(r)
			s, err := r.roll(Rollout{})
			assert.Error(t, err)
			want := Summary{Hosts: 3, Finished: 1, Failed: Hosts{1, []string{"h1"}}, Unknown: Hosts{1, []string{"h2"}}, Tasks: result.Counts{OK: 5, Changed: 4}}
			assert.Equal(t, want, s)
			assert.Equal(t, map[string]string{"h0": "ab", "h1": "ab", "h2": "ab"}, r.calls)
			assert.Len(t, r.files(), 1)

			r = newRelay(t)
			spoil(r)
			s, _ = r.roll(Rollout{RerunUnknown: 1, MaxFailures: -1})
			assert.Equal(t, []int{2, 1, 0}, []int{s.Finished, s.Failed.Count, s.Unknown.Count})
			assert.Equal(t, map[string]string{"h0": "ab", "h1": "ab", "h2": "abab"}, r.calls)
		})
	}
}

func TestResumesAreBounded(t *testing.T) {
	for reruns := range 2 {
		r := newRelay(t)
		resumes := 0
		r.resume = func(context.Context, sliceInput) (progress, error) {
			resumes++
			return progress{}, temporal.NewTimeoutError(enums.TIMEOUT_TYPE_HEARTBEAT, nil)
		}
		s, _ := r.roll(Rollout{RerunUnknown: reruns, MaxFailures: -1})
		assert.Equal(t, mostResumes+reruns, resumes)
		// h1 had failed, but any of these attempts may have tried it again.
		assert.Equal(t, Summary{Hosts: 3, Finished: 1, Unknown: Hosts{2, []string{"h1", "h2"}}, Tasks: result.Counts{OK: 5, Changed: 4}}, s)
	}
}

func TestInterruptedReplayLosesNoProgress(t *testing.T) {
	earlier := progress{States: ".?", Tasks: result.Counts{OK: 5}, Journaled: true}
	p := newTracker([]string{"a", "b"}, earlier).conclude(&result.Recap{Unfinished: []string{"a", "b"}}, true)
	assert.Equal(t, progress{States: ".S", Tasks: earlier.Tasks, Journaled: true, Interrupted: true}, p)
}

func TestSlicesHaveJournalsOfTheirOwn(t *testing.T) {
	r := newRig(t, 3, failing("h1"))
	dir := t.TempDir()
	r.worker.Journals = JournalDir(dir)
	longAgo := time.Now().Add(-abandonedAge - time.Hour)
	for name, written := range map[string]time.Time{"old.slice-journal": longAgo, "new.slice-journal": time.Now(), "site.journal": longAgo} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		require.NoError(t, os.Chtimes(filepath.Join(dir, name), written, written))
	}
	s, _ := r.roll(Rollout{SliceSize: 1, MaxFailures: -1})
	assert.Equal(t, Summary{Hosts: 3, Finished: 2, Failed: Hosts{1, []string{"h1"}}, Tasks: result.Counts{OK: 2, Changed: 2, Failed: 1}}, s)
	left, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(dir, "new.slice-journal"), filepath.Join(dir, "site.journal")}, left)
}

func TestRunnerWithAJournalIsRefused(t *testing.T) {
	r := newRig(t, 2, failing())
	r.worker.Runner.Journal = journal.File(filepath.Join(t.TempDir(), "one"))
	_, err := r.roll(Rollout{})
	assert.ErrorContains(t, err, "set Worker.Journals instead")
	assert.Empty(t, r.everyRun())
}

func TestWorkerDecidesAboutTasksInFlight(t *testing.T) {
	r := newRelay(t)
	r.worker.Runner.InFlight = func(context.Context, journal.InFlight) journal.Choice { return journal.Fail }
	s, _ := r.roll(Rollout{})
	assert.Equal(t, Summary{Hosts: 3, Finished: 2, Failed: Hosts{1, []string{"h2"}}, Tasks: result.Counts{OK: 7, Changed: 5, Failed: 1}}, s)
	assert.Equal(t, "ab", r.calls["h2"])
}
