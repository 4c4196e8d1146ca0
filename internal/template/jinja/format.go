package jinja

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// A spec says how to lay out one value, for both % and str.format.
type spec struct {
	fill, sign, grouping string
	align, verb          byte
	alternate            bool
	width, precision     int // precision is -1 if absent
	minDigits            int
}

var (
	percentSpec = regexp.MustCompile(`^%(\([^)]*\))?([-+ #0]*)(\*|\d*)(\.(?:\*|\d*))?[hlL]?((?s).?)`)
	braceSpec   = regexp.MustCompile(`^(?:((?s).)?([<>=^]))?([-+ ])?(#)?(0)?(\d*)([,_])?(?:\.(\d+))?([a-zA-Z%])?$`)
	braceField  = regexp.MustCompile(`^([^.\[!:]*)((?:\.[^.\[!:]+|\[[^\]]+\])*)(?:!([rsa]))?(?::((?s).*))?$`)
	braceAccess = regexp.MustCompile(`\.([^.\[]+)|\[([^\]]+)\]`)
)

// size reads a width or precision.
func size(digits string) int {
	n, _ := strconv.Atoi(digits) // the largest int if too long, and 0 if empty
	checkText(n)
	return n
}

// percentFormat is Python's format % operand.
func percentFormat(format string, operand any) string {
	args, ok := defined(operand).(tuple)
	if !ok {
		args = tuple{operand}
	}
	next := func() (v any) {
		if len(args) == 0 {
			failf("not enough arguments for format string")
		}
		v, args = args[0], args[1:]
		return v
	}
	var b strings.Builder
	for i := strings.IndexByte(format, '%'); i >= 0; i = strings.IndexByte(format, '%') {
		m := percentSpec.FindStringSubmatch(format[i:])
		b.WriteString(format[:i])
		b.WriteString(percentField(m, operand, next))
		checkText(b.Len())
		format = format[i+len(m[0]):]
	}
	if len(args) > 0 && !is[*dict](operand) && !is[*list](operand) {
		failf("not all arguments converted during string formatting")
	}
	return b.String() + format
}

func percentField(m []string, operand any, next func() any) string {
	key, verb := m[1], m[5]
	if verb == "%" {
		return "%"
	}
	if verb == "" || !strings.Contains("sracdiuoxXeEfFgG", verb) {
		failf("unsupported or incomplete format after a %%")
	}
	s := parsePercentSpec(m[2], m[3], m[4], next)
	if s.verb = verb[0]; key == "" {
		return s.percent(next())
	}
	v, ok := asDict(operand).get(key[1 : len(key)-1])
	if !ok {
		failf("the format needs the key %s", repr(key[1:len(key)-1]))
	}
	return s.percent(v)
}

func parsePercentSpec(flags, width, precision string, next func() any) spec {
	s := spec{fill: " ", align: '>', precision: -1, alternate: strings.Contains(flags, "#")}
	if width == "*" {
		n := asInt(next())
		width, flags = strings.TrimPrefix(str(n), "-"), flags+choose(n < 0, "-", "")
	}
	if s.width = size(width); precision == ".*" {
		s.precision = size(str(max(asInt(next()), 0)))
	} else if precision != "" {
		s.precision = size(precision[1:])
	}
	if strings.Contains(flags, "-") {
		s.align = '<'
	} else if strings.Contains(flags, "0") {
		s.fill, s.align = "0", '='
	}
	s.sign = choose(strings.Contains(flags, "+"), "+", choose(strings.Contains(flags, " "), " ", ""))
	return s
}

func (s spec) percent(v any) string {
	switch s.verb {
	case 's', 'r', 'a':
		s.fill = " "
		return s.text(convert(v, s.verb))
	case 'c':
		if is[string](v) && length(v) == 1 {
			return s.text(str(v))
		}
	case 'd', 'i', 'u':
		if f, ok := v.(float64); ok {
			v = truncate(f)
		}
		s.verb = 'd'
	}
	if !isNumber(defined(v)) {
		failf("%%%c format: a real number is required, not %s", s.verb, typeName(v))
	}
	s.minDigits = s.precision
	return s.number(v)
}

// convert is str, repr or ascii.
func convert(v any, verb byte) string {
	switch verb {
	case 's':
		return str(v)
	case 'r':
		return repr(v)
	}
	var b []byte
	for _, r := range repr(v) {
		if r < utf8.RuneSelf {
			b = append(b, byte(r))
		} else {
			b = pytext.AppendEscape(b, r)
		}
	}
	return string(b)
}

func (s spec) text(t string) string {
	if s.precision >= 0 {
		t = substring(t, 0, s.precision)
	}
	return pad(t, s.width, s.fill, cmp.Or(s.align, '<'))
}

func (s spec) number(v any) string {
	var prefix, digits string
	var negative bool
	switch {
	case s.verb == 'c':
		digits = string(rune(asInt(v)))
	case isInteger(v) && strings.IndexByte("\x00dnboxX", s.verb) >= 0:
		prefix, digits = s.integer(asBig(v))
		negative = asBig(v).Sign() < 0
	default:
		f := asFloat(v)
		digits, negative = s.float(math.Abs(f)), math.Signbit(f) && !math.IsNaN(f)
	}
	prefix = choose(negative, "-", strings.Trim(s.sign, "-")) + prefix
	if 'A' <= s.verb && s.verb <= 'Z' {
		prefix, digits = strings.ToUpper(prefix), strings.ToUpper(digits)
	}
	if digits = s.group(digits, s.width-len(prefix)); s.align == '=' {
		return prefix + pad(digits, s.width-len(prefix), s.fill, '>')
	}
	return pad(prefix+digits, s.width, s.fill, cmp.Or(s.align, '>'))
}

func (s spec) integer(n *big.Int) (prefix, digits string) {
	base := 10
	if i := strings.IndexByte("box", s.verb|0x20); i >= 0 {
		base, prefix = []int{2, 8, 16}[i], choose(s.alternate, "0"+"box"[i:i+1], "")
	}
	return prefix, pad(new(big.Int).Abs(n).Text(base), s.minDigits, "0", '>')
}

func (s spec) float(f float64) string {
	precision := choose(s.precision < 0, 6, s.precision)
	switch verb := s.verb | 0x20; {
	case math.IsInf(f, 0), math.IsNaN(f), s.verb == 0 && s.precision < 0:
		return pytext.Float(f)
	case verb == 'f', verb == 'e':
		return strconv.FormatFloat(f, verb, precision, 64) + choose(s.alternate && precision == 0 && verb == 'f', ".", "")
	case verb == '%':
		return strconv.FormatFloat(f*100, 'f', precision, 64) + "%"
	case verb == 'g', verb == 'n', s.verb == 0:
		return s.general(f, max(precision, 1))
	}
	failf("unknown format code '%c' for a number such as this", s.verb)
	return ""
}

// general picks fixed or exponent form by size, as %g does.
func (s spec) general(f float64, precision int) string {
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	e, _ := strconv.Atoi(exponent)
	if exponent = "e" + exponent; -4 <= e && e < precision-choose(s.verb == 0, 1, 0) {
		digits, exponent = strconv.FormatFloat(f, 'f', precision-1-e, 64), ""
	}
	if !s.alternate && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if s.verb == 0 && exponent == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}

// group separates thousands, also among the zeros that fill width.
func (s spec) group(digits string, width int) string {
	if s.grouping == "" {
		return digits
	}
	every, tail := 4, ""
	if strings.IndexByte("boxX", s.verb) < 0 {
		every, tail = 3, strings.TrimLeft(digits, "0123456789")
	}
	whole := digits[:len(digits)-len(tail)]
	if room := width - len(tail); s.fill == "0" && s.align == '=' && room > 0 {
		whole = pad(whole, room-(room-1)/(every+1), "0", '>')
	}
	var b strings.Builder
	for i := range len(whole) {
		if i > 0 && (len(whole)-i)%every == 0 {
			b.WriteString(s.grouping)
		}
		b.WriteByte(whole[i])
	}
	return b.String() + tail
}

// formatValue is Python's format(v, layout).
func formatValue(v any, layout string) string {
	if layout == "" {
		return str(v)
	}
	if is[time.Time](v) || is[value.Date](v) {
		return strftime(asTime(v), layout)
	}
	m := braceSpec.FindStringSubmatch(layout)
	if m == nil {
		failf("invalid format specifier")
	}
	s := spec{
		fill: cmp.Or(m[1], m[5], " "), align: (m[2] + "\x00")[0], sign: m[3], alternate: m[4] != "",
		width: size(m[6]), grouping: m[7], precision: choose(m[8] == "", -1, size(m[8])), verb: (m[9] + "\x00")[0],
	}
	if isNumber(v) {
		s.align = choose(s.align == 0 && m[5] != "", '=', s.align)
		return s.number(v)
	}
	if !is[string](v) || s.verb != 0 && s.verb != 's' {
		failf("the format %s does not suit a value of type '%s'", repr(layout), typeName(defined(v)))
	}
	return s.text(str(v))
}

// A formatter is one call of str.format.
type formatter struct {
	*call
	keywords *dict
	next     int
}

func braceFormat(c *call, keywords *dict) string {
	f := formatter{call: c, keywords: keywords}
	return f.expand(str(c.self), 0)
}

func (f *formatter) expand(format string, depth int) string {
	var b strings.Builder
	for i := strings.IndexAny(format, "{}"); i >= 0; i = strings.IndexAny(format, "{}") {
		b.WriteString(format[:i])
		if format = format[i:]; len(format) > 1 && format[1] == format[0] {
			b.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := closingBrace(format)
		if end < 0 || depth > 1 {
			failf("single or too deeply nested '%c' in format string", format[0])
		}
		b.WriteString(f.field(format[1:end], depth))
		checkText(b.Len())
		format = format[end+1:]
	}
	return b.String() + format
}

func closingBrace(s string) int {
	open := 0
	for i := range len(s) {
		switch s[i] {
		case '{':
			open++
		case '}':
			if open--; open <= 0 {
				return choose(open == 0, i, -1)
			}
		}
	}
	return -1
}

func (f *formatter) field(field string, depth int) string {
	m := braceField.FindStringSubmatch(field)
	if m == nil {
		failf("invalid field in format string")
	}
	v := f.argument(m[1])
	for _, access := range braceAccess.FindAllStringSubmatch(m[2], -1) {
		v = f.getItem(v, indexOrName(access[1]+access[2]))
	}
	if m[3] != "" {
		v = convert(v, m[3][0])
	}
	text := formatValue(v, f.expand(m[4], depth+1))
	if f.isMarkup(f.self) && !f.isMarkup(v) && depth == 0 {
		return escapeHTML(text)
	}
	return text
}

func indexOrName(s string) any {
	if n, err := strconv.ParseUint(s, 10, 31); err == nil {
		return int(n)
	}
	return s
}

func (f *formatter) argument(name string) any {
	key := indexOrName(name)
	if name == "" {
		key, f.next = f.next, f.next+1
	}
	v, ok := item(choose[any](is[int](key), tuple(f.args), f.keywords), key)
	if !ok {
		failf("the format string needs the argument %s", repr(key))
	}
	return v
}
