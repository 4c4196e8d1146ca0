package report

import (
	"io"
	"os"

	"golang.org/x/term"
)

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
	before, after := h.codes(on)
	return before + text + after
}

// codes returns what goes before and after text of this colour.
func (h hue) codes(on bool) (before, after string) {
	if !on || h == plain {
		return "", ""
	}
	return "\x1b[" + string(h) + "m", "\x1b[0m"
}
