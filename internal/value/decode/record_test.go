package decode_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

type record = decode.Record

// Recording is exported so that a pointer to it can be embedded and filled.
type Recording struct {
	Line  string `arg:"line,alias=value"`
	Count int
	Msg   any    `arg:"msg,ordered"`
	Named string `record:"always"`

	record
}

func recordingOf(t *testing.T, layers ...map[string]any) Recording {
	var r Recording
	for _, args := range layers {
		require.NoError(t, decode.Args(&r, args))
	}
	return r
}

func TestRecordHoldsWhatFieldsCannotShow(t *testing.T) {
	empty := map[string]any{"value": "", "count": "0", "msg": nil, "named": "x"}
	r := recordingOf(t, empty, nil)
	for _, option := range []string{"line", "count", "msg", "named"} {
		assert.True(t, decode.Recorded(r.record, option), option)
	}
	assert.Equal(t, map[string]any{"line": "", "count": 0, "msg": nil, "named": "x"}, decode.Given(r))

	assert.Equal(t, Recording{}, recordingOf(t, map[string]any{"line": nil}), "null is not given")
	line, count := map[string]any{"line": ""}, map[string]any{"count": 0}
	assert.Equal(t, Recording{Line: "x"}, recordingOf(t, line, map[string]any{"line": "x"}), "a value replaces an empty one")
	assert.True(t, recordingOf(t, line, count) == recordingOf(t, count, line), "the order does not count")
}

func TestRecordIsNotData(t *testing.T) {
	r := recordingOf(t, map[string]any{"line": ""})
	text, err := json.Marshal(r)
	require.NoError(t, err)
	assert.JSONEq(t, `{"Line": "", "Count": 0, "Msg": null, "Named": ""}`, string(text))
	assert.Equal(t, []any{"line", "count", "msg", "named"}, value.Of(r).(*value.Dict).Keys())
	assert.Len(t, decode.FieldsOf(r), 4)
}

func TestRecordBehindAPointerIsNotShared(t *testing.T) {
	type wrapper struct {
		*Recording
		Own string
	}
	shared := new(Recording)
	w := wrapper{Recording: shared}
	require.NoError(t, decode.Args(&w, map[string]any{"line": "", "own": ""}))
	assert.Equal(t, map[string]any{"line": ""}, decode.Given(w))
	assert.Equal(t, Recording{}, *shared)
	require.NoError(t, decode.Args(new(wrapper), map[string]any{"own": ""}))
}
