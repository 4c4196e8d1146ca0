package fileplan

import (
	"cmp"
	"strconv"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
)

// Status is what a result says of a path. If nothing is there, only State is set.
type Status struct {
	State option.State
	Mode  remote.Mode
	// Owner and Group are names, or else numbers.
	Owner, Group string
	UID, GID     int
	Size         int64
}

// StatusOf describes f.
func StatusOf(f *remote.File) Status {
	if !f.Exists {
		return Status{State: option.Absent}
	}
	return Status{
		State: StateOf(f), Mode: remote.ModeOf(f.Mode), UID: f.UID, GID: f.GID, Size: f.Size,
		Owner: cmp.Or(f.Owner, strconv.Itoa(f.UID)), Group: cmp.Or(f.Group, strconv.Itoa(f.GID)),
	}
}

// StateOf says what kind of thing f is.
func StateOf(f *remote.File) option.State {
	switch {
	case !f.Exists:
		return option.Absent
	case f.IsLink():
		return option.Symlink
	case f.IsDir():
		return option.Directory
	case f.Links > 1:
		return option.HardLink
	}
	return option.RegularFile
}
