package builtin

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/place"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/internal/format/charset"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/tmplfile"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Template renders a Jinja file on the controller and puts the text on the
// target. The options that it shares with [Copy] mean the same, and its result
// is a [CopyResult].
type Template struct {
	Src string `arg:"src,required"`
	// FS, if not nil, holds Src and what it includes.
	FS           fs.FS  `arg:"-"`
	Dest         string `arg:"dest,required"`
	Mode         Mode
	Owner, Group string
	// DirectoryMode is for the directories that a trailing slash on Dest makes.
	DirectoryMode Mode
	Force         *bool
	Backup        bool
	Validate      string
	Follow        bool
	UnsafeWrites  bool
	SELinuxLabel

	// TrimBlocks drops the newline after a block tag. Nil means true.
	TrimBlocks *bool
	// LstripBlocks drops the spaces before a block tag.
	LstripBlocks bool
	// NewlineSequence is "\n", the default, "\r" or "\r\n".
	NewlineSequence string
	// OutputEncoding is utf-8, the default, a form of utf-16, or a one-byte encoding such as latin-1 or cp1252.
	OutputEncoding string
	// The remaining fields replace Jinja's delimiters.
	BlockStartString, BlockEndString       string
	VariableStartString, VariableEndString string
	CommentStartString, CommentEndString   string
}

// Info implements [action.ActionPlugin].
func (Template) Info() action.Info { return action.Info{Name: "template", Check: true} }

// Batches implements [action.Batcher].
func (Template) Batches() bool { return true }

// Returns implements [action.Typed].
func (Template) Returns() CopyResult { return CopyResult{} }

// Run implements [action.ActionPlugin].
func (t Template) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := t.refuseIfNeeded(ctx, req, t); err != nil {
		return result.Outcome{}, err
	}
	p := &place.Placement{Dest: t.Dest, Src: t.Src, Name: path.Base(t.Src), Keep: !option.OrTrue(t.Force), Follow: t.Follow, Backup: t.Backup}
	p.DirAttrs.Mode = t.DirectoryMode
	if err := completePlacement(p, t, t.Mode, t.Owner, t.Group, t.UnsafeWrites, t.Validate); err != nil {
		return result.Outcome{}, err
	}
	local := source.ControllerOf(req, t.FS, nil)
	data, err := t.render(ctx, req, local)
	if err != nil {
		return result.Outcome{}, scope.Mistake(err)
	}
	src := source.FromData(data)
	if p.Preserve {
		if src.Mode, err = t.sourceMode(local); err != nil {
			return result.Outcome{}, err
		}
	}
	return copyOutcome(p.Put(ctx, req, src))
}

func (t Template) render(ctx context.Context, req *action.Request, local source.Controller) ([]byte, error) {
	newline := strings.NewReplacer(`\r`, "\r", `\n`, "\n").Replace(t.NewlineSequence)
	if !slices.Contains([]string{"", "\n", "\r", "\r\n"}, newline) {
		return nil, fmt.Errorf(`newline_sequence must be \n, \r or \r\n, not %q`, t.NewlineSequence)
	}
	vars := scope.Of(req.Vars)
	file := tmplfile.File{Name: local.Rooted(t.Src), Dest: tmplfile.Dest(ctx, t.Dest), Files: local.Search, Keys: local.Keys, Options: jinja.FileOptions{
		NoTrimBlocks: !option.OrTrue(t.TrimBlocks), LstripBlocks: t.LstripBlocks, NewlineSequence: newline,
		BlockStart: t.BlockStartString, BlockEnd: t.BlockEndString,
		VariableStart: t.VariableStartString, VariableEnd: t.VariableEndString,
		CommentStart: t.CommentStartString, CommentEnd: t.CommentEndString,
	}}
	if t.FS == nil {
		file.Cache = vars.Task().Cache
	} else {
		file.Cache = tmplfile.CacheFor(vars.Task().Cache, t.FS)
	}
	local.Note("templates", t.Src)
	text, err := file.Render(vars.Jinja())
	if err != nil || t.OutputEncoding == "" {
		return []byte(decode.Text(text)), err
	}
	set, err := charset.Lookup(t.OutputEncoding)
	if err != nil {
		return nil, err
	}
	return set.Encode(decode.Text(text), charset.Strict)
}

func (t Template) sourceMode(local source.Controller) (fs.FileMode, error) {
	found, err := local.Find("templates", local.Rooted(t.Src))
	if err != nil {
		return 0, err
	}
	info, err := local.Stat(found)
	if err != nil {
		return 0, err
	}
	return info.Mode(), nil
}
