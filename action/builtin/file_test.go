package builtin_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

var oddFileNames = []string{
	"-rf", "two words ", `it's "quoted"`, "line\nbreak\n", `back\slash\n`, "$(touch made)`touch made`;*?[a]", "é日本%s:1", strings.Repeat("n", 255),
}

func TestOddFileNamesStayData(t *testing.T) {
	onEachTarget(t, func(r *fileRig) {
		for _, name := range oddFileNames {
			dir, file := r.at("odd/"+name), r.at("odd/"+name+"/"+name)
			r.changes(builtin.File{Path: dir, State: builtin.Directory})
			put := builtin.Copy{Content: name, Dest: file, Mode: "0640", Validate: "test -s %s"}
			if _, fake := r.dialer.(*drovertest.Host); fake {
				put.Validate = ""
			}
			r.changes(put)
			r.ok(put)
			info := decodeAs[builtin.StatResult](r, r.ok(builtin.Stat{Path: file})).Stat
			assert.Equal(r, value.Digest("sha1", []byte(name)), info.Checksum)
			r.changes(builtin.File{Path: dir + "/link", Src: name, State: builtin.Symlink})
			r.changes(builtin.LineInFile{Path: dir + "/link", Line: "more"})
			found := decodeAs[builtin.FindResult](r, r.ok(builtin.Find{Paths: []string{dir}, Contains: "more"}))
			require.Len(r, found.Files, 1)
			assert.Equal(r, file, found.Files[0].Path)
		}
		r.converges(builtin.Copy{Src: r.at("odd/"), RemoteSrc: true, Dest: r.at("copy")})
		assert.Equal(r, r.names("odd"), r.names("copy"))
		assert.Len(r, r.names("odd"), 3*len(oddFileNames))
		r.changes(builtin.File{Path: r.at("odd"), State: builtin.Absent})
		assert.Len(r, r.names("."), 3*len(oddFileNames)+1)
	})
}

func TestAnyContentArrivesWhole(t *testing.T) {
	onEachTarget(t, func(r *fileRig) {
		sources := fstest.MapFS{}
		for i, content := range []string{"", "\n\n", "-n %s \\c \\0101 '\"$HOME`\x00\xff\r\n", noise(40 << 10), noise(300 << 10)} {
			name := fmt.Sprint("f", i)
			sources["tree/"+name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
			r.converges(builtin.Copy{Src: "tree/" + name, FS: sources, Dest: r.at(name)})
			got, err := decodeAs[builtin.SlurpResult](r, r.ok(builtin.Slurp{Src: r.at(name)})).Bytes()
			require.NoError(r, err)
			assert.True(r, content == string(got), name)

			fetch := builtin.Fetch{Src: r.at(name), Dest: r.TempDir()}
			got, err = os.ReadFile(decodeAs[builtin.FetchResult](r, r.changes(fetch)).Dest)
			require.NoError(r, err)
			assert.True(r, content == string(got), name)
			r.ok(fetch)
		}
		r.converges(builtin.Copy{Src: "tree", FS: sources, Dest: r.dir})
		for name, file := range sources {
			assert.True(r, string(file.Data) == r.read(name), name)
		}
	})
}

func TestFileActionsConverge(t *testing.T) {
	sources := fstest.MapFS{
		"motd.j2": {Data: []byte("{{ inventory_hostname }}\n")}, "parts/1": {Data: []byte("a")}, "parts/2": {Data: []byte("b\n")},
	}
	onEachTarget(t, func(r *fileRig) {
		file := r.at("a/b/motd")
		for _, a := range []action.ActionPlugin{
			builtin.File{Path: r.at("a/b"), State: builtin.Directory, Mode: "0750"},
			builtin.Template{Src: "motd.j2", FS: sources, Dest: file, Mode: "0604"},
			builtin.LineInFile{Path: file, Line: "port=1"},
			builtin.Replace{Path: file, Regexp: `=1$`, Replace: "=2"},
			builtin.BlockInFile{Path: file, Block: "x", Marker: "#{mark}", InsertBefore: "^port"},
			builtin.File{Path: r.at("hard"), Src: file, State: builtin.HardLink},
			builtin.File{Path: r.at("soft"), Src: "a", State: builtin.Symlink},
			builtin.File{Path: r.at("a"), Recurse: true, Mode: "g+w"},
			builtin.File{Path: file, ModificationTime: "200102030405.06"},
			builtin.Assemble{Src: "parts", FS: sources, Dest: r.at("a/joined"), Delimiter: "--"},
			builtin.Assemble{Src: r.at("a"), Dest: r.at("joined")},
			builtin.File{Path: r.at("soft"), State: builtin.Absent},
		} {
			r.converges(a)
		}
		assert.Equal(r, "target\n#BEGIN\nx\n#END\nport=2\n", r.read("hard"))
		assert.Equal(r, fs.FileMode(0o624), r.stat("hard").Mode, "edits keep the mode")
		assert.Equal(r, 2001, r.stat("hard").Mtime.Year())
		assert.Equal(r, "a\n--\nb\n", r.read("joined"))
		assert.Equal(r, []string{"a", "a/b", "a/b/motd", "a/joined", "hard", "joined"}, r.names("."))
	})
}

func TestDiffModeShowsBeforeAndAfter(t *testing.T) {
	r := localRig(t)
	for name, test := range map[string]struct {
		action action.ActionPlugin
		want   result.Diff
	}{
		"copy":   {builtin.Copy{Content: "new\n", Dest: r.at("f")}, result.Diff{Before: "old\n", After: "new\n"}},
		"line":   {builtin.LineInFile{Path: r.at("f"), Line: "new"}, result.Diff{Before: "old\n", After: "old\nnew\n"}},
		"mode":   {builtin.File{Path: r.at("f"), Mode: "0600"}, result.Diff{Before: "mode: 0644\n", After: "mode: 0600\n"}},
		"state":  {builtin.File{Path: r.at("f"), State: builtin.Absent}, result.Diff{Before: "state: file\n", After: "state: absent\n"}},
		"binary": {builtin.Copy{Content: "\x00", Dest: r.at("f")}, result.Diff{Note: "diff skipped: the file appears to be binary"}},
	} {
		r.write("new", "new\n")
		r.apply(remote.Change{Op: remote.Write, Path: r.at("f"), Content: strings.NewReader("old\n"), Attrs: remote.Attrs{Mode: "0644"}})
		r.check, r.diffs = true, []result.Diff{}
		r.changes(test.action)
		require.Len(t, r.diffs, 1, name)
		r.diffs[0].BeforeName, r.diffs[0].AfterName = "", ""
		assert.Equal(t, test.want, r.diffs[0], name)
		drovertest.TestAction(t, local.Dialer{}, test.action)
	}
}

func TestDiffOfANewFileNamesOnlyItsNewSide(t *testing.T) {
	r := localRig(t)
	r.diffs = []result.Diff{}
	r.changes(builtin.Copy{Content: "a", Dest: r.at("f")})
	r.changes(builtin.Copy{Content: "b", Dest: r.at("f")})
	assert.Equal(t, []result.Diff{
		{AfterName: r.at("f"), After: "a"},
		{BeforeName: r.at("f"), AfterName: r.at("f"), Before: "a", After: "b"},
	}, r.diffs)
}

func TestEditsKeepLineEndsAndForeignBytes(t *testing.T) {
	r := localRig(t)
	const text = "caf\xe9=1\r\nport=1\r\n\xff\xfe\r\n"
	file := r.at("f")
	for _, test := range []struct {
		action action.ActionPlugin
		want   string
	}{
		{builtin.LineInFile{Path: file, Regexp: `^port=\d$`, Line: "port=22"}, "caf\xe9=1\r\nport=22\r\n\xff\xfe\r\n"},
		{builtin.LineInFile{Path: file, Line: "new", InsertAfter: "^caf"}, "caf\xe9=1\r\nnew\r\nport=1\r\n\xff\xfe\r\n"},
		{builtin.LineInFile{Path: file, Line: "port=1", State: builtin.Absent}, "caf\xe9=1\r\n\xff\xfe\r\n"},
		{builtin.LineInFile{Path: file, Regexp: `^(caf.)=1$`, Line: `\1=2`, Backrefs: true}, "caf\xe9=2\r\nport=1\r\n\xff\xfe\r\n"},
		{builtin.BlockInFile{Path: file, Block: "a\nb", Marker: "#{mark}"}, text + "#BEGIN\r\na\r\nb\r\n#END\r\n"},
		{builtin.BlockInFile{Path: file, Block: "a", Marker: "#alike"}, text + "#alike\r\na\r\n#alike\r\n"},
		{builtin.Replace{Path: file, Regexp: `1$`, Replace: "2"}, "caf\xe9=2\r\nport=2\r\n\xff\xfe\r\n"},
	} {
		r.write("f", text)
		r.converges(test.action)
		assert.Equal(t, test.want, r.read("f"))
	}
}

func TestLineEditsKeepTheirOwnCRLF(t *testing.T) {
	r := localRig(t)
	r.write("f", "a\nport=1\n")
	r.converges(builtin.LineInFile{Path: r.at("f"), Line: "new\r"})
	r.converges(builtin.LineInFile{Path: r.at("f"), Regexp: "^port", Line: "port=2\r"})
	r.converges(builtin.BlockInFile{Path: r.at("f"), Block: "x\r\n", Marker: "#{mark}"})
	assert.Equal(t, "a\nport=2\r\nnew\r\n#BEGIN\nx\r\n#END\n", r.read("f"))
}

func TestFailedWritesLeaveTheOldFile(t *testing.T) {
	r := localRig(t)
	r.write("f", "old")
	r.fails(builtin.Copy{Content: "new", Dest: r.at("f"), Validate: "false %s", Backup: true}, "failed to validate")
	r.fails(builtin.Copy{Content: "new", Dest: r.at("f"), Owner: "no-such-user"}, "no-such-user")
	r.fails(builtin.LineInFile{Path: r.at("f"), Line: "new", Validate: "no-such-program %s"}, "failed to validate")
	r.fails(builtin.Copy{Src: "f", FS: shrinkingFS{fstest.MapFS{"f": {Data: []byte(noise(2 << 20))}}}, Dest: r.at("f")}, "shrank")
	r.fails(builtin.Copy{Src: ".", FS: fstest.MapFS{"f": {}, "g": {}}, Dest: r.dir, Group: "no-such-group"}, "no-such-group")
	assert.Equal(t, "old", r.read("f"))
	assert.Equal(t, []string{"f"}, r.names("."))
}

// shrinkingFS has files that end halfway.
type shrinkingFS struct{ fstest.MapFS }

func (s shrinkingFS) Open(name string) (fs.File, error) {
	data := s.MapFS[name].Data
	return fstest.MapFS{name: {Data: data[:len(data)/2]}}.Open(name)
}

func TestUnimplementedOptionsAreRefusedByName(t *testing.T) {
	r := localRig(t)
	for option, a := range map[string]action.ActionPlugin{
		"unsafe_writes": builtin.Copy{Content: "x", Dest: r.at("f"), UnsafeWrites: true},
		"encoding":      builtin.Find{Paths: []string{r.dir}, Encoding: "utf-16"},
		"extra_opts":    builtin.Unarchive{Src: "a.tar", Dest: r.dir, ExtraOpts: []string{"--transform=s/a/b/"}},
		"url":           builtin.GetURL{URL: "ftp://127.0.0.1/f", Dest: r.at("f")},
		"checksum":      builtin.GetURL{URL: "file:///f", Dest: r.at("f"), Checksum: "blake2b:00"},
	} {
		r.fails(a, "Unsupported parameters for ("+a.Info().Name+") module: "+option)
	}
	assert.Empty(t, r.names("."))
}

func TestLabelsAreRefusedOnlyWhereTheyMatter(t *testing.T) {
	host := drovertest.NewHost(t, "fake")
	r, label := remoteRig(t, host), builtin.SELinuxLabel{SEType: "etc_t", SELevel: "s0"}
	r.converges(builtin.Copy{Content: "old", Dest: r.at("f"), SELinuxLabel: label})
	host.WriteFile("/sys/fs/selinux/enforce", "1", 0o644)
	r.fails(builtin.Copy{Content: "new", Dest: r.at("f"), SELinuxLabel: label}, "module: selevel, setype")
	assert.Equal(t, "old", r.read("f"))
}

func TestWholeFilesAreCapped(t *testing.T) {
	t.Parallel()
	r := localRig(t)
	r.write("big", "")
	require.NoError(t, os.Truncate(r.at("big"), builtin.MaxFileSize+1))
	r.fails(builtin.LineInFile{Path: r.at("big"), Line: "x"}, "larger than 64 MiB")
	r.fails(builtin.Find{Paths: []string{r.dir}, Contains: "x", ReadWholeFile: true}, "larger than 64 MiB")
	r.fails(builtin.Find{Paths: []string{r.dir}, Contains: "x"}, "a line longer than 64 MiB")
}

func TestFetchStaysInItsDestination(t *testing.T) {
	r := remoteRig(t, drovertest.NewHost(t, "fake"))
	r.write("f", "x")
	top := t.TempDir()
	dest, outside := filepath.Join(top, "a", "dest"), filepath.Join(top, "outside")
	res := decodeAs[builtin.FetchResult](t, r.changes(builtin.Fetch{Src: "../../../.." + r.at("f"), Dest: dest}))
	assert.Equal(t, filepath.Join(dest, "target", r.at("f")), res.Dest)

	require.NoError(t, os.Mkdir(outside, 0o777))
	require.NoError(t, os.Symlink(outside, filepath.Join(dest, "target", "etc")))
	r.changes(builtin.Copy{Content: "x", Dest: "/etc/f"})
	r.fails(builtin.Fetch{Src: "/etc/f", Dest: dest}, "fetching /etc/f")
	entries, err := os.ReadDir(outside)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func smallFiles(n int) fstest.MapFS {
	files := fstest.MapFS{}
	for i := range n {
		files[fmt.Sprintf("d%d/f%d", i%20, i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "file %d\n", i), Mode: 0o644}
	}
	return files
}

// checkRoundTrips takes a function that counts the round trips so far.
func checkRoundTrips(r *fileRig, count func() int) {
	cost := func(status result.Status, a action.ActionPlugin) int {
		before := count()
		r.ends(status, a)
		return count() - before
	}
	for _, a := range []action.ActionPlugin{
		builtin.File{Path: r.at("a/b"), State: builtin.Directory, Mode: "0750"},
		builtin.Copy{Content: "x\n", Dest: r.at("f"), Mode: "0600", Validate: "true %s"},
		builtin.Template{Src: "d0/f0", FS: smallFiles(1), Dest: r.at("f"), Backup: true},
		builtin.Copy{Src: r.at("f"), RemoteSrc: true, Dest: r.at("g")},
		builtin.LineInFile{Path: r.at("f"), Line: "y"},
		builtin.BlockInFile{Path: r.at("f"), Block: "z"},
		builtin.Replace{Path: r.at("f"), Regexp: "y", Replace: "w"},
		builtin.File{Path: r.at("l"), Src: "f", State: builtin.Symlink},
		builtin.File{Path: r.at("a"), State: builtin.Absent},
	} {
		assert.Equal(r, 2, cost(result.Changed, a), "%+v", a)
		assert.Equal(r, 1, cost(result.OK, a), "%+v", a)
	}
	assert.Equal(r, 1, cost(result.OK, builtin.Stat{Path: r.at("f")}))
	assert.Equal(r, 1, cost(result.OK, builtin.Find{Paths: []string{r.dir}}))

	tree := builtin.Copy{Src: ".", FS: smallFiles(1000), Dest: r.at("tree"), Mode: "0640"}
	changed, unchanged := cost(result.Changed, tree), cost(result.OK, tree)
	r.Logf("1,000 files take %d round trips, and then %d", changed, unchanged)
	assert.Less(r, changed, 100)
	assert.Less(r, unchanged, 10)
	assert.Len(r, r.names("tree"), 1020)
	assert.Equal(r, "file 999\n", r.read("tree/d19/f999"))
}

func TestFileTasksTakeFewCommands(t *testing.T) {
	t.Parallel()
	dialer := &execOnly{Dialer: local.Dialer{}}
	checkRoundTrips(rigThrough(t, dialer), func() int { return int(dialer.commands.Load()) })
}

func TestScriptRunsAndLeavesNothing(t *testing.T) {
	scripts := fstest.MapFS{"my script": {Data: []byte("#!/bin/sh\npwd; printf '<%s>\\n' \"$@\"; cat; exit ${CODE-0}\n")}}
	onEachTarget(t, func(r *fileRig) {
		run := builtin.Script{Cmd: `"my script" a`, Args: []string{"b $c;"}, FS: scripts, Chdir: r.dir, Creates: r.at("done")}
		if host, fake := r.dialer.(*drovertest.Host); fake {
			host.Add(drovertest.Rule{Command: `*/my script' a 'b $c;'`, Stdout: r.dir + "\n<a>\n<b $c;>\n"})
		}
		r.env = map[string]any{"TMPDIR": r.dir}
		assert.Equal(r, []string{r.dir, "<a>", "<b $c;>"}, decodeAs[builtin.CommandResult](r, r.changes(run)).StdoutLines)
		assert.Empty(r, r.names("."))
		r.write("done", "")
		r.ends(result.Skipped, run)
	})
}

func TestTempfileIsNewAndPrivate(t *testing.T) {
	onEachTarget(t, func(r *fileRig) {
		var made []string
		for _, state := range []builtin.State{"", "", builtin.Directory} {
			res := decodeAs[builtin.FileResult](r, r.changes(builtin.Tempfile{Path: r.dir, State: state, Prefix: new("-$x "), Suffix: ".d"}))
			assert.Regexp(r, `/-\$x \w+\.d$`, res.Path)
			assert.Equal(r, map[bool]builtin.Mode{false: "0600", true: "0700"}[state != ""], res.Mode)
			made = append(made, filepath.Base(res.Path))
		}
		assert.Equal(r, slices.Sorted(slices.Values(made)), r.names("."))
		r.fails(builtin.Tempfile{Path: r.at("absent")}, "cannot make a temporary file")
	})
}

func TestCancelledScriptLeavesNothing(t *testing.T) {
	r := localRig(t)
	r.env = map[string]any{"TMPDIR": r.dir}
	started := filepath.Join(t.TempDir(), "started")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool { _, err := os.Stat(started); return err == nil }, time.Minute, time.Millisecond)
	}()
	scripts := fstest.MapFS{"slow": {Data: []byte("#!/bin/sh\n: >\"$1\"; exec sleep 600\n")}}
	assert.Equal(t, result.Cancelled, r.runIn(ctx, builtin.Script{Cmd: "slow", Args: []string{started}, FS: scripts}).Status)
	assert.Eventually(t, func() bool { left, _ := os.ReadDir(r.dir); return len(left) == 0 }, time.Minute, time.Millisecond)
}

func TestAWriteThroughALinkToNothingLandsBesideTheLink(t *testing.T) {
	onEachTarget(t, func(r *fileRig) {
		r.write("dir/other", "")
		r.link("dir/near", "new")
		r.link("far", "dir/next")
		r.link("dir/next", "newer")
		r.changes(builtin.LineInFile{Path: r.at("dir/near"), Line: "a", Create: true})
		r.changes(builtin.Copy{Dest: r.at("far"), Content: "b", Follow: true})
		assert.Equal(r, "a\n", r.read("dir/new"))
		assert.Equal(r, "b", r.read("dir/newer"))
	})
}
