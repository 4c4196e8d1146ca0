package glob_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/glob"
)

// answers are what testdata/record.py had from Python 3.14.
type answers struct {
	// Matched has, for each pattern, those of Texts that fnmatch accepts.
	Texts   []string
	Matched map[string][]string
	// Found has, for each pattern, what glob finds among Files and Links.
	Files []string
	Links map[string]string
	Found map[string][]string
}

func recorded(t *testing.T) (python answers) {
	t.Helper()
	data, err := os.ReadFile("testdata/answers.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &python))
	require.NotEmpty(t, python.Matched)
	require.NotEmpty(t, python.Found)
	return python
}

func TestMatchAgreesWithPython(t *testing.T) {
	python := recorded(t)
	for pattern, want := range python.Matched {
		for _, text := range python.Texts {
			assert.Equal(t, slices.Contains(want, text), glob.Match(pattern, text), "pattern %q, text %q", pattern, text)
		}
	}
}

func TestFindAgreesWithPython(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the recorded names are not all valid on Windows")
	}
	python := recorded(t)
	t.Chdir(t.TempDir())
	for _, name := range python.Files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, nil, 0o600))
	}
	for name, target := range python.Links {
		require.NoError(t, os.Symlink(target, name))
	}
	for pattern, want := range python.Found {
		assert.ElementsMatch(t, want, glob.Find(files.Tree{}, pattern), "pattern %q", pattern)
	}
}

func TestMatchPathAgreesWithPython(t *testing.T) {
	python := recorded(t)
	for pattern, want := range python.Found {
		if strings.Contains(pattern, "//") {
			continue // Find drops doubled slashes after a wildcard.
		}
		for _, name := range slices.Concat(python.Files, want) {
			assert.Equal(t, slices.Contains(want, name), glob.MatchPath(pattern, name), "pattern %q, name %q", pattern, name)
		}
	}
}

func TestAStrayByteIsACharacterOfItsOwn(t *testing.T) {
	assert.True(t, glob.Match("a?", "a\xff"))
	assert.True(t, glob.Match("[\xfe\xff]", "\xff"))
	assert.False(t, glob.Match("\xfe", "\xff"))
	assert.False(t, glob.Match("\ufffd", "\xff"))
}

// A matcher that tried every division among the stars would never finish.
func TestManyStars(t *testing.T) {
	assert.False(t, glob.Match(strings.Repeat("*a", 200)+"b", strings.Repeat("a", 2000)))
}
