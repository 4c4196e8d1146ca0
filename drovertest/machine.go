package drovertest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/drover/drover/drovertest/internal/machine"
	"github.com/drover/drover/internal/run/ability"
)

// NewMachine returns a small Debian 12 in memory, on which the built-in actions work as on a real one.
// It has the usual folders, files and accounts, and runs systemd, cron and sshd. Its login,
// "tester", is unprivileged and can become anybody, so a task that lacks Become fails as it would.
//
// No program runs on it: commands and validators are answered by the rules that [Host.Add] gives it,
// and Ansible's modules need [Stubs]. The machines of one test share a network; see [Host.Listen].
// docs/testing.md lists what else is not modelled.
func NewMachine(t testing.TB, name string) *Host {
	t.Helper()
	return newMachine(t, name, machine.Debian)
}

// NewRedHatMachine is [NewMachine] for Rocky Linux 9. The package action works on it without Ansible's dnf module.
func NewRedHatMachine(t testing.TB, name string) *Host {
	t.Helper()
	return newMachine(t, name, machine.RedHat)
}

func newMachine(t testing.TB, name string, family machine.Family) *Host {
	t.Helper()
	h := NewHost(t, name)
	m, err := machine.New(name, family, &h.log)
	if err != nil {
		t.Fatalf("drovertest: host %s: %v", name, err)
	}
	h.Login = "tester"
	h.machine = m
	h.files = m.Files
	h.network = joinNetwork(t, h)
	return h
}

// report fails the test with err, unless that is nil.
func (h *Host) report(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Errorf("drovertest: host %s: %v", h.Name, err)
	}
}

// hint logs something about the host, once. It shows if the test fails.
func (h *Host) hint(format string, args ...any) {
	line := "drovertest: host " + h.Name + " " + fmt.Sprintf(format, args...)
	if _, said := h.hints.LoadOrStore(line, true); !said {
		h.t.Log(line)
	}
}

// isMachine fails the test if it is not so.
func (h *Host) isMachine(method string) bool {
	h.t.Helper()
	if h.machine == nil {
		h.report(fmt.Errorf("%s needs a host from NewMachine", method))
	}
	return h.machine != nil
}

// machineConn is one login to a machine. It has the abilities of both its parts. Where both have one, it says which counts.
type machineConn struct {
	*fakeConn
	machine.Session
}

var _ interface {
	ability.BootSource
	ability.FactSource
	ability.OwnerSource
	ability.RPMInstaller
} = machineConn{}

func (c machineConn) TargetBootID(ctx context.Context) (string, error) {
	return c.Session.TargetBootID(ctx)
}

func (c machineConn) PossibleOwners(ctx context.Context, wanted ability.Owners) (ability.Owners, bool, error) {
	return c.Session.PossibleOwners(ctx, wanted)
}

func (c machineConn) StateFacts(ctx context.Context, subsets []string, localDir string) (ability.StatedFacts, error) {
	stated, err := c.Session.StateFacts(ctx, subsets, localDir)
	maps.Copy(stated.Facts, c.host.statedFacts())
	return stated, err
}

// ControlUnits explains a missing unit, for which the action has only Ansible's words.
func (c machineConn) ControlUnits(ctx context.Context, req ability.UnitRequest) (ability.UnitState, error) {
	state, err := c.Session.ControlUnits(ctx, req)
	if state.Properties["LoadState"] == "not-found" {
		c.host.hint("has no unit %s at present; a package brings one only if SetCatalogue says so", state.Properties["Id"])
	}
	return state, err
}

// TargetNetwork needs no tool, as the connection dials by itself.
func (c machineConn) TargetNetwork(ctx context.Context) (ability.Network, error) {
	authority, err := c.host.network.authority()
	if err = errors.Join(c.live(ctx), err); err != nil {
		return ability.Network{}, err
	}
	return ability.Network{Authorities: authority.PEM}, nil
}
