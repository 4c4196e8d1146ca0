package localfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestReplace(t *testing.T) {
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	require.NoError(t, root.WriteFile("f", []byte("old"), 0o640))
	if err := unix.Setxattr(dir+"/f", "user.origin", []byte("here"), 0); err != nil {
		t.Skip("the temporary folder has no extended attributes")
	}
	holds := func(want string) {
		t.Helper()
		names, err := fs.Glob(root.FS(), "*")
		require.NoError(t, err)
		assert.Equal(t, []string{"f"}, names)
		content, err := root.ReadFile("f")
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
	}

	broken := errors.New("broken")
	require.ErrorIs(t, Replace(root, "f", func(io.Writer) error { return broken }), broken)
	holds("old")

	require.NoError(t, Replace(root, "f", func(w io.Writer) error {
		_, err := io.WriteString(w, "new")
		holds("old") // This is all that a process killed now would leave.
		return err
	}))
	holds("new")
	info, err := root.Stat("f")
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode())
	origin := make([]byte, 4)
	_, err = unix.Getxattr(dir+"/f", "user.origin", origin)
	require.NoError(t, err)
	assert.Equal(t, "here", string(origin))
}
