package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/filestate"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/result"
)

// File makes or removes a directory, link or empty file, or sets a path's attributes.
// Its result is a [FileResult].
type File struct {
	Path string `arg:"path,required,alias=dest|name"`
	// State is Absent, Directory, RegularFile (which creates nothing), Touched,
	// Symlink or HardLink. The default is whatever is there.
	State State `arg:"state,choices=absent|directory|file|hard|link|touch"`
	// Src is what a link leads to.
	Src          string
	Mode         Mode
	Owner, Group string
	// Recurse sets the attributes of all that is in a directory too.
	Recurse bool
	// Force makes a link in place of a file or an empty directory, or to nothing.
	Force bool
	// Follow sets the attributes of what a link leads to. Nil means true.
	Follow *bool
	// AccessTime and ModificationTime are "now", "preserve", or a time in the
	// target's zone. The default is "now" for Touched and otherwise "preserve".
	AccessTime, ModificationTime string
	// The formats are strptime's. The default is "%Y%m%d%H%M.%S".
	AccessTimeFormat, ModificationTimeFormat string
	// UnsafeWrites is refused if it is set.
	UnsafeWrites bool
	SELinuxLabel
}

// FileResult is what [File] and [Tempfile] register.
type FileResult struct {
	result.Verdict
	// Dest stands in for Path with the states Touched, Symlink and HardLink.
	Path string `json:"path,omitempty"`
	Dest string `json:"dest,omitempty"`
	Src  string `json:"src,omitempty"`
	FileStatus
}

// Info implements [action.ActionPlugin].
func (File) Info() action.Info { return action.Info{Name: "file", Check: true} }

// Batches implements [action.Batcher].
func (File) Batches() bool { return true }

// Returns implements [action.Typed].
func (File) Returns() FileResult { return FileResult{} }

// Run implements [action.ActionPlugin].
func (f File) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := f.refuseIfNeeded(ctx, req, f); err != nil {
		return result.Outcome{}, err
	}
	work := f.options()
	var err error
	if work.Attrs, err = wantedAttrs(f, f.Mode, f.Owner, f.Group, f.UnsafeWrites); err != nil {
		return result.Outcome{}, err
	}
	out, err := filestate.Run(ctx, req, work)
	if r, ok := out.Data.(filestate.Report); ok {
		res := FileResult{Path: r.Path, Dest: r.Dest, Src: r.Src, FileStatus: fileStatus(r.Status)}
		out.Data = res.trim(res)
	}
	return out, err
}

func (f File) options() filestate.Options {
	return filestate.Options{
		Path:                   f.Path,
		State:                  option.State(f.State),
		Src:                    f.Src,
		Recurse:                f.Recurse,
		Force:                  f.Force,
		Follow:                 f.Follow,
		AccessTime:             f.AccessTime,
		ModificationTime:       f.ModificationTime,
		AccessTimeFormat:       f.AccessTimeFormat,
		ModificationTimeFormat: f.ModificationTimeFormat,
	}
}
