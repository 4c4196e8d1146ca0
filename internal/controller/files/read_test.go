package files

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadAllGivesAllOrAnError(t *testing.T) {
	const limit = 12 << 10 // where a chunk ends
	for _, size := range []int{0, 1, 4 << 10, 4<<10 + 1, limit - 1, limit} {
		want := bytes.Repeat([]byte("abc"), size)[:size]
		got, err := ReadAll(iotest.HalfReader(bytes.NewReader(want)), limit, nil)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got))
	}
	_, err := ReadAll(bytes.NewReader(make([]byte, limit+1)), limit, nil)
	assert.ErrorIs(t, err, ErrTooLarge)
	_, err = ReadAll(io.MultiReader(bytes.NewReader([]byte("a")), iotest.ErrReader(io.ErrUnexpectedEOF)), limit, nil)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
