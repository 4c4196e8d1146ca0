//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/examples/temporal/fleet"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/journal"
)

// resumedYML logs each task on its host. The first makes up a value, and the last logs it
// with h1's. The second holds all hosts but h1 until the file "go" exists.
const resumedYML = `- hosts: all
  gather_facts: false
  tasks:
    - shell: echo token-$$ | tee -a {{ inventory_hostname }}
      register: token
      no_log: true
- hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - shell: echo held >>{{ inventory_hostname }}; {{ '' if inventory_hostname == 'h1' else 'until [ -e go ]; do sleep 0.1; done' }}
    - shell: echo {{ token.stdout }}+{{ hostvars.h1.token.stdout }} >>{{ inventory_hostname }}
`

func TestAnotherWorkerGoesOnFromTheLastTask(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "stopped": syscall.SIGTERM, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			journals := filepath.Join(c.dir, "journals")
			require.NoError(t, os.Mkdir(journals, 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(c.dir, "site.yml"), []byte(resumedYML), 0o600))
			require.NoError(t, os.WriteFile(filepath.Join(c.dir, "key"), []byte("a long key\n"), 0o600))
			const worker = "worker -i hosts.ini -journal-dir journals -journal-key-file key"
			busy := c.fleet(worker)
			run := c.fleet("run -id test -worker-timeout 8s site.yml")
			c.await("progress", func() bool {
				return strings.Contains(run.output(), "1/3 hosts finished, 2 running") && len(c.pids("h2")) == 2 && len(c.pids("h3")) == 2
			})
			files, err := os.ReadDir(journals)
			require.NoError(t, err)
			require.Len(t, files, 1)
			assert.Regexp(t, `^test\.[0-9a-f-]{36}\.1\.0\.slice-journal$`, files[0].Name())

			other := c.fleet(worker)
			require.NoError(t, busy.Process.Signal(signal))
			if signal == syscall.SIGSTOP {
				c.await("the wait for the lock", func() bool { return strings.Contains(other.output(), "Waiting for another worker") })
				assert.Len(t, c.pids("h2"), 2)
				require.NoError(t, busy.Process.Signal(syscall.SIGCONT))
			}
			c.await("the second start", func() bool { return len(c.pids("h2")) == 3 && len(c.pids("h3")) == 3 })
			require.NoError(t, os.WriteFile(filepath.Join(c.home, "go"), nil, 0o600))
			assert.NoError(t, run.Wait())
			assert.Contains(t, run.output(), "3/3 hosts finished, 0 running, 0 failed, 0 unreachable, 0 unknown; 9 tasks ok, 9 changed")

			first := c.pids("h1")[0]
			assert.Equal(t, []string{first, "held", first + "+" + first}, c.pids("h1"))
			for _, host := range []string{"h2", "h3"} {
				own := c.pids(host)[0]
				assert.Equal(t, []string{own, "held", "held", own + "+" + first}, c.pids(host))
			}
			files, err = os.ReadDir(journals)
			require.NoError(t, err)
			assert.Empty(t, files)

			history, err := c.command(c.temporal, "workflow", "show", "-w", "test", "--detailed").Output()
			require.NoError(t, err)
			assert.Contains(t, string(history), "drover.Resume")
			assert.NotContains(t, string(history), "token-")
		})
	}
}

func TestJournalFlags(t *testing.T) {
	dir := t.TempDir()
	key := filepath.Join(dir, "key")
	var w fleet.Worker
	assert.ErrorContains(t, keepJournals(&w, "", key), "needs -journal-dir")
	assert.ErrorIs(t, keepJournals(&w, filepath.Join(dir, "unmounted"), ""), os.ErrNotExist)
	assert.ErrorIs(t, keepJournals(&w, dir, key), os.ErrNotExist)
	require.NoError(t, os.WriteFile(key, []byte("\n"), 0o600))
	assert.ErrorContains(t, keepJournals(&w, dir, key), "is empty")

	// A key file opens a journal that was sealed by the same key, however it was saved.
	resume := func(content string) error {
		require.NoError(t, os.WriteFile(key, []byte(content), 0o600))
		require.NoError(t, keepJournals(&w, dir, key))
		w.Runner.Journal = w.Journals.Journal("one")
		_, err := w.Runner.Run(t.Context(), inventory.Inventory{}, drover.Play{Hosts: "localhost", Tasks: []drover.Task{{Action: builtin.Debug{}}}})
		return err
	}
	require.NoError(t, resume("a key"))
	assert.NoError(t, resume("\ufeffa key\r\n"))
	assert.ErrorIs(t, resume("another"), journal.ErrKey)
}
