package cron

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/dev/contract"
	"github.com/drover/drover/internal/run/ability"
)

type target = contract.System[ability.Crontabs]

func TestContract(t *testing.T) {
	contract.Suite[ability.Crontabs]{Open: of, Rules: []contract.Rule[ability.Crontabs]{
		{Says: "no crontab and no user read as empty", Test: absentIsEmpty},
		{Says: "a crontab is replaced whole, and an empty user is one's own", Test: replacesWhole},
		{Says: "a crontab that is no longer as it was read is kept", Test: keepsARivalsText},
		{Says: "what cron rejects changes nothing", Test: rejectsWhole},
		{Says: "another's crontab is an error without privileges", Test: guardsOthers},
		{Says: "without cron every method fails", Test: needsCron},
	}}.Run(t)
}

func read(t *testing.T, crontabs ability.Crontabs, user string) string {
	t.Helper()
	text, err := crontabs.ReadCrontab(t.Context(), user)
	require.NoError(t, err)
	return text
}

func absentIsEmpty(t *testing.T, s target) {
	assert.Empty(t, read(t, s.Root, "daemon"))
	assert.Empty(t, read(t, s.Root, "none"))
}

func replacesWhole(t *testing.T, s target) {
	const first = "# caf\xe9 $(id) 'x'\n\nMAILTO=\"\"\n*/5 1-3 * jan mon a\\%b\n"
	require.NoError(t, s.Tester.InstallCrontab(t.Context(), "", "", first))
	assert.Equal(t, first, read(t, s.Tester, "tester"))
	assert.Equal(t, first, read(t, s.Root, "tester"))
	assert.Empty(t, read(t, s.Root, ""))

	require.NoError(t, s.Root.InstallCrontab(t.Context(), "tester", first, "@daily b\n"))
	assert.Equal(t, "@daily b\n", read(t, s.Tester, ""))
	require.NoError(t, s.Tester.InstallCrontab(t.Context(), "tester", "@daily b\n", ""))
	assert.Empty(t, read(t, s.Root, "tester"))
}

func keepsARivalsText(t *testing.T, s target) {
	const theirs = "@daily theirs\n"
	assert.ErrorIs(t, s.Root.InstallCrontab(t.Context(), "bin", theirs, "@daily mine\n"), remote.ErrChanged)
	require.NoError(t, s.Root.InstallCrontab(t.Context(), "bin", "", theirs))
	for _, was := range []string{"", "@daily theirs", theirs + "\n"} {
		assert.ErrorIs(t, s.Root.InstallCrontab(t.Context(), "bin", was, "@daily mine\n"), remote.ErrChanged)
	}
	assert.Equal(t, theirs, read(t, s.Root, "bin"))
}

func rejectsWhole(t *testing.T, s target) {
	const old = "@daily old\n"
	require.NoError(t, s.Root.InstallCrontab(t.Context(), "sys", "", old))
	for text, cause := range map[string]string{
		"@daily good\n77 * * * * x\n": "bad minute",
		"* * * 13 * x\n":              "bad month",
		"@daily unended":              "missing newline",
		"@never x\n":                  "bad time specifier",
	} {
		assert.ErrorContains(t, contract.Rejection(t, s.Root.InstallCrontab(t.Context(), "sys", old, text)), cause)
		assert.Equal(t, old, read(t, s.Root, "sys"))
	}
	assert.ErrorContains(t, contract.Rejection(t, s.Root.InstallCrontab(t.Context(), "none", "", old)), "unknown")
}

func guardsOthers(t *testing.T, s target) {
	_, err := s.Tester.ReadCrontab(t.Context(), "root")
	assert.ErrorContains(t, err, "must be privileged")
	assert.ErrorContains(t, s.Tester.InstallCrontab(t.Context(), "root", "", "@daily x\n"), "must be privileged")
	assert.Empty(t, read(t, s.Root, ""))
}

func needsCron(t *testing.T, s target) {
	require.NoError(t, s.Tester.FindCrontabProgram(t.Context()))
	s.Apply(t, remote.Change{Op: remote.Rename, From: "/usr/bin/crontab", Path: "/usr/bin/hidden"})
	defer s.Apply(t, remote.Change{Op: remote.Rename, From: "/usr/bin/hidden", Path: "/usr/bin/crontab"})
	for _, crontabs := range []ability.Crontabs{s.Root, s.Tester} {
		_, readErr := crontabs.ReadCrontab(t.Context(), "")
		for _, err := range []error{crontabs.FindCrontabProgram(t.Context()), readErr, crontabs.InstallCrontab(t.Context(), "", "", "#\n")} {
			assert.ErrorContains(t, err, `Failed to find required executable "crontab"`)
		}
	}
}
