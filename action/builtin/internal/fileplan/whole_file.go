package fileplan

import (
	"context"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
)

// MaxWhole is the size of the largest file that is held in memory.
const MaxWhole = 64 << 20

// CheckWhole reports whether f, queried with a Read of MaxWhole+1, was read whole.
func CheckWhole(f *remote.File) error {
	switch {
	case f.Err != nil:
		return f.Err
	case !f.IsRegular():
		return fmt.Errorf("%s is not a regular file", f.Path)
	case len(f.Content) > MaxWhole:
		return TooLarge(f.Path)
	}
	return nil
}

// TooLarge is the error for something that is larger than [MaxWhole].
func TooLarge(name string) error {
	return fmt.Errorf("%s is larger than %d MiB, the most that this action holds", name, MaxWhole>>20)
}

// ReadEach hands use each of the listed files with its content, holding about MaxWhole bytes at a time.
func ReadEach(ctx context.Context, req *action.Request, files []remote.File, use func(i int, read *remote.File) error) error {
	for start, end := 0, 0; start < len(files); start = end {
		size := files[start].Size
		for end++; end < len(files) && size+files[end].Size <= MaxWhole; end++ {
			size += files[end].Size
		}
		batch, err := ObserveEntries(ctx, req, files[start:end], remote.Query{Follow: true, Read: MaxWhole + 1})
		for i := 0; i < len(batch) && err == nil; i++ {
			err = use(start+i, &batch[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ObserveEntries asks q of each of the entries.
func ObserveEntries(ctx context.Context, req *action.Request, entries []remote.File, q remote.Query) ([]remote.File, error) {
	queries := make([]remote.Query, len(entries))
	for i := range entries {
		q.Path = entries[i].Path
		queries[i] = q
	}
	return remote.Observe(ctx, req.Conn, queries...)
}
