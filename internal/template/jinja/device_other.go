//go:build !unix

package jinja

import "io/fs"

// device is the same for all files here, so only a root counts as a mount point.
func device(fs.FileInfo) any { return nil }
