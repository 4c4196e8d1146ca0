package builtin_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/result"
)

func TestINIFileOnEachTarget(t *testing.T) {
	test := func(r *fileRig) {
		r.diffs = []result.Diff{}
		set := builtin.INIFile{Path: r.at("new/app.ini"), Section: "db", Option: "port", Value: "5432", Mode: "0640"}
		res := decodeAs[builtin.INIFileResult](r, r.converges(set))
		assert.Equal(r, "\n[db]\nport = 5432\n", r.read("new/app.ini"))
		assert.Equal(r, r.read("new/app.ini"), r.diffs[0].After)
		assert.Equal(r, []any{"section and option added", set.Path, builtin.Mode("0640")}, []any{res.Msg, res.Path, res.Mode})

		set.Mode = "0600"
		r.converges(set)

		// A link is followed only if the task says so, and its replacement is as private as the file.
		r.link("link", "new/app.ini")
		r.converges(builtin.INIFile{Path: r.at("link"), Section: "db", Option: "port", Value: "1", Follow: true})
		r.converges(builtin.INIFile{Path: r.at("link"), Section: "db", Option: "port", Value: "2"})
		assert.Equal(r, "\n[db]\nport = 1\n", r.read("new/app.ini"))
		assert.Equal(r, "\n[db]\nport = 2\n", r.read("link"))
		assert.Equal(r, fs.FileMode(0o600), r.stat("link").Mode)

		r.link("other", "new/app.ini")
		followed := r.changes(builtin.INIFile{Path: r.at("other"), Option: "a", Value: "b", Follow: true, Backup: true})
		assert.Contains(r, decodeAs[builtin.INIFileResult](r, followed).BackupFile, "/new/app.ini.")
		r.link("dangling", "nothing")
		replaced := r.changes(builtin.INIFile{Path: r.at("dangling"), Option: "a", Value: "b", Backup: true})
		assert.Empty(r, decodeAs[builtin.INIFileResult](r, replaced).BackupFile)

		r.fails(builtin.INIFile{Path: r.dir, Option: "a", Value: "b"}, "not a regular file")
		missing := r.fails(builtin.INIFile{Path: r.at("none"), Option: "a", Value: "b", Create: new(false)}, "does not exist")
		assert.Equal(r, 257, decodeAs[builtin.INIFileResult](r, missing).RC)
	}
	t.Run("fake", func(t *testing.T) { test(remoteRig(t, drovertest.NewHost(t, "fake"))) })
	t.Run("machine", func(t *testing.T) {
		m := newMachineRig(t, "useradd -m ann")
		test(remoteRig(t, m.Dialer()))
		ann := m.SSHDialer()
		ann.User = "ann"
		test(remoteRig(t, ann))
	})
}

// TestINIFileWhereAnsibleDiffers has the rows of docs/compatibility.md.
func TestINIFileWhereAnsibleDiffers(t *testing.T) {
	r := remoteRig(t, drovertest.NewHost(t, "fake"))
	for _, c := range []struct {
		before string
		edit   builtin.INIFile
		after  string
	}{
		{"\uFEFF[s]\r\n#\xff\r\na=1\r\n", builtin.INIFile{Section: "s", Option: "a", Values: []string{"2", "3"}}, "\uFEFF[s]\r\n#\xff\r\na = 2\r\na = 3\r\n"},
		{"b=1\n[s]\na=1\n", builtin.INIFile{State: builtin.Absent}, "[s]\na=1\n"},
		{"[t]\n", builtin.INIFile{Section: "s", AllowNoValue: true}, "[t]\n[s]\n"},
		{"a=2\na=3\n", builtin.INIFile{Option: "a", Value: "1", AllowNoValue: true}, "a = 1\n"},
		{"b=1\n", builtin.INIFile{Option: "a", Values: []string{""}, AllowNoValue: true}, "b=1\na\n"},
		{"a=0\nb=1\n", builtin.INIFile{Option: "a", Value: "x\n  y"}, "a = x\n  y\nb=1\n"},
		{"a = x\n  y\na=1\n", builtin.INIFile{Option: "a", Value: "x\n  y", State: builtin.Absent, Exclusive: new(false)}, "a=1\n"},
		{"#\na = 1\r\n", builtin.INIFile{Option: "a", Values: []string{"1", "2"}}, "#\na = 1\r\na = 2\n"},
		{"a=0\n", builtin.INIFile{Option: "a", Value: " 1", Exclusive: new(false)}, "a=0\na =  1\n"},
	} {
		r.write("f", c.before)
		c.edit.Path = r.at("f")
		r.changes(c.edit)
		r.ok(c.edit)
		assert.Equal(t, c.after, r.read("f"), "%q", c.before)
	}
	r.ok(builtin.INIFile{Path: r.at("none"), AllowNoValue: true})
	r.ok(builtin.INIFile{Path: r.at("none/f"), Option: "a", State: builtin.Absent})
	assert.Equal(t, []string{"f"}, r.names("."))
	r.fails(builtin.INIFile{Path: r.at("f"), Option: "a", Value: "1", SectionHasValues: []builtin.INIOption{{Option: "k"}}}, "name a section")
}

func TestINIFileFailsRatherThanSpoilAFile(t *testing.T) {
	r := remoteRig(t, drovertest.NewHost(t, "fake"))
	for _, c := range []struct{ text, section, option, value, cause string }{
		{"\xff\xfe[\x00s\x00]\x00\n\x00", "s", "a", "1", "UTF-16"},
		{"[s]\ra = 1\r", "s", "a", "1", "CR alone"},
		{"[s]\n", "t\n", "a", "1", "section cannot hold a line break"},
		{"[s]\n", "s", "a\n", "1", "option cannot hold a line break"},
		{"[s]\n", "s", "a", "1\n[t]", "would start a section"},
	} {
		r.write("f", c.text)
		r.fails(builtin.INIFile{Path: r.at("f"), Section: c.section, Option: c.option, Value: c.value}, c.cause)
		assert.Equal(t, c.text, r.read("f"))
	}
}

func TestINIFileReplacesALinkWithAFileOfTheSameOwner(t *testing.T) {
	r := remoteRig(t, drovertest.NewHost(t, "fake"))
	r.write("real", "a = 1\n")
	r.apply(remote.Change{Op: remote.SetAttrs, Path: r.at("real"), Attrs: remote.Attrs{Owner: "app", Group: "staff", Mode: "0640"}})
	r.link("link", "real")
	res := decodeAs[builtin.INIFileResult](t, r.changes(builtin.INIFile{Path: r.at("link"), Option: "a", Value: "2"}))
	assert.Equal(t, []any{builtin.RegularFile, "app", "staff", builtin.Mode("0640")}, []any{res.State, res.Owner, res.Group, res.Mode})
}
