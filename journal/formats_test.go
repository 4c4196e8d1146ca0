package journal_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/journal"
)

// The journals in this folder were written by released versions, and never change.
const samples = "../testdata/formats/journal"

func TestStoredJournalsResume(t *testing.T) {
	keys := map[string]*connection.Secret{
		"v1-clear":  nil,
		"v1-sealed": connection.NewSecret("key", func(context.Context) (string, error) { return "the key of a sample", nil }),
	}
	for name, key := range keys {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(samples)))
			withSite(t, func(t *testing.T, s *site) {
				s.loader.FS = os.DirFS(dir)
				plays, err := s.loader.Load(t.Context(), "site.yml")
				require.NoError(t, err)
				s.Journal = journal.File(filepath.Join(dir, name))
				s.JournalKey = key
				s.ExtraVars = map[string]any{"greeting": "hello"}

				a, b := s.resumed(plays)
				const first, second = "test first = first -o -e gate || sleep 20", "test second = first -o -e gate || sleep 20"
				assert.Equal(t, "test -e gate, "+first+", "+second+", true", a)
				assert.Equal(t, second+", true", b)
				assert.Contains(t, s.warnings(), `the item "second" of the task "Slow" was in flight on b when an earlier run stopped, and may have had its effect; it runs again`)
				const sum = "hello {'z': 1.0, 'a': [1, None, datetime.date(2024, 1, 2)], 3: datetime.datetime(2024, 1, 2, 3, 4, 5)} ['seen'] ['c'] 2 job 1 2"
				for _, host := range []string{"a", "b"} {
					results := s.results(host)
					assert.Equal(t, sum, results[len(results)-2].Data["msg"])
				}
				assert.Equal(t, "job", s.recap.Registered.Of("a")["job"].Data["stdout"])
			})
		})
	}
}
