package playbook_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

// These tests are of what drover adds to Python plugins. The recorded cases have what it shares with Ansible.

// withPlugins returns a loader whose site.yml has these tasks, beside the plugins in testdata.
func withPlugins(t testing.TB, tasks ...string) *playbook.Loader {
	t.Helper()
	core := testenv.Ansible(t)
	files := tree("site.yml", playOf(tasks...), "files/note", "embedded")
	sources, err := filepath.Glob("testdata/plugins/*/*.py")
	require.NoError(t, err)
	for _, name := range sources {
		source, err := os.ReadFile(name)
		require.NoError(t, err)
		files[strings.TrimPrefix(name, "testdata/plugins/")] = &fstest.MapFile{Data: source}
	}
	return &playbook.Loader{FS: files, Config: playbook.Config{AnsibleCore: core}}
}

func localHosts(count int) (inv inventory.Inventory) {
	for i := range count {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: fmt.Sprint("h", i+1), Dialer: local.Dialer{}})
	}
	return inv
}

func resultsOf(t *testing.T, l *playbook.Loader, runner drover.Runner, inv inventory.Inventory) []*result.TaskResult {
	t.Helper()
	rec, _ := runSite(t, l, runner, inv)
	return drovertest.Events[*result.TaskResult](rec)
}

func TestTroubleInAPluginFailsOnlyItsTask(t *testing.T) {
	for kind, want := range map[string][]string{
		"raise":    {"ValueError: no luck", `trouble.py", line 14, in trouble`},
		"exit":     {"Python has crashed", "with status 3", `trouble.py", line 8 in trouble`},
		"segfault": {"Segmentation fault", `trouble.py", line 10 in trouble`},
		"hang":     {"Python gave no answer for 3s", `trouble.py", line 12 in trouble`},
		"object":   {"Type 'object' is unsupported"},
	} {
		t.Run(kind, func(t *testing.T) {
			l := withPlugins(t,
				`{debug: {msg: "{{ 'print' | trouble }}"}}`,
				`{debug: {msg: "{{ '`+kind+`' | trouble | default(1) }}"}, timeout: 3, ignore_errors: true}`,
				`{debug: {msg: "{{ 'fine' | trouble }}"}}`)
			results := resultsOf(t, l, drover.Runner{}, localHosts(1))
			require.Len(t, results, 3)
			assert.Equal(t, result.Failed, results[1].Status)
			for _, part := range want {
				assert.Contains(t, results[1].Msg, part)
			}
			assert.Equal(t, []string{"print", "fine"}, []string{results[0].Msg, results[2].Msg})
		})
	}
}

func TestPluginTimeoutEndsAHangWithoutATaskTimeout(t *testing.T) {
	l := withPlugins(t, `debug: {msg: "{{ 'hang' | trouble }}"}`)
	l.Config.PluginTimeout = 3 * time.Second
	_, err := runSite(t, l, drover.Runner{}, localHosts(1))
	assert.ErrorContains(t, err, "line 12 in trouble")
}

func TestAPluginThatEndsThePythonOnImportLeavesTheOthersWorking(t *testing.T) {
	l := withPlugins(t, `{fatal: , ignore_errors: true}`, `debug: {msg: "{{ 'fine' | same }}"}`)
	l.FS.(fstest.MapFS)["action_plugins/fatal.py"] = &fstest.MapFile{Data: []byte("import os\nos._exit(4)\n")}
	results := resultsOf(t, l, drover.Runner{}, localHosts(1))
	require.Len(t, results, 2)
	assert.Contains(t, results[0].Msg, `fatal.py", line 2`)
	assert.Equal(t, "fine", results[1].Msg)
}

// waiting returns the target's temporary folder, and the processes, that the action "wait" has written down.
func waiting(t *testing.T, file string) (folder string, pids []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	words := strings.Fields(string(text))
	return words[0], words[1:]
}

func assertEnded(t *testing.T, pids ...string) {
	t.Helper()
	for _, pid := range pids {
		assert.Eventually(t, func() bool {
			argv, _ := os.ReadFile("/proc/" + pid + "/cmdline")
			return len(argv) == 0
		}, 30*time.Second, 20*time.Millisecond)
	}
}

func TestCancellingKillsThePluginAndLeavesNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pids")
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("HOME", temp)
	plays, err := withPlugins(t, "work: {do: wait, pids: "+file+"}").Load(t.Context(), "site.yml")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		defer cancel()
		for _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) && ctx.Err() == nil; _, err = os.Stat(file) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	_, err = new(drover.Runner).Run(ctx, localHosts(1), plays...)
	require.ErrorIs(t, err, context.Canceled)
	folder, pids := waiting(t, file)
	assertEnded(t, pids...)
	assert.NoDirExists(t, folder)
	left, _ := filepath.Glob(filepath.Join(temp, "drover-python-*"))
	assert.Empty(t, left)
}

func TestAnActionThatTimesOutSaysWhereItWas(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	file := filepath.Join(t.TempDir(), "pids")
	l := withPlugins(t, "work: {do: read, name: note}", "{work: {do: wait, pids: "+file+"}, timeout: 3}")
	_, err := runSite(t, l, drover.Runner{}, localHosts(1))
	assert.ErrorContains(t, err, "in do_wait")
	_, pids := waiting(t, file)
	assertEnded(t, pids...)
}

func TestFiftyLookupsRunAtOnceInOneHelper(t *testing.T) {
	l := withPlugins(t, `{debug: {msg: "{{ lookup('meet', '`+t.TempDir()+`', 50) }} {{ 0 | helper_pid }}"}, timeout: 120}`)
	results := resultsOf(t, l, drover.Runner{}, localHosts(50))
	require.Len(t, results, 50)
	for _, res := range results {
		assert.Equal(t, result.OK, res.Status, res.Msg)
		assert.Equal(t, results[0].Msg, res.Msg)
	}
}

func TestALookupThatCallsItselfIsStopped(t *testing.T) {
	l := withPlugins(t, `{debug: {msg: "{{ loop_back }}"}, vars: {loop_back: "{{ lookup('again', 'loop_back') }}"}}`)
	_, err := runSite(t, l, drover.Runner{}, localHosts(1))
	assert.ErrorContains(t, err, "recursive loop detected")
}

func TestTextThatIsNotUTF8CrossesWhole(t *testing.T) {
	l := withPlugins(t, `assert: {that: odd | same == odd}`)
	odd := map[string]any{"\xff": "a\xfe\x00{{ b }}", "\x00": []any{"\x00"}}
	_, err := runSite(t, l, drover.Runner{ExtraVars: map[string]any{"odd": odd}}, localHosts(1))
	assert.NoError(t, err)
}

func TestTheProgramsPluginsBeatThoseInPython(t *testing.T) {
	l := withPlugins(t, `debug: {msg: "{{ 1 | same }}"}`)
	own := func([]any, map[string]any) (any, error) { return "Go", nil }
	results := resultsOf(t, l, drover.Runner{Filters: map[string]playbook.Func{"same": own}}, localHosts(1))
	assert.Equal(t, "Go", results[0].Msg)
}

func TestAPluginReadsEmbeddedFiles(t *testing.T) {
	results := resultsOf(t, withPlugins(t, "work: {do: read, name: note}"), drover.Runner{}, localHosts(1))
	assert.Equal(t, "embedded", results[0].Data["content"])
	assert.Equal(t, "/drover-fs/files/note", results[0].Data["path"])
}

func TestNoLogHidesAllThatAPluginSays(t *testing.T) {
	var out strings.Builder
	l := withPlugins(t,
		`{work: {do: leak, word: "{{ 'hush' * 2 }}"}, no_log: true, ignore_errors: true}`,
		`{debug: {msg: "{{ lookup('again', 'hush' * 2) }}"}, no_log: true}`)
	plays, err := l.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	runner := drover.Runner{Callbacks: []result.Handler{&report.Console{Out: &out, Warnings: &out, Verbosity: 3}}}
	_, err = runner.Run(t.Context(), localHosts(1), plays...)
	require.ErrorIs(t, err, drover.ErrFailed)
	assert.NotContains(t, out.String()+err.Error(), "hushhush")
}

func TestInterceptorsSeeWhatAnActionPluginRuns(t *testing.T) {
	var mu sync.Mutex
	var seen []string
	policy := func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		mu.Lock()
		seen = append(seen, fmt.Sprintf("%T", c.Action))
		mu.Unlock()
		if shell, ok := c.Action.(builtin.Shell); ok && shell.Cmd == "reboot" {
			return result.Outcome{}, errors.New("not allowed")
		}
		return next(ctx, c)
	}
	l := withPlugins(t, "work: {do: module, name: file, args: {path: /tmp/app, state: directory}}", "work: {do: insist}")
	host := drovertest.NewMachine(t, "h1")
	results := resultsOf(t, l, drover.Runner{Interceptors: []executor.Interceptor{policy}}, drovertest.Inventory(host))

	plugin := fmt.Sprintf("%T", python.Module{})
	assert.Equal(t, []string{plugin, "builtin.File", plugin, "builtin.Shell"}, seen)
	require.Len(t, results, 2)
	assert.Equal(t, result.Changed, results[0].Status)
	// The plugin has caught the refusal.
	assert.Equal(t, result.Failed, results[1].Status)
	assert.Equal(t, "not allowed", results[1].Msg)
}

func TestWhatAnInterceptorChoseHoldsForThePluginsCalls(t *testing.T) {
	elsewhere := drovertest.NewMachine(t, "elsewhere")
	redirect := func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		if _, isPlugin := c.Action.(python.Module); isPlugin {
			c.Target.Dialer = elsewhere
		}
		return next(ctx, c)
	}
	host := drovertest.NewMachine(t, "h1")
	l := withPlugins(t, "work: {do: module, name: file, args: {path: /tmp/app, state: directory}}")
	_, err := runSite(t, l, drover.Runner{Interceptors: []executor.Interceptor{redirect}}, drovertest.Inventory(host))
	require.NoError(t, err)
	assert.Empty(t, host.Changes())
	assert.Len(t, elsewhere.Changes(), 1)
}

func TestPluginsLetAFakeClockAdvance(t *testing.T) {
	l := withPlugins(t, `debug: {msg: "{{ 1 | same }}"}`, "pause: {minutes: 90}", `debug: {msg: "{{ 2 | same }}"}`)
	synctest.Test(t, func(t *testing.T) {
		_, err := runOnFake(t, l)
		assert.NoError(t, err)
	})
}

func TestAnActionCannotBringAConnectionPlugin(t *testing.T) {
	_, err := runSite(t, withPlugins(t, "work: {do: connect}"), drover.Runner{}, localHosts(1))
	assert.ErrorContains(t, err, "the connection plugin 'local'")
}

func TestAnActionPluginOverOpenSSHWithBecome(t *testing.T) {
	l := withPlugins(t, "{work: {do: who}, become: true, become_user: app}", "work: {do: who}")
	server := testenv.SSHD(t, testenv.Options{Users: []testenv.User{{Name: "app"}}})
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "h1", Vars: map[string]any{
		"ansible_host": server.Host, "ansible_port": server.Port, "ansible_user": server.User,
		"ansible_ssh_private_key_file": server.KeyFile,
		"ansible_ssh_common_args":      "-F none -o UserKnownHostsFile=" + server.KnownHostsFile,
	}}}}
	results := resultsOf(t, l, drover.Runner{}, inv)
	require.Len(t, results, 2)
	for i, user := range []string{"app", server.User} {
		assert.Equal(t, []any{user, "sent"}, results[i].Data["task"], results[i].Msg)
		assert.Equal(t, []any{server.User}, results[i].Data["login"])
		assert.NoFileExists(t, results[i].Data["note"].(string))
	}

	require.NoError(t, server.Close())
	results = resultsOf(t, l, drover.Runner{}, inv)
	assert.Equal(t, result.Unreachable, results[0].Status)
}

func TestNeedsSaysWhatNeedsPythonOnTheController(t *testing.T) {
	l := withPlugins(t, `work: {a: "{{ 1 | same }} {{ lookup('again') }} {{ lookup('broken') }} {{ 1 | community.general.from_csv }}"}`)
	l.FS.(fstest.MapFS)["lookup_plugins/broken.py"] = &fstest.MapFile{Data: []byte("import no_such_package")}
	needs, err := l.Needs(t.Context(), "site.yml")
	require.NoError(t, err)
	got := map[string]playbook.Support{}
	for _, need := range needs {
		got[need.Name] = need.Support
	}
	assert.Equal(t, map[string]playbook.Support{
		"work": playbook.Controller, "same": playbook.Controller, "again": playbook.Controller,
		"community.general.from_csv": playbook.Controller, "broken": playbook.Missing,
	}, got)
}

// BenchmarkPythonPlugins times one call, after the helper has started. A task of a lookup or an action includes its fork.
func BenchmarkPythonPlugins(b *testing.B) {
	for name, task := range map[string]string{
		"filter": `{debug: {msg: "{{ 'a' | same }}"}}`,
		"lookup": `{debug: {msg: "{{ lookup('again', 'inventory_hostname') }}"}}`,
		"action": `{work: {do: read, name: note}}`,
		"none":   `{debug: {msg: "{{ 'a' | upper }}"}}`,
	} {
		b.Run(name, func(b *testing.B) {
			plays, err := withPlugins(b, task).Load(b.Context(), "site.yml")
			require.NoError(b, err)
			first := plays[0].Tasks[0]
			for range b.N {
				plays[0].Tasks = append(plays[0].Tasks, first)
			}
			var warm sync.Once
			timer := func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
				defer warm.Do(b.ResetTimer)
				return next(ctx, c)
			}
			_, err = (&drover.Runner{Interceptors: []executor.Interceptor{timer}}).Run(b.Context(), localHosts(1), plays...)
			require.NoError(b, err)
		})
	}
}

func TestALookupThatCannotBeImportedIsNoErrorToIgnore(t *testing.T) {
	l := withPlugins(t, `debug: {msg: "{{ lookup('broken', errors='ignore') }}"}`)
	l.FS.(fstest.MapFS)["lookup_plugins/broken.py"] = &fstest.MapFile{Data: []byte("import no_such_package")}
	_, err := runSite(t, l, drover.Runner{}, localHosts(1))
	assert.ErrorContains(t, err, "No module named 'no_such_package'")
}

func TestTheHelperForksLongAfterItsLastDeadline(t *testing.T) {
	l := withPlugins(t,
		`debug: {msg: "{{ 1 | same }}"}`,
		`{debug: {msg: "{{ lookup('again', 'playbook_dir') }}"}, timeout: 2}`,
		"pause: {seconds: 3}",
		`debug: {msg: "{{ lookup('again', 'playbook_dir') }}"}`)
	_, err := runSite(t, l, drover.Runner{}, localHosts(1))
	assert.NoError(t, err)
}

func TestAPluginTransfersFilesToASimulatedMachine(t *testing.T) {
	plays, err := withPlugins(t, "work: {do: send, dest: /tmp/note}").Load(t.Context(), "site.yml")
	require.NoError(t, err)
	host := drovertest.NewMachine(t, "h1")
	drovertest.TestPlays(t, nil, drovertest.Inventory(host), plays...)
	sent, _ := host.ReadFile("/tmp/note")
	assert.Equal(t, "sent", sent)
}

func TestWhatAnIncludedRoleBringsIsItsRunsAlone(t *testing.T) {
	l := withPlugins(t, `assert: {that: "'a' | upper == 'A'"}`, "include_role: {name: late}", `assert: {that: "'a' | upper == {'join': 'a'}"}`)
	l.FS.(fstest.MapFS)["roles/late/filter_plugins/a.py"] = &fstest.MapFile{Data: []byte(upperFilter)}
	plays, err := l.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	for range 2 {
		_, err := new(drover.Runner).Run(t.Context(), localHosts(1), plays...)
		require.NoError(t, err)
	}
}

func TestAPluginWhoseCommandIsKeptInCheckModePredictsNothing(t *testing.T) {
	predict := func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		c.Request.Check = true
		return next(ctx, c)
	}
	runner := drover.Runner{Check: true, Interceptors: []executor.Interceptor{predict}}
	results := resultsOf(t, withPlugins(t, "work: {do: insist}"), runner, drovertest.Inventory(drovertest.NewHost(t, "h1")))
	require.Len(t, results, 1)
	assert.Equal(t, result.Skipped, results[0].Status)
	assert.True(t, results[0].Prediction.Unknown)
}

func TestAHostsTextIsNoTemplateOnAnOlderAnsible(t *testing.T) {
	l := withPlugins(t, `assert: {that: ["query('render', a, b, c) == [a, '{' ~ '{1+1}}', c]"]}`)
	l.Config.AnsibleCore = "/usr"
	given := map[string]any{"a": "[%1+1%]", "b": "{ {1+1} }", "c": "inventory_hostname"}
	_, err := runSite(t, l, drover.Runner{ExtraVars: given}, localHosts(1))
	assert.NoError(t, err)
}

func TestAnAnswerThatAPluginHasStoppedWaitingForIsDropped(t *testing.T) {
	results := resultsOf(t, withPlugins(t, "work: {do: give_up}"), drover.Runner{}, localHosts(1))
	assert.Equal(t, "second\n", results[0].Data["stdout"], results[0].Msg)
}

func TestWhatALookupOpensOnImportIsItsTasksOwn(t *testing.T) {
	check := `assert: {that: "lookup('opened') == 'from'"}`
	_, err := runSite(t, withPlugins(t, check, check), drover.Runner{}, localHosts(2))
	assert.NoError(t, err)
}
