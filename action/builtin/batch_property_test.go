package builtin_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

var (
	batchSeeds = flag.Int("batch-seeds", 16, "how many loops TestBatchedLoopsEqualUnbatchedOnes makes for each target")
	batchFrom  = flag.Int("batch-from", 0, "its first seed")
)

func TestBatchedLoopsEqualUnbatchedOnes(t *testing.T) {
	t.Parallel()
	t.Run("local", func(t *testing.T) {
		dialer := &execOnly{Dialer: local.Dialer{}}
		compareLoops(t, rigThrough(t, dialer), dialer, true)
	})
	t.Run("busybox", func(t *testing.T) {
		dialer := &execOnly{Dialer: busyBoxServer(t).Dialer()}
		compareLoops(t, remoteRig(t, dialer), dialer, false)
	})
	t.Run("user", func(t *testing.T) {
		server := testenv.SSHD(t, testenv.Options{Users: []testenv.User{{Name: "plain", Shell: "/bin/bash"}}})
		login := server.Dialer()
		login.User = "plain"
		dialer := &execOnly{Dialer: login}
		compareLoops(t, remoteRig(t, dialer), dialer, false)
	})
}

// compareLoops runs generated loops both ways, each time on the same tree. shared says that the controller has the target's files.
func compareLoops(t *testing.T, r *fileRig, dialer *execOnly, shared bool) {
	var batched, unbatched int32
	for seed := *batchFrom; seed < *batchFrom+*batchSeeds; seed++ {
		g := loopMaker{Rand: rand.New(rand.NewPCG(uint64(seed), 19)), top: r.at("top"), shared: shared}
		items := g.items()
		runner := drover.Runner{Check: g.IntN(12) == 0, Diff: g.IntN(3) == 0}
		journalled := g.IntN(5) == 0
		run := func(commands *int32) (story, files []string) {
			plantTree(r)
			log := new(recordedJournal)
			if journalled {
				runner.Journal = log
			}
			before := dialer.commands.Load()
			story = tell(r.runLoop(runner, drover.Task{Action: oneOf{Actions: items}, Register: "r"}, len(items)))
			*commands += dialer.commands.Load() - before
			return append(story, log.kinds...), describeTree(r)
		}
		story, files := run(&batched)
		runner.Interceptors = []executor.Interceptor{oneAtATime}
		wantStory, wantFiles := run(&unbatched)
		about := fmt.Sprintf("seed %d:\n%s", seed, describeItems(items))
		if assert.Equal(t, wantStory, story, about) {
			assert.Equal(t, wantFiles, files, about)
		}
	}
	assert.Less(t, batched, unbatched*9/10, "the items shared too few commands for the comparison to mean anything")
}

// oneAtATime keeps items apart, as any interceptor does.
func oneAtATime(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
	return next(ctx, c)
}

// oneOf is a program's own Batcher, which lets one loop have items of several actions.
type oneOf struct {
	Actions []action.ActionPlugin `arg:"-"`
	Index   int
}

func (oneOf) Info() action.Info { return action.Info{Name: "one_of", Check: true} }

func (oneOf) Batches() bool { return true }

func (o oneOf) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	return o.Actions[o.Index].Run(ctx, req)
}

// runLoop runs task for the items 0 to n-1. A oneOf is given each as its Index.
func (r *fileRig) runLoop(runner drover.Runner, task drover.Task, n int) *drovertest.Recorder {
	rec, _ := r.runLoopIn(r.Context(), runner, task, n)
	return rec
}

func (r *fileRig) runLoopIn(ctx context.Context, runner drover.Runner, task drover.Task, n int) (*drovertest.Recorder, error) {
	task.Name = "task"
	loop := executor.Loop{}
	if task.Loop != nil {
		loop = *task.Loop
	}
	loop.Items = action.Expr(fmt.Sprintf("range(%d) | list", n))
	task.Loop = &loop
	if _, ok := task.Action.(oneOf); ok {
		task.Args = map[string]any{"index": action.Expr("item")}
	}
	var rec drovertest.Recorder
	runner.Callbacks = append(slices.Clip(runner.Callbacks), &rec)
	runner.Connections = r.pool
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "target", Dialer: r.dialer}}}
	_, err := runner.Run(ctx, inv, drover.Play{Hosts: "all", Vars: map[string]any{"dir": r.dir}, Tasks: []drover.Task{task}})
	return &rec, err
}

// byChance matches what differs between any two runs: the names of drafts and backups, times and inodes. So does the line of a script.
var byChance = regexp.MustCompile(`(sh:|line) \d+:|\.drover-[\w.-]+|\.\d+\.\d{4}-\d\d-\d\d@[\d:]+~|"([amc]time|inode|version)":[^,}]+|atime: 2[\w:-]+|mtime: 20[23][\w:-]+`)

// tell returns the events of a loop, in order.
func tell(rec *drovertest.Recorder) (story []string) {
	for _, event := range drovertest.Events[result.Event](rec) {
		var told any
		switch e := event.(type) {
		case *result.ItemResult:
			told = []any{e.Index, e.Label, e.Status, e.Msg, e.Data}
		case *result.TaskResult:
			told = []any{e.Status, e.Msg, e.Items, e.Data}
		case *result.FileDiff:
			told = e.Diff
		case *result.Warning:
			told = e.Msg
		default:
			continue
		}
		text, err := json.Marshal(told)
		story = append(story, byChance.ReplaceAllString(fmt.Sprintf("%T %s %v", event, text, err), "*"))
	}
	return story
}

// plantTree makes the tree on which each loop starts. Most of its files have several names.
func plantTree(r *fileRig) {
	r.shell(`chmod -R u+rwx top 2>/dev/null; rm -rf top; mkdir top; cd top
mkdir d d/sub e
for f in f g d/f d/g d/sub/f e/f; do printf 'a=1\nb=%s\n' $f >$f; done
ln f hard; ln -s d to-d; ln -s f to-f; ln -s new to-new; ln -s ../e d/to-e; ln -s new/x/y deep; ln -s . self
chmod 600 g; touch -t 200101010101 f g d/f d/g d/sub/f e/f`)
}

func (r *fileRig) shell(script string) {
	r.Helper()
	out, err := remote.Run(r.Context(), r.conn(), connection.Cmd{Argv: []string{"/bin/sh", "-c", script}, Dir: r.dir})
	require.NoError(r, err)
	require.NoError(r, out.Err())
}

// describeTree returns all that can be told of the tree, but for what is left to chance.
func describeTree(r *fileRig) (lines []string) {
	describe := func(f remote.File) {
		line := fmt.Sprintf("%s %v %d:%d %d links, old: %v", f.Path, f.Mode, f.UID, f.GID, f.Links, f.Mtime.Year() < 2010)
		require.NotContains(r, f.Path, ".drover-", "a draft was left behind")
		lines = append(lines, byChance.ReplaceAllString(line, "*")+fmt.Sprintf(" %q %q", f.Target, f.Content))
	}
	// What a directory without rights holds is described once it has them.
	closed, err := remote.Observe(r.Context(), r.conn(), remote.Query{Path: r.at("top"), Depth: -1})
	if err == nil {
		for _, f := range closed[0].Entries {
			describe(f)
		}
	}
	r.shell("chmod -R u+rwx top")
	var queries []remote.Query
	for _, f := range r.stat("top").Entries {
		queries = append(queries, remote.Query{Path: f.Path, Read: 1 << 20})
	}
	found, err := remote.Observe(r.Context(), r.conn(), queries...)
	require.NoError(r, err)
	for _, f := range found {
		describe(f)
	}
	slices.Sort(lines)
	return lines
}

func describeItems(items []action.ActionPlugin) string {
	var text strings.Builder
	for i, item := range items {
		fields, _ := json.Marshal(item)
		fmt.Fprintf(&text, "%d %T %s\n", i, item, regexp.MustCompile(`"\w+":(""|false|null),?`).ReplaceAll(fields, nil))
	}
	return text.String()
}

// A loopMaker makes items whose paths often nest, repeat or alias.
type loopMaker struct {
	*rand.Rand
	top    string
	shared bool
	used   []string
}

func pick[T any](g *loopMaker, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *loopMaker) items() []action.ActionPlugin {
	all := []func() action.ActionPlugin{g.copy, g.copy, g.directory, g.directory, g.absent, g.link, g.adjust, g.stat, g.edit, g.edit, g.edits}
	// Real loops have one action, so many of these have only a few kinds.
	kinds := make([]func() action.ActionPlugin, pick(g, 1, 2, 3, 20))
	for i := range kinds {
		kinds[i] = pick(g, all...)
	}
	items := make([]action.ActionPlugin, 4+g.IntN(12))
	for i := range items {
		items[i] = pick(g, kinds...)()
	}
	return items
}

// path returns one of the names, or one that was used before, or one beside or below that.
func (g *loopMaker) path(names ...string) string {
	name := pick(g, names...)
	if len(g.used) > 0 && g.IntN(4) == 0 {
		name = pick(g, g.used...) + pick(g, "", "", "", "", "/f", "/n", "/../g", "/")
	}
	if g.IntN(4) == 0 {
		if rest, ok := strings.CutPrefix(name, "d/"); ok {
			name = pick(g, "to-d/", "d//", "e/../d/", "self/d/") + rest
		}
	}
	if strings.Count(name, "..") > 1 || strings.Contains(name, "self") && strings.Contains(name, "..") {
		name = "g" // It might lead out of the tree.
	}
	g.used = append(g.used, name)
	return g.top + "/" + name
}

func (g *loopMaker) file() string {
	return g.path("f", "g", "d/f", "d/g", "d/sub/f", "e/f", "d/to-e/f", "hard", "to-f")
}

func (g *loopMaker) fresh() string {
	return g.path("n1", "n2", "n3", "n4", "d/n", "d/m", "d/sub/n", "e/n", "e/m", "d/to-e/n", "new", "to-new", "new/x", "odd '$(name)\\\n*")
}

func (g *loopMaker) folder() string { return g.path("d", "e", "d/sub", "to-d", "d/to-e") }

func (g *loopMaker) mode() builtin.Mode {
	return pick[builtin.Mode](g, "", "", "", "0644", "0644", "0600", "0755", "g+w", "0200", "4755")
}

func (g *loopMaker) owner() string {
	return pick(g, "", "", "", "", "", "", "", "", "0", "12", "no-such-user")
}

func (g *loopMaker) validator() string {
	return pick(g, "", "", "", "", "", "", "", "", "", "grep -q a= %s", "grep -q 2 %s")
}

func (g *loopMaker) copy() action.ActionPlugin {
	c := builtin.Copy{
		Dest: pick(g, g.file, g.fresh, g.fresh)(), Mode: g.mode(), Owner: g.owner(), Validate: g.validator(),
		Backup: g.IntN(6) == 0, Follow: g.IntN(2) == 0, Force: new(g.IntN(8) > 0),
	}
	switch kind := g.IntN(8); {
	case kind == 0:
		c.Src = g.file()
		c.RemoteSrc = true
	case kind == 1 && g.shared:
		c.Src = pick(g, g.file, g.fresh)()
	case kind == 2 && g.shared:
		return builtin.Template{Src: pick(g, g.file, g.fresh)(), Dest: c.Dest, Mode: c.Mode, Backup: c.Backup}
	default:
		c.Content = pick(g, "a=1\nb=f\n", "a=2\n", "", "\x00\xff'\\n%s\n", strings.Repeat("a=long\n", 6000))
	}
	return c
}

func (g *loopMaker) directory() action.ActionPlugin {
	name := pick(g, g.folder, g.fresh, func() string { return g.path("p/q", "p/r", "p", "p/q/s", "new/x/y", "d/p/q", "deep") })()
	mode := pick[builtin.Mode](g, "", "", "0755", "0700", "0750", "2775", "0600")
	return builtin.File{Path: name, State: builtin.Directory, Mode: mode, Owner: g.owner(), Recurse: g.IntN(15) == 0}
}

func (g *loopMaker) absent() action.ActionPlugin {
	return builtin.File{Path: pick(g, g.file, g.file, g.folder, g.fresh)(), State: builtin.Absent}
}

func (g *loopMaker) link() action.ActionPlugin {
	f := builtin.File{Path: pick(g, g.fresh, g.fresh, g.fresh, g.file, g.folder)(), Src: pick(g, g.file, g.folder, g.fresh)(), State: builtin.Symlink}
	f.Force = g.IntN(2) == 0
	if g.IntN(4) == 0 {
		f.State = builtin.HardLink
		f.Src = g.file()
	}
	if g.IntN(5) == 0 {
		f.Mode = "0750"
	}
	return f
}

func (g *loopMaker) adjust() action.ActionPlugin {
	state := pick(g, "", builtin.RegularFile, builtin.Touched)
	return builtin.File{Path: pick(g, g.file, g.file, g.fresh, g.folder)(), State: state, Mode: g.mode(), Owner: g.owner(), Follow: new(g.IntN(4) > 0)}
}

func (g *loopMaker) stat() action.ActionPlugin {
	return builtin.Stat{Path: pick(g, g.file, g.fresh, g.folder)(), Follow: g.IntN(2) == 0, GetMIME: new(false), GetAttributes: new(false)}
}

func (g *loopMaker) edit() action.ActionPlugin { return g.editOf(pick(g, g.file, g.file, g.fresh)()) }

// edits are mostly of one file.
func (g *loopMaker) edits() action.ActionPlugin {
	return g.editOf(g.path("d/f", "d/f", "d/f", "d/f", "g"))
}

func (g *loopMaker) editOf(name string) action.ActionPlugin {
	key := pick(g, "a", "b", "c", "d")
	text := pick(g, "1", "2")
	var mode builtin.Mode
	var owner, validator string
	if g.IntN(4) == 0 {
		mode = g.mode()
		owner = g.owner()
		validator = g.validator()
	}
	backup := g.IntN(8) == 0
	switch g.IntN(8) {
	case 0:
		return builtin.LineInFile{Path: name, Regexp: "^" + key, State: builtin.Absent, Mode: mode, Backup: backup}
	case 1:
		return builtin.Replace{Path: name, Regexp: "=1", Replace: "=" + text, Mode: mode, Owner: owner, Backup: backup}
	case 2:
		return builtin.BlockInFile{Path: name, Block: key, Create: true, Mode: mode, Validate: validator}
	case 3:
		return builtin.INIFile{Path: name, Section: "s", Option: key, Value: text, Mode: mode, Follow: g.IntN(2) == 0, Backup: backup}
	}
	return builtin.LineInFile{
		Path: name, Regexp: "^" + key + "=", Line: key + "=" + text, Create: g.IntN(4) > 0, Mode: mode, Owner: owner, Validate: validator, Backup: backup,
	}
}
