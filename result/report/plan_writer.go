package report

import (
	"bufio"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	bold  hue = "1"
	faint hue = "2"
)

// bodyIndent sets the lines under a verdict off from the plan's own, which a host's text then cannot pass for.
const bodyIndent = "      "

// planWriter lays out text that is already safe.
type planWriter struct {
	out     *bufio.Writer // It keeps the first error for Flush.
	colored bool
	width   int
}

func newPlanWriter(out io.Writer, colored bool) *planWriter {
	width, _ := terminal(out)
	if width < 40 {
		width = 80
	}
	return &planWriter{out: bufio.NewWriter(out), colored: colored, width: width}
}

func (w *planWriter) line(h hue, text string) {
	_, _ = w.out.WriteString(h.paint(text, w.colored) + "\n")
}

func (w *planWriter) gap() { w.line(plain, "") }

// wrap prints text after lead, and breaks it between words into lines that start with indent.
func (w *planWriter) wrap(h hue, lead, indent, text string) {
	current := lead
	for i, word := range strings.Split(text, " ") {
		switch {
		case i == 0:
			current += word
		case utf8.RuneCountInString(current)+1+utf8.RuneCountInString(word) > w.width:
			w.line(h, current)
			current = indent + word
		default:
			current += " " + word
		}
	}
	w.line(h, current)
}

// body prints styled lines, each after lead. Diffs and commands are never broken, since their spaces matter.
func (w *planWriter) body(lead, lines string) {
	for text := range strings.Lines(lines) {
		style := text[0]
		text = text[1 : len(text)-1]
		switch style {
		case diffLine:
			w.line(diffHues[text[0]], lead+text)
		case commandLine:
			w.line(plain, lead+"$ "+text)
		case moreLine:
			w.line(plain, lead+"> "+text)
		case subjectLine:
			w.wrap(bold, lead, bodyIndent+"  ", text)
		case asideLine:
			w.wrap(faint, lead, bodyIndent+"  ", text)
		default:
			w.wrap(plain, lead, bodyIndent+"  ", text)
		}
	}
}
