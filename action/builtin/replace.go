package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/textedit"
	"github.com/drover/drover/result"
)

// Replace replaces every match of a pattern in a file. If all the file's lines
// end in CRLF, patterns see plain newlines, unless they mention a carriage
// return. The options that it shares with [LineInFile] mean the same, and its
// result is an [EditResult].
type Replace struct {
	Path string `arg:"path,required,alias=dest|destfile|name"`
	// Regexp is Python's, with ^ and $ matching at each line.
	Regexp string `arg:"regexp,required"`
	// Replace may refer to groups, as \1 or \g<name>.
	Replace string
	// After and Before are patterns that bound the part to work on.
	After, Before string
	Mode          Mode
	Owner, Group  string
	Backup        bool
	Validate      string
	Encoding      string
	UnsafeWrites  bool
	SELinuxLabel
}

// Info implements [action.ActionPlugin].
func (Replace) Info() action.Info { return action.Info{Name: "replace", Check: true} }

// Batches implements [action.Batcher].
func (Replace) Batches() bool { return true }

// Returns implements [action.Typed].
func (Replace) Returns() EditResult { return EditResult{} }

// Run implements [action.ActionPlugin].
func (r Replace) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := r.refuseIfNeeded(ctx, req, r); err != nil {
		return result.Outcome{}, err
	}
	file := textedit.File{Path: r.Path, Backup: r.Backup}
	if err := completeEdit(&file, r, r.Mode, r.Owner, r.Group, r.UnsafeWrites, r.Validate, r.Encoding); err != nil {
		return result.Outcome{}, err
	}
	return r.options().Apply(ctx, req, file)
}

func (r Replace) options() textedit.Replacement {
	return textedit.Replacement{Regexp: r.Regexp, Replace: r.Replace, After: r.After, Before: r.Before}
}
