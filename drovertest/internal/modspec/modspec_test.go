package modspec

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheRecordIsWhatAnsibleDeclares(t *testing.T) {
	prefix := os.Getenv("DROVER_ANSIBLE")
	if prefix == "" {
		t.Skip("DROVER_ANSIBLE names no installation")
	}
	record := exec.CommandContext(t.Context(), filepath.Join(prefix, "bin/python"), "-B", "testdata/record.py")
	record.Env = append(os.Environ(), "HOME="+t.TempDir())
	declared, err := record.Output()
	require.NoError(t, err)
	assert.Equal(t, string(declared), string(recorded), "write what testdata/record.py prints to modules.json")
}
