package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/textedit"
	"github.com/drover/drover/result"
)

// LineInFile makes sure that a line is in a file, or is not. Other lines keep
// their bytes, and a new one ends as the file's first does. Patterns are
// Python's. The options that it shares with [Copy] mean the same, and its result
// is an [EditResult].
type LineInFile struct {
	Path string `arg:"path,required,alias=dest|destfile|name"`
	// Line is the text. A last newline is dropped, so "\n" is an empty line.
	Line string `arg:"line,alias=value"`
	// State is Present, the default, or Absent, which removes every match.
	State State `arg:"state,choices=present|absent"`
	// Regexp or SearchString finds the line to replace: the last match, or with FirstMatch the first.
	Regexp       string `arg:"regexp,alias=regex"`
	SearchString string
	FirstMatch   bool `arg:"firstmatch"`
	// Backrefs fills Regexp's groups into Line, and adds nothing if there is no match.
	Backrefs bool
	// InsertAfter is a pattern or "EOF", the default. InsertBefore is a pattern or "BOF".
	InsertAfter  string `arg:"insertafter"`
	InsertBefore string `arg:"insertbefore"`
	// Create makes the file and its directories if need be.
	Create       bool
	Mode         Mode
	Owner, Group string
	Backup       bool
	Validate     string
	// Encoding is refused unless it is UTF-8.
	Encoding     string
	UnsafeWrites bool
	SELinuxLabel

	record
}

// Info implements [action.ActionPlugin].
func (LineInFile) Info() action.Info { return action.Info{Name: "lineinfile", Check: true} }

// Batches implements [action.Batcher].
func (LineInFile) Batches() bool { return true }

// Returns implements [action.Typed].
func (LineInFile) Returns() EditResult { return EditResult{} }

// Run implements [action.ActionPlugin].
func (l LineInFile) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := l.refuseIfNeeded(ctx, req, l); err != nil {
		return result.Outcome{}, err
	}
	file := textedit.File{Path: l.Path, Create: l.Create, Backup: l.Backup}
	if err := completeEdit(&file, l, l.Mode, l.Owner, l.Group, l.UnsafeWrites, l.Validate, l.Encoding); err != nil {
		return result.Outcome{}, err
	}
	return l.options().Apply(ctx, req, file)
}

func (l LineInFile) options() textedit.Line {
	return textedit.Line{
		State:        option.State(l.State),
		FirstMatch:   l.FirstMatch,
		Backrefs:     l.Backrefs,
		InsertAfter:  l.InsertAfter,
		InsertBefore: l.InsertBefore,
		Text:         given(l.record, "line", l.Line),
		Regexp:       given(l.record, "regexp", l.Regexp),
		SearchString: given(l.record, "search_string", l.SearchString),
	}
}
