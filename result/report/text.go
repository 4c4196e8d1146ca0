// Package report has ready-made handlers that show or store a run's events.
//
// Text that came from a host stays text in all of them: control characters that
// a terminal or a parser would act on are escaped. Each handler serves one run
// at a time.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// inert escapes whatever a terminal would act on, except the characters in keep.
func inert(text, keep string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || acts(r, keep) }) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case r == '\n' && acts(r, keep):
			b.WriteString(`\n`)
		case acts(r, keep):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}

func acts(r rune, keep string) bool {
	special := unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029' || r == '\ufffe' || r == '\uffff'
	return special && !strings.ContainsRune(keep, r)
}

// line makes text safe to show as part of one line.
func line(text string) string { return inert(text, "") }

// block makes text safe to show as several lines.
func block(text string) string { return inert(text, "\n\t") }

// encode prints data as Ansible does, with sorted keys: on one line, or indented.
func encode(data any, indented bool) string {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if indented {
		enc.SetIndent("", "    ")
	} else {
		enc.SetIndent("", "\t")
	}
	if err := enc.Encode(data); err != nil {
		return line(fmt.Sprint(data))
	}
	text := strings.TrimSuffix(buf.String(), "\n")
	if !indented {
		// Newlines and tabs within strings are escaped, so these are all layout.
		text = strings.NewReplacer(",\n", ", ", "\n", "", "\t", "").Replace(text)
	}
	return inert(text, "\n")
}

// terminal returns the width of w, and whether it is a terminal.
func terminal(w io.Writer) (width int, ok bool) {
	f, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(f.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, _ = term.GetSize(int(f.Fd()))
	return width, true
}

// Color says when to use colour.
type Color int

// The choices.
const (
	// AutoColor uses colour on a terminal, unless NO_COLOR is set.
	AutoColor Color = iota
	AlwaysColor
	NeverColor
)

func (c Color) on(w io.Writer) bool {
	if c == AutoColor {
		_, ok := terminal(w)
		return ok && os.Getenv("NO_COLOR") == ""
	}
	return c == AlwaysColor
}

// hue is a colour's code in a terminal's escape sequence.
type hue string

const (
	plain  hue = ""
	red    hue = "0;31"
	green  hue = "0;32"
	yellow hue = "0;33"
	cyan   hue = "0;36"
	grey   hue = "1;30"
	bright hue = "1;31"
	purple hue = "1;35"
)

func (h hue) paint(text string, on bool) string {
	if !on || h == plain {
		return text
	}
	return "\x1b[" + string(h) + "m" + text + "\x1b[0m"
}
