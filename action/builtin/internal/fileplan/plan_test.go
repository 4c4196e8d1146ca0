package fileplan

import (
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

func TestOnlyTheAttributesThatDifferAreLacking(t *testing.T) {
	f := &remote.File{Exists: true, Mode: fs.ModeSetuid | 0o755, Owner: "app", UID: 7, Group: "staff", GID: 8}
	for want, need := range map[remote.Attrs]remote.Attrs{
		{Mode: "4755", Owner: "app", Group: "8"}: {},
		{Mode: "u+x", Owner: "7"}:                {},
		{Mode: "u-s,go="}:                        {Mode: "0700"},
		{Group: "root"}:                          {Group: "root"},
		// chown clears the set-user-id bit.
		{Mode: "4755", Owner: "root"}: {Mode: "04755", Owner: "root"},
	} {
		assert.Equal(t, need, Lacking(f, want), "%+v", want)
	}
}

func TestAFileThatIsGivenAwayDoesNotRunAsItsNewOwner(t *testing.T) {
	old := &remote.File{Exists: true, Mode: fs.ModeSetuid | 0o755, Owner: "app", UID: 7}
	assert.EqualValues(t, "0755", Inheriting(old, remote.Attrs{Owner: "root"}).Mode)
	assert.EqualValues(t, "04755", Inheriting(old, remote.Attrs{Owner: "app"}).Mode)
	assert.Empty(t, Inheriting(old, remote.Attrs{}).Mode)
}

func TestMissingDirectoriesAreMadeFromTheTop(t *testing.T) {
	var todo Plan
	todo.MakeDirs("/srv/a/./b/", "/srv", 0o022, remote.Attrs{Mode: "0750"})
	assert.Equal(t, []remote.Change{
		{Op: remote.Mkdir, Path: "/srv/a", Attrs: remote.Attrs{Mode: "0750"}},
		{Op: remote.Mkdir, Path: "/srv/a/./b", Attrs: remote.Attrs{Mode: "0750"}},
	}, todo.Changes)
}

func TestAReadOnlyDirectoryGetsItsModeOnceItIsFilled(t *testing.T) {
	var todo Plan
	todo.MakeDir("d", remote.Attrs{Mode: "0555"})
	todo.Add(remote.Change{Op: remote.Write, Path: "d/f"})
	todo.Sort()
	assert.Equal(t, []remote.Change{
		{Op: remote.Mkdir, Path: "d", Attrs: remote.Attrs{Mode: "0755"}},
		{Op: remote.Write, Path: "d/f"},
		{Op: remote.SetAttrs, Path: "d", Attrs: remote.Attrs{Mode: "0555"}},
	}, todo.Changes)
}

func TestADiffLeavesOutBinaryAndLargeFiles(t *testing.T) {
	for note, content := range map[string]string{"binary": "a\x00", "larger than": strings.Repeat("a", MaxDiff+1)} {
		diff := ContentDiff("f", []byte(content), []byte("b"))
		assert.Contains(t, diff.Note, note)
		assert.Empty(t, diff.Before+diff.After)
	}
}

func TestAValidatorNamesTheFile(t *testing.T) {
	argv, err := Validator(`check -f %s 'a b' 100%%`)
	require.NoError(t, err)
	assert.Equal(t, []string{"check", "-f", "%s", "a b", "100%"}, argv)

	_, err = Validator("check")
	assert.ErrorContains(t, err, "validate must contain %s")
}

func TestAFileThatKeepsChangingIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := 0
		_, err := UntilUnchanged(t.Context(), "f", func() (result.Outcome, error) {
			attempts++
			return result.Outcome{}, remote.ErrChanged
		})
		assert.ErrorIs(t, err, remote.ErrChanged)
		assert.Equal(t, maxAttempts, attempts)
	})
}
