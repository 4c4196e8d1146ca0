package value

import "context"

// Missing stands for a value that a run once had, and has no more. It is a [Fetched] that
// fails, so that neither a default nor a test for it can take it for undefined.
type Missing struct{ Err error }

// Source returns what events show in its place.
func (Missing) Source() string { return "(not in the journal)" }

// Fetch returns Err.
func (m Missing) Fetch(context.Context) (string, error) { return "", m.Err }

// MarshalText returns its Source.
func (m Missing) MarshalText() ([]byte, error) { return []byte(m.Source()), nil }
