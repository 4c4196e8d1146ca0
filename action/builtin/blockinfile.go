package builtin

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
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

// Run implements [action.ActionPlugin].
func (b BlockInFile) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := b.refuseIfNeeded(ctx, req, b); err != nil {
		return result.Outcome{}, err
	}
	if b.InsertAfter == "BOF" {
		b.InsertAfter = "(?:BOF)" // unlike in lineinfile, it is only a pattern
	}
	if b.InsertAfter == "" && b.InsertBefore == "" && decode.Recorded(b.record, "insertbefore") {
		b.InsertBefore = "(?:)" // An empty pattern matches every line.
	}
	where, err := anchorOf(b.InsertAfter, b.InsertBefore)
	if err != nil {
		return result.Outcome{}, err
	}
	e := edit{path: b.Path, create: b.Create, backup: b.Backup, apply: func(text string, exists bool) (string, string, error) {
		edited, err := b.place(text, where)
		return edited, b.message(edited != text, exists), err
	}}
	if b.State == Absent && b.Create {
		e.ifMissing = "File " + b.Path + " not present"
	}
	if err := e.check(b, b.Mode, b.Owner, b.Group, b.UnsafeWrites, b.Validate, b.Encoding); err != nil {
		return result.Outcome{}, err
	}
	return e.run(ctx, req)
}

func (b BlockInFile) removes() bool { return b.State == Absent || b.Block == "" }

func (b BlockInFile) message(changed, existed bool) string {
	switch {
	case !existed:
		return "File created"
	case !changed:
		return ""
	case b.removes():
		return "Block removed"
	}
	return "Block inserted"
}

func (b BlockInFile) marker(mark string) string {
	return strings.ReplaceAll(b.markerOption("marker", b.Marker, "# {mark} ANSIBLE MANAGED BLOCK"), "{mark}", mark)
}

func (b BlockInFile) markerOption(option, text, fallback string) string {
	return strings.TrimSuffix(*cmp.Or(given(b.record, option, text), &fallback), "\n")
}

func (b BlockInFile) place(text string, where anchor) (edited string, err error) {
	begin := b.marker(b.markerOption("marker_begin", b.MarkerBegin, "BEGIN"))
	end := b.marker(b.markerOption("marker_end", b.MarkerEnd, "END"))
	l := linesOf(text)
	ending := l.ending()
	block := begin + "\n" + strings.TrimSuffix(b.Block, "\n") + "\n" + end
	if begin == end && !b.removes() && strings.Contains("\n"+text, "\n"+terminated(block, ending).String()) {
		return text, nil
	}
	at, past := findBlock(l, begin, end)
	if at >= 0 {
		l = slices.Delete(l, at, past)
	}
	if b.removes() {
		return l.String(), nil
	}
	if at < 0 {
		if at, err = blockAnchor(where, l); err != nil {
			return "", err
		}
	}
	if b.PrependNewline && at > 0 && body(l[at-1]) != "" {
		block = "\n" + block
	}
	if b.AppendNewline && at < len(l) && body(l[at]) != "" {
		block += "\n"
	}
	if len(l) == 0 {
		return terminated(block, ending).String(), nil
	}
	return l.insert(at, block).String(), nil
}

// findBlock returns the span of the last block, markers included, or -1. Markers
// that are alike cannot tell a block from other text, so then it is the last one alone.
func findBlock(l lines, begin, end string) (at, past int) {
	last, _ := l.index(equals(end), false) // equals cannot fail
	// An opening marker with no line ending opens nothing, and must not pair with a stray closing one above.
	first, _ := l.index(func(line string) (bool, error) { return body(line) == begin && strings.HasSuffix(line, "\n"), nil }, false)
	if first < 0 || last < 0 {
		return -1, -1
	}
	return min(first, last), max(first, last) + 1
}

// multilineFlag finds m among the flags that start a pattern, as in (?m), (?im) or (?s)(?m).
var multilineFlag = regexp.MustCompile(`^(?:\(\?[a-z]+\))*\(\?[a-z]*m[a-z]*\)`)

// blockAnchor is anchor.in, but searches the whole text for a multi-line pattern.
func blockAnchor(a anchor, l lines) (int, error) {
	if a.re == nil || !multilineFlag.MatchString(a.re.String()) {
		return a.in(l, false)
	}
	text := strings.ReplaceAll(l.String(), "\r\n", "\n")
	m, err := a.re.Search(text)
	if m == nil {
		return len(l), err
	}
	start, end := m.Span(0)
	if a.after {
		return min(strings.Count(text[:end], "\n")+1, len(l)), nil
	}
	return strings.Count(text[:start], "\n"), nil
}
