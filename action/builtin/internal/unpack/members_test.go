package unpack

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/archive"
)

// chosen returns the names that are unpacked, with spaces between.
func chosen(format archive.Format, o Options, members ...archive.Member) (names string, err error) {
	job := unpacking{Options: o, format: format}
	if job.opts, err = job.parseOptions(); err != nil {
		return "", err
	}
	err = job.choose(members)
	return strings.Join(job.listed, " "), err
}

func extra(opts ...string) Options { return Options{ExtraOpts: opts} }

func TestOptionsChooseAndRenameMembers(t *testing.T) {
	members := []archive.Member{{Name: "top/", Mode: fs.ModeDir}, {Name: "top/a.txt"}, {Name: "top/sub/b[1]"}}
	for _, c := range []struct {
		format  archive.Format
		options Options
		want    string
	}{
		{archive.Tar, Options{}, "top/ top/a.txt top/sub/b[1]"},
		{archive.Tar, Options{Include: []string{"top/sub"}}, "top/sub/b[1]"},
		{archive.Tar, Options{Include: []string{"top/sub/b[1]"}}, "top/sub/b[1]"},
		{archive.Tar, Options{Exclude: []string{"sub"}}, "top/ top/a.txt"},
		{archive.Tar, extra("--exclude", "*.txt"), "top/ top/sub/b[1]"},
		{archive.Tar, extra("--no-anchored", "a.txt"), "top/a.txt"},
		{archive.Tar, extra("--strip-components=1"), "a.txt sub/b[1]"},
		{archive.Zip, Options{Exclude: []string{"sub"}}, "top/ top/a.txt top/sub/b[1]"},
		{archive.Zip, Options{Include: []string{"*.txt"}}, "top/a.txt"},
		{archive.Zip, extra("-j"), "a.txt b[1]"},
	} {
		names, err := chosen(c.format, c.options, members...)
		require.NoError(t, err)
		assert.Equal(t, c.want, names, "%s %+v", c.format, c.options)
	}
}

func TestOptionsThatCannotBeMetAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"b: Not found in archive":        {Include: []string{"a", "b"}},
		"needs a number":                 extra("--strip-components=-1"),
		"--transform is not implemented": extra("--transform=s/a/b/"),
		"-j for zip files":               extra("-j"),
	} {
		_, err := chosen(archive.Tar, options, archive.Member{Name: "a"})
		assert.ErrorContains(t, err, want)
	}
}

func TestMembersThatCannotBeMadeWithinDestAreRefused(t *testing.T) {
	for want, members := range map[string][]archive.Member{
		`"a/../../b" would lie outside`: {{Name: "a/../../b"}},
		`"../b" would lie outside`:      {{Name: "a", Link: "../b"}},
		"which is not a directory":      {{Name: "a", Mode: fs.ModeSymlink, Link: "/etc"}, {Name: "a/b"}},
		"as different kinds of file":    {{Name: "a/b"}, {Name: "a", Mode: fs.ModeSymlink, Link: "/etc"}},
		"not a file that is unpacked":   {{Name: "a", Link: "b"}},
		"is a device or a pipe":         {{Name: "a", Mode: fs.ModeNamedPipe}},
	} {
		_, err := chosen(archive.Tar, Options{}, members...)
		assert.ErrorContains(t, err, want)
	}
}
