package invoke_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

const whichProcess = "out['server'] = os.getppid()"

func (h *host) server() any { return h.ok(h.code(whichProcess))["server"] }

func alive(pid any) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%v/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func eventuallyGone(t *testing.T, pids ...any) {
	for _, pid := range pids {
		assert.Eventually(t, func() bool { return !alive(pid) }, 10*time.Second, 10*time.Millisecond, "process %v", pid)
	}
}

func TestArgumentsAndResults(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		data := map[string]any{"text": awkward, "big": strings.Repeat("x", 3<<20), "list": []any{1, 2.5, nil, true}}
		task := h.Module("evaluate", map[string]any{"data": data, "secret": "hunter2", "code": `
module.warn('careful')
module.deprecate('old', version='99.0', collection_name='a.b')
print('noise before')
out.update(data=module.params['data'], said='is ' + module.params['secret'], changed=True, env=os.environ['GIVEN'],
    modes=[module.check_mode, module._diff], diff=dict(before='a', after='b'), ansible_facts=dict(learned='{{ 1 }}'),
    argv=open('/proc/self/cmdline').read())`})
		task.Check, task.Diff, task.Env = executor.On, executor.On, map[string]any{"GIVEN": awkward}
		var events drovertest.Recorder
		h.Runner.Callbacks = []result.Handler{&events}
		results := h.RunAll(t.Context(), task, drover.Task{Action: builtin.Debug{}, Args: map[string]any{"msg": drover.Expr("learned")}})

		require.Len(t, results, 2, "%v", results[0].Msg)
		got := results[0].Data
		assert.Equal(t, []any{result.Changed, "python"}, []any{results[0].Status, results[0].Via})
		assert.True(t, assert.ObjectsAreEqual(data, got["data"]), "the arguments come back as they went")
		assert.Equal(t, []any{awkward, "is ********", []any{true, true}}, []any{got["env"], got["said"], got["modes"]})
		assert.NotContains(t, got["argv"], "GIVEN")
		assert.Equal(t, []string{"careful", "Deprecated: old"}, h.Warnings)
		assert.Equal(t, "b", drovertest.Events[*result.FileDiff](&events)[0].After)
		assert.Equal(t, "{{ 1 }}", results[1].Msg)
	})
}

func TestNoLogAndUnsupportedCheckMode(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		task := h.code("assert module.no_log; out['said'] = 'hunter2'")
		task.NoLog = true
		assert.NotContains(t, fmt.Sprint(h.ok(task)), "hunter2")

		task = h.Module("tempfile", map[string]any{"path": "/nowhere"})
		task.Check = executor.On
		assert.Equal(t, result.Skipped, h.run(task).Status)
	})
}

func TestModulesShareAProcessButNoState(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		const look = whichProcess + "; out['state'] = [os.getcwd(), os.environ.get('LEAK'), hasattr(os, 'leak'), os.umask(0), time.tzname[0], len(os.listdir('/proc/self/fd'))]"
		before := h.ok(h.code(look))
		spoil := h.code("assert time.tzname[0] == 'XYZ'; os.chdir('/'); os.leak = 1; os.umask(0o777); module.warn('once')")
		spoil.Env = map[string]any{"LEAK": "1", "TZ": "XYZ3"}
		h.ok(spoil)
		assert.Equal(t, before, h.ok(h.code(look)))

		h.RunAll(t.Context(), drover.Task{Action: builtin.Meta{Do: result.ResetConnection}})
		eventuallyGone(t, before["server"])
		last := h.server()
		require.NoError(t, h.Pool.Close())
		assert.False(t, alive(last))
	})
}

func TestLaterRunsFindAModulesOwnPatternsAndCodecsReady(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		// evaluate.py spells out "raw", and not "hunter2".
		const use = `import re
out['ready'] = [key[1] for key in re._cache if key[1] in ('raw', 'hunter2')] + ['encodings.cp437' in sys.modules]
re.compile('raw'), re.compile('hunter2'), 'x'.encode('cp437')`
		assert.Equal(t, []any{false}, h.ok(h.code(use))["ready"])
		for range 2 {
			assert.Equal(t, []any{"raw", true}, h.ok(h.code(use))["ready"])
		}
	})
}

func TestBadEndings(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		server := h.server()
		crash := h.run(h.code("raise ValueError('boom')"))
		assert.Equal(t, "Task failed: Module failed: boom", crash.Msg)
		assert.Contains(t, crash.Data["exception"], `exec(module.params["code"])`)
		assert.Contains(t, h.fails(h.code("import ansible.module_utils.absent")), "on the controller: install it there")
		quoting := h.run(h.Module("evaluate", map[string]any{"secret": "hunter2\\", "code": "int(module.params['secret'])"}))
		assert.Contains(t, quoting.Msg, "invalid literal")
		assert.NotContains(t, fmt.Sprint(quoting.Msg, quoting.Data), "hunter2")
		assert.Equal(t, "no", h.fails(h.code("module.fail_json(msg='no')")))
		for code, want := range map[string][]any{
			"os.kill(os.getpid(), 9)":         {137, "", ""},
			"print('{oops'); sys.exit('bye')": {1, "{oops\n", "bye\n"},
			"os._exit(0)":                     {0, "", ""},
		} {
			r := h.run(h.code(code))
			assert.Equal(t, result.Failed, r.Status)
			assert.Equal(t, want, []any{r.Data["rc"], r.Data["module_stdout"], r.Data["module_stderr"]}, code)
		}
		h.ok(h.code("import atexit; atexit.register(print, 'trailing')"))
		assert.Contains(t, h.Warnings[len(h.Warnings)-1], "junk after the JSON data")
		assert.Equal(t, server, h.server(), "no failure costs the process")

		assert.Contains(t, h.fails(h.code("os.kill(os.getppid(), 9)")), "ended while a module ran")
		assert.NotEqual(t, server, h.server())
	})
}

func TestAModuleEndsAsInPython(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		file := filepath.Join(t.TempDir(), "unclosed")
		data := h.ok(h.code(fmt.Sprintf(`f = open(%q, 'w'); f.write('kept')
out.update(tmp=module.tmpdir, input=sys.stdin.read(), daemon=subprocess.Popen(['sleep', '60']).pid)`, file)))
		daemon, err := os.FindProcess(data["daemon"].(int))
		require.NoError(t, err)
		defer func() { assert.NoError(t, daemon.Kill()) }()
		written, _ := os.ReadFile(file)
		assert.Equal(t, "kept", string(written))
		assert.Empty(t, data["input"])
		assert.Contains(t, data["tmp"], h.Vars["ansible_remote_tmp"])
		assert.NoDirExists(t, data["tmp"].(string))
		require.NoError(t, h.Pool.Close())
		assert.True(t, alive(daemon.Pid), "what a finished module started is left alone")
	})
}

// stubborn starts children that ignore TERM, leave the session or are orphaned, and writes the ids to a file.
const stubborn = `
import signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
pids = [os.getpid(), subprocess.Popen(['sleep', '60'], start_new_session=True).pid,
        int(subprocess.check_output('sleep 60 >/dev/null & echo $!', shell=True))]
with open(%[1]q + '.tmp', 'w') as f: f.write(' '.join(map(str, pids)))
os.rename(%[1]q + '.tmp', %[1]q)
time.sleep(60)`

func awaitPids(t *testing.T, file string) (pids []any) {
	assert.Eventually(t, func() bool { _, err := os.Stat(file); return err == nil }, time.Minute, 10*time.Millisecond)
	text, _ := os.ReadFile(file)
	for pid := range strings.FieldsSeq(string(text)) {
		pids = append(pids, pid)
	}
	assert.Len(t, pids, 3)
	return pids
}

func TestStoppingKillsTheTree(t *testing.T) {
	t.Parallel()
	h := newHost(t, testenv.Ansible(t))
	server := h.server()
	interrupt := func(stop func(cancel func())) (result.Status, []any) {
		file := filepath.Join(t.TempDir(), "pids")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var pids []any
		var waiting sync.WaitGroup
		waiting.Go(func() { pids = awaitPids(t, file); stop(cancel) })
		results := h.RunAll(ctx, h.code(fmt.Sprintf(stubborn, file)))
		waiting.Wait()
		return results[0].Status, pids
	}

	status, pids := interrupt(func(cancel func()) { cancel() })
	assert.Equal(t, result.Cancelled, status)
	eventuallyGone(t, pids...)

	slow := h.code("time.sleep(60)")
	slow.Timeout = 200 * time.Millisecond
	assert.Contains(t, h.fails(slow), "Timed out")
	assert.Equal(t, server, h.server())

	status, pids = interrupt(func(func()) { assert.NoError(t, h.Pool.Close()) })
	assert.Equal(t, result.Unreachable, status)
	eventuallyGone(t, append(pids, server)...)
}

func TestConcurrentRunsInOneProcess(t *testing.T) {
	t.Parallel()
	h := newHost(t, testenv.Ansible(t))
	inv := inventory.Inventory{Hosts: []inventory.Host{h.Host}}
	for i := range 8 {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: fmt.Sprint("web", i), Dialer: local.Dialer{}, Vars: map[string]any{"ansible_python_interpreter": "/not/the/delegates"}})
	}
	// Each waits for all the others, which needs them to run at once.
	task := h.Module("evaluate", map[string]any{"data": drover.Expr("inventory_hostname"), "code": fmt.Sprintf(`
os.mkdir(%[1]q + '/' + module.params['data'])
while len(os.listdir(%[1]q)) < 8: time.sleep(0.01)
out['name'] = module.params['data']; `, t.TempDir()) + whichProcess})
	task.DelegateTo, task.Timeout = h.Name, time.Minute
	var events drovertest.Recorder
	h.Runner.Callbacks = append(pyhost.Logging(t), &events)
	_, err := h.Runner.Run(t.Context(), inv, drover.Play{Hosts: "web*", Tasks: []drover.Task{task}})
	require.NoError(t, err)
	for _, r := range drovertest.Events[*result.TaskResult](&events) {
		assert.Equal(t, []any{r.Host, h.server()}, []any{r.Data["name"], r.Data["server"]})
	}
}

func TestAsyncOutlivesTheLogin(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		gate := filepath.Join(t.TempDir(), "gate")
		task := h.code(fmt.Sprintf("while not os.path.exists(%q): time.sleep(0.01)\nout.update(changed=True, env=os.environ['GIVEN'], ifs=os.environ['IFS'])", gate))
		task.Async, task.Env = &executor.Async{Limit: time.Minute}, map[string]any{"GIVEN": awkward, "IFS": ":"}
		id := h.ok(task)["ansible_job_id"].(string)
		h.RunAll(t.Context(), drover.Task{Action: builtin.Meta{Do: result.ResetConnection}})
		require.NoError(t, os.WriteFile(gate, nil, 0o600))
		data := h.ok(drover.Task{
			Action: builtin.AsyncStatus{JobID: id}, Register: "job",
			Retry: &executor.Retry{Until: drover.Expr("job.finished"), Retries: 600, Delay: 50 * time.Millisecond},
		})
		assert.Equal(t, []any{true, awkward, ":"}, []any{data["changed"], data["env"], data["ifs"]})
	})
}

func TestRespawn(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		task := h.code(`
if not respawn.has_respawned():
    respawn.respawn_module(respawn.probe_interpreters_for_module(['/absent', '` + pyhost.DebianPython + `'], 'json'))
out.update(python=sys.executable, respawned=respawn.has_respawned())`)
		for _, async := range []*executor.Async{nil, {Limit: time.Minute, Poll: 100 * time.Millisecond}} {
			task.Async = async
			data := h.ok(task)
			assert.Equal(t, []any{pyhost.DebianPython, true}, []any{data["python"], data["respawned"]})
		}
	})
}

func TestInterpreters(t *testing.T) {
	t.Parallel()
	h := newHost(t, debian(t))
	results := h.RunAll(t.Context(), h.Module("ping", nil), drover.Task{Action: builtin.Debug{}, Args: map[string]any{"msg": drover.Expr("discovered_interpreter_python")}})
	assert.Equal(t, pyhost.DebianPython, results[1].Msg)

	dir := t.TempDir()
	for interpreter, want := range map[string]string{
		"/no/python": "the interpreter /no/python was not found on the target",
		pyhost.Write(t, dir, "broken", "#!/bin/sh\necho bad install >&2; exit 3"):        "Python did not start on the target (exit status 3): bad install",
		pyhost.Write(t, dir, "liar", "#!/bin/sh\necho drover-python nonsense; sleep 60"): "not a reply",
	} {
		h.Vars["ansible_python_interpreter"] = interpreter
		assert.Contains(t, h.fails(h.Module("ping", nil)), want)
	}

	h.Vars["ansible_python_interpreter"] = "/usr/bin/env WRAPPED=1 " + pyhost.Write(t, dir, "chatty", "#!/bin/sh\nprintf 'Welcome\\n{'; exec "+pyhost.DebianPython+` "$@"`)
	assert.Equal(t, "1", h.ok(h.code("out['wrapped'] = os.environ['WRAPPED']"))["wrapped"])

	pyhost.Write(t, dir, "json.py", "raise SystemExit('imported from the working directory')")
	h.Dialer = local.Dialer{Dir: dir}
	assert.Equal(t, dir, h.ok(h.code("out['dir'] = os.getcwd()"))["dir"])
}

func TestTheFallbackListReplacesTheSearch(t *testing.T) {
	t.Parallel()
	h := newHost(t, debian(t))
	h.ok(h.Module("ping", nil))

	listed := filepath.Join(t.TempDir(), "listed")
	require.NoError(t, os.Symlink(pyhost.DebianPython, listed))
	h.Vars["ansible_interpreter_python_fallback"] = []any{"/no/python", listed}
	assert.Equal(t, listed, h.ok(h.code("import sys; out['python'] = sys.executable"))["python"])
}

func TestPackagesInstalledMeanwhileAreSeen(t *testing.T) {
	t.Parallel()
	h := newHost(t, debian(t))
	home, extra := t.TempDir(), t.TempDir()
	pyhost.Write(t, extra, "fresh.py", "name = 'fresh'")
	task := h.code("import fresh; out['name'] = fresh.name")
	task.Env = map[string]any{"PYTHONUSERBASE": home}
	assert.Contains(t, h.fails(task), "No module named 'fresh'")

	locate := h.code("import site; out['site'] = site.getusersitepackages()")
	locate.Env = task.Env
	pyhost.Write(t, h.ok(locate)["site"].(string), "extra.pth", extra+"\n")
	assert.Equal(t, "fresh", h.ok(task)["name"])

	var servers []any
	for i := range 5 {
		varied := h.code(whichProcess)
		varied.Env = map[string]any{"PYTHONPATH": fmt.Sprint("/opt/", i)}
		servers = append(servers, h.ok(varied)["server"])
	}
	eventuallyGone(t, servers[:2]...)
}

func TestEachLibraryHasItsOwnUtils(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		const main = "from ansible.module_utils.basic import AnsibleModule\nfrom ansible.module_utils import helper, splitter\n" +
			"AnsibleModule({}).exit_json(said=[helper.name, getattr(splitter, 'name', 'core')])"
		for _, want := range [][]any{{"one", "core"}, {"two", "mine"}, {"three", "core"}} {
			dir := t.TempDir()
			pyhost.Write(t, dir, "library/which.py", main)
			pyhost.Write(t, dir, "utils/helper.py", fmt.Sprintf("name = %q", want[0]))
			if want[1] == "mine" {
				pyhost.Write(t, dir, "utils/splitter.py", "name = 'mine'")
			}
			h.Library = &python.Library{AnsibleCore: h.Library.AnsibleCore, Modules: []string{dir + "/library"}, ModuleUtils: []string{dir + "/utils"}}
			assert.Equal(t, want, h.ok(h.Module("which", nil))["said"])
		}
	})
}

func TestModuleUtilsThatRefuseThePython(t *testing.T) {
	h, site := newHost(t, debian(t)), t.TempDir()
	t.Parallel()
	h.Library.AnsibleCore = site
	pyhost.Write(t, site, "ansible/release.py", "__version__ = '2.14.0'")
	pyhost.Write(t, site, "ansible/module_utils/basic.py", `print('{"failed": true, "msg": "too old"}'); raise SystemExit(1)`)
	pyhost.Write(t, site, "ansible/config/ansible_builtin_runtime.yml", "")
	assert.Equal(t, "too old", h.fails(h.code("")))
	pyhost.Write(t, site, "ansible/module_utils/basic.py", "syntax of the future")
	assert.Contains(t, h.fails(h.code("")), "which may be too old for it")
}

func TestBuiltinsWithAControllerSide(t *testing.T) {
	withEachCore(t, func(t *testing.T, h *host) {
		assert.Equal(t, "2", h.ok(h.Module("shell", map[string]any{"cmd": "echo $((1 + 1))"}))["stdout"])
		facts := h.ok(h.Module("gather_facts", map[string]any{"gather_subset": "!all,!min,pkg_mgr"}))["ansible_facts"]
		assert.Equal(t, "apt", facts.(map[string]any)["ansible_pkg_mgr"])
		assert.Contains(t, h.fails(h.Module("package", map[string]any{"bogus": 1})), "Unsupported parameters for (package) module: bogus. Supported parameters include: allow_change_held_packages")
		assert.Contains(t, h.fails(h.Module("template", nil)), "template is an action plugin")
		assert.Contains(t, h.fails(h.Module("ansible.posix.synchronize", nil)), "action plugin written in Python")
	})
}

// plainBinder lends connections that keep nothing.
type plainBinder struct{ connection.Binder }

func (b plainBinder) Bind(t connection.Target) connection.Binding {
	return struct{ connection.Binding }{b.Binder.Bind(t)}
}

func TestWithoutAKeeper(t *testing.T) {
	t.Parallel()
	h := newHost(t, debian(t))
	h.Runner.Connections = plainBinder{h.Pool}
	assert.False(t, alive(h.server()))
}

func TestRoundTripsAndLostLinks(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{Users: []testenv.User{{Name: "app"}}})
	relay := testenv.NewRelay(t, server.Addr())
	h := newHost(t, debian(t))
	dialer := server.Dialer()
	dialer.Port = relay.Port
	h.Dialer, h.Vars = dialer, nil
	asApp := h.code("import getpass; out['user'] = getpass.getuser()")
	asApp.Become = &connection.Become{User: "app"}
	assert.Equal(t, "app", h.ok(asApp)["user"])
	h.ok(h.Module("ping", nil))

	// The target's heartbeats and window updates can add to one count, but never take from it.
	relay.SetRoundTrip(40 * time.Millisecond)
	fewest := func(tasks ...drover.Task) int {
		least := 1000
		for _, task := range tasks {
			before := relay.RoundTrips()
			h.ok(task)
			least = min(least, relay.RoundTrips()-before)
		}
		return least
	}
	ping := h.Module("ping", nil)
	assert.Equal(t, 1, fewest(ping, ping, ping), "a warm module")
	assert.Equal(t, 1, fewest(asApp, asApp, asApp), "a warm module under become")
	assert.Equal(t, 1, fewest(h.Module("stat", map[string]any{"path": "/"}), h.Module("slurp", map[string]any{"src": "/etc/passwd"}),
		h.Module("getent", map[string]any{"database": "passwd"})), "a module's first use")
	assert.Equal(t, 1, server.Logins())

	relay.SetRoundTrip(0)
	file := filepath.Join(server.Home, "pids")
	var cutting sync.WaitGroup
	cutting.Go(func() { awaitPids(t, file); relay.Cut() })
	assert.Equal(t, result.Unreachable, h.run(h.code(fmt.Sprintf(stubborn, file))).Status)
	cutting.Wait()
	// The server has process ids of its own, so it is asked.
	assert.Eventually(t, func() bool {
		look := fmt.Sprintf("out['left'] = [p for p in open(%q).read().split() if os.path.exists('/proc/%%s/cwd' %% p)]", file)
		return len(h.ok(h.code(look))["left"].([]any)) == 0
	}, 20*time.Second, 200*time.Millisecond, "a lost link ends the module's tree")
}

func TestOverOtherConnections(t *testing.T) {
	machine := testenv.NewMachine(t, testenv.MachineOptions{Setup: `useradd -m ops; echo ops:secret | chpasswd
printf 'Defaults requiretty, log_input, log_output\nops ALL=(ALL) ALL\n' >/etc/sudoers.d/ops`})
	ops := machine.SSHDialer()
	ops.User = "ops"
	for name, way := range map[string]connection.Target{
		"lxc-attach":           {Dialer: machine.Dialer()},
		"sudo with requiretty": {Dialer: ops, Become: &connection.Become{Password: "secret"}},
		"sudo su -":            {Dialer: ops, Become: &connection.Become{Method: "su", Exe: "sudo su -", Password: "secret"}},
		"su":                   {Dialer: machine.SSHDialer(), Become: &connection.Become{Method: "su", User: "ops"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, testenv.Ansible(t))
			h.Dialer, h.Vars = way.Dialer, nil
			task := h.Module("evaluate", map[string]any{"data": awkward, "code": whichProcess + "; out['data'] = module.params['data'] * 9999"})
			task.Become = way.Become
			first := h.ok(task)
			assert.Equal(t, strings.Repeat(awkward, 9999), first["data"])
			assert.Equal(t, first["server"], h.ok(task)["server"])
		})
	}
}

func BenchmarkWarmModule(b *testing.B) {
	for name, core := range map[string]string{"2.20": testenv.Ansible(b), "2.14": debian(b)} {
		b.Run(name, func(b *testing.B) {
			h := newHost(b, core)
			tasks := make([]drover.Task, b.N)
			for i := range tasks {
				tasks[i] = h.Module("ping", nil)
			}
			h.ok(tasks[0])
			b.ResetTimer()
			require.Len(b, h.RunAll(b.Context(), tasks...), b.N)
		})
	}
}
