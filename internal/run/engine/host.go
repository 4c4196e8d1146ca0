package engine

import (
	"sync/atomic"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/result"
)

// hostState says whether a host still takes part in the run and, if not, why.
//
// A host starts active, and batch.exclude moves it to another state. That holds for later
// plays too. Only clear_host_errors makes a host active again.
type hostState int8

const (
	active        hostState = iota
	failed                  // a task of its own failed, and nothing rescued it
	unreachable             // a task could not reach it
	failedByOther           // another host failed under any_errors_fatal or run_once
	halted                  // it stopped short without failing, as when the run was cancelled
)

// status returns how a HostDone event tells the state.
func (s hostState) status() result.Status {
	switch s {
	case active:
		return result.OK
	case failed:
		return result.Failed
	case unreachable:
		return result.Unreachable
	}
	return result.Cancelled
}

// host is what a run knows of one host across plays.
type host struct {
	name   string
	dialer connection.Dialer // guarded by the registry's lock

	set, weak store // from set_fact and register; from include_vars
	facts     factStore
	static    atomic.Pointer[staticVars]

	// Guarded by run.mu.
	counts     result.Counts
	state      hostState
	registered map[string]*registration
	causes     []error // the errors behind its state
}
