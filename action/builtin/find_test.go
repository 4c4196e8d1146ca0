package builtin_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/dev/testenv"
)

func (r *fileRig) find(f builtin.Find) (names []string) {
	r.Helper()
	f.Paths = []string{r.dir}
	for _, found := range decodeAs[builtin.FindResult](r, r.ok(f)).Files {
		names = append(names, strings.TrimPrefix(found.Path, r.dir+"/"))
	}
	return names
}

func TestFindGoesByTheTargetsClock(t *testing.T) {
	t.Parallel()
	tools := newToolbox(t)
	r := rigThrough(t, tools)
	then := time.Now().AddDate(0, 0, -30)
	tools.replace("date", fmt.Sprintf("echo %d.000000000", then.Unix()))
	for name, made := range map[string]time.Time{"fresh": then.Add(-time.Hour), "old": then.AddDate(0, 0, -8)} {
		r.write(name, "")
		require.NoError(t, os.Chtimes(r.at(name), made, made))
	}
	assert.Equal(t, []string{"old"}, r.find(builtin.Find{Age: "7d"}))
	assert.Equal(t, []string{"fresh"}, r.find(builtin.Find{Age: "-2h"}))
}

func TestFindSearchesALargeFile(t *testing.T) {
	t.Parallel()
	r := localRig(t)
	line := strings.Repeat("x", 1<<16) + "\n"
	large := strings.Repeat(line, builtin.MaxFileSize/len(line)+1) + "needle\r\n"
	require.NoError(t, os.WriteFile(r.at("large"), []byte(large), 0o600))
	r.write("small", "needle")
	assert.Equal(t, []string{"large", "small"}, r.find(builtin.Find{Contains: "needle$"}))
	assert.Empty(t, r.find(builtin.Find{Contains: "thread"}))
}

func TestFindSkipsKernelFilesThatRefuseToBeRead(t *testing.T) {
	t.Parallel()
	const invalid, writeOnly = "/sys/class/net/lo/speed", "/sys/bus/cpu/drivers_probe"
	for _, name := range []string{invalid, writeOnly} {
		if _, err := os.ReadFile(name); err == nil || os.IsNotExist(err) {
			t.Skip("this kernel has no such files")
		}
	}
	res := decodeAs[builtin.FindResult](t, localRig(t).ok(builtin.Find{
		Paths: []string{"/sys/class/net/lo/", "/sys/bus/cpu"}, Patterns: []string{"address", "speed", "drivers_probe"}, Contains: "00:",
	}))
	require.Len(t, res.Files, 1)
	assert.Equal(t, "/sys/class/net/lo/address", res.Files[0].Path)
	assert.Contains(t, res.SkippedPaths, invalid)
	assert.Contains(t, res.SkippedPaths, writeOnly)
}

func TestFindNeedsFind(t *testing.T) {
	server := testenv.SSHD(t, testenv.Options{Setup: `mount --bind /dev/null "$(command -v find)"`})
	r := rigThrough(t, server.Dialer())
	r.fails(builtin.Find{Paths: []string{"/etc"}}, "the target has no find program")
	r.fails(builtin.File{Path: r.dir, Recurse: true, Mode: "0700"}, "the target has no find program")
}
