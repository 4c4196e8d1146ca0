//go:build !unix

package connection

// shortOfDescriptors is false where a process has no limit that it can ask for.
func shortOfDescriptors() bool { return false }
