//go:build !unix

package tmplfile

import "io/fs"

func owner(fs.FileInfo) any { return nil }
