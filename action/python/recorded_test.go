package python_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/playbook"
)

const (
	recordedPlaybook = "testdata/recorded/playbook.yml"
	recordedResults  = "testdata/recorded/results.json"
)

// TestRecordedResults compares whole results, over OpenSSH and sudo, with those of
// ansible-core 2.20.3. To record them again, set DROVER_RECORD to its ansible-playbook.
func TestRecordedResults(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	setup, err := os.ReadFile("testdata/recorded/setup.sh")
	require.NoError(t, err)
	machine := testenv.NewMachine(t, testenv.MachineOptions{Setup: string(setup)})
	vars := append(machine.Vars(), "ansible_user=ops", "ansible_python_interpreter=/usr/bin/python3")
	hosts := pyhost.Write(t, t.TempDir(), "hosts", "machine\n[all:vars]\n"+strings.Join(vars, "\n"))
	if reference := os.Getenv("DROVER_RECORD"); reference != "" {
		record(t, reference, hosts)
		return
	}

	// Some of these modules have native actions, which would otherwise run in their place.
	loader := playbook.Loader{Config: playbook.Config{AnsibleCore: testenv.Ansible(t), Modules: playbook.PreferPython}}
	inv, err := loader.Inventory(t.Context(), hosts)
	require.NoError(t, err)
	plays, err := loader.Load(t.Context(), recordedPlaybook)
	require.NoError(t, err)
	out := filepath.Join(t.TempDir(), "results.json")
	_, err = (&drover.Runner{ExtraVars: map[string]any{"out": out}, Callbacks: pyhost.Logging(t)}).Run(t.Context(), inv, plays...)
	require.NoError(t, err)

	want, got := readResults(t, recordedResults), readResults(t, out)
	require.Len(t, want, 5)
	for pass, results := range want {
		for module, result := range results {
			assert.Equal(t, result, got[pass][module], "%s, pass %s", module, pass)
		}
	}
}

func record(t *testing.T, program, hosts string) {
	out, err := filepath.Abs(recordedResults)
	require.NoError(t, err)
	cmd := exec.Command(program, "-i", hosts, "-e", "out="+out, "-e", "ansible_pipelining=true", recordedPlaybook)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+t.TempDir())
	said, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", said)
}

func readResults(t *testing.T, file string) (passes map[string]map[string]any) {
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &passes))
	return passes
}
