//go:build !unix

package factcache

import (
	"context"
	"fmt"
	"io/fs"
)

// Here a file's mode does not tell who may write to it, and there is no flock. Each
// file is still replaced whole, but of two runs that do so at once, the later wins.

const plainOnly = 0

func checkFolder(string) error { return nil }

func checkFile(name string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a link, or otherwise no regular file", name)
	}
	return nil
}

func lock(context.Context, string) (unlock func(), err error) { return func() {}, nil }
