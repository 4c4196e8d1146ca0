package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/format/vault"
)

// A remote is a project whose hosts a and b each have an OpenSSH server, and work in its home.
type remote struct {
	project
	servers map[string]*testenv.Server
}

func newRemote(t *testing.T, playbook string) remote {
	r := remote{newProject(t, playbook), map[string]*testenv.Server{}}
	var hosts string
	for _, name := range []string{"a", "b"} {
		s := testenv.SSHD(t, testenv.Options{})
		r.servers[name] = s
		hosts += fmt.Sprintf("%s ansible_host=%s ansible_port=%d ansible_ssh_private_key_file=%s ansible_async_dir=%s/jobs "+
			"ansible_ssh_common_args='-F none -o UserKnownHostsFile=%s'\n", name, s.Host, s.Port, s.KeyFile, s.Home, s.KnownHostsFile)
	}
	r.write("hosts.ini", hosts)
	r.flags = "-i hosts.ini --journal run.journal"
	return r
}

func (r remote) log(host string) []string {
	data, _ := os.ReadFile(filepath.Join(r.servers[host].Home, "log")) // There is none before the first line.
	return strings.Fields(string(data))
}

func (r remote) logins() int { return r.servers["a"].Logins() + r.servers["b"].Logins() }

func (r remote) touch(name string) {
	for _, s := range r.servers {
		require.NoError(r.t, os.WriteFile(filepath.Join(s.Home, name), nil, 0o600))
	}
}

// A background is a command that is running, with its output and errors in a file.
type background struct {
	cmd    *exec.Cmd
	output string
	ended  chan struct{}
}

func (r remote) start(flags, output string) background {
	file, err := os.Create(filepath.Join(r.dir, output))
	require.NoError(r.t, err)
	defer file.Close()
	b := background{r.command(flags), output, make(chan struct{})}
	b.cmd.Stdout = file
	b.cmd.Stderr = file
	require.NoError(r.t, b.cmd.Start())
	go func() {
		_ = b.cmd.Wait()
		close(b.ended)
	}()
	r.t.Cleanup(b.kill)
	return b
}

func (b background) kill() {
	_ = b.cmd.Process.Kill()
	<-b.ended
}

// await waits until something holds of both hosts, which must be before b ends.
func (r remote) await(b background, holds func(host string) bool) {
	for !holds("a") || !holds("b") {
		select {
		case <-b.ended:
			require.FailNow(r.t, "the command has ended", r.read(b.output))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// The item "two" of the first run never gets past its wait, so it has no effect beyond its first line.
const longUpgrade = `- hosts: all
  tasks:
    - {name: Token, shell: 'echo token >>log; echo $$ | tee token', register: token}
    - {name: Remember, set_fact: {kept: {token: "{{ token.stdout }}", count: 2}}}
    - {name: Configure, shell: echo configure >>log, notify: Restart}
    - include_tasks: included.yml
    - name: Migrate
      shell: |
        if [ {{ item }} = two ] && [ ! -e resumed ]; then
          echo two-hangs >>log
          while [ -e log ]; do sleep 0.1; done
          exit 1
        fi
        echo {{ item }} >>log; echo did-{{ item }}
      loop: [one, two, three]
      register: migrated
    - name: Build
      shell: echo job-starts >>log; while [ -e log ] && [ ! -e finish ]; do sleep 0.1; done; echo job-ends >>log; echo built
      async: 600
      poll: 1
      register: job
    - name: Use it all
      shell: >-
        echo {{ kept.token }},{{ kept.count + 1 }},{{ ansible_facts.env.HOME }},{{ inner.stdout }},{{ job.stdout
        }},{{ migrated.results | map(attribute='stdout') | join('+') }} >>log
  handlers:
    - {name: Restart, shell: echo restart >>log}
`

func TestKilledRunsResumeOverOpenSSH(t *testing.T) {
	r := newRemote(t, longUpgrade)
	r.write("included.yml", "- {name: Inner, shell: 'echo inner >>log; echo inside', register: inner}\n")
	jobs := func(host string) []string {
		files, err := filepath.Glob(r.servers[host].Home + "/jobs/*")
		require.NoError(t, err)
		return files
	}

	first := r.start("", "first.txt")
	r.await(first, func(host string) bool { return strings.Contains(strings.Join(r.log(host), " "), "two-hangs") })
	logins := r.logins()
	for _, flags := range []string{"", "--resume"} {
		assert.NotContains(t, r.refused(flags, "another run is using the journal"), "remove")
	}
	assert.Equal(t, logins, r.logins())
	first.kill()
	info, err := os.Stat(filepath.Join(r.dir, "run.journal"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	r.touch("resumed")
	second := r.start("--resume", "second.txt")
	r.await(second, func(host string) bool { return strings.Contains(r.read("second.txt"), "ASYNC POLL on "+host) })
	second.kill()
	out := r.read("second.txt")
	assert.Contains(t, out, "replayed from the journal: 6 tasks on 2 hosts (12 results: 6 ok, 6 changed)")
	for host := range r.servers {
		assert.Contains(t, out, `[WARNING]: the item "two" of the task "Migrate" was in flight on `+host)
		assert.NotEmpty(t, jobs(host))
	}
	assert.Equal(t, 2, strings.Count(out, "was in flight"))

	// The jobs end only once the third run has found them running.
	third := r.start("--resume", "third.txt")
	r.await(third, func(host string) bool { return strings.Contains(r.read("third.txt"), "ASYNC POLL on "+host) })
	r.touch("finish")
	<-third.ended
	require.Zero(t, third.cmd.ProcessState.ExitCode(), r.read("third.txt"))
	assert.NotContains(t, r.read("third.txt"), "was in flight")

	logins = r.logins()
	r.run(0, "--resume")
	assert.Equal(t, logins, r.logins(), "a run that has succeeded has nothing left to do")
	for host, s := range r.servers {
		token, err := os.ReadFile(filepath.Join(s.Home, "token"))
		require.NoError(t, err)
		values := fmt.Sprintf("%s,3,%s,inside,built,did-one+did-two+did-three", bytes.TrimSpace(token), s.Home)
		assert.Equal(t, strings.Fields("token configure inner one two-hangs two three job-starts job-ends "+values+" restart"), r.log(host))
		assert.Empty(t, jobs(host))
	}
}

func TestRunThatDiffersMakesNoConnection(t *testing.T) {
	const playbook = `- hosts: all
  gather_facts: false
  tasks:
    - {name: First, shell: 'echo first-{{ version }} >>log'}
    - {name: Second, shell: '[ {{ inventory_hostname }} = b ] && echo second >>log'}
`
	r := newRemote(t, playbook)
	r.run(exitFailed, "-e version=1")
	logins := r.logins()
	r.refused("--resume -e version=2", "version")
	r.refused("--resume -e version=1 --check", "check mode")
	r.write("site.yml", strings.Replace(playbook, "first-", "other-", 1))
	r.refused("--resume -e version=1", `the task "First", which has changed`)
	assert.Equal(t, logins, r.logins())

	// A task may be added, and a host that fails again keeps no other from it.
	r.write("site.yml", playbook+"    - {name: Third, shell: echo third >>log}\n")
	r.run(exitFailed, "--resume -e version=1")
	assert.Equal(t, []string{"first-1"}, r.log("a"))
	assert.Equal(t, []string{"first-1", "second", "third"}, r.log("b"))
}

func TestMendedTaskResumesOverOpenSSH(t *testing.T) {
	const playbook = `- hosts: all
  gather_facts: false
  tasks:
    - {name: First, shell: echo first >>log}
    - {name: Second, shell: ehco second >>log}
    - {name: Third, shell: echo third >>log}
`
	r := newRemote(t, playbook)
	r.run(exitFailed, "")
	r.write("site.yml", strings.Replace(playbook, "ehco", "echo", 1))
	r.run(0, "--resume")
	for host := range r.servers {
		assert.Equal(t, []string{"first", "second", "third"}, r.log(host))
	}
}

func TestSecretsStayOutOfTheJournalOverOpenSSH(t *testing.T) {
	const playbook = `- hosts: all
  gather_facts: false
  tasks:
    - {name: Hidden, shell: echo hidden-value, register: hidden, no_log: true}
    - {name: Open, shell: "echo {{ vaulted | default('plain-value') }}", register: open}
    - {name: Gate, shell: test -e gate}
    - {name: Use, shell: "echo {{ hidden.stdout }} {{ open.stdout }} >>log"}
`
	sealed, err := vault.Encrypt([]byte("vaulted: vault-value\n"), vault.Key{Password: "vault-password"})
	require.NoError(t, err)
	const withVault = " -e @vault.yml --vault-password-file password"
	for name, tt := range map[string]struct{ flags, log string }{
		"no key":        {"", ""},
		"key":           {"--journal-key-file key", "hidden-value plain-value"},
		"vault":         {withVault, "hidden-value vault-value"},
		"key and vault": {"--journal-key-file key" + withVault, "hidden-value vault-value"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRemote(t, playbook)
			r.write("vault.yml", string(sealed))
			r.write("password", "vault-password\n")
			r.write("key", "journal-key-text\n")
			r.run(exitFailed, tt.flags)
			r.touch("gate")
			if tt.log == "" {
				stdout, stderr := r.run(exitFailed, "--resume")
				assert.Contains(t, stdout, "a journal key is needed")
				assert.Contains(t, stderr, "or start anew with --journal-key-file")
			} else {
				r.run(0, "--resume "+tt.flags)
			}
			assert.Equal(t, tt.log, strings.Join(r.log("a"), " "))
			stored := r.read("run.journal")
			assert.Equal(t, tt.log == "", strings.Contains(stored, "plain-value"), "only a journal with no key is in clear")
			for _, secret := range []string{"hidden-value", "vault-value", "vault-password", "journal-key-text"} {
				assert.NotContains(t, stored, secret)
			}
		})
	}
}
