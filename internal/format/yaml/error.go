package yaml

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	goyaml "go.yaml.in/yaml/v4"
)

// excerptReach is how many characters are shown on each side of the fault.
const excerptReach = 120

var (
	bareTemplate = regexp.MustCompile(`(^|[:-]\s)\s*\{[{%]`)
	secondColon  = regexp.MustCompile(`:\s+[^'"{\[\s].*:(\s|$)`)
	partlyQuoted = regexp.MustCompile(`[:-]\s+("[^"]*"|'[^']*')\s*[^\s#:,}\]]`)
)

// Error is a fault at a place in a file.
type Error struct {
	Pos  Pos
	Err  error
	Text string // the offending line; empty if the text may hold secrets
	Hint string // a likely cure, if one is known
}

// Error gives the place and the cause, then the line with a caret, then the hint.
func (e *Error) Error() string {
	message := fmt.Sprintf("%s: %v", e.Pos, e.Err)
	if e.Text != "" {
		line := []rune(strings.Map(printable, e.Text))
		col := min(max(e.Pos.Col-1, 0), len(line))
		from, to := max(col-excerptReach, 0), min(col+excerptReach, len(line))
		message += fmt.Sprintf("\n  %s\n  %s^", string(line[from:to]), strings.Repeat(" ", col-from))
	}
	if e.Hint != "" {
		message += "\n" + e.Hint
	}
	return message
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// source is what the nodes of one file share.
type source struct {
	file      string
	text      string
	private   bool // messages must not quote the text
	encrypted bool // nor name its keys
	template  func(string, Pos) any
}

func (s *source) line(number int) string {
	for line := range strings.Lines(s.text) {
		if number--; number == 0 {
			return strings.TrimSuffix(line, "\n")
		}
	}
	return ""
}

func (s *source) errorAt(pos Pos, err error) *Error {
	e := &Error{Pos: pos, Err: err}
	if !s.private {
		e.Text = s.line(pos.Line)
	}
	return e
}

func (s *source) syntaxError(err error) *Error {
	load, ok := errors.AsType[*goyaml.LoadError](err)
	if !ok {
		load = &goyaml.LoadError{Message: err.Error()}
	}
	message := strings.TrimSpace(load.Message + " " + load.ContextMsg)
	if s.private {
		message = withoutQuotations(message)
	}
	mark := load.Mark
	if s.line(mark.Line) == "" && load.ContextMark.Line > 0 { // something was left open until the end
		mark = load.ContextMark
	}
	e := s.errorAt(Pos{s.file, mark.Line, mark.Column}, errors.New("YAML parsing failed: "+message))
	e.Hint = hint(s.line(mark.Line-1), s.line(mark.Line))
	return e
}

// parserPhrase matches those of the parser's messages that are made of fixed words alone.
var parserPhrase = regexp.MustCompile(`^((did not find|could not find|found|mapping|block sequence|control characters|exceeded) ([a-zA-Z<> -]|'[]:,}-]')+)$`)

// withoutQuotations returns a message of the parser if it cannot hold any of the text, such as an alias's name.
func withoutQuotations(message string) string {
	if parserPhrase.MatchString(message) {
		return message
	}
	if strings.Contains(message, "unknown anchor") {
		return "an alias has no anchor; if it is text that starts with *, put it in quotes"
	}
	return "the text is not valid"
}

func hint(before, line string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "YAML is indented with spaces, not tabs."
	case strings.ContainsRune(before+line, '\u00a0'):
		return "This line or the one before has a no-break space (U+00A0), which YAML does not count as a space."
	case strings.HasPrefix(line, "```"):
		return "Remove the Markdown fence around the YAML."
	case bareTemplate.MatchString(line):
		return `A value that starts with a template needs quotes around all of it: "{{ name }}".`
	case partlyQuoted.MatchString(line):
		return "A value that starts with a quote must end with the same quote."
	case secondColon.MatchString(line):
		return "A value that holds a colon and a space needs quotes around all of it."
	}
	return ""
}
