package fileplan

import (
	"fmt"
	"slices"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// MaxDiff is the size of the largest file whose changes are shown.
const MaxDiff = 104448

// ContentDiff shows a change to a file of which before and after may be only the start.
func ContentDiff(name string, before, after []byte) result.Diff {
	diff := result.Diff{BeforeName: name, AfterName: name}
	switch {
	case max(len(before), len(after)) > MaxDiff:
		diff.Note = fmt.Sprintf("diff skipped: the file is larger than %d bytes", MaxDiff)
	case slices.Contains(before, 0) || slices.Contains(after, 0):
		diff.Note = "diff skipped: the file appears to be binary"
	default:
		diff.Before = string(before)
		diff.After = string(after)
	}
	return diff
}

// WriteDiff is ContentDiff for a file that is written whole. One that is new has no earlier name.
func WriteDiff(dest *remote.File, after []byte) result.Diff {
	diff := ContentDiff(dest.Path, dest.Content, after)
	if !dest.Exists {
		diff.BeforeName = ""
	}
	return diff
}
