package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuickstart(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	for _, want := range []string{
		"changed: [web1] => (item=conf)", "ASYNC OK on web2", "FAILED - RETRYING: [web3]", "web1 has bin, conf, migrated",
		"RUNNING HANDLER [Restart]", `(live from web2: "restarted\n")`, "PLAY RECAP", "web3                       : ok=6    changed=3 ",
	} {
		assert.Contains(t, out.String(), want)
	}
}
