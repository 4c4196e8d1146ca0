// Package report has ready-made handlers that show or store a run's events.
//
// Text that came from a host stays text in all of them: control characters that
// a terminal or a parser would act on are escaped. Each handler serves one run
// at a time.
package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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

// pieceSize is how much of a long text is encoded at once.
const pieceSize = 64 << 10

// writeData writes what [encode] returns. That would hold a command's long output
// many times over, so a member that is text goes piece by piece.
func writeData(w *bufio.Writer, data map[string]any, indented bool) {
	write := func(text string) { _, _ = w.WriteString(text) } // w keeps the error.
	if len(data) == 0 {
		write(encode(data, indented))
		return
	}
	next := "{" // what goes before the next member
	comma := ", "
	end := "}"
	if indented {
		next = "{\n    "
		comma = ",\n    "
		end = "\n}"
	}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		write(next + encode(key, indented) + ": ")
		next = comma
		text, isText := data[key].(string)
		if !isText {
			write(strings.ReplaceAll(encode(data[key], indented), "\n", "\n    "))
			continue
		}
		write(`"`)
		for piece := range pieces(text) {
			quoted := encode(piece, true)
			write(quoted[1 : len(quoted)-1])
		}
		write(`"`)
	}
	write(end)
}

// pieces yields text in parts of about pieceSize bytes, and splits no character.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := 0; start < len(text); {
			end := min(start+pieceSize, len(text))
			// The bound is for text that is not UTF-8, in which no character may ever start.
			last := min(end+utf8.UTFMax-1, len(text))
			for end < last && !utf8.RuneStart(text[end]) {
				end++
			}
			if !yield(text[start:end]) {
				return
			}
			start = end
		}
	}
}
