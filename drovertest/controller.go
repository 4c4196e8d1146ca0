package drovertest

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

var (
	_ ability.Enclosure = (*Host)(nil)
	_ ability.Enclosure = noController{}
)

const controllerAdvice = `To give the fake controller rules, set inv.Localhost = drovertest.NewMachine(t, "localhost") and add them to that; ` +
	`to use this machine, set inv.Localhost = local.Dialer{}`

// StandInController returns a new machine named localhost, with no rules. The engine
// calls it for a run whose inventory has h and no Localhost: see [Inventory].
func (h *Host) StandInController() connection.Dialer {
	controller := NewMachine(h.t, "localhost")
	controller.advice = controllerAdvice
	return controller
}

// RefuseHost fails the test, and returns the error. The engine calls it when a
// run that has h needs a host with no Dialer, instead of connecting to a real one.
func (h *Host) RefuseHost(name string) error {
	err := noFakeFor(name)
	h.t.Error(err)
	return err
}

func noFakeFor(name string) error {
	return fmt.Errorf("drovertest: the task would leave the test to connect to %q: add a fake for it, drovertest.NewHost(t, %[1]q), "+
		"to the inventory, and name no other connection for it than its own", name)
}

// noController is the controller of an inventory with no hosts.
type noController struct{}

func (noController) Dial(context.Context) (connection.Connection, error) {
	return nil, errors.New("drovertest: the inventory has neither hosts nor a controller. " + controllerAdvice)
}

func (c noController) StandInController() connection.Dialer { return c }

func (noController) RefuseHost(name string) error { return noFakeFor(name) }
