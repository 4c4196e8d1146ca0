package builtin

import (
	"fmt"
	"slices"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// maxDiff is the size of the largest file whose changes are shown.
const maxDiff = 104448

// contentDiff shows a change to a file of which before and after may be only the start.
func contentDiff(name string, before, after []byte) result.Diff {
	diff := result.Diff{BeforeName: name, AfterName: name}
	switch {
	case max(len(before), len(after)) > maxDiff:
		diff.Note = fmt.Sprintf("diff skipped: the file is larger than %d bytes", maxDiff)
	case slices.Contains(before, 0) || slices.Contains(after, 0):
		diff.Note = "diff skipped: the file appears to be binary"
	default:
		diff.Before, diff.After = string(before), string(after)
	}
	return diff
}

// writeDiff is contentDiff for a file that is written whole. One that is new has no earlier name.
func writeDiff(dest *remote.File, after []byte) result.Diff {
	diff := contentDiff(dest.Path, dest.Content, after)
	if !dest.Exists {
		diff.BeforeName = ""
	}
	return diff
}
