package sysctl

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/contract"
	"github.com/drover/drover/internal/run/ability"
)

type target = contract.System[ability.KernelParameters]

// Only parameters under net belong to a container. The others are the real machine's, and no rule may set them.
const (
	ttl     = "net.ipv4.ip_default_ttl"
	ports   = "net.ipv4.ip_local_port_range"
	unknown = "net.ipv4.none"
)

func TestContract(t *testing.T) {
	contract.Suite[ability.KernelParameters]{Open: of, Rules: []contract.Rule[ability.KernelParameters]{
		{Says: "a value is read back as the kernel spells it", Test: readsBack},
		{Says: "what is unknown reads as empty", Test: unknownIsEmpty},
		{Says: "what may not be read is empty", Test: unreadableIsEmpty},
		{Says: "what the kernel will not take is rejected", Test: rejects},
		{Says: "a file is loaded past a line that is rejected", Test: loadsAll},
		{Says: "nothing is set without privileges", Test: needsRoot},
	}}.Run(t)
}

func read(t *testing.T, kernel ability.KernelParameters, name string) string {
	t.Helper()
	value, err := kernel.ReadKernelParameter(t.Context(), name)
	require.NoError(t, err)
	return value
}

func readsBack(t *testing.T, s target) {
	require.NoError(t, s.Root.SetKernelParameter(t.Context(), ttl, "70", false))
	assert.Equal(t, "70", read(t, s.Root, ttl))
	assert.Equal(t, "70", read(t, s.Tester, "net/ipv4/ip_default_ttl"))
	require.NoError(t, s.Root.SetKernelParameter(t.Context(), ports, "40000  50000", false))
	assert.Equal(t, "40000\t50000", read(t, s.Root, ports))
}

func unknownIsEmpty(t *testing.T, s target) {
	assert.Empty(t, read(t, s.Root, unknown))
	assert.Empty(t, read(t, s.Tester, unknown))
}

func unreadableIsEmpty(t *testing.T, s target) {
	assert.Empty(t, read(t, s.Tester, "net.ipv4.route.flush"))
}

func rejects(t *testing.T, s target) {
	before := read(t, s.Root, ttl)
	for _, ignoreUnknown := range []bool{false, true} {
		assert.ErrorContains(t, contract.Rejection(t, s.Root.SetKernelParameter(t.Context(), ttl, "bad", ignoreUnknown)), "Invalid argument")
	}
	assert.Equal(t, before, read(t, s.Root, ttl))
	assert.ErrorContains(t, contract.Rejection(t, s.Root.SetKernelParameter(t.Context(), unknown, "1", false)), "No such file")
	assert.NoError(t, s.Root.SetKernelParameter(t.Context(), unknown, "1", true))
	assert.Empty(t, read(t, s.Root, unknown))
}

func loadsAll(t *testing.T, s target) {
	const file = "/etc/own.conf"
	s.Write(t, file, "# "+ports+"=bad\n\n"+unknown+"=1\n "+ttl+" = 71 \n")
	assert.ErrorContains(t, contract.Rejection(t, s.Root.LoadKernelParameters(t.Context(), file, false)), "No such file")
	assert.Equal(t, "71", read(t, s.Root, ttl))
	assert.NoError(t, s.Root.LoadKernelParameters(t.Context(), file, true))

	s.Write(t, file, ports+"=bad\n"+ttl+"=72\n")
	assert.ErrorContains(t, contract.Rejection(t, s.Root.LoadKernelParameters(t.Context(), file, true)), "Invalid argument")
	assert.Equal(t, "72", read(t, s.Root, ttl))

	assert.ErrorContains(t, contract.Rejection(t, s.Root.LoadKernelParameters(t.Context(), "/etc/none.conf", true)), "cannot open")
}

func needsRoot(t *testing.T, s target) {
	before := read(t, s.Root, ttl)
	s.Write(t, "/etc/own.conf", ttl+"=99\n")
	for _, ignoreUnknown := range []bool{false, true} {
		assert.ErrorContains(t, contract.Rejection(t, s.Tester.SetKernelParameter(t.Context(), ttl, "99", ignoreUnknown)), "permission denied")
		assert.ErrorContains(t, contract.Rejection(t, s.Tester.LoadKernelParameters(t.Context(), "/etc/own.conf", ignoreUnknown)), "permission denied")
	}
	assert.Equal(t, before, read(t, s.Root, ttl))
}
