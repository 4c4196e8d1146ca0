package drovertest_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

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
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// complaints is a test that keeps the errors with which fakes fail it.
type complaints struct {
	testing.TB
	mu    sync.Mutex
	texts []string
}

func (c *complaints) Error(args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.texts = append(c.texts, fmt.Sprint(args...))
}

func (c *complaints) only(t *testing.T) string {
	t.Helper()
	require.Len(t, c.texts, 1)
	return c.texts[0]
}

// runText runs a playbook, and returns the result of its last task.
func runText(t *testing.T, l playbook.Loader, runner drover.Runner, inv inventory.Inventory, text string) *result.TaskResult {
	t.Helper()
	files, _ := l.FS.(fstest.MapFS)
	if files == nil {
		files = fstest.MapFS{}
	}
	files["site.yml"] = &fstest.MapFile{Data: []byte(text)}
	l.FS = files
	plays, err := l.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	return lastResult(t, runner, inv, plays...)
}

func lastResult(t *testing.T, runner drover.Runner, inv inventory.Inventory, plays ...drover.Play) *result.TaskResult {
	t.Helper()
	var rec drovertest.Recorder
	runner.Callbacks = []result.Handler{&rec}
	_, err := runner.Run(t.Context(), inv, plays...)
	results := drovertest.Events[*result.TaskResult](&rec)
	require.NotEmpty(t, results, "the run ended with %v", err)
	return results[len(results)-1]
}

func onWeb(tasks string) string { return "- {hosts: web, gather_facts: false, tasks: [" + tasks + "]}" }

// waysToFake has the ways to put a fake named web in an inventory.
var waysToFake = map[string]func(*testing.T, *drovertest.Host) (playbook.Loader, inventory.Inventory){
	"Inventory": func(_ *testing.T, web *drovertest.Host) (playbook.Loader, inventory.Inventory) {
		return playbook.Loader{}, drovertest.Inventory(web)
	},
	"by hand": func(_ *testing.T, web *drovertest.Host) (playbook.Loader, inventory.Inventory) {
		return playbook.Loader{}, inventory.Inventory{Hosts: []inventory.Host{{Name: "web", Dialer: web}}}
	},
	"loaded": func(t *testing.T, web *drovertest.Host) (playbook.Loader, inventory.Inventory) {
		l, inv := loadInventory(t, "web", nil)
		inv.Hosts[0].Dialer = web
		return l, inv
	},
	"a connector": func(t *testing.T, web *drovertest.Host) (playbook.Loader, inventory.Inventory) {
		return loadInventory(t, "web ansible_connection=fake", map[string]playbook.Connector{"fake": connectorTo(web)})
	},
	"a connector for ssh": func(t *testing.T, web *drovertest.Host) (playbook.Loader, inventory.Inventory) {
		return loadInventory(t, "web", map[string]playbook.Connector{"ssh": connectorTo(web)})
	},
}

func connectorTo(h *drovertest.Host) playbook.Connector {
	return func(string, action.Vars) (connection.Dialer, error) { return h, nil }
}

func loadInventory(t *testing.T, text string, connectors map[string]playbook.Connector) (playbook.Loader, inventory.Inventory) {
	l := playbook.Loader{FS: fstest.MapFS{"hosts.ini": {Data: []byte(text)}}, Connections: connectors}
	inv, err := l.Inventory(t.Context(), "hosts.ini")
	require.NoError(t, err)
	return l, inv
}

// controllerPlaybooks each run TOUCH on the controller.
var controllerPlaybooks = []string{
	onWeb("{command: TOUCH, delegate_to: localhost}"),
	onWeb("{command: TOUCH, delegate_to: 127.0.0.1}"),
	onWeb("{command: TOUCH, delegate_to: '::1'}"),
	onWeb("{command: TOUCH, delegate_to: localhost, delegate_facts: true, become: true}"),
	onWeb("{command: TOUCH, delegate_to: localhost, async: 10, poll: 1}"),
	onWeb("{local_action: command TOUCH}"),
	onWeb("{command: TOUCH, connection: local}"),
	onWeb("{command: TOUCH, connection: ansible.builtin.local}"),
	onWeb("{command: TOUCH, vars: {ansible_connection: local}}"),
	onWeb("{add_host: {name: new, ansible_connection: local}}, {command: TOUCH, delegate_to: new}"),
	onWeb("{set_fact: {ansible_connection: local}}, {command: TOUCH}"),
	"- {hosts: web, gather_facts: false, connection: local, tasks: [command: TOUCH]}",
	"- {hosts: web, gather_facts: false, vars: {ansible_connection: local}, tasks: [command: TOUCH]}",
	"- {hosts: localhost, tasks: [command: TOUCH]}",
	"- {hosts: 127.0.0.1, tasks: [command: TOUCH]}",
}

func TestTheControllerAmongFakesIsAFake(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "marker")
	for way, build := range waysToFake {
		for _, text := range controllerPlaybooks {
			if way == "a connector" && strings.Contains(text, " connection:") {
				continue // The host's variable beats the keyword.
			}
			if strings.HasPrefix(way, "a connector") && !strings.Contains(text, "hosts: web") {
				continue // No task has shown yet what the connector returns.
			}
			t.Run(way+"/"+text, func(t *testing.T) {
				text := strings.ReplaceAll(text, "TOUCH", "touch "+marker)
				synctest.Test(t, func(t *testing.T) {
					test := &complaints{TB: t}
					web := drovertest.NewHost(test, "web")
					l, inv := build(t, web)
					assert.Equal(t, result.Failed, runText(t, l, drover.Runner{}, inv, text).Status)
					assert.Regexp(t, `host localhost.*inv.Localhost = drovertest.NewMachine.*local.Dialer`, test.only(t))

					controller := drovertest.NewHost(t, "controller", drovertest.Rule{Command: "touch *"})
					inv.Localhost = controller
					assert.Equal(t, result.Changed, runText(t, l, drover.Runner{}, inv, text).Status)
					assert.Equal(t, []string{"touch " + marker}, controller.Commands())
					assert.Empty(t, web.Commands())
				})
				assert.NoFileExists(t, marker)
			})
		}
	}
}

func TestALocalConnectionInTheInventoryOrExtraVarsStaysAmongFakes(t *testing.T) {
	for way, build := range waysToFake {
		t.Run(way, func(t *testing.T) {
			marker := filepath.Join(t.TempDir(), "marker")
			test := &complaints{TB: t}
			l, inv := build(t, drovertest.NewHost(test, "web"))
			runText(t, l, drover.Runner{ExtraVars: map[string]any{"ansible_connection": "local"}}, inv, onWeb("command: touch "+marker))
			assert.Regexp(t, "host localhost.*"+marker, test.only(t))

			if strings.HasPrefix(way, "a connector") {
				return
			}
			test.texts = nil
			inv.Hosts = append(inv.Hosts, inventory.Host{Name: "here", Vars: map[string]any{"ansible_connection": "local"}})
			runText(t, l, drover.Runner{}, inv, "- {hosts: here, tasks: [command: touch "+marker+"]}")
			assert.Contains(t, test.only(t), "host localhost")
			assert.NoFileExists(t, marker)
		})
	}
}

func TestGoPlaysReachOneFakeController(t *testing.T) {
	web := drovertest.NewHost(t, "web")
	var read string
	res := lastResult(t, drover.Runner{}, drovertest.Inventory(web),
		drover.Play{Hosts: "localhost", Tasks: []drover.Task{{Action: builtin.Copy{Content: "kept", Dest: "/tmp/drover-test-note"}}}},
		drover.Play{Hosts: "web", Tasks: []drover.Task{
			{Action: builtin.Slurp{Src: "/tmp/drover-test-note"}, DelegateTo: "::1"},
			{Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
				note, err := drover.Do(ctx, h.On("localhost"), builtin.Slurp{Src: "/tmp/drover-test-note"})
				read = note.Content
				return err
			})},
		}})
	assert.Equal(t, result.OK, res.Status, res.Msg)
	assert.Equal(t, "a2VwdA==", read)
	assert.Zero(t, web.Logins())
}

func TestAFakeStandsForAHostThatIsListedAsLocal(t *testing.T) {
	web := drovertest.NewHost(t, "web", drovertest.Rule{Command: "true"})
	web.Vars = map[string]any{"ansible_connection": "local"}
	runText(t, playbook.Loader{}, drover.Runner{}, drovertest.Inventory(web), onWeb("command: 'true'"))
	assert.Equal(t, []string{"true"}, web.Commands())
}

func TestAListedFakeIsTheController(t *testing.T) {
	listed := drovertest.NewHost(t, "127.0.0.1", drovertest.Rule{Command: "*"})
	inv := drovertest.Inventory(drovertest.NewHost(t, "web"), listed)
	runText(t, playbook.Loader{}, drover.Runner{}, inv, onWeb("{command: 'true a', connection: local}, {command: 'true b', delegate_to: localhost}"))
	assert.Equal(t, []string{"true a", "true b"}, listed.Commands())
}

func TestATestCanAskForTheRealController(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "marker")
	inv := drovertest.Inventory(drovertest.NewHost(t, "web"))
	inv.Localhost = local.Dialer{}
	runText(t, playbook.Loader{}, drover.Runner{}, inv, onWeb("{command: touch "+marker+", connection: local}"))
	assert.FileExists(t, marker)
}

func TestAnEmptyInventoryHasNoRealController(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "marker")
	res := runText(t, playbook.Loader{}, drover.Runner{}, drovertest.Inventory(), "- {hosts: localhost, tasks: [command: touch "+marker+"]}")
	assert.Contains(t, res.Msg, "inv.Localhost")
	assert.NoFileExists(t, marker)
}

// fakesOnly is a Binder that keeps a fault from reaching a real host.
type fakesOnly struct {
	connection.Pool
	t *testing.T
}

func (f *fakesOnly) Bind(target connection.Target) connection.Binding {
	if !assert.IsType(f.t, &drovertest.Host{}, target.Dialer) {
		target.Dialer = drovertest.NewHost(f.t, target.Host)
	}
	return f.Pool.Bind(target)
}

func TestAHostWithNoFakeFailsTheTest(t *testing.T) {
	for _, way := range []string{"Inventory", "by hand", "loaded", "a connector"} {
		for tasks, host := range map[string]string{
			"{ping: {}, delegate_to: db.invalid, ignore_errors: true}":            "db.invalid",
			"{add_host: {name: db.invalid}}, {ping: {}, delegate_to: db.invalid}": "db.invalid",
			"{ping: {}, vars: {ansible_connection: docker}}":                      "web",
			"{wait_for_connection: {}, delegate_to: db.invalid}":                  "db.invalid",
		} {
			synctest.Test(t, func(t *testing.T) {
				test := &complaints{TB: t}
				l, inv := waysToFake[way](t, drovertest.NewHost(test, "web"))
				binder := &fakesOnly{t: t}
				defer binder.Close()
				began := time.Now()
				res := runText(t, l, drover.Runner{Connections: binder}, inv, onWeb(tasks))
				assert.Equal(t, result.Failed, res.Status, "%s: %s", way, tasks)
				assert.Contains(t, res.Msg, fmt.Sprintf("%q: add a fake", host))
				assert.Contains(t, test.only(t), host)
				assert.Zero(t, time.Since(began))
			})
		}
	}

	test := &complaints{TB: t}
	lastResult(t, drover.Runner{}, drovertest.Inventory(drovertest.NewHost(test, "web")), drover.Play{Hosts: "web", Tasks: []drover.Task{
		{Action: builtin.Debug{}, DelegateTo: "never.connected.invalid"},
		{Action: builtin.Ping{}, DelegateTo: "db.invalid"},
	}})
	assert.Contains(t, test.only(t), `"db.invalid": add a fake`)
}

func TestAConnectorForRealHostsIsAskedOnce(t *testing.T) {
	var asked []string
	l, inv := loadInventory(t, "web ansible_connection=own\ndb ansible_connection=own", map[string]playbook.Connector{
		"own": func(host string, _ action.Vars) (connection.Dialer, error) {
			asked = append(asked, host)
			return local.Dialer{}, nil
		},
	})
	var dialers []connection.Dialer
	runner := drover.Runner{Interceptors: []executor.Interceptor{func(_ context.Context, c *executor.Call, _ executor.Invoker) (result.Outcome, error) {
		dialers = append(dialers, c.Target.Dialer)
		return result.Outcome{}, nil
	}}}
	runText(t, l, runner, inv, onWeb("{ping: {}, delegate_to: localhost, loop: [1, 2, 3]}"))
	assert.Equal(t, []string{"web"}, asked)
	assert.Equal(t, slices.Repeat([]connection.Dialer{local.Dialer{}}, 3), dialers)
}

func TestADryRunSaysThatWorkIsOnTheFakeController(t *testing.T) {
	for _, given := range []connection.Dialer{nil, drovertest.NewHost(t, "controller")} {
		for task, want := range map[string]bool{"{command: x, connection: local}": true, "{local_action: command x}": true, "command: x": false} {
			inv := drovertest.Inventory(drovertest.NewHost(t, "web"))
			inv.Localhost = given
			res := runText(t, playbook.Loader{}, drover.Runner{Check: true}, inv, onWeb(task))
			assert.Equal(t, want, res.Prediction.Local, task)
		}
	}
}
