package shell

import (
	mathrand "math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSplitterFindsMarkersAcrossReads(t *testing.T) {
	const n = nonce("NONCE")
	pieces := []string{"text", "\x1e", "\x1eNON", "\n", "\x1eNONCE " + strings.Repeat("x", maxMarker), "\x1eNONCE D 0\n"}
	property := func(t *rapid.T) {
		wire := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "") + "."
		want := strings.ReplaceAll(wire, "\x1eNONCE D 0\n", "<D 0>")
		var got strings.Builder
		s := splitter{prefix: n.prefix()}
		for wire != "" {
			size := rapid.IntRange(1, len(wire)).Draw(t, "size")
			s.split([]byte(wire[:size]), func(p []byte) { got.Write(p) }, func(text string) bool {
				got.WriteString("<" + text + ">")
				return true
			})
			wire = wire[size:]
		}
		assert.Equal(t, want, got.String())
	}
	random := mathrand.NewChaCha8([32]byte{})
	for range 300 {
		choices := make([]byte, 8192)
		_, _ = random.Read(choices)
		t.Run("", func(t *testing.T) { rapid.MakeFuzz(property)(t, choices) })
	}
}

func TestRequestCutShortRunsNothing(t *testing.T) {
	whole := string(request("_dv_job() { :; }", "", []byte("in")))
	run := func(text string) string {
		cmd := exec.Command(sh)
		cmd.Stdin = strings.NewReader("_dv_run() { echo ran; }\n" + text)
		out, _ := cmd.Output()
		return string(out)
	}
	require.Equal(t, "ran\n", run(whole))
	for n := range len(whole) - len("}\n") + 1 {
		assert.Empty(t, run(whole[:n]), "%q", whole[:n])
	}
}

func TestPrintable(t *testing.T) {
	assert.Equal(t, "a [2J b ?", Printable("a\x1b[2J\r\n b\u202e\xff\n"))
}
