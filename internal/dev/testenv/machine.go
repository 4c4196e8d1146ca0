package testenv

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/ssh"
)

// MachineOptions describe a [Machine].
type MachineOptions struct {
	// Setup is shell text that runs inside, as root, once it has booted.
	Setup string
}

// A Machine is a throw-away Debian 12, booted with systemd in an LXC container
// that has no network but its own loopback. It has Python, python3-apt, sudo,
// OpenSSH, cron, git and BusyBox. Its only apt source is a local one, whose
// packages machine_repo.sh lists. It ends with this process at the latest.
type Machine struct {
	// Name is the container's name, and its host name in SSHConfigFile.
	Name string
	// Dir is the LXC path that holds it.
	Dir string
	// SSHConfigFile, given to ssh -F, logs in to Name as root. Its key works for every account.
	SSHConfigFile string

	lifeline io.Closer
	exited   chan struct{}
}

var (
	//go:embed machine.sh
	machineScript string
	//go:embed machine_repo.sh
	repoScript string
)

// NewMachine is [StartMachine] for an integration test, which it closes the machine with.
func NewMachine(t testing.TB, options MachineOptions) *Machine {
	t.Helper()
	Integration(t)
	m, err := StartMachine(options)
	return keep(t, m, err)
}

// StartMachine boots a machine and waits until it is up. It needs root, and
// Debian's lxc and debootstrap. The caller closes it.
func StartMachine(options MachineOptions) (*Machine, error) {
	root, err := DebianRoot()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "drover-machine-")
	if err != nil {
		return nil, err
	}
	m := &Machine{Name: filepath.Base(dir), Dir: dir, SSHConfigFile: filepath.Join(dir, "ssh_config")}
	if err = m.boot(root); err == nil {
		_, err = m.Run(options.Setup)
	}
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		return nil, errors.Join(fmt.Errorf("booting a container: %w: %s", err, log), m.Close())
	}
	return m, nil
}

func (m *Machine) boot(root string) error {
	log, err := os.Create(filepath.Join(m.Dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := adminScript(`exec unshare --mount /bin/sh -ec "$@"`, machineScript, "sh", m.Name, root, repoScript)
	cmd.Dir, cmd.Stdout, cmd.Stderr = m.Dir, log, log
	if m.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	m.exited = make(chan struct{})
	go func() { _ = cmd.Wait(); close(m.exited) }()
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); {
		if _, err := os.Stat(filepath.Join(m.Dir, "up")); err == nil {
			return nil
		}
		select {
		case <-m.exited:
			return errors.New("it exited")
		case <-time.After(20 * time.Millisecond):
		}
	}
	return errors.New("it did not come up in time")
}

// Run runs shell text inside, as root and with -e, and returns its trimmed output and errors.
func (m *Machine) Run(script string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "lxc-attach", "-P", m.Dir, "-n", m.Name, "--clear-env", "--", "/bin/sh", "-ec", script)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(""), time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// Dialer enters the machine as root with lxc-attach.
func (m *Machine) Dialer() container.Dialer {
	return container.Dialer{Kind: container.LXC, Name: m.Name, Flags: []string{"-P", m.Dir}}
}

// SSHDialer logs in as root through the machine's own OpenSSH.
func (m *Machine) SSHDialer() ssh.Dialer {
	return ssh.Dialer{Host: m.Name, ConfigFile: m.SSHConfigFile, ConnectTimeout: time.Minute}
}

// Vars are the inventory variables, as name=value, with which drover and Ansible log in as SSHDialer does.
func (m *Machine) Vars() []string {
	return []string{
		"ansible_host=" + m.Name, "ansible_ssh_common_args=-F " + m.SSHConfigFile, "ansible_timeout=60",
		"ansible_python_interpreter=/usr/bin/python3",
	}
}

// Close stops the machine and removes all that it changed.
func (m *Machine) Close() error {
	if m.exited != nil {
		m.lifeline.Close()
		<-m.exited
	}
	return os.RemoveAll(m.Dir)
}
