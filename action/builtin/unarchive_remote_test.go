package builtin_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/result"
)

// meteredLink is a Dialer whose connections can only run commands, and count the bytes of those both ways.
type meteredLink struct {
	connection.Dialer
	bytes atomic.Int64
	// cuts counts the members that scripts cut out of an archive.
	cuts atomic.Int64
}

type meteredConn struct {
	connection.Connection
	link *meteredLink
}

func (l *meteredLink) Write(p []byte) (int, error) {
	l.bytes.Add(int64(len(p)))
	return len(p), nil
}

func (l *meteredLink) Dial(ctx context.Context) (connection.Connection, error) {
	conn, err := l.Dialer.Dial(ctx)
	return meteredConn{conn, l}, err
}

var cutLine = regexp.MustCompile(`(?m)^_(cut|cut_stored|inflate) `)

func (c meteredConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	metered := *cmd
	fmt.Fprint(c.link, cmd.Argv, cmd.Env)
	if cmd.Stdin != nil {
		var input bytes.Buffer
		defer func() { c.link.cuts.Add(int64(len(cutLine.FindAll(input.Bytes(), -1)))) }()
		metered.Stdin = io.TeeReader(cmd.Stdin, io.MultiWriter(c.link, &input))
	}
	if cmd.Stdout != nil {
		metered.Stdout = io.MultiWriter(cmd.Stdout, c.link)
	}
	return c.Connection.Exec(ctx, &metered)
}

// during returns how many bytes cross the link during work.
func (l *meteredLink) during(work func()) int {
	before := l.bytes.Load()
	work()
	return int(l.bytes.Load() - before)
}

// onEachMeteredTarget is onEachTarget for those with a shell. Each has a temporary folder of its own, which has to stay empty.
func onEachMeteredTarget(t *testing.T, test func(r *fileRig, link *meteredLink)) {
	t.Parallel()
	run := func(r *fileRig) {
		temp := r.dir + "/temp"
		r.dir += "/work"
		r.apply(remote.Change{Op: remote.Mkdir, Path: temp}, remote.Change{Op: remote.Mkdir, Path: r.dir})
		r.offline().env["TMPDIR"] = temp
		test(r, r.dialer.(*meteredLink))
		assert.Empty(r, r.names("../temp"))
	}
	t.Run("local", func(t *testing.T) { run(rigThrough(t, &meteredLink{Dialer: local.Dialer{}})) })
	t.Run("busybox", func(t *testing.T) { run(remoteRig(t, &meteredLink{Dialer: busyBoxServer(t).Dialer()})) })
	t.Run("user", func(t *testing.T) {
		server := testenv.SSHD(t, testenv.Options{Users: []testenv.User{{Name: "plain", Shell: "/bin/bash"}}})
		dialer := server.Dialer()
		dialer.User = "plain"
		r := newFileRig(t, &meteredLink{Dialer: dialer})
		r.dir = server.Dir + "/plain"
		run(r)
	})
}

const bulkSize = 1 << 20

func bulkyFiles() (members []string) {
	bulk := noise(2 * bulkSize)
	members = []string{"app/first=1", "app/one=" + bulk[:bulkSize], "app/deep/two=" + bulk[bulkSize:], "app/empty=", "odd/\x1c\x1d\x1e=bytes that stand for others on the link"}
	for _, name := range oddFileNames {
		members = append(members, "odd/"+name+"=odd")
	}
	return members
}

func bulkyZip(t *testing.T, method uint16) []byte {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for i, member := range append(bulkyFiles(), "app/link=one") {
		name, content, _ := strings.Cut(member, "=")
		h := &zip.FileHeader{Name: name, Method: method, Modified: archiveTime}
		if name == "app/link" {
			h.SetMode(fs.ModeSymlink | 0o777)
		} else if i%2 == 0 {
			h.SetMode(0o750)
		}
		file, err := w.CreateHeader(h)
		require.NoError(t, err)
		_, err = io.WriteString(file, content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return buf.Bytes()
}

func gunzipped(t *testing.T, data []byte) []byte {
	r, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	plain, err := io.ReadAll(r)
	require.NoError(t, err)
	return plain
}

// unpacked describes all that is below a folder, but for the times of what an archive gives none.
func (r *fileRig) unpacked(dir string) (lines []string) {
	top, err := remote.Stat(r.Context(), r.conn(), remote.Query{Path: r.at(dir), Depth: -1})
	require.NoError(r, err)
	queries := make([]remote.Query, len(top.Entries))
	for i, f := range top.Entries {
		queries[i] = remote.Query{Path: f.Path, Hash: "sha1"}
	}
	found, err := remote.Observe(r.Context(), r.conn(), queries...)
	require.NoError(r, err)
	for _, f := range found {
		line := fmt.Sprint(f.Path, f.Mode, f.UID, f.GID, f.Links, f.Target, f.Sum)
		if f.IsRegular() {
			line += f.Mtime.String()
		}
		lines = append(lines, line)
	}
	return lines
}

func TestAnArchiveOnTheTargetStaysThere(t *testing.T) {
	testenv.Integration(t) // It is slow.
	tgz := tarOf(t, append(bulkyFiles(), "app/twice=1", "app/twice=2", "app/same=>app/one", "app/link->one", "/rooted/f=f")...)
	archives := map[string][]byte{"tgz": tgz, "zip": bulkyZip(t, zip.Deflate)}
	onEachMeteredTarget(t, func(r *fileRig, link *meteredLink) {
		for name, data := range archives {
			r.write("archive", string(data))
			sent := r.unpack(data)
			sent.ListFiles = true
			kept := builtin.Unarchive{Src: r.at("archive"), RemoteSrc: true, Dest: r.at("dest"), ListFiles: true}
			// both returns all that can be seen of a first run, and of one that mends a file of the right size.
			both := func(u builtin.Unarchive, most int) (seen []any) {
				r.apply(remote.Change{Op: remote.Remove, Path: r.at("dest")}, remote.Change{Op: remote.Mkdir, Path: r.at("dest")})
				for range 2 {
					r.diffs = []result.Diff{}
					var res builtin.UnarchiveResult
					assert.Less(r, link.during(func() { res = decodeAs[builtin.UnarchiveResult](r, r.converges(u)) }), most, name)
					seen = append(seen, res.Handler, res.Files, r.diffs, r.unpacked("dest"))
					assert.Less(r, link.during(func() { r.ok(u) }), bulkSize/8, "%s, unchanged", name)
					r.write("dest/app/deep/two", noise(bulkSize))
				}
				return seen
			}
			assert.Equal(r, both(sent, 3*bulkSize), both(kept, bulkSize/4), name)
		}
	})
}

func TestAnArchiveOfAnyFormatStaysOnTheTarget(t *testing.T) {
	plain := gunzipped(t, tarOf(t, "app/one="+noise(bulkSize)))
	archives := map[string][]byte{"tar": plain, "stored": bulkyZip(t, zip.Store)}
	for _, program := range []string{"bzip2", "xz", "zstd"} {
		compress := exec.Command(program, "-1")
		compress.Stdin = bytes.NewReader(plain)
		if data, err := compress.Output(); err == nil {
			archives[program] = data
		}
	}
	onEachMeteredTarget(t, func(r *fileRig, link *meteredLink) {
		for name, data := range archives {
			r.write(name+"/archive", string(data))
			crossed := link.during(func() {
				r.changes(builtin.Unarchive{Src: r.at(name + "/archive"), RemoteSrc: true, Dest: r.at(name), Include: []string{"app/one"}})
			})
			// BusyBox has no zstd, and its xz ignores checksums, so the controller's have to do.
			assert.Equal(r, (name == "zstd" || name == "xz") && strings.HasSuffix(r.Name(), "busybox"), crossed > bulkSize/4, name)
			assert.True(r, noise(bulkSize) == r.read(name+"/app/one"), name)
		}
	})
}

func TestAnArchiveOnTheTargetTakesTheTasksOptions(t *testing.T) {
	data := tarOf(t, append(bulkyFiles(), "app/ro/", "app/ro/a=a", "app/ro/b=b")...)
	onEachMeteredTarget(t, func(r *fileRig, link *meteredLink) {
		r.write("archive", string(data))
		r.apply(remote.Change{Op: remote.Mkdir, Path: r.at("real")})
		r.link("dest", "real")
		u := builtin.Unarchive{
			Src: r.at("archive"), RemoteSrc: true, Dest: r.at("dest"), Mode: "a-w,u+s",
			Exclude: []string{"odd", "two"}, ExtraOpts: []string{"--strip-components=1"},
		}
		assert.Less(r, link.during(func() { r.converges(u) }), bulkSize/4)
		assert.Equal(r, []string{"empty", "first", "one", "ro", "ro/a", "ro/b"}, r.names("real"))
		assert.Equal(r, []any{0o440 | fs.ModeSetuid, "b"}, []any{r.stat("real/ro/b").Mode, r.read("real/ro/b")})
		r.changes(builtin.File{Path: r.at("real"), Recurse: true, Mode: "u+w"}) // so that it can be removed
	})
}

func TestAHostileOrDamagedArchiveOnTheTargetChangesNothing(t *testing.T) {
	flipped := func(data []byte) []byte {
		data[len(data)/2] ^= 1
		return data
	}
	whole := gunzipped(t, tarOf(t, "a=a", "b="+noise(10_000), "c=c"))
	const damaged = "is not a tar or zip file, or is damaged"
	cases := []struct {
		cause string
		data  []byte
	}{
		{"would lie outside", tarOf(t, "fine=x", "../outside/new=x")},
		{"would lie outside", tarOf(t, strings.Repeat("n", 200)+"\x1c/../../outside/new=x")},
		{"would lie outside", zipOf(t, map[string]fs.FileMode{"../outside/new": 0})},
		{"not a file that is unpacked", tarOf(t, "h=>/etc/passwd")},
		{`lies below "l"`, tarOf(t, "l->../outside", "l/new=x")},
		{"a link that leads out", tarOf(t, "out/new=x")},
		{damaged, nil}, {damaged, []byte("text")}, {damaged, whole[:5000]}, {damaged, whole[:1100]},
		{damaged, flipped(tarOf(t, bulkyFiles()...))}, {damaged, flipped(bulkyZip(t, zip.Deflate))}, {damaged, flipped(bulkyZip(t, zip.Store))},
	}
	onEachMeteredTarget(t, func(r *fileRig, _ *meteredLink) {
		r.write("outside/secret", "kept")
		r.write("dest/f", "f")
		r.link("dest/out", "../outside")
		for _, c := range cases {
			r.write("archive", string(c.data))
			before := r.tree()
			r.fails(builtin.Unarchive{Src: r.at("archive"), RemoteSrc: true, Dest: r.at("dest"), Exclude: []string{"app/*"}}, c.cause)
			require.Equal(r, before, r.tree())
		}
	})
}

func TestNoDecompressorLetsDamageThrough(t *testing.T) {
	plain := gunzipped(t, tarOf(t, "app.bin="+noise(200_000)))
	archives := map[string][]byte{}
	for _, line := range []string{"gzip", "bzip2", "zstd", "xz", "xz -Ccrc32", "xz -Csha256"} {
		words := strings.Fields(line)
		compress := exec.Command(words[0], words[1:]...)
		compress.Stdin = bytes.NewReader(plain)
		if data, err := compress.Output(); err == nil {
			archives[line+" with junk"] = append(bytes.Clone(data), "junk"...)
			data[100_000] ^= 1
			archives[line+" with a wrong bit"] = data
		}
	}
	onEachMeteredTarget(t, func(r *fileRig, _ *meteredLink) {
		r.apply(remote.Change{Op: remote.Mkdir, Path: r.at("dest")})
		for name, data := range archives {
			r.write(name, string(data))
			r.fails(builtin.Unarchive{Src: r.at(name), RemoteSrc: true, Dest: r.at("dest")}, name)
			require.Empty(r, r.names("dest"), name)
		}
	})
}

// A member's content may look like headers.
func TestOnlyTheControllerReadsHeaders(t *testing.T) {
	inner := string(gunzipped(t, tarOf(t, "../smuggled=x")))
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for name, format := range map[string]tar.Format{"pax": tar.FormatPAX, "gnu": tar.FormatGNU} {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name + strings.Repeat("/long", 40), Size: int64(len(inner)), Mode: 0o600, Format: format}))
		_, err := io.WriteString(w, inner)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	onEachMeteredTarget(t, func(r *fileRig, _ *meteredLink) {
		r.write("dest/archive", buf.String())
		r.converges(builtin.Unarchive{Src: r.at("dest/archive"), RemoteSrc: true, Dest: r.at("dest")})
		assert.Equal(r, inner, r.read("dest/pax"+strings.Repeat("/long", 40)))
		assert.Equal(r, inner, r.read("dest/gnu"+strings.Repeat("/long", 40)))
		assert.NotContains(r, strings.Join(r.names("."), " "), "smuggled")
	})
}

func TestAnArchiveAtAURLGoesStraightToTheTarget(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("this machine has no curl")
	}
	data := tarOf(t, bulkyFiles()...)
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		requests.Add(1)
		switch _, password, _ := req.BasicAuth(); {
		case req.URL.Path == "/moved":
			http.Redirect(w, req, "/chunked", http.StatusFound)
		case req.URL.Path == "/absent":
			http.NotFound(w, req)
		case req.URL.Path == "/private" && password != "word":
			w.Header().Set("WWW-Authenticate", `Basic realm="r"`)
			w.WriteHeader(http.StatusUnauthorized)
		case req.URL.Path == "/short":
			w.Header().Set("Content-Length", fmt.Sprint(len(data)+1))
			_, _ = w.Write(data)
		case req.URL.Path == "/sized":
			w.Header().Set("Content-Length", fmt.Sprint(len(data)))
			fallthrough
		default:
			_, _ = w.Write(data)
		}
	}))
	defer site.Close()
	link := &meteredLink{Dialer: local.Dialer{}}
	r := rigThrough(t, link).offline()
	r.write("an archive", string(data))
	from := func(url string) builtin.Unarchive {
		r.apply(remote.Change{Op: remote.Remove, Path: r.at("dest")}, remote.Change{Op: remote.Mkdir, Path: r.at("dest")})
		return builtin.Unarchive{Src: url, RemoteSrc: true, Dest: r.at("dest")}
	}
	private := strings.Replace(site.URL, "//", "//me:word@", 1) + "/private"
	for _, url := range []string{site.URL + "/sized", site.URL + "/moved", private, "file://" + r.at("an%20archive")} {
		assert.Less(t, link.during(func() { r.converges(from(url)) }), bulkSize/4, url)
		assert.True(t, noise(bulkSize) == r.read("dest/app/one"))
	}
	requests.Store(0)
	r.fails(from(site.URL+"/absent"), "HTTP Error 404")
	assert.EqualValues(t, 1, requests.Load())
	r.fails(from(site.URL+"/short"), "")
	assert.Empty(t, r.names("dest"))
}

func TestAnArchiveAtAURLLeavesDestItsRoom(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("this machine has no curl")
	}
	t.Parallel()
	const room = 10 << 20
	server := testenv.SSHD(t, testenv.Options{Setup: fmt.Sprintf("mkdir small; mount -t tmpfs -o size=%d tmpfs small", room)})
	r := newFileRig(t, server.Dialer()).offline()
	r.dir = server.Dir + "/small"
	r.env["TMPDIR"] = r.dir
	contents := map[string]string{"/tar": noise(room * 45 / 100), "/tgz": noise(room*3/10) + strings.Repeat("0", room*3/10), "/fits": noise(room * 249 / 1000)}
	archives := map[string][]byte{"/unwanted": tarOf(t, "f=f", "other="+noise(2*room))}
	for name, content := range contents {
		archives[name] = tarOf(t, "f="+content)
	}
	archives["/tar"] = gunzipped(t, archives["/tar"])
	contents["/unwanted"] = "f"
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		requests.Add(1)
		_, _ = w.Write(archives[req.URL.Path])
	}))
	defer site.Close()
	for name, content := range contents {
		r.changes(builtin.Unarchive{Src: site.URL + name, RemoteSrc: true, Dest: r.dir, Include: []string{"f"}})
		assert.Equal(t, []string{"f"}, r.names("."), name)
		assert.Equal(t, len(archives[name]) > room/3, requests.Swap(0) == 2, "%s: a download past the limit is given up", name)
		assert.True(t, content == r.read("f"), name)
		r.apply(remote.Change{Op: remote.Remove, Path: r.at("f")})
	}
}

func TestAnArchiveOnTheTargetFailsInTheSameWords(t *testing.T) {
	data := tarOf(t, "a=a", "b=b", "c=c")
	onEachMeteredTarget(t, func(r *fileRig, _ *meteredLink) {
		r.write("archive", string(data))
		sent := r.unpack(data)
		sent.Owner = "nosuch"
		kept := builtin.Unarchive{Src: r.at("archive"), RemoteSrc: true, Dest: r.at("dest"), Owner: "nosuch"}
		assert.Equal(r, r.fails(sent, "nosuch").Msg, r.fails(kept, "nosuch").Msg)
		assert.Empty(r, r.names("dest"))
		if strings.HasSuffix(r.Name(), "user") {
			kept.Owner = ""
			kept.Group = "root"
			r.fails(kept, "chgrp: changing group of '"+r.at("dest/"))
		}
	})
}

func TestOnlyMembersThatMayDifferAreCutOut(t *testing.T) {
	testenv.Integration(t) // It is slow.
	var members []string
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	for i := range 300 {
		name := fmt.Sprintf("d%d/%s%d", i/100, strings.Repeat("n", i%2*120), i)
		content := strings.Repeat(fmt.Sprintf("%4d", i), i%7*64)
		members = append(members, name+"="+content)
		file, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: uint16(i%2) * zip.Deflate, Modified: archiveTime})
		require.NoError(t, err)
		_, err = io.WriteString(file, content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	archives := map[string][]byte{"tgz": tarOf(t, members...), "zip": zipped.Bytes()}
	onEachMeteredTarget(t, func(r *fileRig, link *meteredLink) {
		for name, data := range archives {
			r.write("archive", string(data))
			r.apply(remote.Change{Op: remote.Mkdir, Path: r.at(name)})
			u := builtin.Unarchive{Src: r.at("archive"), RemoteSrc: true, Dest: r.at(name)}
			r.changes(u)
			right := r.unpacked(name)
			assert.Greater(r, link.cuts.Swap(0), int64(250), name)

			some := u
			some.Exclude = []string{"d0/2", "d1/150"}
			r.ok(some)
			some.Exclude = nil
			some.Include = []string{"d0/2", "d2/*"}
			r.ok(some)
			assert.Zero(r, link.cuts.Swap(0), name)

			r.write(name+"/d0/2", "another size")
			r.write(name+"/d1/150", strings.Repeat("x", len(r.read(name+"/d1/150"))))
			r.apply(remote.Change{Op: remote.Remove, Path: r.at(name + "/d2/298")})
			r.changes(u)
			assert.LessOrEqual(r, link.cuts.Swap(0), int64(2+16), name)
			assert.Equal(r, right, r.unpacked(name), name)
		}
	})
}
