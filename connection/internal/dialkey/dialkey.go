// Package dialkey lets a transport mark the part of its DialKey that a rotation changes.
package dialkey

// Credentials is the part of a key that says how a Dialer proves who it is, and not
// where it goes or as whom. A Pool finds it at any depth of [2]any arrays.
type Credentials struct{ Key any }
