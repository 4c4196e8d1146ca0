package search

import (
	"io/fs"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
)

func TestOptionsChooseEntries(t *testing.T) {
	now := time.Unix(1_700_000_000, 0)
	entries := []remote.File{
		{Path: "/d/a.txt", Exists: true, Mode: 0o644, Size: 1024, Mtime: now.Add(-48 * time.Hour)},
		{Path: "/d/b.log", Exists: true, Mode: 0o600, Size: 1023, Mtime: now},
		{Path: "/d/.c", Exists: true, Mode: 0o644, Mtime: now},
		{Path: "/d/sub", Exists: true, Mode: fs.ModeDir | 0o755, Mtime: now},
	}
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{}, "a.txt b.log"},
		{Options{Hidden: true}, "a.txt b.log .c"},
		{Options{FileType: "directory"}, "sub"},
		{Options{Patterns: []string{"[!a]*"}}, "b.log"},
		{Options{Patterns: []string{""}}, ""},
		{Options{Excludes: []string{"*.log"}}, "a.txt"},
		{Options{Patterns: []string{"txt", "b"}, UseRegex: true}, "b.log"},
		{Options{Size: new("1k")}, "a.txt"},
		{Options{Size: new("-1023")}, "b.log"},
		{Options{Size: new("1m"), FileType: "any"}, "sub"},
		{Options{Age: new("2d")}, "a.txt"},
		{Options{Age: new("-1H")}, "b.log"},
		{Options{Mode: "0600"}, "b.log"},
		{Options{Mode: "0044", ExactMode: new(false)}, "a.txt"},
	} {
		job := searcher{Options: c.options, now: now}
		require.NoError(t, job.compile())
		var names []string
		for _, entry := range entries {
			ok, err := job.passes(&entry)
			require.NoError(t, err)
			if ok {
				names = append(names, path.Base(entry.Path))
			}
		}
		assert.Equal(t, c.want, strings.Join(names, " "), "%+v", c.options)
	}
}

// Whatever find returns may be deleted next, so a bound that cannot be read must not let all pass.
func TestABoundThatCannotBeReadIsRefused(t *testing.T) {
	for _, bound := range []string{"", "-", "1.5", "1x", " 1"} {
		assert.ErrorContains(t, (&searcher{Options: Options{Age: &bound}}).compile(), "failed to process age", bound)
		assert.ErrorContains(t, (&searcher{Options: Options{Size: &bound}}).compile(), "failed to process size", bound)
	}
}
