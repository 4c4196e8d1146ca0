package jinja

import (
	"regexp"
	"strings"
)

func textFilters() table {
	methods := stringMethods()
	return table{
		"upper": methods["upper"], "lower": methods["lower"], "capitalize": methods["capitalize"],
		"trim": methods["strip"], "split": methods["split"],
		"title": onText(titleFilter),
		"replace": def("old new count?", func(c *call) any {
			return replace(str(c.self), str(c.arg("old")), str(c.arg("new")), c.int("count", -1))
		}),
		"center":    def("width?", func(c *call) any { return pad(str(c.self), c.int("width", 80), " ", 'c') }),
		"wordcount": onText(countWords),
		"format":    def("* **", formatFilter),
		"indent":    def("width? first? blank?", indent),
		"truncate":  def("length? killwords? end? leeway?", truncateText),
		"wordwrap":  def("width? break_long_words? wrapstring? break_on_hyphens?", wordWrap),
		"comment":   def("style? / newline? beginning? end? decoration? prefix? prefix_count? postfix? postfix_count?", comment),
		"quote":     onValue(shellQuote),
		"pprint":    onValue(prettyPrint),
	}
}

func countWords(s string) (n int) {
	for range strings.FieldsFuncSeq(s, func(r rune) bool { return !isWordCharacter(r) }) {
		n++
	}
	return n
}

func formatFilter(c *call) any {
	var operand any = tuple(c.args)
	if c.kwargs.Len() > 0 {
		if len(c.args) > 0 {
			failf("positional and keyword arguments cannot be mixed")
		}
		operand = newDict(c.kwargs)
	}
	if c.isMarkup(c.self) {
		operand = c.escapedOperand(operand)
	}
	return percentFormat(str(c.self), operand)
}

func indent(c *call) any {
	prefix, ok := c.arg("width").(string)
	if !ok {
		prefix = repeat(" ", c.int("width", 4))
	}
	lines := splitLines(asString(c.self)+"\n", false)
	checkText(times(len(lines), len(prefix)))
	first, blank := c.flag("first", false), c.flag("blank", false)
	for i, line := range lines {
		if choose(i == 0, first, blank || line != "") {
			lines[i] = prefix + line
		}
	}
	return strings.Join(lines, "\n")
}

func truncateText(c *call) any {
	limit, ending, leeway := c.int("length", 255), c.string("end", "..."), c.int("leeway", 5)
	if limit < length(ending) || leeway < 0 {
		failf("length must be at least %d, and leeway at least 0", length(ending))
	}
	if length(c.self)-leeway <= limit {
		return c.self
	}
	kept := substring(asString(c.self), 0, limit-length(ending))
	if i := strings.LastIndexByte(kept, ' '); i >= 0 && !c.flag("killwords", false) {
		kept = kept[:i]
	}
	return kept + ending
}

var unsafeInShell = regexp.MustCompile(`[^\w@%+=:,./-]`)

// shellQuote matches Python's shlex.quote byte for byte, since templates write its result to files.
func shellQuote(v any) string {
	s := choose(v == nil, "", text(v))
	if s != "" && !unsafeInShell.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'"'"'`) + "'"
}

func comment(c *call) any {
	style := map[string][3]string{
		"plain": {"", "# ", ""}, "erlang": {"", "% ", ""}, "c": {"", "// ", ""},
		"cblock": {"/*", " * ", " */"}, "xml": {"<!--", " - ", "-->"},
	}[c.option("style", "plain", "erlang", "c", "cblock", "xml")]
	newline, decoration := c.string("newline", "\n"), c.string("decoration", style[1])
	bare := strings.TrimRightFunc(decoration, isSpace)

	var head string
	if beginning := c.string("beginning", style[0]); beginning != "" {
		head = beginning + newline
	}
	if prefix := c.argOr("prefix", bare); truthy(prefix) {
		head += repeat(choose(equal(prefix, newline), "", str(prefix))+newline, c.looseInt("prefix_count", 1))
	}
	body := decoration + replace(asString(c.self), newline, newline+decoration, -1)
	body = strings.ReplaceAll(body, decoration+newline, bare+newline)
	tail := repeat(newline+c.string("postfix", bare), c.looseInt("postfix_count", 1))
	if ending := c.string("end", style[2]); ending != "" {
		tail += newline + ending
	}
	return head + body + tail
}
