//go:build !unix

package journal

import (
	"errors"
	"fmt"
	"os"
)

func lock(*os.File) error {
	return fmt.Errorf("a journal file can be locked only on Unix: %w", errors.ErrUnsupported)
}

func syncFolder(string) error { return nil }
