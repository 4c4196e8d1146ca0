package printed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/python/printed"
)

// feed writes text in pieces of the given size, from a buffer that it reuses as io.Copy does.
func feed(t *testing.T, c *printed.Capture, text string, size int) {
	buffer := make([]byte, size)
	for piece := range slices.Chunk([]byte(text), size) {
		n, err := c.Write(buffer[:copy(buffer, piece)])
		if err != nil || n != len(piece) {
			require.Failf(t, "a write was refused", "%d of %d bytes: %v", n, len(piece), err)
		}
	}
}

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %07d\n", i)
	}
	return text.String()
}

func TestCaptureKeepsOneByteMoreThanItsLimit(t *testing.T) {
	text := numberedLines(20_000)
	for _, size := range []int{7, 70_000, len(text)} {
		for _, limit := range []int{0, 100_000, len(text) - 1, len(text)} {
			full := 0
			c := &printed.Capture{Max: limit, Full: func() { full++ }}
			feed(t, c, text, size)
			want := text[:min(limit+1, len(text))]
			assert.True(t, c.String() == want && string(c.Bytes()) == want, "limit %d, pieces of %d", limit, size)
			assert.Equal(t, limit < len(text), c.Exceeded())
			assert.Equal(t, min(len(text)-limit, 1), full)
		}
	}
}

func TestAnExcerptHasWholeLinesFromBothEnds(t *testing.T) {
	text := numberedLines(400_000)
	for _, size := range []int{1000, len(text)} {
		c := printed.Limit{Max: 2 << 20, Excess: printed.Flag}.Capture()
		feed(t, c, text, size)
		start, end, found := strings.Cut(c.String(), printed.Gap)
		require.True(t, found)
		assert.True(t, strings.HasPrefix(text, start+"\n") && strings.HasSuffix(text, "\n"+end))
		assert.InDelta(t, 512<<10, len(start), 20)
		assert.InDelta(t, 512<<10, len(end), 20)
	}
}

func TestACommandsOutcome(t *testing.T) {
	start := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	command := printed.Command{
		RC: 2, Stdout: "a\r\n\n", Stderr: "too long", Start: start, End: start.Add(time.Hour + 1500*time.Millisecond),
		Limit: printed.Limit{Max: 4, Excess: printed.Warn},
	}
	out := command.Outcome()
	assert.Equal(t, []any{true, true, "non-zero return code"}, []any{out.Changed, out.Failed, out.Msg})
	assert.Equal(t, []string{"stderr was cut off after 4 bytes"}, out.Warnings)
	assert.Equal(t, map[string]any{
		"rc": 2, "msg": "", "stdout": "a", "stderr": "too ", "stderr_truncated": true,
		"start": "2020-01-02 03:04:05.000000", "end": "2020-01-02 04:04:06.500000", "delta": "1:00:01.500000",
	}, dataOf(out))

	command.KeepNewlines = true
	assert.Equal(t, "a\r\n\n", dataOf(command.Outcome())["stdout"])
}
