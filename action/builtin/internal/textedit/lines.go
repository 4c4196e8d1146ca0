package textedit

import (
	"errors"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/internal/template/pyre"
)

// lines is a file's text. Each line has its own ending, which the last may lack.
type lines []string

func linesOf(text string) lines { return slices.Collect(strings.Lines(text)) }

func (l lines) String() string { return strings.Join(l, "") }

// body returns a line without its ending.
func body(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

// ending is the one that new lines get: that of the first.
func (l lines) ending() string {
	if len(l) > 0 && strings.HasSuffix(l[0], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// terminated returns text as whole lines with the given ending. A CRLF of its own stays.
func terminated(text, ending string) lines {
	added := linesOf(text + "\n")
	for i, line := range added {
		if !strings.HasSuffix(line, ending) {
			added[i] = body(line) + ending
		}
	}
	return added
}

// insert puts text, which has no last ending, before line i.
func (l lines) insert(i int, text string) lines {
	if i > 0 && !strings.HasSuffix(l[i-1], "\n") {
		l[i-1] += l.ending()
	}
	return slices.Insert(l, i, terminated(text, l.ending())...)
}

// A lineTest is given a line with its ending.
type lineTest func(line string) (bool, error)

func equals(text string) lineTest {
	return func(line string) (bool, error) { return body(line) == text, nil }
}

// searchLine searches a line as if its ending were a plain newline.
func searchLine(re *pyre.Regexp, line string) (*pyre.Match, error) {
	if strings.HasSuffix(line, "\r\n") {
		line = body(line) + "\n"
	}
	return re.Search(line)
}

func matching(re *pyre.Regexp) lineTest {
	return func(line string) (bool, error) {
		m, err := searchLine(re, line)
		return m != nil, err
	}
}

// index returns the last line that passes the test, or the first, or -1.
func (l lines) index(test lineTest, first bool) (int, error) {
	order := slices.Backward(l)
	if first {
		order = slices.All(l)
	}
	for i, line := range order {
		if ok, err := test(line); ok || err != nil {
			return i, err
		}
	}
	return -1, nil
}

// An anchor is where new lines go: after or before a pattern's match, and otherwise at the end.
type anchor struct {
	re           *pyre.Regexp
	after, atTop bool
}

func anchorOf(after, before string) (a anchor, err error) {
	switch {
	case after != "" && before != "":
		return a, errors.New("parameters are mutually exclusive: insertbefore|insertafter")
	case after == "BOF" || before == "BOF":
		a.atTop = true
	case before != "":
		a.re, err = option.Compile("insertbefore", before, 0)
	case after != "" && after != "EOF":
		a.after = true
		a.re, err = option.Compile("insertafter", after, 0)
	}
	return a, err
}

// in returns the line before which to insert.
func (a anchor) in(l lines, first bool) (int, error) {
	if a.atTop {
		return 0, nil
	}
	if a.re == nil {
		return len(l), nil
	}
	i, err := l.index(matching(a.re), first)
	switch {
	case i < 0:
		return len(l), err
	case a.after:
		i++
	}
	return i, err
}
