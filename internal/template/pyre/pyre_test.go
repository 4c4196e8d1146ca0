package pyre

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func compile(t *testing.T, pattern string, flags Flags) *Regexp {
	t.Helper()
	re, err := Compile(pattern, flags)
	require.NoError(t, err)
	return re
}

func TestSub(t *testing.T) {
	for _, c := range []struct{ pattern, repl, text, want string }{
		{`(?P<k>\w+)=(\d)`, `\2:\g<k>\g<0>`, "é=1", "1:éé=1"},
		{`(?P<a>.)(.)(?P=a)\2`, `\n\101\.`, "xyxy", "\nA\\."},
		{`(.*)`, `<\1>`, "ab", "<ab><>"},
		{`(a)?b`, `[\1]$1`, "b", "[]$1"},
		{`2$`, "x", "22\n", "2x\n"},
		{`2\Z`, "x", "22\n", "22\n"},
		{`[a-c-[b]`, "x", "b-[", "xxx"},
		{`(?a)[\W]|\b1`, "x", "é1", "xx"},
		{`(?x) a \# b # comment`, "x", "a#b", "x"},
		{`a{,2}+a`, "x", "aa aaa", "aa x"},
		{`(?i)É(?-i:a)`, "x", "éa éA", "x éA"},
		{`\_\/{x}`, "y", "_/{x}", "y"},
		{`b(.)`, `\1\1`, "\xffé b\xfe\xc3", "\xffé \xfe\xfe\xc3"},
		{"\xfe", "x", "\xff\xfe\uFFFD", "\xffx\uFFFD"},
	} {
		got, _, err := compile(t, c.pattern, 0).Sub(c.repl, c.text, 0)
		require.NoError(t, err, c.pattern)
		assert.Equal(t, c.want, got, c.pattern)
	}
	got, n, err := compile(t, "^a", Multiline|IgnoreCase).Sub("x", "A\na\na", 2)
	require.NoError(t, err)
	assert.Equal(t, []any{"x\nx\na", 2}, []any{got, n})
}

func TestAnyCharacterAsAlternativesSpansALargeFile(t *testing.T) {
	text := "BEGIN" + strings.Repeat("a line of téxt\n", 300_000) + ".END"
	for pattern, want := range map[string]string{
		`BEGIN(.|\n)*END`: "<.>", `BEGIN(.|\n)+?END`: "<.>", `(B)(?:.|\r|\n)*END`: "<B>", `BEGIN([\s\S]){2,}END`: "<.>",
	} {
		got, _, err := compile(t, pattern, 0).Sub(`<\1>`, text, 0)
		require.NoError(t, err, pattern)
		assert.Equal(t, want, got, pattern)
	}
}

func TestAnchorsAndSpans(t *testing.T) {
	re := compile(t, "a|(ab)", 0)
	m, err := re.Search("éab")
	require.NoError(t, err)
	start, end := m.Span(0)
	_, took := m.Group(1)
	assert.Equal(t, []any{2, 3, false}, []any{start, end, took})

	m, err = re.Match("éab")
	require.NoError(t, err)
	assert.Nil(t, m)

	m, err = re.FullMatch("ab")
	require.NoError(t, err)
	expanded, err := m.Expand(`<\1>`)
	require.NoError(t, err)
	assert.Equal(t, "<ab>", expanded)
}

func TestMistakesAreNamed(t *testing.T) {
	for pattern, want := range map[string]string{
		"(": "missing )", "a)": "unbalanced parenthesis at position 1", "[a": "unterminated character set", "*": "nothing to repeat",
		`\q`: `bad escape \q`, `\1`: "invalid group reference", "(?<n>a)": "unknown extension", "a(?i)": "global flags",
		strings.Repeat("(", 999): "nested more than",
	} {
		_, err := Compile(pattern, 0)
		assert.ErrorContains(t, err, want)
	}
	for repl, want := range map[string]string{`\2`: "invalid group reference 2", `\g<x>`: "unknown group", `\d`: "bad escape", `\`: "bad escape"} {
		_, _, err := compile(t, "(a)", 0).Sub(repl, "", 0)
		assert.ErrorContains(t, err, want)
	}
}

func TestRunawaySearchIsStopped(t *testing.T) {
	for _, pattern := range []string{`^(a|aa|\w)+$`, `(a*)*b`, `(?=(a+)+b)`, `(?:(?:){99999}){99999}`, `a*a*a*a*a*a*b`} {
		re := compile(t, pattern, 0)
		re.steps = 1000
		_, err := re.Search(strings.Repeat("a", 99) + "!secret")
		require.ErrorIs(t, err, ErrLimit, pattern)
		assert.Contains(t, err.Error(), "steps")
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestSlowComputerChangesNoResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		found := 0
		err := compile(t, `(a|b)+c`, 0).Each("abc abc abc", func(*Match) bool {
			time.Sleep(time.Hour)
			found++
			return true
		})
		require.NoError(t, err)
		assert.Equal(t, 3, found)
	})
}

func TestOrdinarySearchesTakeStepsInProportionToTheText(t *testing.T) {
	text := strings.Repeat("word é   other,", 20_000)
	for _, pattern := range []string{`.*missing`, `(.*?)=(.*)`, `\s+$`, `(?m)^(\w+)\s*=`, `(?i)\bOTHER\b`, `(?:\w+|,)\s`, `x*`} {
		re := compile(t, pattern, 0)
		re.steps = 0
		_, _, err := re.Sub("", text, 0)
		assert.NoError(t, err, pattern)
	}
}

// Each line of testdata/python.jsonl is a random pattern, a text, and the spans
// of the groups of each match that Python 3.14 found. They are null if it refused the pattern.
func TestAgreesWithPython(t *testing.T) {
	data, err := os.ReadFile("testdata/python.jsonl")
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var pattern, text string
		var want [][][2]int
		require.NoError(t, json.Unmarshal(line, &[]any{&pattern, &text, &want}))
		re, err := Compile(pattern, 0)
		if want == nil {
			assert.Error(t, err, pattern)
			continue
		}
		require.NoError(t, err, pattern)
		got := [][][2]int{}
		require.NoError(t, re.Each(text, func(m *Match) bool {
			got = append(got, m.spans)
			return true
		}))
		assert.Equal(t, want, got, "%q in %q", pattern, text)
	}
}

func survives(t *testing.T, pattern, text string) {
	if re, err := Compile(pattern, 0); err == nil {
		if got, _, err := re.Sub(`\g<0>`, text, 0); err == nil {
			assert.Equal(t, text, got, "replacing each match of %q by itself", pattern)
		}
	}
	m, err := compile(t, Escape(text), Verbose).FullMatch(text)
	require.NoError(t, err)
	assert.NotNil(t, m, "%q matches itself once escaped", text)
}

func FuzzSub(f *testing.F) {
	f.Add(`(?P<a>x+)[^\]-]{,2}\1`, "xx\xff é#")
	f.Fuzz(survives)
}

func TestRandomPatterns(t *testing.T) {
	pieces := append(strings.Fields(`( ) (? (?P< > (?: (?<= [ ] ^ - \ \1 \b \x { } , 1 * + ? | . a é $ #`), " ", "\xff")
	r := rand.New(rand.NewPCG(1, 2))
	word := func() (s string) {
		for range r.IntN(8) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	for range 5000 {
		survives(t, word(), word())
	}
}
