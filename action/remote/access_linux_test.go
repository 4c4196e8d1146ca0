package remote_test

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/dev/testenv"
)

const accessACL, defaultACL = "system.posix_acl_access", "system.posix_acl_default"

// acl encodes user::rw-, user:4321:rw-, group::---, the mask and other::--- as the kernel does.
func acl(mask uint16) []byte {
	type entry struct {
		tag, perm uint16
		id        int32
	}
	b, _ := binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian, []entry{{1, 6, -1}, {2, 6, 4321}, {4, 0, -1}, {16, mask, -1}, {32, 0, -1}})
	return b
}

func setACL(t *testing.T, path, kind string) {
	t.Helper()
	err := unix.Setxattr(path, kind, acl(6), 0)
	if errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EINVAL) {
		t.Skip("the temporary folder has no ACLs")
	}
	require.NoError(t, err)
}

func aclOf(path string) []byte {
	b := make([]byte, 256)
	n, _ := unix.Getxattr(path, accessACL, b)
	return b[:max(n, 0)]
}

// replaceEachWay gives the files that prepare has set up new content, inlined, streamed and staged.
func replaceEachWay(t *testing.T, dir string, mode remote.Mode, prepare func(path string), want []byte) {
	t.Helper()
	contents := map[string]io.Reader{
		"inlined": strings.NewReader("new"), "streamed": io.MultiReader(strings.NewReader("new")),
		"staged": strings.NewReader("new"), "staged too": strings.NewReader("new"),
	}
	for _, names := range [][]string{{"inlined"}, {"streamed"}, {"staged", "staged too"}} {
		var changes []remote.Change
		for _, name := range names {
			require.NoError(t, os.WriteFile(dir+"/"+name, []byte("the old content"), 0o640))
			prepare(dir + "/" + name)
			changes = append(changes, remote.Change{Op: remote.Write, Path: dir + "/" + name, Content: contents[name], Attrs: remote.Attrs{Mode: mode}})
		}
		require.NoError(t, remote.Apply(t.Context(), shellConn{shell: []string{"/bin/sh"}}, changes...))
	}
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, len(contents))
	for name := range contents {
		data, err := os.ReadFile(dir + "/" + name)
		require.NoError(t, err)
		assert.Equal(t, "new", string(data), name)
		assert.Equal(t, want, aclOf(dir+"/"+name), "%s with mode %q", name, mode)
	}
}

func TestReplacedFileKeepsItsACL(t *testing.T) {
	for mode, mask := range map[remote.Mode]uint16{"": 6, "0640": 4, "g-r": 2} {
		replaceEachWay(t, t.TempDir(), mode, func(path string) { setACL(t, path, accessACL) }, acl(mask))
	}
}

func TestReplacedFileGainsNoACLFromItsDirectory(t *testing.T) {
	dir := t.TempDir()
	setACL(t, dir, defaultACL)
	replaceEachWay(t, dir, "", func(path string) { require.NoError(t, unix.Removexattr(path, accessACL)) }, []byte{})
}

func TestListingNeedsNoWorkingDirectory(t *testing.T) {
	testenv.Integration(t)
	conn := shellConn{shell: []string{"env", "-C", t.TempDir(), "sh", "-c", `chmod 700 .; exec setpriv --reuid 4321 --regid 4321 --clear-groups /bin/sh "$@"`, "sh"}}
	dir, err := remote.Stat(t.Context(), conn, remote.Query{Path: "/usr", Depth: 1})
	require.NoError(t, err)
	assert.NotEmpty(t, dir.Entries)
}

func TestHardLinkToAnothersFileInAStickyDirectory(t *testing.T) {
	testenv.Integration(t)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/a", nil, 0o600))
	require.NoError(t, os.Chmod(dir+"/a", 0o666))
	require.NoError(t, os.Chmod(dir, os.ModeSticky|0o777))
	conn := shellConn{shell: []string{"env", "-C", dir, "setpriv", "--reuid", "4321", "--regid", "4321", "--clear-groups", "/bin/sh"}}
	require.NoError(t, remote.Apply(t.Context(), conn, remote.Change{Op: remote.Link, From: "a", Path: "b"}))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 2)
	assert.Equal(t, "b", entries[1].Name())
}

func TestFilesWrittenTogetherInheritAGroupThatTheUserIsNotIn(t *testing.T) {
	testenv.Integration(t)
	dir := t.TempDir()
	require.NoError(t, os.Chown(dir, 4321, 50))
	require.NoError(t, os.Chmod(dir, os.ModeSetgid|0o755))
	conn := shellConn{shell: []string{"env", "-C", dir, "setpriv", "--reuid", "4321", "--regid", "4321", "--clear-groups", "/bin/sh"}}
	require.NoError(t, remote.Apply(t.Context(), conn,
		remote.Change{Op: remote.Write, Path: "a", Content: strings.NewReader("one")},
		remote.Change{Op: remote.Write, Path: "b", Content: strings.NewReader("two")}))
	var made unix.Stat_t
	require.NoError(t, unix.Stat(dir+"/b", &made))
	assert.EqualValues(t, 50, made.Gid)
}
