package playbook_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/drover/drover/internal/dev/conformance"
	"github.com/drover/drover/internal/dev/testenv"
)

// These tests replay the cases that were recorded from ansible-core, which
// testdata/conformance/README.md at the top of the repository describes.
//
// Each case runs in a copy of this test binary. It needs a working directory, a home
// folder and an environment of its own, which ansible.cfg, lookups, path filters and local
// connections all read. Cases in one process would share those, and so could only take turns.

func TestMain(m *testing.M) {
	if conformance.IsCommand() {
		os.Exit(runCase(os.Args[1:]))
	}
	m.Run()
}

// replayNatively fails a case that would fall back on one of Ansible's modules.
func replayNatively(t *testing.T, connectionVars ...string) {
	command := conformance.Self(t)
	command.Vars = connectionVars
	command.Env = append(command.Env, "DROVER_MODULES=native")
	command.Replay(t, "testdata/conformance/cases")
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

// TestConformanceOfModules replays the cases that need ansible-core, which $DROVER_ANSIBLE names.
func TestConformanceOfModules(t *testing.T) {
	testenv.Integration(t)
	conformance.Self(t).Replay(t, "testdata/conformance/modules")
}

// TestConformanceOfPlugins replays the cases that have plugins in Python, on the reference and on the system's older ansible-core.
func TestConformanceOfPlugins(t *testing.T) {
	for name, prefix := range map[string]string{"reference": testenv.Ansible(t), "system": "/usr"} {
		t.Run(name, func(t *testing.T) {
			command := conformance.Self(t)
			command.Env = append(command.Env, "DROVER_ANSIBLE="+prefix)
			command.Replay(t, "testdata/conformance/plugins")
		})
	}
}
