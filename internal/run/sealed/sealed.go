// Package sealed keeps an exported interface from being implemented outside
// drover, so that it can gain methods.
package sealed

// Interface is embedded in the interface to seal.
type Interface interface{ sealed() }

// Seal is embedded in its implementation.
type Seal struct{}

func (Seal) sealed() {}
