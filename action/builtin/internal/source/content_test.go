package source

import (
	"io"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
)

const sumOfABC = "a9993e364706816aba3e25717850c26c9cd0d89d"

// streamed is a file that had size bytes when it was found, and now holds text.
func streamed(size int64, text string) *Content {
	fsys := fstest.MapFS{"f": {Data: []byte(text)}}
	return &Content{Size: size, Open: func() (fs.File, error) { return fsys.Open("f") }}
}

func TestAFileThatGrewIsSentAndHashedAsItWasFound(t *testing.T) {
	content := streamed(3, "abcdef")
	sent, err := io.ReadAll(content.Reader(t.Context()))
	require.NoError(t, err)
	assert.Equal(t, "abc", string(sent))

	content.Open = func() (fs.File, error) { return nil, fs.ErrNotExist }
	sum, err := content.Checksum(t.Context())
	require.NoError(t, err, "what was sent is not read again")
	assert.Equal(t, sumOfABC, sum)
}

func TestAFileThatShrankIsAnError(t *testing.T) {
	_, err := io.ReadAll(streamed(4, "abc").Reader(t.Context()))
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestContentMatchesByBytesOrBySum(t *testing.T) {
	for _, c := range []struct {
		content *Content
		file    remote.File
		want    bool
	}{
		{FromData([]byte("abc")), remote.File{Exists: true, Size: 3, Content: []byte("abc")}, true},
		{FromData([]byte("abd")), remote.File{Exists: true, Size: 3, Content: []byte("abc")}, false},
		{streamed(3, "abc"), remote.File{Exists: true, Size: 3, Sum: sumOfABC}, true},
		{streamed(3, "abd"), remote.File{Exists: true, Size: 3, Sum: sumOfABC}, false},
		{FromData(nil), remote.File{}, false},
		{FromData(nil), remote.File{Exists: true, Err: fs.ErrPermission}, false},
	} {
		same, err := c.content.Matches(t.Context(), &c.file)
		require.NoError(t, err)
		assert.Equal(t, c.want, same, "%+v", c.file)
	}
}
