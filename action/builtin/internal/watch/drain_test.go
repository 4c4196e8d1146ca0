package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichConnectionsCountInDraining(t *testing.T) {
	job := watcher{Options: Options{Host: "localhost", Port: 8080, ExcludeHosts: []string{"10.0.0.2"}}}
	counts, err := job.connectionTest()
	require.NoError(t, err)

	// The columns are as in /proc/net/tcp and tcp6.
	const peer, established = "0100000A:C000", "01"
	assert.True(t, counts("0100007F:1F90", peer, established))
	assert.True(t, counts("7F000001:1F90", peer, established), "on a big-endian target")
	assert.True(t, counts("00000000000000000000000001000000:1F90", peer, established), "::1")
	assert.True(t, counts("0000000000000000FFFF00000100007F:1F90", peer, established), "IPv4 on an IPv6 socket")
	assert.False(t, counts("0100007F:1F91", peer, established), "another port")
	assert.False(t, counts("0200007F:1F90", peer, established), "another address")
	assert.False(t, counts("0100007F:1F90", "0200000A:C000", established), "an excluded peer")
	assert.False(t, counts("0100007F:1F90", "00000000:0000", "0A"), "the listener")
}

func TestDrainingRefusesNamesAndUnknownStates(t *testing.T) {
	for want, options := range map[string]Options{
		"addresses, not names":            {Host: "db.example"},
		"unknown active_connection_state": {Host: "::", ActiveConnectionStates: []string{"LISTEN"}},
	} {
		_, err := (&watcher{Options: options}).connectionTest()
		assert.ErrorContains(t, err, want)
	}
}
