package journal_test

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// site is the fake hosts a and b, and a Runner with a journal. A command prints its own
// line. One that starts with "slow" takes a minute, and one with "fail" always fails.
type site struct {
	drover.Runner
	t      *testing.T
	hosts  map[string]*drovertest.Host
	store  *fleet.Journal
	loader playbook.Loader
	files  fstest.MapFS
	// broken has the commands that fail for now, each after its host's name and a space.
	broken map[string]bool

	// These are of the last run.
	recap  *result.Recap
	events []result.Event
	mu     sync.Mutex
	ran    map[string][]string
}

func withSite(t *testing.T, test func(t *testing.T, s *site)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newSite(t)) })
}

func newSite(t *testing.T) *site {
	s := &site{t: t, hosts: map[string]*drovertest.Host{}, store: new(fleet.Journal), files: fstest.MapFS{}, broken: map[string]bool{}}
	s.Journal = s.store
	s.loader.FS = s.files
	for _, name := range []string{"a", "b"} {
		s.hosts[name] = drovertest.NewHost(t, name, drovertest.Rule{Command: "*", Run: func(ctx context.Context, call drovertest.Call, stdout, _ io.Writer) int {
			return s.answer(ctx, name, call.Line, stdout)
		}})
	}
	return s
}

func (s *site) answer(ctx context.Context, host, line string, stdout io.Writer) int {
	s.mu.Lock()
	s.ran[host] = append(s.ran[host], line)
	s.mu.Unlock()
	if strings.HasPrefix(line, "slow") {
		select {
		case <-time.After(time.Minute):
		case <-ctx.Done():
		}
	}
	_, _ = io.WriteString(stdout, line)
	if s.broken[host+" "+line] || strings.HasPrefix(line, "fail") {
		return 1
	}
	return 0
}

// load returns the plays of a playbook.
func (s *site) load(text string) []drover.Play {
	s.t.Helper()
	s.write("site.yml", text)
	plays, err := s.loader.Load(s.t.Context(), "site.yml")
	require.NoError(s.t, err)
	return plays
}

func (s *site) write(name, text string) { s.files[name] = &fstest.MapFile{Data: []byte(text)} }

// on returns a play of tasks in YAML's flow style.
func (s *site) on(hosts string, tasks ...string) []drover.Play {
	s.t.Helper()
	return s.load("[{hosts: " + hosts + ", gather_facts: false, tasks: [" + strings.Join(tasks, ", ") +
		"], handlers: [{name: reload, command: reload}]}]")
}

func (s *site) run(plays []drover.Play) error { return s.runIn(s.t.Context(), plays) }

func (s *site) runIn(ctx context.Context, plays []drover.Play) (err error) {
	s.ran = map[string][]string{}
	s.events = nil
	runner := s.Runner
	runner.Callbacks = []result.Handler{result.On(func(_ context.Context, e result.Event) error {
		s.events = append(s.events, e)
		return nil
	})}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "a", Dialer: s.hosts["a"]}, {Name: "b", Dialer: s.hosts["b"]}}}
	s.recap, err = runner.Run(ctx, inv, plays...)
	return err
}

// failAt runs plays with a command broken, which is mended afterwards.
func (s *site) failAt(command string, plays []drover.Play) {
	s.t.Helper()
	s.broken[command] = true
	require.ErrorIs(s.t, s.run(plays), drover.ErrFailed)
	clear(s.broken)
}

// cancelWhenSlow cancels a run once its hosts are all in slow commands.
func (s *site) cancelWhenSlow(plays []drover.Play) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 30*time.Second)
	defer cancel()
	require.ErrorIs(s.t, s.runIn(ctx, plays), context.DeadlineExceeded)
}

// killWhenSlow leaves the journal as it is when run has its hosts in slow commands.
func (s *site) killWhenSlow(run func()) {
	left := make(chan *fleet.Journal, 1)
	time.AfterFunc(30*time.Second, func() { left <- s.store.First(s.store.Len()) })
	run()
	s.store = <-left
	s.Journal = s.store
}

// resumed runs plays, which have to succeed, and returns the commands of a and of b.
func (s *site) resumed(plays []drover.Play) (a, b string) {
	s.t.Helper()
	err := s.run(plays)
	require.NoError(s.t, err, "%s", s.failures())
	return s.commands("a"), s.commands("b")
}

func (s *site) commands(host string) string { return strings.Join(s.ran[host], ", ") }

func (s *site) warnings() (texts []string) {
	for _, e := range s.events {
		if warning, ok := e.(*result.Warning); ok {
			texts = append(texts, warning.Msg)
		}
	}
	return texts
}

func (s *site) results(host string) (all []*result.TaskResult) {
	for _, e := range s.events {
		if res, ok := e.(*result.TaskResult); ok && (res.Host == host || host == "") {
			all = append(all, res)
		}
	}
	return all
}

func (s *site) failures() (texts []string) {
	for _, res := range s.results("") {
		if res.Status == result.Failed {
			texts = append(texts, res.Task.Name+": "+res.Msg)
		}
	}
	return texts
}

func tasksOn(hosts string, tasks ...drover.Task) []drover.Play {
	return []drover.Play{{Hosts: hosts, Tasks: tasks}}
}
