package builtin

import (
	"context"
	"errors"
	"io/fs"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/place"
	"github.com/drover/drover/result"
)

// Assemble joins the files of a directory, in the order of their names, into one
// of at most [MaxFileSize] bytes. The options that it shares with [Copy] mean the
// same, and its result is a [CopyResult].
type Assemble struct {
	Src string `arg:"src,required"`
	// RemoteSrc says that Src is on the target. Nil means true, unless FS is set.
	RemoteSrc *bool
	// FS, if not nil, is where Src is.
	FS   fs.FS  `arg:"-"`
	Dest string `arg:"dest,required"`
	// Regexp keeps only the files whose names it is found in.
	Regexp       string
	IgnoreHidden bool
	// Delimiter is a line to put between the files. It may hold backslash escapes.
	Delimiter    string
	Mode         Mode
	Owner, Group string
	Backup       bool
	Validate     string
	Decrypt      *bool
	UnsafeWrites bool
	SELinuxLabel
}

// Info implements [action.ActionPlugin].
func (Assemble) Info() action.Info { return action.Info{Name: "assemble", Check: true} }

// Returns implements [action.Typed].
func (Assemble) Returns() CopyResult { return CopyResult{} }

// Run implements [action.ActionPlugin].
func (a Assemble) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := a.refuseIfNeeded(ctx, req, a); err != nil {
		return result.Outcome{}, err
	}
	p := &place.Placement{Dest: a.Dest, Src: a.Src, Backup: a.Backup}
	if err := completePlacement(p, a, a.Mode, a.Owner, a.Group, a.UnsafeWrites, a.Validate); err != nil {
		return result.Outcome{}, err
	}
	if p.Preserve {
		return result.Outcome{}, errors.New("mode=preserve needs a single source")
	}
	work := place.Assembly{
		Src: a.Src, FS: a.FS, RemoteSrc: a.FS == nil && option.OrTrue(a.RemoteSrc), Decrypt: a.Decrypt,
		Regexp: a.Regexp, IgnoreHidden: a.IgnoreHidden, Delimiter: a.Delimiter,
	}
	return copyOutcome(work.Put(ctx, req, p))
}
