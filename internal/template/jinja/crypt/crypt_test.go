package crypt

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The hashes are what testdata/record.py had from libxcrypt, which checks them at login.
func TestAgreesWithTheCLibrary(t *testing.T) {
	hashes, err := os.ReadFile("testdata/hashes.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, hashes)
	for line := range bytes.Lines(hashes) {
		var recorded struct {
			Options
			Password, Hash string
		}
		require.NoError(t, json.Unmarshal(line, &recorded))
		got, err := Hash(recorded.Password, recorded.Options)
		require.NoError(t, err, "%s", line)
		assert.Equal(t, recorded.Hash, got, "%s", line)
	}
}
