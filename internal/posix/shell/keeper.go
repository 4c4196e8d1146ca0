package shell

import "io"

// A Keeper is one of this module's connections, whose streams a layer can use directly.
type Keeper interface {
	// Shells returns the connection's Client, or nil if it stands for one that has none.
	Shells() *Client
}

// Of returns the Client of the connection c, or nil. It does not look through users'
// Wrappers, which expect to see every Exec.
func Of(c io.Closer) *Client {
	if k, ok := c.(Keeper); ok {
		return k.Shells()
	}
	return nil
}
