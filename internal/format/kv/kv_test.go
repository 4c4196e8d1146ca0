package kv

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testdata/freeform.jsonl pairs a shell task's text with the command that
// ansible-core 2.20.3 ran.
func TestFreeFormAgreesWithAnsible(t *testing.T) {
	data, err := os.ReadFile("testdata/freeform.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, data)
	for line := range bytes.Lines(data) {
		var c [2]string
		require.NoError(t, json.Unmarshal(line, &c))
		_, raw, err := Parse(c[0], true)
		require.NoError(t, err)
		assert.Equal(t, c[1], raw, "%q", c[0])
	}
}

func TestPairs(t *testing.T) {
	pairs, raw, err := Parse(`a=1 b="x  y" c='p "q"' d=e=f t={{ x | f('a b') }} n="1\n\u00e9" e= loose`+"\n", false)
	require.NoError(t, err)
	require.Equal(t, "loose\n", raw)
	require.Equal(t, []Pair{
		{"a", "1"}, {"b", "x  y"}, {"c", `p "q"`}, {"d", "e=f"}, {"t", "{{ x | f('a b') }}"}, {"n", "1\né"}, {"e", ""},
	}, pairs)

	pairs, raw, err = Parse(`echo colour=red chdir={{ dir }} "creates=x" {% if a == 1 %}b{% endif %}`, true)
	require.NoError(t, err)
	require.Equal(t, []Pair{{"chdir", "{{ dir }}"}}, pairs)
	require.Equal(t, `echo colour=red "creates=x" {% if a == 1 %}b{% endif %}`, raw)
}

func TestUnbalanced(t *testing.T) {
	for _, text := range []string{"it's", "a={{ b", "{% a", `"a`} {
		_, _, err := Parse(text, true)
		require.ErrorIs(t, err, errUnbalanced, text)
	}
}

func TestSplit(t *testing.T) {
	words, err := Split(`one "two \"\w" 'it''s\' a\ b "" #c`)
	require.NoError(t, err)
	require.Equal(t, []string{"one", `two "\w`, `its\`, "a b", "", "#c"}, words)
	words, err = SplitLine(`a "#b" c#d e`)
	require.NoError(t, err)
	require.Equal(t, []string{"a", "#b", "c"}, words)
	_, err = Split(`"a`)
	require.EqualError(t, err, "No closing quotation")
	_, err = Split(`a\`)
	require.EqualError(t, err, "No escaped character")
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`a="b c" {{ d }}`, " \\\n x", `\`, "=", `\xff=\U99999999`, "a \n\n b "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, raw, err := Parse(text, true)
		if err == nil && !strings.ContainsAny(text, `=\`) {
			require.Equal(t, strings.Fields(text), strings.Fields(raw))
		}
		words, err := Split("'" + strings.ReplaceAll(text, "'", `'\''`) + "'")
		require.NoError(t, err)
		require.Equal(t, []string{text}, words)
	})
}
