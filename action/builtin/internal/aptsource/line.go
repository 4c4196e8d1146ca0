package aptsource

import (
	"regexp"
	"strings"
)

// An entry is a line of a list of sources.
type entry struct {
	// source has single spaces between its words. Two lines are about the same source if these are equal.
	source   string
	comment  string
	disabled bool
}

func parseEntry(line string) entry {
	text, disabled := strings.CutPrefix(strings.TrimSpace(line), "#")
	source, comment, _ := strings.Cut(text, "#")
	return entry{source: strings.Join(strings.Fields(source), " "), comment: strings.TrimSpace(comment), disabled: disabled}
}

// withSource returns text with each line for the source enabled, and reports whether it has one.
func withSource(text, source string) (edited string, found bool) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		e := parseEntry(line)
		found = found || e.source == source
		if e.source != source || !e.disabled {
			out.WriteString(line)
			continue
		}
		out.WriteString(source)
		if e.comment != "" {
			out.WriteString(" # " + e.comment)
		}
		out.WriteString(endingOf(line))
	}
	return out.String(), found
}

// withoutSource returns text without the enabled lines for the source, and reports whether it had one.
func withoutSource(text, source string) (edited string, found bool) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if e := parseEntry(line); e.source != source || e.disabled {
			out.WriteString(line)
		}
	}
	return out.String(), out.Len() < len(text)
}

func appended(text, source string) string {
	ending := endingOf(text)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += ending
	}
	return text + source + ending
}

func endingOf(text string) string {
	if strings.HasSuffix(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

var (
	bracketed    = regexp.MustCompile(`\[[^\]]+\]`)
	scheme       = regexp.MustCompile(`\w+://`)
	alphanumeric = regexp.MustCompile(`[a-zA-Z0-9]+`)
)

// operands returns a source's address, suite and components.
func operands(source string) []string {
	_, rest, _ := strings.Cut(source, " ")
	return strings.Fields(bracketed.ReplaceAllString(rest, ""))
}

// nameFor makes a file's name of an address, without its scheme and login.
func nameFor(address string) string {
	address = scheme.ReplaceAllString(address, "")
	address = address[strings.LastIndex(address, "@")+1:]
	return strings.Join(alphanumeric.FindAllString(address, -1), "_")
}
