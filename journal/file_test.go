package journal_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/journal"
)

// appendTo adds records to a file, and returns those that it had.
func appendTo(t *testing.T, name string, more ...string) (records []string, err error) {
	t.Helper()
	w, err := journal.File(name).Open(t.Context(), func(record []byte) error {
		records = append(records, string(record))
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, record := range more {
		require.NoError(t, w.Append(t.Context(), [][]byte{[]byte(record)}))
		require.NoError(t, w.Sync(t.Context()))
	}
	return records, w.Close()
}

func fileOf(t *testing.T, records ...string) (name string, content []byte) {
	t.Helper()
	name = filepath.Join(t.TempDir(), "run.journal")
	_, err := appendTo(t, name, records...)
	require.NoError(t, err)
	content, err = os.ReadFile(name)
	require.NoError(t, err)
	return name, content
}

func TestAWriteThatIsTornAtAnyByteCostsOnlyItsRecord(t *testing.T) {
	records := []string{`{"a": 1}`, `{}`, `{"long": "` + strings.Repeat("é", 20) + `"}`}
	name, whole := fileOf(t, records...)
	for size := range len(whole) + 1 {
		// A file system may have made room for what it never wrote.
		for _, zeros := range []int{0, 100} {
			require.NoError(t, os.WriteFile(name, append(bytes.Clone(whole[:size]), make([]byte, zeros)...), 0o600))
			// A record that lacks only its line end is whole.
			kept := records[:max(bytes.Count(whole[:min(size+1, len(whole))], []byte("\n"))-1, 0)]
			w, err := journal.File(name).Open(t.Context(), func([]byte) error { return nil })
			require.NoError(t, err, size)
			require.NoError(t, w.Append(t.Context(), [][]byte{[]byte("next")}))
			require.NoError(t, w.Close())
			found, err := appendTo(t, name)
			require.NoError(t, err, size)
			require.Equal(t, strings.Join(kept, "")+"next", strings.Join(found, ""), size)
		}
	}
}

func TestAFileThatCannotBeUsedIsLeftAsItIs(t *testing.T) {
	name, whole := fileOf(t, "one", "two")
	for content, want := range map[string]string{
		"- hosts: all\n":             "not a journal",
		"x":                          "not a journal",
		strings.Repeat("x", 100_000): "not a journal",
		"drover journal 2\n":         `has the version "2"`,
		strings.Replace(string(whole), "one", "ONE", 1): "line 2 is damaged",
	} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
		_, err := appendTo(t, name, "more")
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, name)
		left, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, content, string(left))
	}
	_, err := appendTo(t, os.DevNull)
	require.ErrorContains(t, err, "must be a regular file")
	_, err = appendTo(t, filepath.Join(t.TempDir(), "missing", "run.journal"))
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestAFileThatWentThroughAnotherSystemReadsTheSame(t *testing.T) {
	name, whole := fileOf(t, "one", "two")
	crlf := bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n"))
	for _, content := range [][]byte{crlf, append([]byte("\ufeff"), whole...), bytes.TrimSpace(whole), append(whole, '\n')} {
		require.NoError(t, os.WriteFile(name, content, 0o600))
		_, err := appendTo(t, name, "three")
		require.NoError(t, err)
		found, err := appendTo(t, name)
		require.NoError(t, err)
		assert.Equal(t, []string{"one", "two", "three"}, found)
	}
}

func TestAFileIsPrivate(t *testing.T) {
	name, _ := fileOf(t)
	for range 2 {
		_, err := appendTo(t, name, "one")
		require.NoError(t, err)
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode())
		require.NoError(t, os.Chmod(name, 0o644))
	}
}

func TestAFileAdmitsOneRun(t *testing.T) {
	name, _ := fileOf(t, "one")
	first, err := journal.File(name).Open(t.Context(), func([]byte) error { return nil })
	require.NoError(t, err)
	s := newSite(t)
	s.Journal = journal.File(name)
	require.ErrorIs(t, s.run(tasksOn("a", command("one"))), journal.ErrLocked)
	assert.Empty(t, s.ran)
	require.NoError(t, first.Close())
	_, err = appendTo(t, name)
	require.NoError(t, err)
}
