package builtin

import (
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
)

// State is what an action is to bring about. Each action says which it takes.
type State string

// The states of files and of what is in them.
const (
	Present     State = "present"
	Absent      State = "absent"
	RegularFile State = "file"
	Directory   State = "directory"
	Symlink     State = "link"
	HardLink    State = "hard"
	Touched     State = "touch"
)

// FileStatus is the part of a result that describes a path after the task.
// If nothing is there, only State is registered.
type FileStatus struct {
	State State `json:"state,omitempty"`
	// Mode is in octal.
	Mode Mode `json:"mode"`
	// Owner and Group are names, or else numbers.
	Owner string `json:"owner"`
	Group string `json:"group"`
	UID   int    `json:"uid"`
	GID   int    `json:"gid"`
	Size  int64  `json:"size"`
}

func statusOf(f *remote.File) FileStatus { return fileStatus(fileplan.StatusOf(f)) }

func fileStatus(s fileplan.Status) FileStatus {
	return FileStatus{State: State(s.State), Mode: s.Mode, Owner: s.Owner, Group: s.Group, UID: s.UID, GID: s.GID, Size: s.Size}
}

// trim returns the result res, which embeds s, without the keys of a file that is not there.
func (s FileStatus) trim(res any) any {
	if s.Mode != "" {
		return res
	}
	data := value.Of(res).(*value.Dict)
	for _, key := range []string{"mode", "owner", "group", "uid", "gid", "size"} {
		data.Delete(key)
	}
	return data
}
