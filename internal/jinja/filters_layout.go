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

// A printer lays out values as Python's pprint does.
type printer struct {
	walk
	out strings.Builder
}

const prettyWidth = 80

func prettyPrint(v any) string {
	var p printer
	p.print(p.sortKeys(v), 0, 0)
	return p.out.String()
}

// sortKeys returns v with the keys of every mapping in order, where they have one.
func (w *walk) sortKeys(v any) any {
	if !isContainer(v) {
		return v
	}
	w.down(length(v))
	defer w.up()
	d, ok := v.(*dict)
	if !ok {
		return sameKind(v, mapSlice(items(v), w.sortKeys))
	}
	keys := d.keys()
	if len(keeping(keys, is[string])) == len(keys) || len(keeping(keys, isNumber)) == len(keys) {
		keys = sortedBy(keys, func(key any) any { return key }, false)
	}
	sorted := newDict(nil)
	for _, key := range keys {
		member, _ := d.get(key)
		sorted.all().Set(key, w.sortKeys(member))
	}
	return sorted
}

// print writes v at column indent, leaving room for after more characters on its last line.
func (p *printer) print(v any, indent, after int) {
	checkText(p.out.Len())
	switch flat := repr(v); {
	case length(flat) <= prettyWidth-indent-after || !isContainer(v) && !is[string](v):
		p.out.WriteString(flat)
	case is[string](v):
		p.printText(str(v), indent, after)
	default:
		closing := choose(is[tuple](v) && length(v) == 1, ",)", flat[len(flat)-1:])
		p.out.WriteString(flat[:1])
		p.printMembers(v, indent+1, after+len(closing))
		p.out.WriteString(closing)
	}
}

func (p *printer) printMembers(container any, indent, after int) {
	members := items(container)
	for i, v := range members {
		label := ""
		if d, ok := container.(*dict); ok {
			label = repr(v) + ": "
			v, _ = d.get(v)
		}
		p.out.WriteString(choose(i == 0, "", ",\n"+repeat(" ", indent)) + label)
		p.print(v, indent+length(label), choose(i == len(members)-1, after, 1))
	}
}

var wordAndSpace = regexp.MustCompile(`\S*\s*`)

// printText breaks a long string into adjacent literals.
func (p *printer) printText(s string, indent, after int) {
	bracket := choose(p.out.Len() == 0, 1, 0)
	var pieces []string
	lines := splitLines(s, true)
	for i, line := range lines {
		current, words := "", wordAndSpace.FindAllString(line, -1)
		for j, word := range words {
			room := prettyWidth - indent - bracket - choose(i == len(lines)-1 && j == len(words)-1, after+bracket, 0)
			if current != "" && length(repr(current+word)) > room {
				pieces, current = append(pieces, repr(current)), ""
			}
			current += word
		}
		pieces = append(pieces, repr(current))
	}
	if len(pieces) < 2 {
		p.out.WriteString(repr(s))
		return
	}
	p.out.WriteString("("[:bracket] + join(pieces, "\n"+repeat(" ", indent+bracket)) + ")"[:bracket])
}
