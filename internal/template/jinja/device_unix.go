//go:build unix

package jinja

import (
	"io/fs"
	"syscall"
)

// device identifies the file system that holds a file.
func device(info fs.FileInfo) any { return info.Sys().(*syscall.Stat_t).Dev }
