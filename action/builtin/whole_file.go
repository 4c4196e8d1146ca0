package builtin

import (
	"context"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
)

// MaxFileSize is the size of the largest file that is held in memory: by [Slurp],
// [LineInFile], [BlockInFile], [Replace], [Assemble], and [Find] with ReadWholeFile.
const MaxFileSize = 64 << 20

// checkWhole reports whether f, queried with a Read of MaxFileSize+1, was read whole.
func checkWhole(f *remote.File) error {
	switch {
	case f.Err != nil:
		return f.Err
	case !f.IsRegular():
		return fmt.Errorf("%s is not a regular file", f.Path)
	case len(f.Content) > MaxFileSize:
		return tooLarge(f.Path)
	}
	return nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is larger than %d MiB, the most that this action holds", name, MaxFileSize>>20)
}

// readEach hands use each of the listed files with its content, holding about MaxFileSize bytes at a time.
func readEach(ctx context.Context, req *action.Request, files []remote.File, use func(i int, read *remote.File) error) error {
	for start, end := 0, 0; start < len(files); start = end {
		size := files[start].Size
		for end++; end < len(files) && size+files[end].Size <= MaxFileSize; end++ {
			size += files[end].Size
		}
		batch, err := observeEntries(ctx, req, files[start:end], remote.Query{Follow: true, Read: MaxFileSize + 1})
		for i := 0; i < len(batch) && err == nil; i++ {
			err = use(start+i, &batch[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
