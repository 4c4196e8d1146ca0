package engine_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

const worldSize = 3

// world is hosts that log their commands, and a journal, so that any moment of a run can be gone back to.
type world struct {
	inv   inventory.Inventory
	added connection.Dialer
	act   func(commandArgs) action.Typed[commandResult]

	mu        sync.Mutex
	pace      *rand.Rand
	commands  []command
	variables map[string]string // by host
	inFlight  map[string]bool   // by host and task key
	breaksAt  int               // the number of the command that loses its host, from 1
}

type command struct {
	host, text string
	task       string // host and key
	failed     bool
}

type commandArgs struct {
	Text          string
	Fails, Shared bool
}

type commandResult struct {
	result.Verdict
	Text string         `json:"text"`
	More map[string]any `json:"more"`
}

var errCommand = errors.New("the command failed")

type taskKey struct{}

func newWorld(t *testing.T) *world {
	w := &world{added: drovertest.NewHost(t, "h4")}
	for i := range worldSize {
		name := fmt.Sprint("h", i+1)
		w.inv.Hosts = append(w.inv.Hosts, inventory.Host{Name: name, Dialer: drovertest.NewHost(t, name)})
	}
	w.act = action.Define(action.Info{Name: "command"}, w.runCommand)
	return w
}

func (w *world) runCommand(ctx context.Context, req *action.Request, in commandArgs) (commandResult, error) {
	w.mu.Lock()
	lost := len(w.commands)+1 == w.breaksAt
	own := command{req.Host, in.Text, ctx.Value(taskKey{}).(string), in.Fails || lost}
	if in.Shared {
		own.host = "any"
	}
	w.commands = append(w.commands, own)
	takes := time.Duration(1+w.pace.IntN(1000)) * time.Millisecond
	w.mu.Unlock()
	select {
	case <-time.After(takes):
	case <-ctx.Done():
		return commandResult{}, ctx.Err()
	}
	res := commandResult{Verdict: result.Verdict{Changed: true}, Text: in.Text, More: map[string]any{"float": 1.0, "bytes": []byte{255}, "text": "{{ 1 }}\xff"}}
	switch {
	case lost:
		return res, connection.ErrUnreachable
	case in.Fails:
		return res, errCommand
	}
	return res, nil
}

// readVariables returns a task that keeps its host's variables as Python would print them.
func (w *world) readVariables(names []string) drover.Task {
	all := "{{ [group_names, ansible_facts"
	for _, name := range names {
		all += ", " + name + " | default(none)"
	}
	read := func(_ context.Context, req *action.Request, _ struct{}) (result.Outcome, error) {
		text, err := action.Eval[string](req.Vars, drover.Template(all+"] | string }}"))
		w.mu.Lock()
		defer w.mu.Unlock()
		w.variables[req.Host] = text
		return result.Outcome{}, err
	}
	return drover.Task{Action: action.Define(action.Info{Name: "read", Reloads: true}, read)(struct{}{})}
}

// moment is how far a run had got, and so what it would leave if it were killed then.
type moment struct{ records, commands int }

// outcome is what a run has done.
type outcome struct {
	err       error
	counts    map[string]result.Counts
	commands  []command
	variables map[string]string
	inFlight  map[string]bool
	journal   *fleet.Journal
	moments   []moment
	events    int
}

// run runs plays on a copy of a journal. It is cancelled at the event with that number, from 1.
func (w *world) run(ctx context.Context, plays []drover.Play, j *fleet.Journal, cancelAt int) *outcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	o := &outcome{journal: j.First(j.Len())}
	w.commands = nil
	w.variables = map[string]string{}
	w.inFlight = map[string]bool{}
	mark := func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		o.moments = append(o.moments, moment{o.journal.Len(), len(w.commands)})
	}
	o.journal.Appended = mark
	runner := drover.Runner{
		Journal: o.journal,
		Callbacks: []result.Handler{result.On(func(context.Context, result.Event) error {
			mark()
			if o.events++; o.events == cancelAt {
				cancel()
			}
			return nil
		})},
		Interceptors: []executor.Interceptor{func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
			return next(context.WithValue(ctx, taskKey{}, c.Info.Name), c)
		}},
		InFlight: func(_ context.Context, work journal.InFlight) journal.Choice {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.inFlight[work.Task.Name] = true
			return journal.RunAgain
		},
	}
	recap, err := runner.Run(ctx, w.inv, plays...)
	o.err = err
	if recap != nil {
		o.counts = recap.Hosts
	}
	o.commands = w.commands
	o.variables = w.variables
	o.inFlight = w.inFlight
	o.moments = slices.Compact(o.moments)
	return o
}

// byHost returns each host's commands. Those of one task may run at once, so they are sorted.
func byHost(commands []command) map[string][]string {
	lists := map[string][]command{}
	for _, c := range commands {
		lists[c.host] = append(lists[c.host], c)
	}
	texts := map[string][]string{}
	for host, list := range lists {
		for len(list) > 0 {
			task, _, _ := strings.Cut(list[0].task, " : ")
			end := slices.IndexFunc(list, func(c command) bool { return c.task != task && !strings.HasPrefix(c.task, task+" : ") })
			if end < 0 || host == "any" {
				end = len(list)
			}
			start := len(texts[host])
			for _, c := range list[:end] {
				texts[host] = append(texts[host], c.text)
			}
			slices.Sort(texts[host][start:])
			list = list[end:]
		}
	}
	return texts
}

// requireResumed checks that a run, which has followed the commands before, ends as the unbroken one did.
// It may repeat a command only if that had failed, or if it has said that its task was in flight.
func requireResumed(t *testing.T, unbroken *outcome, before []command, resumed *outcome, when string) {
	t.Helper()
	require.NoError(t, resumed.err, when)
	kept := slices.Clone(before)
	for _, again := range resumed.commands {
		// Batches run the same shared command, so it is looked for from the end.
		for i, c := range slices.Backward(kept) {
			if c.host == again.host && c.text == again.text && (c.failed || resumed.inFlight[c.task]) {
				kept = slices.Delete(kept, i, i+1)
				break
			}
		}
	}
	want := byHost(unbroken.commands)
	got := byHost(append(kept, resumed.commands...))
	// How often a shared command runs is checked, but not by which host.
	require.Equal(t, slices.Compact(want["any"]), slices.Compact(got["any"]), when)
	require.LessOrEqual(t, len(got["any"]), len(want["any"]), when)
	delete(want, "any")
	delete(got, "any")
	require.Equal(t, want, got, when)
	require.Equal(t, unbroken.variables, resumed.variables, when)
}

var schedules = map[string]strategy.Strategy{
	"linear": strategy.Linear{}, "free": strategy.Free{}, "pinned": strategy.HostPinned{},
	"rolling one": strategy.Rolling{MaxFailures: -1}, "rolling two": strategy.Rolling{Window: 2, MaxFailures: -1},
}

// withPlays calls test with generated plays for each strategy, and with their unbroken run.
// steers says whether they may have tasks that move other hosts.
func withPlays(t *testing.T, seeds, maxEvents int, steers func(schedule string) bool, test func(*testing.T, *world, []drover.Play, *outcome)) {
	for i, name := range slices.Sorted(maps.Keys(schedules)) {
		for seed := range uint64(seeds) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					w := newWorld(t)
					w.pace = rand.New(rand.NewPCG(seed, 0))
					maker := resumablePlays{Rand: rand.New(rand.NewPCG(seed, uint64(i))), world: w, steers: steers(name), independent: name == "free" || name == "pinned"}
					for {
						maker.names = nil
						plays := maker.plays(schedules[name])
						unbroken := w.run(t.Context(), plays, new(fleet.Journal), 0)
						require.NoError(t, unbroken.err)
						// The work grows with the square of a run's length.
						if unbroken.events <= maxEvents {
							test(t, w, plays, unbroken)
							return
						}
					}
				})
			})
		}
	}
}

// keepsPace reports whether a strategy gives the same order of tasks, however long each takes.
func keepsPace(schedule string) bool { return schedule == "linear" || schedule == "rolling one" }

func TestARunThatIsKilledAtAnyEventResumesAsIfUnbroken(t *testing.T) {
	withPlays(t, fleet.Seeds(1), 150, keepsPace, func(t *testing.T, w *world, plays []drover.Play, unbroken *outcome) {
		for _, at := range unbroken.moments {
			resumed := w.run(t.Context(), plays, unbroken.journal.First(at.records), 0)
			requireResumed(t, unbroken, unbroken.commands[:at.commands], resumed, fmt.Sprintf("killed at %+v", at))
		}
	})
}

func TestARunThatIsCancelledAtAnyEventResumesAsIfUnbroken(t *testing.T) {
	withPlays(t, fleet.Seeds(1), 150, keepsPace, func(t *testing.T, w *world, plays []drover.Play, unbroken *outcome) {
		for event := 1; event <= unbroken.events; event++ {
			first := w.run(t.Context(), plays, new(fleet.Journal), event)
			resumed := w.run(t.Context(), plays, first.journal, 0)
			requireResumed(t, unbroken, first.commands, resumed, fmt.Sprint("cancelled at event ", event))
		}
	})
}

func TestARunThatIsCancelledAgainAndAgainGetsToItsEnd(t *testing.T) {
	withPlays(t, fleet.Seeds(1), 250, keepsPace, func(t *testing.T, w *world, plays []drover.Play, unbroken *outcome) {
		last := &outcome{journal: new(fleet.Journal)}
		for event := 1; event < unbroken.events; event += 1 + w.pace.IntN(20) {
			last = w.run(t.Context(), plays, last.journal, event)
			require.NotErrorIs(t, last.err, journal.ErrDiffers)
		}
		last = w.run(t.Context(), plays, last.journal, 0)
		require.NoError(t, last.err)
		require.Equal(t, unbroken.variables, last.variables)
	})
}

func TestAHostThatIsLostAtAnyCommandGoesOnFromThere(t *testing.T) {
	never := func(string) bool { return false }
	withPlays(t, fleet.Seeds(1), 200, never, func(t *testing.T, w *world, plays []drover.Play, unbroken *outcome) {
		for number := 1; number <= len(unbroken.commands); number++ {
			w.breaksAt = number
			first := w.run(t.Context(), plays, new(fleet.Journal), 0)
			w.breaksAt = 0
			// That would fail all hosts, which would then run their always sections twice.
			if first.commands[number-1].host == "any" {
				continue
			}
			resumed := w.run(t.Context(), plays, first.journal, 0)
			requireResumed(t, unbroken, first.commands, resumed, fmt.Sprint("lost at command ", number))
		}
	})
}

// Here one host's task moves the others, at whatever point their pace has brought them to.
func TestAFinishedRunIsReplayedExactlyAtAnyPace(t *testing.T) {
	always := func(string) bool { return true }
	withPlays(t, fleet.Seeds(10), 1000, always, func(t *testing.T, w *world, plays []drover.Play, unbroken *outcome) {
		replayed := w.run(t.Context(), plays, unbroken.journal, 0)
		require.NoError(t, replayed.err)
		require.Empty(t, replayed.commands)
		require.Equal(t, unbroken.variables, replayed.variables)
	})
}
