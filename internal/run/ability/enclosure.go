package ability

import "github.com/drover/drover/connection"

// An Enclosure is a connection.Dialer whose host is cut off from real machines. A run
// that has one makes no Dialer of its own: it reaches only those that the program gives it.
type Enclosure interface {
	// StandInController returns a new Dialer that takes the controller's place. A run
	// asks at most once, and only if its inventory has no way to the controller.
	StandInController() connection.Dialer
	// RefuseHost returns the error of a task that needs a host which the run has no Dialer for.
	RefuseHost(name string) error
}

// A StubWatcher is the engine's record of a task, which keeps what stubs make up out of a real fact cache.
type StubWatcher interface {
	// Stubbed says that the run has stubs in the place of actions.
	Stubbed()
}
