package builtin_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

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
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// A loopRig runs loops on this machine, and counts their commands.
type loopRig struct {
	*fileRig
	link   *execOnly
	runner drover.Runner
}

func newLoopRig(t *testing.T) *loopRig { return loopRigThrough(t, local.Dialer{}) }

func loopRigThrough(t *testing.T, dialer connection.Dialer) *loopRig {
	link := &execOnly{Dialer: dialer}
	return &loopRig{fileRig: rigThrough(t, link), link: link}
}

// loop runs task for n items. It returns the first letter of each one's status, and how many commands they took.
func (r *loopRig) loop(task drover.Task, n int) (statuses string, commands int) {
	before := r.link.commands.Load()
	rec := r.runLoop(r.runner, task, n)
	return lettersOf(rec), int(r.link.commands.Load() - before)
}

// play runs the directory's site.yml, and returns how many commands it took.
func (r *loopRig) play() (commands int) {
	plays, err := new(playbook.Loader).Load(r.Context(), r.at("site.yml"))
	require.NoError(r, err)
	before := r.link.commands.Load()
	_, err = r.runner.Run(r.Context(), inventory.Inventory{Hosts: []inventory.Host{{Name: "target", Dialer: r.link}}}, plays...)
	require.NoError(r, err)
	return int(r.link.commands.Load() - before)
}

func lettersOf(rec *drovertest.Recorder) (statuses string) {
	for _, item := range drovertest.Events[*result.ItemResult](rec) {
		letter := string(item.Status)[:1]
		if item.Status == result.Cancelled {
			letter = "x"
		}
		statuses += letter
	}
	return statuses
}

// templated returns a task whose arguments, given as pairs, are templates.
func templated(a action.ActionPlugin, pairs ...string) drover.Task {
	task := drover.Task{Action: a, Args: map[string]any{}}
	for pair := range slices.Chunk(pairs, 2) {
		task.Args[pair[0]] = action.Template(pair[1])
	}
	return task
}

// numberedFiles writes each item to a file of that name.
func numberedFiles() drover.Task {
	return templated(builtin.Copy{Mode: "0644"}, "dest", "{{ dir }}/{{ item }}", "content", "is {{ item }}")
}

func TestALoopTakesOneCommandToLookAndOneToChange(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	r.write("page.j2", "{% include 'part.j2' %} {{ item }} {{ lookup('env', 'HOME') | length > -1 }} {{ now().year > 0 }}")
	r.write("part.j2", "part")
	r.write("one", "first\n")
	r.write("one.ini", "[s]\n")
	for _, tt := range []struct {
		name string
		task drover.Task
	}{
		{"directories with a new parent", templated(builtin.File{State: builtin.Directory, Mode: "0750"}, "path", "{{ dir }}/new/{{ item }}")},
		{"their modes", templated(builtin.File{Mode: "0755"}, "path", "{{ dir }}/new/{{ item }}")},
		{"nested directories", templated(builtin.File{State: builtin.Directory}, "path", "{{ dir }}/deep{{ '/d' * item }}")},
		{"content", numberedFiles()},
		{"other content, with backups", templated(builtin.Copy{Backup: true}, "dest", "{{ dir }}/{{ item }}", "content", "a={{ item }}\n")},
		{"one source", templated(builtin.Copy{Src: r.at("part.j2"), Mode: "0755"}, "dest", "{{ dir }}/new/{{ item }}/part.j2")},
		{"a source on the target", templated(builtin.Copy{Src: r.at("one"), RemoteSrc: true}, "dest", "{{ dir }}/new/{{ item }}/")},
		{"templates", templated(builtin.Template{Src: r.at("page.j2")}, "dest", "{{ dir }}/new/{{ item }}/page")},
		{"links", templated(builtin.File{State: builtin.Symlink, Src: r.at("one")}, "path", "{{ dir }}/link{{ item }}")},
		{"a line in each file", templated(builtin.LineInFile{Line: "b"}, "path", "{{ dir }}/{{ item }}")},
		{"lines in one file", templated(builtin.LineInFile{Path: r.at("one")}, "line", "line {{ item }}.")},
		{"replacements", templated(builtin.Replace{Path: r.at("one"), Replace: "gone"}, "regexp", `line {{ item }}\.`)},
		{"blocks", templated(builtin.BlockInFile{Path: r.at("one"), Block: "b"}, "marker", "# {mark} {{ item }}")},
		{"options", templated(builtin.INIFile{Path: r.at("one.ini"), Section: "s", Value: "v"}, "option", "o{{ item }}")},
		{"a program's own action", templated(marker{}, "dir", "{{ dir }}/own/{{ item // 5 }}", "name", "{{ item }}")},
		{"removals", templated(builtin.File{State: builtin.Absent}, "path", "{{ dir }}/new/{{ item }}")},
	} {
		tt.task.Register = "r"
		tt.task.FailedWhen = action.Expr("r is failed and item.file is not defined")
		tt.task.Loop = &executor.Loop{Label: action.Template("{{ [item] | map('string') | first }}")}
		statuses, commands := r.loop(tt.task, 20)
		assert.Equal(t, strings.Repeat("c", 20), statuses, tt.name)
		assert.Equal(t, 2, commands, tt.name)
		statuses, commands = r.loop(tt.task, 20)
		assert.Equal(t, strings.Repeat("o", 20), statuses, tt.name)
		assert.Equal(t, 1, commands, tt.name)
	}
	_, commands := r.loop(templated(builtin.Stat{}, "path", "{{ dir }}/{{ item }}"), 250)
	assert.Equal(t, 3, commands, "a round takes up to a hundred items")

	labelled := numberedFiles()
	labelled.Args["setype"] = "etc_t"
	labelled.When = action.Expr("item is even")
	statuses, commands := r.loop(labelled, 6)
	assert.Equal(t, "cscscs", statuses)
	assert.Equal(t, 3, commands, "all items ask about SELinux at once")
}

// marker makes a file, and the directory for it whether that is there or not.
type marker struct{ Dir, Name string }

func (marker) Info() action.Info { return action.Info{Name: "marker"} }

func (marker) Batches() bool { return true }

func (m marker) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: m.Dir + "/" + m.Name})
	if err != nil || f.Exists {
		return result.Outcome{}, err
	}
	return result.Outcome{Changed: true}, remote.Apply(ctx, req.Conn, remote.Change{Op: remote.Mkdir, Path: m.Dir}, remote.Change{Op: remote.Write, Path: f.Path})
}

func TestChangesThatGoAloneBringTheNextItemsAnswers(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	r.write("3", "is 3")
	task := numberedFiles()
	task.Action = builtin.Copy{Validate: `sh -c 'printf "is 5" >` + r.at("5") + `; ! grep 2 "$0"' %s`}
	statuses, commands := r.loop(task, 10)
	assert.Equal(t, "ccfococccc", statuses, "a validator may do anything")
	assert.LessOrEqual(t, commands, 8+4)
}

func TestALoopSharesThePrograms(t *testing.T) {
	t.Parallel()
	box := newToolbox(t)
	r := loopRigThrough(t, box)
	r.write("one", "")
	started := func(task drover.Task) string {
		return strings.Join(box.started(func() { r.loop(task, 10) }), " ")
	}
	assert.Equal(t, "ls "+strings.Repeat("mv ", 10)+"stat", started(numberedFiles()))
	assert.Equal(t, "sha1sum stat", started(numberedFiles()))
	lines := templated(builtin.LineInFile{Path: r.at("one")}, "line", "line {{ item }}")
	assert.Equal(t, "cp head mktemp mv rm sha1sum stat", started(lines), "the file is written once")
	assert.Equal(t, "head stat", started(lines))
}

func TestALoopNeedsNoToolThatOneItemWouldNot(t *testing.T) {
	t.Parallel()
	box := newToolbox(t)
	r := loopRigThrough(t, box)
	r.loop(numberedFiles(), 3)
	box.replace("sha1sum", "exit 127")
	statuses, _ := r.loop(numberedFiles(), 4)
	assert.Equal(t, "oooc", statuses)
}

func TestAnItemReadsTheRegisterOfTheOneBefore(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	r.write("page.j2", "{{ r.dest | basename if item is odd else 'none' }}")
	r.write("all.j2", "{{ vars.r.dest | basename if item else 'none' }}")
	for _, tt := range []struct {
		task drover.Task
		want string
	}{
		{templated(builtin.Copy{}, "content", "{{ r.dest | default('none') | basename }}"), "none 0 1 2"},
		{templated(builtin.Copy{}, "content", "{{ lookup('vars', 'r').dest | basename if item == 2 else 'none' }}"), "none none 1 none"},
		{templated(builtin.Template{Src: r.at("page.j2")}), "none 0 none 2"},
		{templated(builtin.Template{Src: r.at("all.j2")}), "none 0 1 2"},
	} {
		tt.task.Register = "r"
		tt.task.Args["dest"] = action.Template("{{ dir }}/{{ item }}")
		r.loop(tt.task, 4)
		assert.Equal(t, tt.want, strings.Join([]string{r.read("0"), r.read("1"), r.read("2"), r.read("3")}, " "))
	}

	untilChanged := numberedFiles()
	untilChanged.Register = "r"
	untilChanged.When = action.Expr("r is not defined or not r.changed")
	statuses, _ := r.loop(untilChanged, 4)
	assert.Equal(t, "cscs", statuses)
}

func TestWhatLooksOutsideRunsOnceAndSeesTheEarlierItemsAlone(t *testing.T) {
	t.Parallel()
	var r *loopRig
	var seen []int
	count := func() bool {
		entries, _ := os.ReadDir(r.dir)
		seen = append(seen, len(entries))
		return true
	}
	page := t.TempDir() + "/page.j2"
	require.NoError(t, os.WriteFile(page, []byte("{{ item is odd and lookup('count') }}"), 0o600))
	before := []int{0, 1, 2, 3}
	after := []int{1, 2, 3, 4}
	for name, tt := range map[string]struct {
		set  func(*drover.Task)
		want []int
	}{
		"lookup": {func(t *drover.Task) { t.Args["content"] = action.Template("{{ lookup('count') }}") }, before},
		"filter": {func(t *drover.Task) { t.Args["content"] = action.Template("{{ 1 | count }}") }, before},
		"computed": {func(t *drover.Task) {
			t.Args["content"] = action.Compute(func(action.Vars) (any, error) { return count(), nil })
		}, before},
		"env": {func(t *drover.Task) {
			t.Env = map[string]any{"A": action.Compute(func(action.Vars) (any, error) { return count(), nil })}
		}, before},
		"condition": {func(t *drover.Task) { t.When = action.If(func(action.Vars) (bool, error) { return count(), nil }) }, before},
		"built": {func(t *drover.Task) {
			t.Action = action.From(func(action.Vars) (builtin.Copy, error) { return builtin.Copy{Backup: count()}, nil })
		}, before},
		"embedding": {func(t *drover.Task) { t.Action = countingCopy{count: count} }, before},
		"some templates": {func(t *drover.Task) {
			t.Action = builtin.Template{Src: page}
			delete(t.Args, "content")
		}, []int{1, 3}},
		"verdict": {func(t *drover.Task) {
			t.ChangedWhen = action.If(func(action.Vars) (bool, error) { return count(), nil })
		}, after},
		"verdict's variable": {func(t *drover.Task) { t.FailedWhen = action.Expr("item > 0 and not indirect.a") }, after[1:]},
		"verdict's filter":   {func(t *drover.Task) { t.ChangedWhen = action.Expr("[1] | map('count') | first") }, after},
		"label":              {func(t *drover.Task) { t.Loop = &executor.Loop{Label: action.Template("{{ lookup('count') }}")} }, after},
	} {
		r = newLoopRig(t)
		r.runner.Filters = map[string]action.TemplateFunc{"count": func([]any, map[string]any) (any, error) { return count(), nil }}
		r.runner.Lookups = map[string]action.Lookup{
			"count": func(context.Context, action.Vars, []any, map[string]any) ([]any, error) { return []any{count()}, nil },
		}
		seen = nil
		task := numberedFiles()
		task.Vars = map[string]any{"indirect": map[string]any{"a": action.Template("{{ lookup('count') }}")}}
		tt.set(&task)
		statuses, _ := r.loop(task, 4)
		assert.Equal(t, "cccc", statuses, name)
		assert.Equal(t, tt.want, seen, name)
	}
}

// countingCopy has Batches only by embedding.
type countingCopy struct {
	builtin.Copy
	count func() bool
}

func (c countingCopy) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	c.count()
	return c.Copy.Run(ctx, req)
}

func TestAnItemReadsOnTheControllerWhatAnEarlierOneWrote(t *testing.T) {
	t.Parallel()
	previous := "{{ dir }}/{{ item - 1 }}"
	for name, task := range map[string]drover.Task{
		"source":  templated(builtin.Copy{}, "src", previous),
		"lookup":  templated(builtin.Copy{}, "content", "{{ lookup('file', dir ~ '/' ~ (item - 1)) }}"),
		"test":    templated(builtin.Copy{}, "content", "{{ 'new' if (dir ~ '/' ~ (item - 1)) is exists else 'none' }}"),
		"page":    templated(builtin.Template{}, "src", previous),
		"include": templated(builtin.Template{}, "src", "{{ dir }}/page.j2"),
	} {
		for _, exists := range []bool{false, true} {
			r := newLoopRig(t)
			r.write("page.j2", "{% include (item - 1) | string ignore missing %}")
			r.write("-1", "new")
			if exists {
				r.loop(numberedFiles(), 3)
			}
			task.Args["dest"] = action.Template("{{ dir }}/{{ item }}")
			statuses, _ := r.loop(task, 3)
			assert.Equal(t, "ccc", statuses, name)
			assert.Equal(t, "new", r.read("2"), name)
		}
	}
}

func TestAnItemFindsTheFileThatAnEarlierOnePutInItsWay(t *testing.T) {
	t.Parallel()
	for _, made := range []string{"files/", "./files", "alias"} {
		r := newLoopRig(t)
		r.write("part", "old")
		r.write("new", "new")
		r.write("files/.keep", "")
		r.write("templates/page", "{% include 'part' %}")
		r.fileRig.link("alias", "files")
		r.write("site.yml", `
- hosts: all
  gather_facts: false
  tasks:
    - copy: {src: "{{ item.0 }}", dest: "{{ playbook_dir }}/{{ item.1 }}"}
      loop: [[new, `+made+`/part], [part, copied]]
    - template: {src: "{{ item.0 }}", dest: "{{ playbook_dir }}/{{ item.1 }}"}
      loop: [[new, templates/part], [page, rendered]]
`)
		r.play()
		assert.Equal(t, "new new", r.read("copied")+" "+r.read("rendered"), made)
	}
}

func TestLongFilesAreReadAndHeldAFewAtATime(t *testing.T) {
	t.Parallel()
	var longest int
	r := loopRigThrough(t, &meddler{exec: func(_ int, cmd *connection.Cmd, run func() error) error {
		var printed bytes.Buffer
		cmd.Stdout = io.MultiWriter(cmd.Stdout, &printed)
		if input, ok := cmd.Stdin.(*strings.Reader); ok {
			longest = max(longest, input.Len())
		}
		defer func() { longest = max(longest, printed.Len()) }()
		return run()
	}})
	fill := numberedFiles()
	fill.Args["content"] = action.Template("{{ 'a line\n' * (20000 if item else 50000) }}")
	statuses, _ := r.loop(fill, 20)
	assert.Equal(t, strings.Repeat("c", 20), statuses)
	edit := templated(builtin.LineInFile{Line: "last"}, "path", "{{ dir }}/{{ item }}")
	statuses, _ = r.loop(edit, 20)
	assert.Equal(t, strings.Repeat("c", 20), statuses)
	statuses, commands := r.loop(edit, 20)
	assert.Equal(t, strings.Repeat("o", 20), statuses)
	assert.Less(t, commands, 12, "one file that is too long keeps no others apart")
	assert.Less(t, longest, 1100<<10)
	assert.Equal(t, strings.Repeat("a line\n", 20000)+"last\n", r.read("19"))
}

func TestABackupMayReplaceWhatALaterItemHasSeen(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	r.write("a", "one")
	r.write("a.bak", "keep")
	items := []action.ActionPlugin{
		ownAction(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
			if _, err := remote.Stat(ctx, req.Conn, remote.Query{Path: r.at("a")}); err != nil {
				return result.Outcome{}, err
			}
			return result.Outcome{Changed: true}, remote.Apply(ctx, req.Conn, remote.Change{Op: remote.Write, Path: r.at("a"), Backup: r.at("a.bak")})
		}),
		builtin.Copy{Dest: r.at("a.bak"), Content: "keep"},
	}
	statuses, _ := r.loop(drover.Task{Action: oneOf{Actions: items}}, 2)
	assert.Equal(t, "cc", statuses)
	assert.Equal(t, "keep", r.read("a.bak"))
}

func ownAction(run func(ctx context.Context, req *action.Request) (result.Outcome, error)) action.ActionPlugin {
	return action.Define(action.Info{Name: "own"}, func(ctx context.Context, req *action.Request, _ struct{}) (result.Outcome, error) {
		return run(ctx, req)
	})(struct{}{})
}

func TestInterceptorsSeeOneCallAtATime(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	var log []string
	r.runner.Interceptors = []executor.Interceptor{func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		content := c.Action.(builtin.Copy).Content
		if content == "is 1" {
			return result.Outcome{}, fmt.Errorf("refused")
		}
		defer func() { log = append(log, fmt.Sprint(content, r.names("."))) }()
		return next(ctx, c)
	}}
	statuses, _ := r.loop(numberedFiles(), 4)
	assert.Equal(t, "cfcc", statuses)
	assert.Equal(t, []string{"is 0[0]", "is 2[0 2]", "is 3[0 2 3]"}, log)
}

func TestItemsGoTogetherOnlyWhereTheyWouldRunAlike(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	task := templated(builtin.Copy{Content: "x"}, "dest", "{{ dir }}/$NAME-{{ item }}")
	task.Env = map[string]any{"NAME": action.Template("n{{ item // 3 }}")}
	statuses, commands := r.loop(task, 6)
	assert.Equal(t, "cccccc", statuses)
	assert.Equal(t, 4, commands)
	assert.Equal(t, []string{"n0-0", "n0-1", "n0-2", "n1-3", "n1-4", "n1-5"}, r.names("."))

	timed := numberedFiles()
	timed.Timeout = time.Minute
	_, commands = r.loop(timed, 3)
	assert.Equal(t, 6, commands, "each has a timeout of its own")

	// A wrapper keeps them together, unless it may bind each in another way.
	binds := 0
	rebinds := false
	r.runner.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
		if bind := job.Bind; rebinds {
			job.Bind = func(host string, v action.Vars, become *connection.Become) (connection.Binding, error) {
				binds++
				return bind(host, v, become)
			}
		}
		return executor.Default{}.Execute(ctx, job)
	})
	_, commands = r.loop(numberedFiles(), 3)
	assert.Equal(t, 1, commands)
	rebinds = true
	r.loop(numberedFiles(), 3)
	assert.Equal(t, 3, binds)
}

func TestAFailureIsThatOfItsItemAlone(t *testing.T) {
	t.Parallel()
	box := newToolbox(t)
	box.replace("mv", `echo "moving ${3##*/}" >&2; [ "${3##*/}" != 2 ] && exec "$real" "$@"`)
	r := loopRigThrough(t, box)
	rec := r.runLoop(r.runner, numberedFiles(), 5)
	assert.Equal(t, "ccfcc", lettersOf(rec))
	items := drovertest.Events[*result.ItemResult](rec)
	assert.Equal(t, "moving 2 (exit status 1)", items[2].Msg)
	assert.Equal(t, "0644", items[1].Data["mode"])
	assert.Equal(t, []string{"0", "1", "3", "4"}, r.names("."))
}

func TestEditsThatFailAsOneAreMadeOneByOne(t *testing.T) {
	t.Parallel()
	box := newToolbox(t)
	r := loopRigThrough(t, box)
	r.write("one", "")
	box.replace("mv", `! grep -q "line 2" "$2" && exec "$real" "$@"`)
	statuses, _ := r.loop(templated(builtin.LineInFile{Path: r.at("one")}, "line", "line {{ item }}"), 4)
	assert.Equal(t, "ccfc", statuses)
	assert.Equal(t, "line 0\nline 1\nline 3\n", r.read("one"))
}

func TestAnItemsModeDoesNotLeakToTheNext(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	r.write("plain", "")
	task := numberedFiles()
	task.Action = builtin.Copy{}
	task.Args["mode"] = action.Template("{{ '0600' if item is even else omit }}")
	r.loop(task, 4)
	assert.Equal(t, r.stat("plain").Mode, r.stat("3").Mode)
	assert.Equal(t, os.FileMode(0o600), r.stat("2").Mode)
}

func TestAPlaybooksLoopsTravelTogether(t *testing.T) {
	t.Parallel()
	r := newLoopRig(t)
	r.write("site.yml", `
- hosts: all
  gather_facts: false
  vars:
    files: "{{ range(200) | map('string') | list }}"
    previous: "{{ chain.dest | default('none') | basename }}:{{ files | length }}"
  environment: {LANG: C}
  tasks:
    - copy: {dest: "{{ playbook_dir }}/{{ item }}", content: "{{ files | length }}", mode: 0644}
      with_items: "{{ files[:20] }}"
      loop_control: {label: "vars of {{ item | upper }} in {{ groups.all }}", extended: true, index_var: i}
      when: i != 3
      register: wrote
      failed_when: wrote.size != 3
    - assert: {that: "wrote.results | select('changed') | length == 19"}
    - copy: {dest: "{{ playbook_dir }}/chain{{ item }}", content: "{{ previous }}"}
      loop: [0, 1, 2]
      register: chain
`)
	assert.Equal(t, 2+3*2, r.play())
	assert.Equal(t, []string{"none:200", "chain0:200", "chain1:200"}, []string{r.read("chain0"), r.read("chain1"), r.read("chain2")})
}
