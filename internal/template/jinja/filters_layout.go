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
	blank := func(i int) bool { return text[i] == ' ' || text[i] == '\t' }
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || blank(i) != blank(i-1) || w.breakHyphen && (afterHyphen(text, i) || besideDash(text, i)) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

// afterHyphen reports whether a hyphen ends at i, with two letters on each side. Another hyphen may part them.
func afterHyphen(text []rune, i int) bool {
	hyphen := func(i int) bool { return i >= 0 && i < len(text) && text[i] == '-' }
	letter := func(i int) bool {
		return i >= 0 && i < len(text) && isWordCharacter(text[i]) && !unicode.IsDigit(text[i])
	}
	twoLetters := func(from, step int) bool {
		return letter(from) && (letter(from+step) || hyphen(from+step) && letter(from+2*step))
	}
	return hyphen(i-1) && twoLetters(i-2, -1) && twoLetters(i, 1)
}

// besideDash reports whether i is at either end of two or more hyphens that stand between words.
func besideDash(text []rune, i int) bool {
	if (text[i] == '-') == (text[i-1] == '-') {
		return false
	}
	start, end := i, i
	for start > 0 && text[start-1] == '-' {
		start--
	}
	for end < len(text) && text[end] == '-' {
		end++
	}
	return end-start >= 2 && start > 0 && end < len(text) && isWordCharacter(text[end]) &&
		(isWordCharacter(text[start-1]) || strings.ContainsRune(`!"'&.,?`, text[start-1]))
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
