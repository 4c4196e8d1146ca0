package playbook_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// modelNode is a generated play, block, include or task, written both ways.
type modelNode struct {
	task     drover.Task    // in Go, less what it holds
	keywords map[string]any // in YAML, likewise
	// sections has a block's three lists, an include's one, or a play's tasks and handlers.
	sections [][]*modelNode
	file     string // of an include
}

// modelGenerator makes plays from a seed.
type modelGenerator struct {
	*rand.Rand
	count int
	// want has what each command must inherit, worked out here by the documented rule.
	want map[string]drover.Task
}

func (g *modelGenerator) chance(percent int) bool { return g.IntN(100) < percent }

func oneOf[T any](g *modelGenerator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *modelGenerator) play() *modelNode {
	n := &modelNode{keywords: map[string]any{"hosts": "web", "gather_facts": false}}
	inherited := g.inheritable(n, drover.Task{Check: executor.Off, Diff: executor.Off})
	var handlers []*modelNode
	for _, name := range []string{"first", "second"} {
		h := g.command(inherited, "changes", false)
		h.task.Name = name
		h.keywords["name"] = name
		h.task.Listen = []string{"both"}
		h.keywords["listen"] = "both"
		handlers = append(handlers, h)
	}
	n.sections = [][]*modelNode{g.list(inherited, 3), handlers}
	return n
}

func (g *modelGenerator) list(outer drover.Task, depth int) (nodes []*modelNode) {
	for range 1 + g.IntN(3) {
		switch roll := g.IntN(20); {
		case depth > 0 && roll < 7:
			nodes = append(nodes, g.block(outer, depth-1))
		case depth > 0 && roll < 9:
			nodes = append(nodes, g.include(outer, depth-1))
		case roll == 9:
			nodes = append(nodes, &modelNode{task: drover.Task{Action: builtin.Meta{Do: result.FlushHandlers}}, keywords: map[string]any{"meta": "flush_handlers"}})
		default:
			nodes = append(nodes, g.command(outer, oneOf(g, "changes", "changes", "changes", "changes", "changes", "fails", "fails on web2", "sleeps"), true))
		}
	}
	return nodes
}

func (g *modelGenerator) block(outer drover.Task, depth int) *modelNode {
	n := &modelNode{keywords: map[string]any{}}
	inherited := g.ofBlocksAndTasks(n, g.inheritable(n, outer))
	n.sections = [][]*modelNode{g.list(inherited, depth), nil, nil}
	for section := 1; section < 3; section++ {
		if g.chance(40) {
			n.sections[section] = g.list(inherited, 0)
		}
	}
	return n
}

func (g *modelGenerator) include(outer drover.Task, depth int) *modelNode {
	g.count++
	n := &modelNode{file: fmt.Sprintf("part%d.yml", g.count)}
	n.keywords = map[string]any{"include_tasks": n.file}
	if g.chance(30) {
		n.task.Loop = &executor.Loop{Items: []string{"x", "y"}, Var: "part"}
		n.keywords["loop"] = []string{"x", "y"}
		n.keywords["loop_control"] = map[string]any{"loop_var": "part"}
	}
	n.sections = [][]*modelNode{g.list(outer, depth)}
	return n
}

func (g *modelGenerator) command(outer drover.Task, does string, ordinary bool) *modelNode {
	g.count++
	name := fmt.Sprint("task", g.count)
	line := name + " " + does
	n := &modelNode{task: drover.Task{Name: name, Action: builtin.Command{Cmd: line}}}
	n.keywords = map[string]any{"name": name, "command": map[string]any{"cmd": line}}
	inherited := g.inheritable(n, outer)
	if ordinary {
		inherited = g.ofBlocksAndTasks(n, inherited)
	}
	g.want[line] = inherited
	if g.chance(20) {
		n.task.Loop = &executor.Loop{Items: []int{1, 2}}
		n.keywords["loop"] = []int{1, 2}
	}
	if g.chance(15) {
		n.task.Retry = &executor.Retry{Retries: 2, Delay: time.Second}
		n.keywords["retries"] = 2
		n.keywords["delay"] = 1
	}
	if g.chance(15) {
		n.task.ChangedWhen = action.Bool(false)
		n.keywords["changed_when"] = false
	}
	return n
}

// inheritable gives n some of the keywords that a play can have too, and returns what holds inside it.
func (g *modelGenerator) inheritable(n *modelNode, in drover.Task) drover.Task {
	t := &n.task
	g.flag(n, "no_log", &t.NoLog, &in.NoLog, 10)
	g.flag(n, "run_once", &t.RunOnce, &in.RunOnce, 5)
	g.flag(n, "ignore_errors", &t.IgnoreErrors, &in.IgnoreErrors, 30)
	g.flag(n, "ignore_unreachable", &t.IgnoreUnreachable, &in.IgnoreUnreachable, 10)
	g.flag(n, "any_errors_fatal", &t.AnyErrorsFatal, &in.AnyErrorsFatal, 5)
	g.mode(n, "check_mode", &t.Check, &in.Check)
	g.mode(n, "diff", &t.Diff, &in.Diff)
	switch {
	case g.chance(25):
		t.Become = &connection.Become{User: oneOf(g, "root", "app", "postgres")}
		in.Become = t.Become
		n.keywords["become"] = true
		n.keywords["become_user"] = t.Become.User
	case g.chance(15):
		t.AsLogin = true
		in.Become = nil
		n.keywords["become"] = false
	}
	if g.chance(15) {
		seconds := oneOf(g, 5, 500)
		t.Timeout = time.Duration(seconds) * time.Second
		in.Timeout = t.Timeout
		n.keywords["timeout"] = seconds
	}
	if g.chance(10) {
		t.Throttle = oneOf(g, 1, 2)
		in.Throttle = t.Throttle
		n.keywords["throttle"] = t.Throttle
	}
	if g.chance(25) {
		t.Env = map[string]any{oneOf(g, "A", "B", "C"): fmt.Sprint("v", g.IntN(9))}
		n.keywords["environment"] = t.Env
		env := map[string]any{}
		maps.Copy(env, in.Env)
		maps.Copy(env, t.Env)
		in.Env = env
	}
	return in
}

// flag turns a keyword on now and then. Go cannot turn one off, so YAML does that
// only where it is off already; it must not then beat a level inside that turns it on.
func (g *modelGenerator) flag(n *modelNode, keyword string, field, inherited *bool, percent int) {
	switch {
	case g.chance(percent):
		*field = true
		*inherited = true
		n.keywords[keyword] = true
	case !*inherited && g.chance(20):
		n.keywords[keyword] = false
	}
}

func (g *modelGenerator) mode(n *modelNode, keyword string, field, inherited *executor.Switch) {
	if g.chance(20) {
		*field = oneOf(g, executor.On, executor.Off, executor.Off)
		*inherited = *field
		n.keywords[keyword] = *field == executor.On
	}
}

// ofBlocksAndTasks is inheritable for the keywords that a play cannot have.
func (g *modelGenerator) ofBlocksAndTasks(n *modelNode, in drover.Task) drover.Task {
	if g.chance(15) {
		n.task.DelegateTo = oneOf(g, "lb", "web1")
		in.DelegateTo = n.task.DelegateTo
		n.keywords["delegate_to"] = n.task.DelegateTo
	}
	if g.chance(25) {
		n.task.Notify = []string{oneOf(g, "first", "second", "both")}
		in.Notify = n.task.Notify
		n.keywords["notify"] = n.task.Notify[0]
	}
	if g.chance(10) {
		n.task.When = drover.Expr("inventory_hostname == 'web1'")
		n.keywords["when"] = n.task.When
	}
	return in
}

// modelWriter writes nodes as YAML, of which JSON is a part.
type modelWriter struct {
	t     *testing.T
	files fstest.MapFS
	// templated says, each time it is asked, whether to write a keyword as a template.
	templated func() bool
}

func loadModel(t *testing.T, play *modelNode, templated func() bool) drover.Play {
	w := modelWriter{t, fstest.MapFS{}, templated}
	w.file("site.yml", []any{w.entry(play, "tasks", "handlers")})
	plays, err := (&playbook.Loader{FS: w.files}).Load(t.Context(), "site.yml")
	require.NoError(t, err)
	return plays[0]
}

func (w modelWriter) file(name string, content any) {
	text, err := json.Marshal(content)
	require.NoError(w.t, err)
	w.files[name] = &fstest.MapFile{Data: text}
}

func (w modelWriter) list(nodes []*modelNode) (entries []any) {
	for _, n := range nodes {
		if n.file == "" {
			entries = append(entries, w.entry(n, "block", "rescue", "always"))
			continue
		}
		w.file(n.file, w.list(n.sections[0]))
		entries = append(entries, n.keywords)
	}
	return entries
}

func (w modelWriter) entry(n *modelNode, sections ...string) map[string]any {
	entry := map[string]any{}
	for _, keyword := range slices.Sorted(maps.Keys(n.keywords)) {
		entry[keyword] = n.keywords[keyword]
		if !slices.Contains([]string{"command", "meta", "when", "changed_when", "listen", "loop"}, keyword) && w.templated() {
			text, err := json.Marshal(entry[keyword])
			require.NoError(w.t, err)
			entry[keyword] = "{{ " + string(text) + " }}"
		}
	}
	// A template that gives omit is as if it were not there.
	for _, keyword := range []string{"no_log", "check_mode", "timeout", "become", "ignore_errors"} {
		if entry[keyword] == nil && entry["meta"] == nil && w.templated() {
			entry[keyword] = "{{ omit }}"
		}
	}
	for i, nodes := range n.sections {
		if len(nodes) > 0 {
			entry[sections[i]] = w.list(nodes)
		}
	}
	return entry
}

// mixPlay returns the play with each level taken from loaded or written in Go, as inGo says each time.
func mixPlay(n *modelNode, loaded drover.Play, inGo func() bool) drover.Play {
	play := loaded
	if t := n.task; inGo() {
		play = drover.Play{
			Hosts: "web", Env: t.Env, Become: t.Become, AsLogin: t.AsLogin, RunOnce: t.RunOnce, Throttle: t.Throttle, Timeout: t.Timeout,
			IgnoreErrors: t.IgnoreErrors, IgnoreUnreachable: t.IgnoreUnreachable, AnyErrorsFatal: t.AnyErrorsFatal,
			NoLog: t.NoLog, Check: t.Check, Diff: t.Diff,
		}
	}
	play.Tasks = mixTasks(n.sections[0], loaded.Tasks, inGo)
	play.Handlers = mixTasks(n.sections[1], loaded.Handlers, inGo)
	return play
}

func mixTasks(nodes []*modelNode, loaded []drover.Task, inGo func() bool) []drover.Task {
	var tasks []drover.Task
	for i, n := range nodes {
		task := loaded[i]
		if inGo() {
			task = n.task
		}
		switch {
		case n.file != "":
			task.Include = mixIncluded(n, loaded[i], inGo)
		case n.sections != nil:
			block := loaded[i].Block
			task.Block = &drover.Block{
				Tasks:  mixTasks(n.sections[0], block.Tasks, inGo),
				Rescue: mixTasks(n.sections[1], block.Rescue, inGo),
				Always: mixTasks(n.sections[2], block.Always, inGo),
			}
		}
		tasks = append(tasks, task)
	}
	return tasks
}

// mixIncluded relies on the run having one fork, since inGo is not safe for concurrent use.
func mixIncluded(n *modelNode, loaded drover.Task, inGo func() bool) func(action.Vars) (executor.Included, error) {
	return func(v action.Vars) (executor.Included, error) {
		included, err := loaded.Include(v)
		if err != nil {
			return included, err
		}
		// The loader puts what a file holds in one block, for apply.
		block := included.Tasks[0]
		tasks := mixTasks(n.sections[0], block.Block.Tasks, inGo)
		if inGo() {
			block = drover.Task{}
		}
		block.Block = &drover.Block{Tasks: tasks}
		return executor.Included{Name: included.Name, Tasks: []drover.Task{block}}, nil
	}
}
