package main

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
)

func TestTheDemoRollsBackOverSSH(t *testing.T) {
	demo, err := startDemo("db3")
	require.NoError(t, err)
	defer demo.close()
	yes := func(context.Context, string, bool) (string, error) { return "yes", nil }
	upgrade := Upgrade{Cluster: demo.inventory, Version: "2.0", Ask: yes, Out: io.Discard}
	require.ErrorIs(t, upgrade.Run(t.Context()), drover.ErrFailed)

	var state strings.Builder
	demo.describe(&state)
	assert.Equal(t, `
The cluster now:
  db1   follower  2.0  serving
  db2   leader    1.0  serving
  db3   follower  1.0  serving
  web1  web       1.0  serving
  web2  web       1.0  serving
`, state.String())
}
