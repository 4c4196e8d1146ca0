package builtin_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/conformance"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/posix/quote"
)

// TestSystemCases is described in testdata/system/README.md.
func TestSystemCases(t *testing.T) {
	testenv.Integration(t)
	stepFile, err := filepath.Abs("testdata/system/step.yml")
	require.NoError(t, err)
	reference := os.Getenv("DROVER_RECORD")
	argv := []string{reference, "-e", "step_file=" + stepFile}
	if reference == "" {
		argv[0] = filepath.Join(t.TempDir(), "drover-playbook")
		out, err := exec.Command("go", "build", "-o", argv[0], "../../examples/drover-playbook").CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	playbooks, err := filepath.Glob("testdata/system/*/playbook.yml")
	require.NoError(t, err)
	require.NotEmpty(t, playbooks)
	for _, playbook := range playbooks {
		dir := filepath.Dir(playbook)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			if reference != "" {
				recordSystemCase(t, argv, dir)
				return
			}
			m := testenv.NewMachine(t, testenv.MachineOptions{Setup: "rm /usr/bin/python3*"})
			conformance.Command{Argv: argv, Vars: m.Vars()}.Replay(t, dir)
		})
	}
}

func recordSystemCase(t *testing.T, argv []string, dir string) {
	args := []string{"--record", "--timeout=1200", "-v", quote.Words(append(argv, "-v")...), dir, "--var=ansible_pipelining=true"}
	for _, variable := range testenv.NewMachine(t, testenv.MachineOptions{}).Vars() {
		args = append(args, "--var="+variable)
	}
	out, err := exec.Command("../../testdata/conformance/check", args...).CombinedOutput()
	t.Logf("%s", out)
	require.NoError(t, err)
}
