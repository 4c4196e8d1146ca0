//go:build unix

package factcache

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// sampled returns a cache with the host "new", as ansible-core 2.20.3 wrote it, and "old", as 2.14 did.
func sampled(t *testing.T) *Cache {
	c := &Cache{Dir: t.TempDir()}
	require.NoError(t, os.CopyFS(c.Dir, os.DirFS("testdata")))
	return c
}

func load(t *testing.T, c *Cache, host string) map[string]any {
	t.Helper()
	facts, err := c.Load(host)
	require.NoError(t, err)
	return facts
}

func listing(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestAnsiblesFilesAreReadAndKept(t *testing.T) {
	c := sampled(t)
	for range 2 {
		facts := load(t, c, "new")
		for name, want := range map[string]string{
			Gathered: "True", "ansible_user_uid": "0", "nested": "{'z': 1, 'a': [1.5, 'é', None, 1.0, True]}",
			"day": "datetime.date(2020, 1, 2)", "moment": "datetime.datetime(2020, 1, 2, 3, 4, 5, 500000)", "pairs": "[['a', 1]]",
		} {
			assert.Equal(t, want, jinja.Repr(facts[name]), name)
		}
		assert.Equal(t, "2020-01-02 03:04:05+02:00", jinja.Str(facts["zoned"]))
		assert.Equal(t, "{{ 1 + 1 }}", facts["text"])
		assert.Equal(t, "{{ 1 + 1 }}", load(t, c, "old")["text"])

		for _, host := range []string{"new", "old"} {
			require.NoError(t, c.Add(t.Context(), host, map[string]any{"more": math.Inf(1)}))
		}
	}
	assert.Equal(t, []string{"old", "s1_new", "s1_old"}, listing(t, c.Dir))
	assert.Equal(t, math.Inf(1), c.readEarlier("old").facts["more"])
	info, err := os.Stat(c.name("new"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	require.NoError(t, c.Clear(t.Context(), "old"))
	assert.Equal(t, []string{"s1_new"}, listing(t, c.Dir))
}

func TestTheNewerFileCountsUntilItExpires(t *testing.T) {
	c := sampled(t)
	require.NoError(t, os.Rename(c.earlierName("old"), c.earlierName("new")))
	age := func(name string, by time.Duration) {
		require.NoError(t, os.Chtimes(name, time.Time{}, time.Now().Add(-by)))
	}
	age(c.name("new"), 4*time.Hour)
	age(c.earlierName("new"), 2*time.Hour)
	assert.Equal(t, "2020-01-02", load(t, c, "new")["day"])
	age(c.earlierName("new"), 6*time.Hour)
	assert.IsType(t, value.Date{}, load(t, c, "new")["day"])

	c.Timeout = 3 * time.Hour
	assert.Nil(t, load(t, c, "new"))
	require.NoError(t, c.Add(t.Context(), "new", map[string]any{"a": 1}))
	assert.Equal(t, map[string]any{"a": 1}, load(t, c, "new"), "expired facts do not come back")
}

func TestAnotherFileWithAHostsNameIsLeftAlone(t *testing.T) {
	c := &Cache{Dir: t.TempDir()}
	require.NoError(t, os.WriteFile(c.earlierName("web"), []byte(`{"notes": 1}`), 0o600))
	assert.Nil(t, load(t, c, "web"))
	require.NoError(t, c.Add(t.Context(), "web", map[string]any{"a": 1}))
	require.NoError(t, c.Clear(t.Context(), "web"))
	data, err := os.ReadFile(c.earlierName("web"))
	require.NoError(t, err)
	assert.Equal(t, `{"notes": 1}`, string(data))
}

func TestACorruptFileIsRemoved(t *testing.T) {
	c := &Cache{Dir: t.TempDir()}
	for _, text := range []string{"", `{"x`, "[1]", "{}", `{"__payload__": "[]"}`} {
		require.NoError(t, os.WriteFile(c.name("h"), []byte(text), 0o600))
		_, err := c.Load("h")
		require.ErrorIs(t, err, ErrCorrupt, text)
		assert.ErrorContains(t, err, c.name("h"))
		assert.Empty(t, listing(t, c.Dir))
	}
}

func TestWhatAnsibleWouldMisreadIsNotWritten(t *testing.T) {
	c := &Cache{Dir: t.TempDir()}
	require.NoError(t, c.Add(t.Context(), "h", map[string]any{"marked": "stale"}))
	err := c.Add(t.Context(), "h", map[string]any{
		"marked": []any{map[string]any{"value": "{{ 1 }}", typeKey: "_AnsibleTaggedStr"}},
		typeKey:  "x", "bytes": "\xff", "fine": 1,
	})
	assert.ErrorContains(t, err, `["__ansible_type" "bytes" "marked"]`)
	assert.Equal(t, map[string]any{"fine": 1}, load(t, c, "h"))
}

func TestNamesStayInTheFolder(t *testing.T) {
	top := t.TempDir()
	c := &Cache{Dir: filepath.Join(top, "cache")}
	for _, host := range []string{"../h", "a/../../h", `..\h`, "a\x00"} {
		assert.ErrorContains(t, c.Add(t.Context(), host, nil), "cannot be that of a file")
	}
	for _, host := range []string{"..", "."} {
		require.NoError(t, c.Add(t.Context(), host, nil))
		require.NoError(t, c.Clear(t.Context(), host))
	}
	assert.Equal(t, []string{"cache"}, listing(t, top))
}

func TestWhatOthersPutInAnOpenFolderIsNotUsed(t *testing.T) {
	const other = 4242
	for name, plant := range map[string]func(c *Cache, real string) error{
		"link":      func(c *Cache, real string) error { return os.Symlink(real, c.name("h")) },
		"hard link": func(c *Cache, real string) error { return os.Link(real, c.name("h")) },
		"pipe":      func(c *Cache, _ string) error { return unix.Mkfifo(c.name("h"), 0o600) },
		"writable": func(c *Cache, _ string) error {
			require.NoError(t, c.Add(t.Context(), "h", nil))
			return os.Chmod(c.name("h"), 0o666)
		},
		"owned file": func(c *Cache, _ string) error {
			require.NoError(t, c.Add(t.Context(), "h", nil))
			return os.Chown(c.name("h"), other, other)
		},
		"owned folder": func(c *Cache, _ string) error {
			c.Dir = filepath.Join(c.Dir, "facts")
			require.NoError(t, os.Mkdir(c.Dir, 0o755))
			return os.Chown(c.Dir, other, other)
		},
		"owned link to a folder": func(c *Cache, real string) error {
			c.Dir = filepath.Join(c.Dir, "facts")
			require.NoError(t, os.Symlink(filepath.Dir(real), c.Dir))
			return os.Lchown(c.Dir, other, other)
		},
	} {
		t.Run(name, func(t *testing.T) {
			elsewhere := sampled(t)
			c := &Cache{Dir: t.TempDir()}
			require.NoError(t, os.Chmod(c.Dir, 0o777|os.ModeSticky))
			err := plant(c, elsewhere.name("new"))
			if os.IsPermission(err) {
				t.Skip("only root can give a file away")
			}
			require.NoError(t, err)
			before := listing(t, c.Dir)

			facts, err := c.Load("h")
			assert.Nil(t, facts)
			assert.ErrorContains(t, err, c.Dir)
			assert.Error(t, c.Add(t.Context(), "h", map[string]any{"a": 1}))
			assert.Error(t, c.Clear(t.Context(), "h"))
			assert.Equal(t, before, listing(t, c.Dir))
			assert.NotContains(t, load(t, elsewhere, "new"), "a")
		})
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	dir := t.TempDir()
	const writers = 20
	var all sync.WaitGroup
	for i := range writers {
		all.Go(func() {
			c := &Cache{Dir: dir}
			assert.NoError(t, c.Add(t.Context(), "h", map[string]any{fmt.Sprint("fact", i): i}))
			_, err := c.Load("h")
			assert.NoError(t, err)
		})
	}
	all.Wait()
	assert.Len(t, load(t, &Cache{Dir: dir}, "h"), writers)
	assert.Equal(t, []string{"s1_h"}, listing(t, dir))
}

func TestAWaitForTheLockCanBeCancelled(t *testing.T) {
	c := &Cache{Dir: t.TempDir()}
	unlock, err := lock(t.Context(), c.lockName("h"))
	require.NoError(t, err)
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, c.Add(ctx, "h", nil), context.Canceled)
}

func TestAVaultsValueIsStillOneInTheNextRun(t *testing.T) {
	dir := t.TempDir()
	run := func() *Cache { return &Cache{Dir: dir, Vaults: jinja.Vaults{Cache: new(sync.Map)}} }
	first := run()
	require.NoError(t, first.Add(t.Context(), "h1", map[string]any{"key": []any{first.Vaults.Restore("plain", "sealed")}}))
	require.NoError(t, run().Add(t.Context(), "h1", map[string]any{"other": "plain"}))

	last := run()
	facts, err := last.Load("h1")
	require.NoError(t, err)
	encrypted, _ := last.Vaults.Encrypted(facts["key"].([]any)[0].(string))
	assert.Equal(t, "sealed", encrypted)
	_, isVault := last.Vaults.Encrypted(facts["other"].(string))
	assert.False(t, isVault)
}
