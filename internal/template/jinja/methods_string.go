package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/drover/drover/internal/value"
)

func stringMethods() table {
	return table{
		"upper": onText(upper), "lower": onText(lower), "capitalize": onText(capitalize), "title": onText(title),
		"casefold": onText(casefold), "swapcase": onText(swapCase),

		"strip": stripper(strings.TrimFunc), "lstrip": stripper(strings.TrimLeftFunc), "rstrip": stripper(strings.TrimRightFunc),
		"removeprefix": def("prefix", func(c *call) any { return strings.TrimPrefix(str(c.self), asString(c.arg("prefix"))) }),
		"removesuffix": def("suffix", func(c *call) any { return strings.TrimSuffix(str(c.self), asString(c.arg("suffix"))) }),
		"replace": def("old new count?", func(c *call) any {
			return replace(str(c.self), asString(c.arg("old")), c.inserted(c.arg("new")), c.int("count", -1))
		}),

		"translate": def("table", translate), "maketrans": def("from to? delete?", makeTranslation),

		"split": def("sep? maxsplit?", split), "rsplit": def("sep? maxsplit?", rsplit),
		"splitlines": def("keepends?", func(c *call) any { return stringList(splitLines(str(c.self), c.flag("keepends", false))) }),
		"partition":  partitioner(false), "rpartition": partitioner(true),
		"join": def("iterable", func(c *call) any { return join(mapSlice(items(c.arg("iterable")), c.inserted), str(c.self)) }),

		"startswith": affixTest(strings.HasPrefix), "endswith": affixTest(strings.HasSuffix),
		"find": finder(strings.Index, false), "rfind": finder(strings.LastIndex, false),
		"index": finder(strings.Index, true), "rindex": finder(strings.LastIndex, true),
		"count": def("sub start? end?", func(c *call) any {
			s, start := searchedPart(c)
			return choose(start < 0, 0, strings.Count(s, asString(c.arg("sub"))))
		}),

		"ljust": padder('<'), "rjust": padder('>'), "center": padder('c'),
		"zfill":      def("width", func(c *call) any { return zeroFill(str(c.self), c.int("width", 0)) }),
		"expandtabs": def("tabsize?", func(c *call) any { return expandTabs(str(c.self), c.int("tabsize", 8)) }),
		"format":     def("* **", func(c *call) any { return braceFormat(c, newDict(c.kwargs)) }),
		"format_map": def("mapping", func(c *call) any { return braceFormat(c, asDict(c.arg("mapping"))) }),
		"encode": def("encoding? errors?", func(c *call) any {
			return encodeText(str(c.self), c.string("encoding", "utf-8"), c.string("errors", "strict"))
		}),

		"isalpha": every(unicode.IsLetter), "isdecimal": every(unicode.IsDigit), "isnumeric": every(unicode.IsNumber),
		"isspace": every(isSpace),
		"isdigit": every(func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune("¹²³⁰⁴⁵⁶⁷⁸⁹", r) }),
		"isalnum": every(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
		"islower": onText(isLower), "isupper": onText(isUpper),
		"istitle":     onText(func(s string) bool { return s == title(s) && s != lower(s) }),
		"isascii":     onText(isASCII),
		"isprintable": onText(func(s string) bool { return all(s, unicode.IsPrint) }),
		"isidentifier": onText(func(s string) bool {
			first, _ := utf8.DecodeRuneInString(s)
			return s != "" && !unicode.IsDigit(first) && all(s, isWordCharacter)
		}),
	}
}

func isSpace(r rune) bool         { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }
func isWordCharacter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }
func isLower(s string) bool       { return s == lower(s) && s != upper(s) }
func isUpper(s string) bool       { return s == upper(s) && s != lower(s) }

func all(s string, test func(rune) bool) bool { return strings.TrimLeftFunc(s, test) == "" }

func every(test func(rune) bool) *builtin {
	return onText(func(s string) bool { return s != "" && all(s, test) })
}

func stripper(trim func(string, func(rune) bool) string) *builtin {
	return def("chars?", func(c *call) any {
		if c.arg("chars") == nil {
			return trim(str(c.self), isSpace)
		}
		chars := []rune(c.string("chars", ""))
		slices.Sort(chars)
		return trim(str(c.self), func(r rune) bool {
			_, found := slices.BinarySearch(chars, r)
			return found
		})
	})
}

func separator(c *call) string {
	sep := asString(c.arg("sep"))
	if sep == "" {
		failf("empty separator")
	}
	return sep
}

func split(c *call) any {
	s, limit := asString(c.self), c.int("maxsplit", -1)
	if limit < 0 || limit > maxItems {
		limit = maxItems
	}
	if c.arg("sep") != nil {
		sep := separator(c)
		return stringList(strings.SplitN(s, sep, min(limit, strings.Count(s, sep))+1))
	}
	var words []string
	for s = strings.TrimLeftFunc(s, isSpace); s != ""; s = strings.TrimLeftFunc(s, isSpace) {
		end := strings.IndexFunc(s, isSpace)
		if end < 0 || len(words) == limit {
			end = len(s)
		}
		words, s = append(words, s[:end]), s[end:]
	}
	return stringList(words)
}

// rsplit is split, seen in a mirror.
func rsplit(c *call) any {
	mirror := func(v any) any {
		if v == nil {
			return nil
		}
		return slice(asString(v), nil, nil, -1)
	}
	parts := split(&call{fn: c.fn, self: mirror(c.self), args: []any{mirror(c.arg("sep")), c.int("maxsplit", -1)}})
	return newList(reversed(mapSlice(items(parts), mirror)))
}

func splitLines(s string, keepEnds bool) []string {
	var lines []string
	for s != "" {
		end, next := value.LineEnd(s)
		lines, s = append(lines, s[:choose(keepEnds, next, end)]), s[next:]
		checkItems(len(lines))
	}
	return lines
}

func partitioner(fromRight bool) *builtin {
	return def("sep", func(c *call) any {
		s, sep := str(c.self), separator(c)
		if i := choose(fromRight, strings.LastIndex, strings.Index)(s, sep); i >= 0 {
			return tuple{s[:i], sep, s[i+len(sep):]}
		}
		return choose(fromRight, tuple{"", "", s}, tuple{s, "", ""})
	})
}

// searchedPart returns the subject between the arguments start and end, and where
// that starts. It is -1 if the start is past the end, where not even empty text is found.
func searchedPart(c *call) (string, int) {
	s := str(c.self)
	if len(c.args)+c.kwargs.Len() == 1 {
		return s, 0
	}
	ruler := c.rule(s)
	r := sliceIndexes(ruler.count, c.arg("start"), c.arg("end"), nil)
	if max(r.start, sliceBound(c.arg("start"), 0)) > r.stop {
		return "", -1
	}
	return ruler.substring(r.start, r.stop), r.start
}

func affixTest(has func(s, affix string) bool) *builtin {
	return def("affix start? end?", func(c *call) any {
		s, start := searchedPart(c)
		affixes, ok := c.arg("affix").(tuple)
		if !ok {
			affixes = tuple{c.arg("affix")}
		}
		return slices.ContainsFunc(affixes, func(v any) bool { return has(s, asString(v)) && start >= 0 })
	})
}

func finder(index func(s, sub string) int, required bool) *builtin {
	return def("sub start? end?", func(c *call) any {
		s, start := searchedPart(c)
		if i := index(s, asString(c.arg("sub"))); i >= 0 && start >= 0 {
			return start + utf8.RuneCountInString(s[:i])
		}
		if required {
			failf("substring not found")
		}
		return -1
	})
}

func padder(align byte) *builtin {
	return def("width fillchar?", func(c *call) any {
		fill := c.string("fillchar", " ")
		if length(fill) != 1 {
			failf("the fill character must be exactly one character long")
		}
		return pad(str(c.self), c.int("width", 0), fill, align)
	})
}

// pad aligns s as < > and ^ do in a format, or as str.center does for c.
func pad(s string, width int, fill string, align byte) string {
	if width <= 0 {
		return s
	}
	gap := width - utf8.RuneCountInString(s)
	if gap <= 0 {
		return s
	}
	left := gap
	switch align {
	case '<':
		left = 0
	case '^':
		left = gap / 2
	case 'c':
		left = gap/2 + gap&width&1
	}
	return repeat(fill, left) + s + repeat(fill, gap-left)
}

func zeroFill(s string, width int) string {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1] + pad(s[1:], max(width, 1)-1, "0", '>')
	}
	return pad(s, width, "0", '>')
}

func expandTabs(s string, size int) string {
	var b strings.Builder
	for _, line := range splitLines(s, true) {
		column := 0
		for i, part := range strings.Split(line, "\t") {
			if i > 0 && size > 0 {
				b.WriteString(repeat(" ", size-column%size))
				checkText(b.Len())
			}
			b.WriteString(part)
			column = utf8.RuneCountInString(part)
		}
	}
	return b.String()
}

// translate replaces each character by what the table has for its number: text, another number, or None for nothing.
func translate(c *call) any {
	table := c.arg("table")
	if !isContainer(table) && !is[string](table) {
		failf("the table must be a dictionary or a list, not %s", typeName(table))
	}
	var b strings.Builder
	for _, r := range str(c.self) {
		switch to, found := item(table, int(r)); {
		case !found:
			b.WriteRune(r)
		case is[string](to):
			b.WriteString(to.(string))
		case to != nil:
			number := asInt(to)
			if number < 0 || number > unicode.MaxRune {
				failf("there is no character with the number %d", number)
			}
			b.WriteRune(rune(number))
		}
		checkText(b.Len())
	}
	return b.String()
}

// makeTranslation returns a table for translate, from a dictionary or from two texts of one length.
func makeTranslation(c *call) any {
	table := value.NewDict()
	if !c.has("to") {
		for key, to := range asDict(c.arg("from")).all().All() {
			if text, ok := key.(string); ok && length(text) == 1 {
				key = int([]rune(text)[0])
			}
			table.Set(asInt(key), to)
		}
		return ownDict(table)
	}
	from := []rune(asString(c.arg("from")))
	to := []rune(asString(c.arg("to")))
	if len(from) != len(to) {
		failf("the first two arguments must be equally long")
	}
	for i, r := range from {
		table.Set(int(r), int(to[i]))
	}
	for _, r := range c.string("delete", "") {
		table.Set(int(r), nil)
	}
	return ownDict(table)
}
