package remote_test

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/dev/testenv"
)

// capability lets a program bind low ports, in the kernel's encoding.
const capability = "\x01\x00\x00\x02\x00\x04\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

func xattrsOf(t *testing.T, path string) map[string]string {
	t.Helper()
	buf := make([]byte, 1024)
	n, err := unix.Listxattr(path, buf)
	require.NoError(t, err)
	all := map[string]string{}
	for name := range strings.FieldsFuncSeq(string(buf[:n]), func(r rune) bool { return r == 0 }) {
		n, err := unix.Getxattr(path, name, buf)
		require.NoError(t, err)
		all[name] = string(buf[:n])
	}
	return all
}

func statOf(t *testing.T, path string) (fs.FileMode, *syscall.Stat_t) {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode(), info.Sys().(*syscall.Stat_t)
}

// busyBoxWith is a target that has BusyBox's tools and, of this machine's, only those named.
func busyBoxWith(t *testing.T, tools ...string) shellConn {
	testenv.Integration(t)
	bin := t.TempDir()
	const install = `cd "$0"; cp "$(command -v busybox)" .
for tool in $(./busybox --list); do [ -e "$tool" ] || ln -s busybox "$tool"; done
for tool; do rm -f "./$tool"; cp "$(command -v "$tool")" .; done`
	require.NoError(t, exec.Command("/bin/sh", append([]string{"-ec", install, bin}, tools...)...).Run())
	// The scripts also look in /usr/bin, so the tools take its place.
	return shellConn{shell: []string{"unshare", "-m", "/bin/sh", "-c", `mount --bind "$0" /usr/bin && PATH=/usr/bin exec /usr/bin/sh "$@"`, bin}}
}

// eachWrite replaces files that prepare has set up in each way that there is, and
// then shows each to check, and one backup too.
func eachWrite(t *testing.T, conn shellConn, attrs remote.Attrs, prepare func(path string), check func(path string, backup bool)) {
	t.Helper()
	dir := t.TempDir()
	write := func(name string, content io.Reader) remote.Change {
		require.NoError(t, os.WriteFile(dir+"/"+name, []byte("the old content"), 0o640))
		prepare(dir + "/" + name)
		return remote.Change{Op: remote.Write, Path: dir + "/" + name, Content: content, Attrs: attrs}
	}
	text := func() io.Reader { return strings.NewReader("new") }
	checked := write("checked", text())
	checked.Validate, checked.Backup = []string{"test", "-s", "%s"}, dir+"/backup"
	for _, changes := range [][]remote.Change{
		{write("inlined", text())}, {write("streamed", io.MultiReader(text()))}, {write("staged", text()), write("staged too", text())}, {checked},
	} {
		require.NoError(t, remote.Apply(t.Context(), conn, changes...))
	}
	paths, err := filepath.Glob(dir + "/*")
	require.NoError(t, err)
	require.Len(t, paths, 6)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		backup := path == checked.Backup
		assert.Equal(t, map[bool]string{false: "new", true: "the old content"}[backup], string(content), path)
		check(path, backup)
	}
}

func TestReplacedFileAndBackupKeepTheirAttributes(t *testing.T) {
	for name, target := range map[string]func(*testing.T) shellConn{
		"coreutils":         func(*testing.T) shellConn { return shellConn{shell: []string{"/bin/sh"}} },
		"busybox with attr": func(t *testing.T) shellConn { return busyBoxWith(t, "getfattr", "setfattr") },
	} {
		t.Run(name, func(t *testing.T) {
			conn := target(t)
			want := map[string]string{"user.origin": "a = b\n\x00", accessACL: string(acl(6))}
			choices := []remote.Attrs{{}}
			if os.Getuid() == 0 {
				want["security.capability"] = capability
				choices = append(choices, remote.Attrs{Owner: "4000"})
			}
			for _, attrs := range choices {
				eachWrite(t, conn, attrs, func(path string) {
					setACL(t, path, accessACL)
					for name, data := range want {
						require.NoError(t, unix.Setxattr(path, name, []byte(data), 0))
					}
				}, func(path string, _ bool) { assert.Equal(t, want, xattrsOf(t, path), "%s with %+v", path, attrs) })
			}
		})
	}
}

func TestBusyBoxKeepsAnACL(t *testing.T) {
	for name, tools := range map[string][]string{"alone": nil, "with acl": {"getfacl", "setfacl"}} {
		t.Run(name, func(t *testing.T) {
			conn := busyBoxWith(t, tools...)
			for mode, mask := range map[remote.Mode]uint16{"": 6, "0640": 4} {
				eachWrite(t, conn, remote.Attrs{Mode: mode}, func(path string) { setACL(t, path, accessACL) }, func(path string, backup bool) {
					switch mode, _ := statOf(t, path); {
					case !backup:
						assert.Equal(t, acl(mask), aclOf(path), path)
					case tools == nil:
						assert.Equal(t, fs.FileMode(0o600), mode, "the group gains nothing")
					default:
						assert.Equal(t, acl(6), aclOf(path))
					}
				})
			}
		})
	}
}

func TestBusyBoxKeepsAPlainFilesOwnerAndMode(t *testing.T) {
	conn := busyBoxWith(t)
	for _, want := range []fs.FileMode{0o644, 0o664, 0o640, 0o750 | fs.ModeSetuid} {
		eachWrite(t, conn, remote.Attrs{}, func(path string) {
			require.NoError(t, os.Chown(path, 4000, 4001))
			require.NoError(t, os.Chmod(path, want))
		}, func(path string, backup bool) {
			mode, stat := statOf(t, path)
			assert.Equal(t, []uint32{4000, 4001}, []uint32{stat.Uid, stat.Gid})
			assert.True(t, mode == want || backup && mode&^want == 0, "%s has %v for %v", path, mode, want)
		})
	}
}

func TestBusyBoxDoesNotGuessAtAnACLThatItCannotKeep(t *testing.T) {
	conn, dir := busyBoxWith(t), t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/f", []byte("old"), 0o640))
	require.NoError(t, os.Link(dir+"/f", dir+"/other"))
	setACL(t, dir+"/f", accessACL)
	write := remote.Change{Op: remote.Write, Path: dir + "/f"}
	require.ErrorContains(t, remote.Apply(t.Context(), conn, write), "give the task a mode")
	write.Mode = "0660"
	require.NoError(t, remote.Apply(t.Context(), conn, write))

	// Now the group's rights are its own.
	require.NoError(t, os.Link(dir+"/f", dir+"/third"))
	write.Mode = ""
	require.NoError(t, remote.Apply(t.Context(), conn, write))
	mode, stat := statOf(t, dir+"/f")
	assert.Equal(t, fs.FileMode(0o660), mode)
	assert.EqualValues(t, 1, stat.Nlink)
	other, err := os.ReadFile(dir + "/other")
	require.NoError(t, err)
	assert.Equal(t, "old", string(other))
}

func TestAGroupThatCannotBeKeptPassesOnNoRights(t *testing.T) {
	testenv.Integration(t)
	conn := shellConn{shell: []string{"setpriv", "--reuid", "4321", "--regid", "4321", "--clear-groups", "/bin/sh"}}
	eachWrite(t, conn, remote.Attrs{}, func(path string) {
		require.NoError(t, os.Chmod(filepath.Dir(filepath.Dir(path)), 0o755))
		require.NoError(t, os.Chown(filepath.Dir(path), 4321, 4321))
		require.NoError(t, os.Chown(path, 4321, 4000))
		require.NoError(t, os.Chmod(path, 0o664))
	}, func(path string, _ bool) {
		mode, _ := statOf(t, path)
		assert.Equal(t, fs.FileMode(0o644), mode, path)
	})
}

// A watcher is content that looks, while it is being written, at what lies in a directory.
type watcher struct {
	io.Reader
	look func()
}

func (w watcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err == io.EOF {
		w.look()
	}
	return n, err
}

func TestDraftIsPrivateUnderADefaultACL(t *testing.T) {
	inEachShell(t, func(t *testing.T, conn shellConn, dir string) {
		setACL(t, dir, defaultACL)
		for range 2 { // as a new file, and then in place of an old one
			var modes []fs.FileMode
			// It is longer than a pipe holds, so the script is writing it when it ends.
			content := watcher{strings.NewReader(everyByte(2000)), func() {
				drafts, _ := filepath.Glob(dir + "/.drover-*")
				for _, draft := range drafts {
					if info, err := os.Stat(draft); err == nil {
						modes = append(modes, info.Mode()&0o077)
					}
				}
			}}
			require.NoError(t, remote.Apply(t.Context(), conn, remote.Change{Op: remote.Write, Path: dir + "/f", Content: content}))
			assert.Equal(t, []fs.FileMode{0}, modes)
		}
	})
}
