package drover_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func sameServer(dialer connection.Dialer, hosts int) (inv inventory.Inventory) {
	for i := range hosts {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: fmt.Sprint("h", i+1), Dialer: dialer})
	}
	return inv
}

func TestOpenSSHSeesOneLoginAHostAndEventsAreLive(t *testing.T) {
	server := fleet.SudoServer(t)
	t.Parallel()
	dialer, gate := server.Dialer(), filepath.Join(server.Dir, "go")
	dialer.User = "ops"
	// The command ends only after a handler has seen its output.
	runner := drover.Runner{Callbacks: []result.Handler{
		result.On(func(context.Context, *result.Output) error { return os.WriteFile(gate, nil, 0o644) }),
	}}
	_, err := runner.Run(t.Context(), sameServer(dialer, 3),
		drover.Play{Hosts: "all", Tasks: tasks{{
			Action: builtin.Shell{Cmd: "echo ready; until [ -e " + gate + " ]; do sleep 0.05; done"}, Timeout: time.Minute,
		}}},
		drover.Play{Hosts: "all", Become: &connection.Become{Password: "right"}, Tasks: tasks{fleet.Shell(`[ $(id -u) = 0 ]`)}})
	require.NoError(t, err)
	assert.Equal(t, 3, server.Logins())
}

func TestFiftyHostsDelegateToOne(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{})
	t.Parallel()
	var rec drovertest.Recorder
	runner := drover.Runner{Callbacks: []result.Handler{&rec}}
	_, err := runner.Run(t.Context(), sameServer(server.Dialer(), 50),
		drover.Play{Hosts: "all", Tasks: tasks{fleet.With(fleet.Shell("sleep 0.1"), func(t *drover.Task) { t.DelegateTo = "h1" })}})
	require.NoError(t, err, "%s", fleet.Failures(&rec))
	assert.Equal(t, 1, server.Logins())
}

func TestRoundTripsOfEachKindOfTask(t *testing.T) {
	server := fleet.SudoServer(t)
	t.Parallel()
	relay, dialer := testenv.NewRelay(t, server.Addr()), server.Dialer()
	dialer.User, dialer.Port = "ops", relay.Port
	relay.SetRoundTrip(100 * time.Millisecond)
	var pool connection.Pool
	defer pool.Close()
	trips := func(become *connection.Become, a action.ActionPlugin) int {
		before, runner := relay.RoundTrips(), drover.Runner{Connections: &pool}
		_, err := runner.Run(t.Context(), sameServer(dialer, 1), drover.Play{Hosts: "all", Become: become, Tasks: tasks{{Action: a}}})
		require.NoError(t, err)
		return relay.RoundTrips() - before
	}
	for i, become := range []*connection.Become{nil, {Password: "right"}} {
		command := builtin.Command{Argv: []string{"uname", "-n"}}
		file := builtin.LineInFile{Path: fmt.Sprint(server.Dir, "/ops/file", i), Line: "x", Create: true}
		trips(become, command)
		assert.Equal(t, 1, trips(become, command), "a command")
		assert.Equal(t, 2, trips(become, file), "a changed file")
		assert.Equal(t, 1, trips(become, file), "an unchanged file")
		assert.Equal(t, 1, trips(become, builtin.Actions()["setup"]), "facts")
	}
}

func openDescriptors(t *testing.T) int {
	open, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	return len(open)
}

// Not parallel, since it counts the process's descriptors. TestMain counts goroutines.
func TestSoakWithRandomCuts(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{})
	relay, dialer := testenv.NewRelay(t, server.Addr()), server.Dialer()
	dialer.Port = relay.Port
	before, rng := openDescriptors(t), rand.New(rand.NewPCG(5, 5))
	play := drover.Play{Hosts: "all", IgnoreUnreachable: true}
	cuts := map[string]time.Duration{}
	for i := range 500 {
		task := drover.Task{Name: fmt.Sprint(i), Action: builtin.Shell{}, Args: vars{"cmd": drover.Template(fmt.Sprintf("echo {{ inventory_hostname }}-%d >>ran", i))}}
		if i%5 == 0 {
			content := strings.Repeat(fmt.Sprintf("%4d", i), 50000)
			task.Action, task.Args = builtin.Copy{}, vars{"content": content, "dest": drover.Template("./file-{{ inventory_hostname }}")}
		}
		if play.Tasks = append(play.Tasks, task); rng.IntN(15) == 0 {
			cuts[task.Name] = time.Duration(rng.IntN(20000)) * time.Microsecond
		}
	}
	var rec drovertest.Recorder
	runner := drover.Runner{Callbacks: []result.Handler{&rec}, Executor: executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
		if after, cut := cuts[job.Info.Name]; cut && job.Host == "h1" {
			time.AfterFunc(after, relay.Cut)
		}
		return executor.Default{}.Execute(ctx, job)
	})}
	_, err := runner.Run(t.Context(), sameServer(dialer, 4), play)
	require.NoError(t, err, "a cut is never a failure: %s", fleet.Failures(&rec))
	fleet.AssertBalanced(t, &rec)
	assert.Len(t, drovertest.Events[*result.TaskResult](&rec), 2000)
	assert.Greater(t, server.Logins(), 40)

	left, err := fleet.RunOn(t, inventory.Host{Name: "h", Dialer: server.Dialer()}, drover.Play{Tasks: tasks{
		fleet.Shell(`[ -z "$(sort ran | uniq -d)" ]`),
		fleet.Shell(`for f in file-*; do [ $(wc -c <$f) = 200000 ] && [ $(fold -w 4 $f | uniq | wc -l) = 1 ] || exit 1; done`),
		fleet.Eventually(`[ "$(ls -A | xargs)" = "file-h1 file-h2 file-h3 file-h4 ran" ]`),
		fleet.Eventually(`[ $(grep -lsx dd /proc/[0-9]*/comm | wc -l) = 1 ]`), // one shell, which runs this
	}})
	assert.NoError(t, err, "%s", fleet.Failures(left))
	assert.Eventually(t, func() bool { return openDescriptors(t) <= before }, 30*time.Second, 50*time.Millisecond)
}
