package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/drovertest"
)

// asCommand makes the test binary behave as drover-fleet.
const asCommand = "DROVER_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	m.Run()
}

// siteYML lets h1 finish, and holds the other hosts until the file "go" exists.
const siteYML = `- hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - shell: echo $$ >>{{ inventory_hostname }}; echo {{ password }}; {{ '' if inventory_hostname == 'h1' else 'until [ -e go ]; do sleep 0.1; done' }}
`

// cluster is a real Temporal server, and three SSH hosts that share a home.
type cluster struct {
	*testing.T
	dir, home, address, temporal string
}

func newCluster(t *testing.T) *cluster {
	if os.Getenv("DROVER_INTEGRATION") != "1" {
		t.Skip("needs the temporal program; set DROVER_INTEGRATION=1")
	}
	c := &cluster{T: t, dir: t.TempDir(), home: t.TempDir()}
	c.temporal, _ = exec.LookPath("temporal")
	c.temporal = cmp.Or(c.temporal, filepath.Join(os.Getenv("DROVER_ANSIBLE"), "bin", "temporal"))
	ssh, err := drovertest.NewSSHServer(c.home)
	require.NoError(t, err)
	t.Cleanup(func() { ssh.Close() })
	hosts := fmt.Sprintf("h[1:3]\n[all:vars]\npassword=hunter2\nansible_host=%s\nansible_port=%d\nansible_user=%s\n"+
		"ansible_ssh_private_key_file=%s\nansible_ssh_common_args=-F none -o UserKnownHostsFile=%s\n", ssh.Host, ssh.Port, ssh.User, ssh.KeyFile, ssh.KnownHostsFile)
	for name, content := range map[string]string{"site.yml": siteYML, "hosts.ini": hosts} {
		require.NoError(t, os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600))
	}

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	c.address = free.Addr().String()
	free.Close()
	_, port, _ := net.SplitHostPort(c.address)
	c.start(c.temporal, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port)
	c.await("the server", func() bool { return c.command(c.temporal, "workflow", "count").Run() == nil })
	return c
}

func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = c.dir, []string{asCommand + "=1", "TEMPORAL_ADDRESS=" + c.address, "HOME=" + c.dir}
	return cmd
}

type process struct {
	*exec.Cmd
	log string
}

func (p process) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// start runs a program until the test ends, at the latest.
func (c *cluster) start(program string, args ...string) process {
	log, err := os.CreateTemp(c.dir, "log-")
	require.NoError(c, err)
	defer log.Close()
	p := process{c.command(program, args...), log.Name()}
	p.Stdout, p.Stderr = log, log
	require.NoError(c, p.Start())
	c.Cleanup(func() {
		_ = p.Process.Kill() // It may have ended.
		if _ = p.Wait(); c.Failed() {
			c.Logf("%v:\n%s", args, p.output())
		}
	})
	return p
}

func (c *cluster) fleet(args string) process {
	self, err := os.Executable()
	require.NoError(c, err)
	return c.start(self, strings.Fields(args)...)
}

func (c *cluster) await(what string, holds func() bool) {
	c.Helper()
	require.Eventually(c, holds, 2*time.Minute, 100*time.Millisecond, "waiting for %s", what)
}

// pids returns the shell of each time that the host's task has started.
func (c *cluster) pids(host string) []string {
	text, _ := os.ReadFile(filepath.Join(c.home, host))
	return strings.Fields(string(text))
}

func (c *cluster) awaitDeath(host string) {
	c.await(host+"'s command to die", func() bool {
		stat, err := os.ReadFile("/proc/" + c.pids(host)[0] + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

// begin starts two workers and a rollout, and returns when h1 has finished and the others are running.
func (c *cluster) begin(flags string) (run, busy process) {
	workers := []process{c.fleet("worker -i hosts.ini"), c.fleet("worker -i hosts.ini")}
	run = c.fleet("run -id test -worker-timeout 8s " + flags + " site.yml")
	c.await("progress", func() bool {
		return strings.Contains(run.output(), "1/3 hosts finished, 2 running") && len(c.pids("h2")) > 0 && len(c.pids("h3")) > 0
	})
	if strings.Contains(workers[0].output(), "play start") {
		return run, workers[0]
	}
	return run, workers[1]
}

func TestDeadWorkersHostsAreUnknown(t *testing.T) {
	c := newCluster(t)
	run, busy := c.begin("")
	require.NoError(t, busy.Process.Kill())
	assert.Error(t, run.Wait())
	assert.Contains(t, run.output(), `unknown (2): ["h2" "h3"]`)
	assert.Len(t, c.pids("h2"), 1)
	c.awaitDeath("h2")
}

func TestUnknownHostsRunAgainOnRequest(t *testing.T) {
	c := newCluster(t)
	run, busy := c.begin("-rerun-unknown 1")
	require.NoError(t, busy.Process.Kill())
	c.await("the second start", func() bool { return len(c.pids("h2")) == 2 })
	require.NoError(t, os.WriteFile(filepath.Join(c.home, "go"), nil, 0o600))
	assert.NoError(t, run.Wait())
	assert.Contains(t, run.output(), "3/3 hosts finished")
	assert.Equal(t, []int{1, 2, 2}, []int{len(c.pids("h1")), len(c.pids("h2")), len(c.pids("h3"))})

	history, err := c.command(c.temporal, "workflow", "show", "-w", "test", "--detailed").Output()
	require.NoError(t, err)
	assert.Contains(t, string(history), "h3")
	assert.NotContains(t, string(history), "hunter2")
	assert.NotContains(t, string(history), "drover-sshd")

	again := c.fleet("run -id test")
	assert.NoError(t, again.Wait())
	assert.Contains(t, again.output(), "3/3 hosts finished")
}

func TestStoppingKillsRemoteCommands(t *testing.T) {
	for _, stopped := range []string{"run", "worker"} {
		t.Run(stopped, func(t *testing.T) {
			c := newCluster(t)
			run, busy := c.begin("")
			require.NoError(t, map[string]process{"run": run, "worker": busy}[stopped].Process.Signal(os.Interrupt))
			assert.Error(t, run.Wait())
			assert.Contains(t, run.output(), `unfinished (2): ["h2" "h3"]`)
			c.awaitDeath("h2")
			c.awaitDeath("h3")
		})
	}
}

func TestQueueWithNoWorker(t *testing.T) {
	c := newCluster(t)
	require.NoError(t, os.WriteFile(filepath.Join(c.dir, "far.ini"), []byte("far queue=elsewhere"), 0o600))
	c.fleet("worker -i far.ini")
	run := c.fleet("run -queue-var queue -queue-timeout 1s site.yml")
	assert.Error(t, run.Wait())
	assert.Contains(t, run.output(), `not started (1): ["far"]`)

	run = c.fleet("run ../site.yml")
	assert.Error(t, run.Wait())
	assert.Contains(t, run.output(), "could not be loaded")
}
