package lookup

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// inRun is in for the lookups of one run.
func inRun(dir string) Request {
	r := in(dir)
	r.Call = &jinja.Call{Context: jinja.Context{Cache: new(sync.Map)}}
	return r
}

// The file is rewritten at one size, with one modification time, many times in each tick of the clock.
func TestAKeptTableGivesWhatReadingItAgainWould(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "table")
	r := rand.New(rand.NewPCG(1, 2))
	kept := inRun(dir)
	for step := range 3000 {
		lookup, key := "csvfile", fmt.Sprint(r.IntN(9))
		options := value.NewDict("file", "table", "delimiter", string("=,"[r.IntN(2)]), "keycol", r.IntN(2), "col", r.IntN(3)-1)
		if r.IntN(2) == 0 {
			lookup, options = "ini", value.NewDict("file", "table", "section", string("abc"[r.IntN(3)]), "case_sensitive", r.IntN(2) == 0)
		}
		if step%12 == 0 {
			var text strings.Builder
			for _, section := range "ab" {
				fmt.Fprintf(&text, "[%c]\n", section)
				for range 3 {
					fmt.Fprintf(&text, "%d=%d,%d\n", r.IntN(9), r.IntN(9), r.IntN(9))
				}
			}
			require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o600))
			require.NoError(t, os.Chtimes(path, longAgo, longAgo))
		}
		require.Equal(t, fmt.Sprint(in(dir).run(lookup, options, key)), fmt.Sprint(kept.run(lookup, options, key)))
	}
}

var longAgo = time.Unix(1e9, 0)

func TestATableIsParsedOnceForEachContentAndSetOfKeys(t *testing.T) {
	dir := t.TempDir()
	r := inRun(dir)
	parses := 0
	read := func() (string, error) {
		return parsed(&r, "table", nil, func(data []byte, _ bool) (string, error) {
			parses++
			return string(data), nil
		})
	}
	r.Keys = vault.Keyring{{Password: "key"}}
	for i, text := range []string{"a", "b"} {
		sealed, err := vault.EncryptSalted([]byte(text), r.Keys[0], nil)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "table"), sealed, 0o600))
		for range 5 {
			got, err := read()
			require.NoError(t, err)
			require.Equal(t, text, got)
		}
		require.Equal(t, i+1, parses)
	}
	r.Keys = nil
	_, err := read()
	require.Error(t, err, "a project without the key must not get the table")
}
