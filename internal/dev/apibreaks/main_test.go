package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inModule moves the test to a folder whose API was recorded with an empty changelog.
func inModule(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("api", 0o755))
	write(t, "")
	require.NoError(t, record())
}

func write(t *testing.T, changelog string) {
	require.NoError(t, os.WriteFile(changelogFile, []byte("# Changelog\n\n"+changelog), 0o644))
}

// The lines are as apidiff prints them.
func TestEachKindOfChangeHasOneName(t *testing.T) {
	inModule(t)
	for line, name := range map[string]string{
		"- (*Runner).Run: removed":                            "drover.Runner.Run",
		"- N: value changed from 1 to 2":                      "drover.N",
		"- Runner.Forks: removed":                             "drover.Runner.Forks",
		"- ./a/b.(*G[K, V]).Get: removed":                     "b.G.Get",
		"- ./a/b.C: no longer implements ./a/b.I":             "b.C",
		"- ./a/b.F: changed from func(int) to func(string)":   "b.F",
		"- ./a/b.I.B: added":                                  "b.I.B",
		"- ./a/b.in.M, method set of *T: removed":             "b.T.M",
		"- sync.(*Mutex).Lock, method set of *T: removed":     "b.T.Lock",
		"- golang.org/x/crypto/ssh.Config.Rand: removed":      "ssh.Config.Rand",
		"- package example.com/drover/gone: removed":          "example.com/drover/gone",
		"! second, different message\n  first: x\n- C: wrong": "drover.C",
	} {
		write(t, "## Unreleased\n\n- Use `another.Name`.\n")
		assert.ErrorContains(t, check(strings.NewReader(line+"\n")), strings.TrimPrefix(name, "b.")+"`: ")
		write(t, "## Unreleased\n\n### Running\n\n- Something is gone:\n  replace `"+name+"` by `another.Name`.\n")
		assert.NoError(t, check(strings.NewReader(line+"\n")))
	}
}

const bindRemoved = "- ./connection.(*Pool).Bind: removed\n"

func TestNothingElseExplainsABreak(t *testing.T) {
	inModule(t)
	for why, changelog := range map[string]string{
		"its type":           "## Unreleased\n- `connection.Pool` has changed.\n",
		"its package":        "## Unreleased\n- `connection` has changed.\n",
		"no package":         "## Unreleased\n- `Pool.Bind` is gone.\n",
		"another package":    "## Unreleased\n- `ssh.Pool.Bind` is gone.\n",
		"a longer name":      "## Unreleased\n- `connection.Pool.BindAll` is gone.\n",
		"no backquotes":      "## Unreleased\n- `a`connection.Pool.Bind`b` is gone.\n",
		"a released section": "## Unreleased\n- Nothing.\n## 0.1\n- `connection.Pool.Bind` is gone.\n",
		"a comment":          "## Unreleased\n<!--\n- `connection.Pool.Bind`\n-->\n",
		"a heading":          "## Unreleased\n- Nothing.\n### `connection.Pool.Bind`\n",
	} {
		write(t, changelog)
		assert.ErrorContains(t, check(strings.NewReader(bindRemoved)), "`connection.Pool.Bind`: removed", why)
	}
}

func TestOnlyTheUnexplainedAreListed(t *testing.T) {
	inModule(t)
	write(t, "## Unreleased\r\n\r\n- For `connection.Pool.Bind`, use Lease.\r\n")
	err := check(strings.NewReader("- A: removed\n" + bindRemoved + "- B: removed\n"))
	assert.ErrorContains(t, err, "programs:\n  `drover.A`: removed\n  `drover.B`: removed\nUndo")
	assert.NoError(t, check(strings.NewReader("\n")))
}

func TestAnEntryAboutAnEarlierChangeDoesNotCount(t *testing.T) {
	inModule(t)
	write(t, "## Unreleased\n- Close every lease from `connection.Pool.Bind`.\n")
	require.NoError(t, record())

	const rewrapped = "## Unreleased\n### Connections\n- Close every lease\n  from `connection.Pool.Bind`.\n"
	write(t, rewrapped)
	assert.Error(t, check(strings.NewReader(bindRemoved)))
	write(t, rewrapped+"- For `connection.Pool.Bind`, use Lease.\n")
	assert.NoError(t, check(strings.NewReader(bindRemoved)))
}

func TestWhatCannotBeReadFails(t *testing.T) {
	inModule(t)
	assert.ErrorContains(t, check(strings.NewReader("Incompatible changes:\n")), "is not a change")
	require.NoError(t, os.Remove(earlierFile))
	assert.ErrorIs(t, check(strings.NewReader("")), os.ErrNotExist)
}
