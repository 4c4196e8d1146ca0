package builtin_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

var archiveTime = time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)

// tarOf makes a compressed tar file from "dir/", "name=content", "name->target" and "name=>original".
func tarOf(t testing.TB, members ...string) []byte {
	var buf bytes.Buffer
	compressed := gzip.NewWriter(&buf)
	w := tar.NewWriter(compressed)
	for _, m := range members {
		h := &tar.Header{Name: m, Typeflag: tar.TypeDir, Mode: 0o750, ModTime: archiveTime, Uname: "root", Uid: 77, Gname: "no-such-group", Gid: 78}
		name, content, isFile := strings.Cut(m, "=")
		switch link, target, isLink := strings.Cut(m, "->"); {
		case isFile && strings.HasPrefix(content, ">"):
			h.Name, h.Typeflag, h.Linkname, content = name, tar.TypeLink, content[1:], ""
		case isFile:
			h.Name, h.Typeflag, h.Size, h.Mode = name, tar.TypeReg, int64(len(content)), 0o640
		case isLink:
			h.Name, h.Typeflag, h.Linkname = link, tar.TypeSymlink, target
		}
		require.NoError(t, w.WriteHeader(h))
		_, err := io.WriteString(w, content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	require.NoError(t, compressed.Close())
	return buf.Bytes()
}

func zipOf(t testing.TB, files map[string]fs.FileMode) []byte {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for name, mode := range files {
		h := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: archiveTime}
		if mode != 0 {
			h.SetMode(mode)
		}
		file, err := w.CreateHeader(h)
		require.NoError(t, err)
		if !mode.IsDir() {
			_, err = io.WriteString(file, "run")
			require.NoError(t, err)
		}
	}
	require.NoError(t, w.Close())
	return buf.Bytes()
}

// unpack returns the action that unpacks data into the directory "dest", which it makes.
func (r *fileRig) unpack(data []byte) builtin.Unarchive {
	r.apply(remote.Change{Op: remote.Mkdir, Path: r.at("dest")})
	return builtin.Unarchive{Src: "archive", FS: fstest.MapFS{"archive": {Data: data}}, Dest: r.at("dest")}
}

func TestUnarchiveTar(t *testing.T) {
	big := noise(300 << 10)
	members := []string{"app/", "app/big=" + big, "app/twice=1", "app/empty=", "app/twice=2", "app/same=>app/big", "app/abs->/etc/passwd", "/rooted/deep/f=f"}
	for _, name := range oddFileNames {
		members = append(members, "odd/"+name+"=odd")
	}
	data := tarOf(t, members...)
	onEachTarget(t, func(r *fileRig) {
		r.converges(r.unpack(data))
		assert.True(r, big == r.read("dest/app/same"))
		assert.Equal(r, "2", r.read("dest/app/twice"))
		assert.Equal(r, "f", r.read("dest/rooted/deep/f"))
		assert.Equal(r, "/etc/passwd", r.stat("dest/app/abs").Target)
		assert.ElementsMatch(r, oddFileNames, r.names("dest/odd"))
		file, dir := r.stat("dest/app/big"), r.stat("dest/app")
		assert.Equal(r, []any{fs.FileMode(0o640), 2, archiveTime, archiveTime}, []any{file.Mode, file.Links, file.Mtime.UTC(), dir.Mtime.UTC()})
		if _, fake := r.dialer.(*drovertest.Host); !fake && r.stat(".").UID == 0 {
			assert.Equal(r, [2]int{0, 78}, [2]int{file.UID, file.GID}, "a known name beats the number")
		}

		r.write("dest/app/big", "drift")
		r.write("on-target", string(data))
		untouched := r.stat("dest/app/twice").Inode
		r.converges(builtin.Unarchive{Src: r.at("on-target"), RemoteSrc: true, Dest: r.at("dest")})
		assert.Equal(r, 2, r.stat("dest/app/big").Links)
		assert.Equal(r, untouched, r.stat("dest/app/twice").Inode)
	})
}

func TestUnarchiveZipLeavesExistingDirectories(t *testing.T) {
	r := localRig(t)
	unpack := r.unpack(zipOf(t, map[string]fs.FileMode{"old/": fs.ModeDir | 0o777, "new/": fs.ModeDir | 0o750}))
	r.apply(remote.Change{Op: remote.Mkdir, Path: r.at("dest/old"), Attrs: remote.Attrs{Mode: "0700"}})
	r.converges(unpack)
	assert.Equal(t, []fs.FileMode{0o700, 0o750}, []fs.FileMode{r.stat("dest/old").Mode.Perm(), r.stat("dest/new").Mode.Perm()})
}

func TestUnarchiveFillsReadOnlyDirectories(t *testing.T) {
	data := tarOf(t, "./", "./a/", "./a/b/f=f", "./a/l->b")
	onEachTarget(t, func(r *fileRig) {
		unpack := r.unpack(data)
		unpack.Mode = "a-w"
		r.converges(unpack)
		assert.Equal(r, []fs.FileMode{0o550, 0o550, 0o440}, []fs.FileMode{r.stat("dest").Mode.Perm(), r.stat("dest/a").Mode.Perm(), r.stat("dest/a/b/f").Mode})
		r.changes(builtin.File{Path: r.at("dest"), Recurse: true, Mode: "u+w"}) // so that it can be removed
	})
}

func TestUnarchiveZip(t *testing.T) {
	data := zipOf(t, map[string]fs.FileMode{"bin/run": 0o755 | fs.ModeSetuid, "bin/start": fs.ModeSymlink | 0o777, "from/windows": 0})
	onEachTarget(t, func(r *fileRig) {
		unzip := r.unpack(data)
		r.converges(unzip)
		assert.Equal(r, fs.FileMode(0o755), r.stat("dest/bin/run").Mode)
		assert.Equal(r, "run", r.stat("dest/bin/start").Target)
		plain := r.stat("dest/from/windows")
		assert.Equal(r, 0o666&^plain.Umask, plain.Mode)

		unzip.ExtraOpts, unzip.Include, unzip.ListFiles = []string{"-j"}, []string{"from/*"}, true
		assert.Equal(r, []string{"windows"}, decodeAs[builtin.UnarchiveResult](r, r.converges(unzip)).Files)
	})
}

func TestUnarchiveStaysInItsDestination(t *testing.T) {
	onEachTarget(t, func(r *fileRig) {
		r.write("outside/secret", "kept")
		r.write("dest/real/sub/f", "f")
		r.link("dest/out", "../outside")
		r.link("dest/secret", "../outside/secret")
		r.link("dest/in", "real")
		r.link("dest/real/hop", "sub")
		before := r.tree()
		for cause, members := range map[string][]string{
			`"../outside/new" would lie outside`:    {"fine=x", "../outside/new=x"},
			`"a/../../new" would lie outside`:       {"a/../../new=x"},
			`"../outside/secret" would lie outside`: {"h=>../outside/secret"},
			"not a file that is unpacked":           {"h=>" + r.at("outside/secret")},
			`lies below "l"`:                        {"l->../outside", "l/new=x"},
			"twice, as different kinds":             {"l/new=x", "l->../outside"},
			"a link that leads out":                 {"out/", "out/new=x"},
			"is a directory, but not":               {"real->../outside"},
		} {
			r.fails(r.unpack(tarOf(r, members...)), cause)
		}
		r.fails(r.unpack(zipOf(r, map[string]fs.FileMode{"../outside/new": 0})), "would lie outside")
		require.Equal(r, before, r.tree())

		// Links within are followed, to where they led before the archive changed them.
		r.changes(r.unpack(tarOf(r, "secret=replaced", "in/new=x", "real/hop->../../outside", "in/hop/l->x")))
		assert.Equal(r, "x", r.read("dest/real/new"))
		assert.Equal(r, "x", r.stat("dest/real/sub/l").Target)
		assert.Equal(r, "kept", r.read("outside/secret"))
		assert.Equal(r, []string{"secret"}, r.names("outside"))
	})
}

func TestUnarchiveRefusesDamageBeforeWriting(t *testing.T) {
	r := localRig(t)
	whole := tarOf(t, "a=a", "b="+noise(10_000))
	flipped := bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for _, data := range [][]byte{nil, []byte("text"), whole[:len(whole)/2], flipped} {
		r.fails(r.unpack(data), "is not a tar or zip file, or is damaged")
	}
	r.fails(r.unpack(tarOf(t, strings.Repeat("d/", 5000)+"f=")), "a name of over 8192 bytes")
	assert.Empty(t, r.names("dest"))
}

func TestUnarchiveOtherCompressions(t *testing.T) {
	testenv.Integration(t)
	r := localRig(t)
	r.write("src/f", "content")
	for program, handler := range map[string]string{"bzip2": "TarBzipArchive", "xz": "TarXzArchive", "zstd": "TarZstdArchive"} {
		r.changes(builtin.Shell{Cmd: fmt.Sprintf("mkdir %s; tar -C src -cf - f | %[1]s > archive; head -c 40 archive > cut", program), Chdir: r.dir})
		res := r.converges(builtin.Unarchive{Src: r.at("archive"), Dest: r.at(program)})
		assert.Equal(t, handler, decodeAs[builtin.UnarchiveResult](t, res).Handler)
		assert.Equal(t, "content", r.read(program+"/f"))
		r.fails(builtin.Unarchive{Src: r.at("cut"), Dest: r.at(program)}, r.at("cut"))
	}

	box := remoteRig(t, busyBoxServer(t).Dialer())
	r.changes(builtin.Shell{Cmd: "tar -C src -cJf archive f", Chdir: r.dir})
	r.write("src/f", noise(200_000))
	r.changes(builtin.Shell{Cmd: "tar -C src -cJf large f", Chdir: r.dir})
	damaged := []byte(r.read("large"))
	damaged[100_000] ^= 1
	t.Setenv("PATH", r.at("absent"))
	box.converges(builtin.Unarchive{Src: r.at("archive"), Dest: box.dir})
	assert.Equal(t, "content", box.read("f"), "the target's xz stands in for the controller's")
	box.fails(box.unpack(damaged), "checksum")
}
