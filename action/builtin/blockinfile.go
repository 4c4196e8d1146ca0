package builtin

import (
	"cmp"
	"context"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/textedit"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// BlockInFile keeps a block of lines between two markers in a file. The options
// that it shares with [LineInFile] mean the same, and its result is an [EditResult].
type BlockInFile struct {
	Path string `arg:"path,required,alias=dest|destfile|name"`
	// Block is the text. If it is empty, the block and its markers are removed.
	Block string `arg:"block,alias=content"`
	State State  `arg:"state,choices=present|absent"`
	// Marker is both marker lines, with {mark} for MarkerBegin or MarkerEnd.
	// The defaults are "# {mark} ANSIBLE MANAGED BLOCK", "BEGIN" and "END".
	// A last newline is dropped, so "\n" is an empty one.
	Marker, MarkerBegin, MarkerEnd string
	// InsertAfter and InsertBefore place a new block. With (?m), they may span lines.
	InsertAfter  string `arg:"insertafter"`
	InsertBefore string `arg:"insertbefore"`
	// PrependNewline and AppendNewline keep an empty line between the block and other text.
	PrependNewline, AppendNewline bool
	Create                        bool
	Mode                          Mode
	Owner, Group                  string
	Backup                        bool
	Validate                      string
	Encoding                      string
	UnsafeWrites                  bool
	SELinuxLabel

	record
}

// Info implements [action.ActionPlugin].
func (BlockInFile) Info() action.Info { return action.Info{Name: "blockinfile", Check: true} }

// Batches implements [action.Batcher].
func (BlockInFile) Batches() bool { return true }

// Returns implements [action.Typed].
func (BlockInFile) Returns() EditResult { return EditResult{} }

// Run implements [action.ActionPlugin].
func (b BlockInFile) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := b.refuseIfNeeded(ctx, req, b); err != nil {
		return result.Outcome{}, err
	}
	file := textedit.File{Path: b.Path, Create: b.Create, Backup: b.Backup}
	if err := completeEdit(&file, b, b.Mode, b.Owner, b.Group, b.UnsafeWrites, b.Validate, b.Encoding); err != nil {
		return result.Outcome{}, err
	}
	return b.options().Apply(ctx, req, file)
}

func (b BlockInFile) options() textedit.Block {
	marker := b.markerOption("marker", b.Marker, "# {mark} ANSIBLE MANAGED BLOCK")
	block := textedit.Block{
		Text:           b.Block,
		State:          option.State(b.State),
		Begin:          strings.ReplaceAll(marker, "{mark}", b.markerOption("marker_begin", b.MarkerBegin, "BEGIN")),
		End:            strings.ReplaceAll(marker, "{mark}", b.markerOption("marker_end", b.MarkerEnd, "END")),
		InsertAfter:    b.InsertAfter,
		InsertBefore:   b.InsertBefore,
		PrependNewline: b.PrependNewline,
		AppendNewline:  b.AppendNewline,
	}
	if b.InsertAfter == "" && b.InsertBefore == "" && decode.Recorded(b.record, "insertbefore") {
		block.InsertBefore = "(?:)" // An empty pattern matches every line.
	}
	return block
}

func (b BlockInFile) markerOption(name, text, fallback string) string {
	return strings.TrimSuffix(*cmp.Or(given(b.record, name, text), &fallback), "\n")
}
