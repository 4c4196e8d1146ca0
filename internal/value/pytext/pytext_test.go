package pytext_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

func TestLiteralsReadAndPrintAsInPython(t *testing.T) {
	for text, want := range map[string]string{
		` {'a': (1, -2.5), 2: [None, True, "x\n"],}`: `{'a': [1, -2.5], 2: [None, True, 'x\n']}`,

		`1, 2`:                  `[1, 2]`,
		`1,`:                    `[1]`,
		`(1)`:                   `1`,
		`((), [], {})`:          `[[], [], {}]`,
		`'a' "b"`:               `'ab'`,
		`"it's"`:                `"it's"`,
		`'\x00\101\u00e9\q\''`:  `"\x00Aé\\q'"`,
		`[0x1F, 0o17, 1_0, 00]`: `[31, 15, 10, 0]`,
		`[1e3, -0.0, + 2]`:      `[1000.0, -0.0, 2]`,
		`-99999999999999999999`: `-99999999999999999999`,
	} {
		v, ok := pytext.ParseLiteral(text)
		require.True(t, ok, text)
		assert.Equal(t, want, pytext.Repr(v), text)
	}
	smallest, _ := pytext.ParseLiteral("-9223372036854775808")
	assert.Equal(t, math.MinInt64, smallest, "what fits an int is one")
}

func TestOtherTextIsNoLiteral(t *testing.T) {
	for _, text := range []string{
		"", "true", "A", "Trueish", "1 + 1", "1 2", "[1", "[,]", "(1,", "{1}", "{[1]: 2}", "-'a'", "-True", "--1", "'a", `'a\'`, `'\x1'`,
		"010", "10.0.0.1", "1.2.3", "0x", strings.Repeat("9", 5000), strings.Repeat("[", 1<<20), strings.Repeat("-", 1<<20),
	} {
		_, ok := pytext.ParseLiteral(text)
		assert.False(t, ok, "%.20s", text)
	}
}

func TestStrQuotesOnlyWhatIsInside(t *testing.T) {
	when := time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)
	lazy := value.Lazy(func() string { return "late" })
	assert.Equal(t, "2024-01-02 03:04:05", pytext.Str(when))
	assert.Equal(t, "late", pytext.Str(lazy))
	assert.Equal(t, `[datetime.datetime(2024, 1, 2, 3, 4, 5), datetime.date(2024, 1, 2), 'late', ['a'], b'\xff', '\udcff']`,
		pytext.Str([]any{when, value.Date{Time: when}, lazy, value.NewNames([]string{"a"}), []byte{0xff}, "\xff"}))
}

func TestJSONKeepsOrderAndExactNumbers(t *testing.T) {
	v, err := pytext.FromJSON([]byte(`{"b": [NaN, -Infinity, "NaN"], "a": 123456789012345678901, "c": 1.0}`))
	require.NoError(t, err)
	assert.Equal(t, `{'b': [nan, -inf, 'NaN'], 'a': 123456789012345678901, 'c': 1.0}`, pytext.Repr(v))

	for _, text := range []string{"", "{} 1", "[1,", "hunter2", strings.Repeat("9", 5000), strings.Repeat("[", 2000)} {
		_, err := pytext.FromJSON([]byte(text))
		assert.ErrorContains(t, err, "invalid JSON near byte", "%.20s", text)
	}
}
