package authored

import "github.com/drover/drover/result"

// Inclusion is the effect of a task with Include: the host runs more tasks next.
type Inclusion struct {
	// The embedded interface is nil. It makes this an Effect without exporting one.
	result.Effect
	// Unit is the engine's record of what was included.
	Unit any
	// Item tells the loop item, if there is one, from the others. Label is its label.
	Item  string
	Label string
}

// LoadError says that what a run-time include names could not be loaded, which ignore_errors does not excuse.
type LoadError struct{ Err error }

func (e *LoadError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *LoadError) Unwrap() error { return e.Err }

// MalformedError is a mistake within the files that a run-time include names, or the name
// of a module that is not there. It ends the run, as it would in the playbook itself.
type MalformedError struct{ Err error }

func (e *MalformedError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *MalformedError) Unwrap() error { return e.Err }
