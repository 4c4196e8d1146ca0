package hostname

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/contract"
	"github.com/drover/drover/internal/run/ability"
)

type target = contract.System[ability.Hostnames]

func TestContract(t *testing.T) {
	contract.Suite[ability.Hostnames]{Open: of, Rules: []contract.Rule[ability.Hostnames]{
		{Says: "a permanent name is the current one too", Test: setsBoth},
		{Says: "the kernel's name is set alone", Test: setsTheKernels},
		{Says: "the permanent name is made the current one again", Test: setsCurrent},
		{Says: "a name that is rejected changes neither", Test: rejectsWhole},
		{Says: "nothing is set without privileges", Test: needsRoot},
		{Says: "the full name is the resolver's, or else the current one", Test: resolves},
	}}.Run(t)
}

// rename gives the target both its names.
func rename(t *testing.T, s target, name string) {
	t.Helper()
	require.NoError(t, s.Root.SetHostname(t.Context(), name, true))
}

func assertNames(t *testing.T, s target, current, permanent string) {
	t.Helper()
	state, err := s.Tester.ReadHostnames(t.Context())
	require.NoError(t, err)
	assert.Equal(t, ability.HostnameState{Systemd: true, Current: current, Permanent: permanent, Distribution: "debian"}, state)
	assert.Equal(t, permanent+"\n", string(s.Stat(t, "/etc/hostname").Content))
}

func setsBoth(t *testing.T, s target) {
	rename(t, s, "Web-1.example.test")
	assertNames(t, s, "Web-1.example.test", "Web-1.example.test")
}

func setsTheKernels(t *testing.T, s target) {
	rename(t, s, "old")
	require.NoError(t, s.Root.SetKernelHostname(t.Context(), "new"))
	assertNames(t, s, "new", "old")
}

func setsCurrent(t *testing.T, s target) {
	rename(t, s, "web")
	require.NoError(t, s.Root.SetKernelHostname(t.Context(), "other"))
	require.NoError(t, s.Root.SetHostname(t.Context(), "web", false))
	assertNames(t, s, "web", "web")
}

func rejectsWhole(t *testing.T, s target) {
	rename(t, s, "web")
	for _, name := range []string{"a b", "a..b", "-x"} {
		for _, permanent := range []bool{false, true} {
			assert.ErrorContains(t, contract.Rejection(t, s.Root.SetHostname(t.Context(), name, permanent)), "Invalid hostname")
		}
	}
	assertNames(t, s, "web", "web")
}

func needsRoot(t *testing.T, s target) {
	rename(t, s, "web")
	for _, err := range []error{
		s.Tester.SetHostname(t.Context(), "db", true), s.Tester.SetHostname(t.Context(), "db", false), s.Tester.SetKernelHostname(t.Context(), "db"),
	} {
		assert.NotZero(t, contract.Rejection(t, err).Status)
	}
	assertNames(t, s, "web", "web")
}

func resolves(t *testing.T, s target) {
	s.Write(t, "/etc/hosts", "127.0.0.1 localhost\n127.0.1.1 known.example.test known\n")
	for name, want := range map[string]string{"known": "known.example.test", "stranger": "stranger"} {
		require.NoError(t, s.Root.SetKernelHostname(t.Context(), name))
		got, err := s.Tester.ResolveHostname(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
