package probe_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
)

func dial(t *testing.T) connection.Connection {
	conn, err := local.Dialer{}.Dial(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	return conn
}

func TestOutputFallsIntoSections(t *testing.T) {
	const odd = " it's\n\nsay end\n$(exit) "
	said, err := probe.RunWithInput(t.Context(), dial(t), "private", `echo noise
say argument; printf %s "$1"
say empty
say input; cat
say argument; echo more; echo complaint >&2
if is_linux; then say linux; fi`, odd)
	require.NoError(t, err)
	assert.Equal(t, odd+"more\n", said["argument"])
	assert.Equal(t, []string{" it's", "say end", "$(exit) more"}, said.Lines("argument"))
	assert.Equal(t, []string{"private", "complaint"}, []string{said["input"], said.Text("stderr")})
	assert.Equal(t, []bool{true, false, runtime.GOOS == "linux"}, []bool{said.Has("empty"), said.Has("absent"), said.Has("linux")})
}

func TestStopIsAnAnswer(t *testing.T) {
	said, err := probe.Run(t.Context(), dial(t), "say before; (exit 3) || stop step; say after")
	require.NoError(t, err)
	assert.Equal(t, []any{"3", "step", true, false}, []any{said.Text("status"), said["stopped"], said.Has("before"), said.Has("after")})
}

func TestAskAndNeedPassOnAWholeAnswer(t *testing.T) {
	said, err := probe.Run(t.Context(), dial(t), `say asked; ask sh -c 'echo 1.2; echo; exit 2'; printf '%s<%s>' $? "$_found"
say needed; need plain sh -c 'echo $LC_ALL'`)
	require.NoError(t, err)
	assert.Equal(t, []string{"2<1.2\n\n>", "C\n"}, []string{said["asked"], said["needed"]})
}

func TestSilenceIsNotAnAnswer(t *testing.T) {
	conn := dial(t)
	for text, want := range map[string]string{
		"say first; exit 0":          "its answer is incomplete",
		"give_up 'no good'":          "no good",
		"ask printf 12":              "the answer of printf is incomplete",
		"ask theirs no-such-program": "no-such-program could not run",
		"ask sh -c 'kill -9 $$'":     "was killed (status 137)",
		"need plain true":            "true gave no answer (status 0)",
		"need sh -c 'echo; exit 1'":  "sh gave no answer (status 1)",
	} {
		_, err := probe.Run(t.Context(), conn, text)
		assert.ErrorContains(t, err, want, text)
	}
}
