package lookup

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/controller/files"
)

func TestAStampVouchesOnlyForAFileThatHadBeenLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table")
	require.NoError(t, os.WriteFile(path, []byte("a"), 0o600))
	takenAfter := func(path string, age time.Duration) stamp {
		s := stampOf(files.Tree{}, path)
		s.taken = time.Unix(s.state.changed.Unix()).Add(age)
		s.judge(path)
		return s
	}
	assert.False(t, takenAfter(path, 10*time.Millisecond).vouchesFor(takenAfter(path, 20*time.Millisecond)))
	assert.False(t, takenAfter("/proc/uptime", time.Hour).settled)
	if !keepsOwnTimes(path) {
		t.Skip("the temporary folder is on a file system whose times are not trusted")
	}
	old := takenAfter(path, time.Hour)
	assert.True(t, old.vouchesFor(takenAfter(path, time.Hour+time.Millisecond)))
	assert.False(t, old.vouchesFor(takenAfter(path, time.Hour+stampLife)))
	assert.False(t, old.vouchesFor(takenAfter(path, time.Hour-time.Millisecond)))
	rewritten := old
	rewritten.state.changed.Nsec++
	assert.False(t, old.vouchesFor(rewritten))
}
