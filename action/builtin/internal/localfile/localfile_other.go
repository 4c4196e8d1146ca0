//go:build !linux

package localfile

import (
	"errors"
	"io/fs"
	"os"
)

func newUnnamedDraft(*os.Root, string) (*draft, error) { return nil, errors.ErrUnsupported }

func inherit(draft *os.File, _ *os.Root, _ string, old fs.FileInfo) error {
	return draft.Chmod(old.Mode().Perm())
}
