package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/conformance"
	"github.com/drover/drover/internal/dev/testenv"
)

const (
	cases = "../../testdata/conformance/cases"
	// asCommand makes the test binary behave as drover-playbook.
	asCommand = "DROVER_TEST_AS_COMMAND"
)

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

func self(t *testing.T, vars ...string) conformance.Command {
	path, err := os.Executable()
	require.NoError(t, err)
	return conformance.Command{Argv: []string{path}, Env: []string{asCommand + "=1", "GORACE=atexit_sleep_ms=0"}, Vars: vars, Jobs: 6}
}

// replayNatively fails a case that would fall back on one of Ansible's modules.
func replayNatively(t *testing.T, vars ...string) {
	command := self(t, vars...)
	command.Env = append(command.Env, "DROVER_MODULES=native")
	command.Replay(t, cases)
}

func TestConformance(t *testing.T) { replayNatively(t) }

func TestConformanceOverOpenSSH(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{})
	replayNatively(t,
		"ansible_host="+server.Host, fmt.Sprint("ansible_port=", server.Port), "ansible_user="+server.User,
		"ansible_ssh_private_key_file="+server.KeyFile,
		"ansible_ssh_common_args=-F none -o UserKnownHostsFile="+server.KnownHostsFile,
	)
}
