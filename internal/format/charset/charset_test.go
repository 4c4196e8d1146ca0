package charset_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/format/charset"
)

// The answers are what testdata/record.py had from Python 3.14.
func TestAgreesWithPython(t *testing.T) {
	answers, err := os.ReadFile("testdata/answers.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, answers)
	for line := range bytes.Lines(answers) {
		var fields [5]string
		require.NoError(t, json.Unmarshal(line, &fields))
		set, err := charset.Lookup(fields[1])
		require.NoError(t, err)
		input, err := hex.DecodeString(fields[3])
		require.NoError(t, err)
		assert.Equal(t, fields[4], answer(fields[0], set, charset.Handler(fields[2]), input), "%q", fields[:4])
	}
}

// answer returns the output of an operation in the form that it is recorded in.
func answer(operation string, set charset.Charset, handler charset.Handler, input []byte) string {
	output, err := set.Encode(string(input), handler)
	if operation == "decode" {
		var text string
		text, err = set.Decode(input, handler)
		output = []byte(text)
	}
	if err != nil {
		return "error"
	}
	return hex.EncodeToString(output)
}

func TestAnUnknownNameIsAnError(t *testing.T) {
	_, err := charset.Lookup("shift_jis")
	assert.ErrorContains(t, err, "unknown encoding 'shift_jis'")
}
