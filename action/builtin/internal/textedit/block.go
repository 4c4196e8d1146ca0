package textedit

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/result"
)

// A Block is the edit of builtin.BlockInFile, and has its options.
type Block struct {
	Text  string
	State option.State
	// Begin and End are the whole marker lines.
	Begin, End                    string
	InsertAfter, InsertBefore     string
	PrependNewline, AppendNewline bool
}

// Apply makes the edit.
func (b Block) Apply(ctx context.Context, req *action.Request, file File) (result.Outcome, error) {
	if b.InsertAfter == "BOF" {
		b.InsertAfter = "(?:BOF)" // unlike in lineinfile, it is only a pattern
	}
	where, err := anchorOf(b.InsertAfter, b.InsertBefore)
	if err != nil {
		return result.Outcome{}, err
	}
	e := edit{File: file, apply: func(text string, exists bool) (string, string, error) {
		edited, err := b.place(text, where)
		return edited, b.message(edited != text, exists), err
	}}
	if b.State == option.Absent && file.Create {
		e.ifMissing = "File " + file.Path + " not present"
	}
	return e.run(ctx, req)
}

func (b Block) removes() bool { return b.State == option.Absent || b.Text == "" }

func (b Block) message(changed, existed bool) string {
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

func (b Block) place(text string, where anchor) (edited string, err error) {
	l := linesOf(text)
	ending := l.ending()
	block := b.Begin + "\n" + strings.TrimSuffix(b.Text, "\n") + "\n" + b.End
	if b.Begin == b.End && !b.removes() && strings.Contains("\n"+text, "\n"+terminated(block, ending).String()) {
		return text, nil
	}
	at, past := findBlock(l, b.Begin, b.End)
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
