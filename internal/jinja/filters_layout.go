package jinja

import (
	"regexp"
	"strings"
	"unicode"
)

// A wrapper fills lines as Python's textwrap does.
type wrapper struct {
	width                   int
	breakWords, breakHyphen bool
}

func wordWrap(c *call) any {
	w := wrapper{c.int("width", 79), c.flag("break_long_words", true), c.flag("break_on_hyphens", true)}
	if w.width < 1 {
		failf("width must be at least 1")
	}
	var lines []string
	for _, paragraph := range splitLines(asString(c.self), false) {
		start := len(lines)
		for chunks := w.chunks([]rune(paragraph)); len(chunks) > 0; {
			if len(lines) > start && isSpace(chunks[0][0]) {
				chunks = chunks[1:]
			}
			var line string
			if line, chunks = w.fill(chunks); line != "" {
				lines = append(lines, line)
			}
		}
		if len(lines) == start {
			lines = append(lines, "")
		}
	}
	return join(lines, c.string("wrapstring", "\n"))
}

// chunks splits text into runs of spaces, words, and the parts of hyphenated words.
func (w wrapper) chunks(text []rune) (chunks [][]rune) {
	letter := func(i int) bool { return i >= 0 && i < len(text) && unicode.IsLetter(text[i]) }
	blank := func(i int) bool { return text[i] == ' ' || text[i] == '\t' }
	start := 0
	for i := 1; i <= len(text); i++ {
		hyphenated := w.breakHyphen && text[i-1] == '-' && letter(i-2) && letter(i-3) && letter(i) && letter(i+1)
		if i == len(text) || blank(i) != blank(i-1) || hyphenated {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

// fill takes one line from chunks.
func (w wrapper) fill(chunks [][]rune) (string, [][]rune) {
	var line []rune
	last := 0
	for len(chunks) > 0 && len(line)+len(chunks[0]) <= w.width {
		last, line, chunks = len(line), append(line, chunks[0]...), chunks[1:]
	}
	switch {
	case len(chunks) == 0 || len(chunks[0]) <= w.width:
	case w.breakWords:
		n := w.width - len(line)
		if head := string(chunks[0][:n]); w.breakHyphen && strings.Contains(strings.TrimLeft(head, "-"), "-") {
			n = length(head[:strings.LastIndexByte(head, '-')+1])
		}
		last, line, chunks[0] = len(line), append(line, chunks[0][:n]...), chunks[0][n:]
	case len(line) == 0:
		line, chunks = chunks[0], chunks[1:]
	}
	if all(string(line[last:]), isSpace) {
		line = line[:last]
	}
	return string(line), chunks
}

var wordAndSpace = regexp.MustCompile(`\S*\s*`)

// prettyPrint is Python's pprint, which under Ansible breaks up long strings but not containers.
func prettyPrint(v any) string {
	const width = 80
	s, ok := v.(string)
	if !ok || length(repr(s)) <= width {
		return repr(v)
	}
	var pieces []string
	lines := splitLines(s, true)
	for i, line := range lines {
		current, words := "", wordAndSpace.FindAllString(line, -1)
		for j, word := range words {
			brackets := choose(i == len(lines)-1 && j == len(words)-1, 2, 1)
			if current != "" && length(repr(current+word)) > width-brackets {
				pieces, current = append(pieces, repr(current)), ""
			}
			current += word
		}
		pieces = append(pieces, repr(current))
	}
	return choose(len(pieces) == 1, pieces[0], "("+join(pieces, "\n ")+")")
}
