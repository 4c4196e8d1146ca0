package jinja

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/drover/drover/internal/value"
)

// Str is Python's str of a canonical value.
func Str(v any) string {
	if v = inert(v); isContainer(v) {
		return Repr(v)
	}
	return str(v)
}

// Repr is Python's repr of a canonical value.
func Repr(v any) string {
	w := walk{trusted: true}
	return string(w.appendRepr(nil, inert(v)))
}

func str(v any) string {
	switch x := v.(type) {
	case string:
		return x
	case int:
		return strconv.Itoa(x)
	case time.Time:
		return isoFormat(x, " ")
	case value.Date:
		return x.String()
	case duration:
		return x.String()
	case nothing:
		return ""
	case *module:
		return printed(x.out.result())
	}
	return repr(v)
}

func repr(v any) string {
	var w walk
	return string(w.appendRepr(nil, v))
}

func (w *walk) appendRepr(b []byte, v any) []byte {
	w.checkText(len(b))
	switch x := defined(v).(type) {
	case string:
		return w.appendQuoted(b, x, false)
	case []byte:
		return w.appendQuoted(append(b, 'b'), string(x), true)
	case int:
		return strconv.AppendInt(b, int64(x), 10)
	case *list:
		return append(w.appendItems(append(b, '['), x.all()), ']')
	case tuple:
		if b = w.appendItems(append(b, '('), x); len(x) == 1 {
			b = append(b, ',')
		}
		return append(b, ')')
	case *dict:
		return append(w.appendEntries(append(b, '{'), x.all()), '}')
	case *namespace:
		return append(w.appendEntries(append(b, "<Namespace {"...), x.attrs), "}>"...)
	}
	return append(b, scalarRepr(v)...)
}

func scalarRepr(v any) string {
	switch x := v.(type) {
	case nil:
		return "None"
	case bool:
		return choose(x, "True", "False")
	case float64:
		return floatRepr(x)
	case *big.Int:
		return x.String()
	case rangeValue:
		return fmt.Sprintf("range(%d, %d%s)", x.start, x.stop, choose(x.step == 1, "", ", "+str(x.step)))
	case time.Time:
		return timeRepr(x)
	case value.Date:
		return x.Format("datetime.date(2006, 1, 2)")
	case duration:
		return x.repr()
	case value.Omit:
		return "<<Omit>>"
	case nothing:
		return "Undefined"
	case object:
		return "<" + x.typeName() + ">"
	}
	return fmt.Sprint(v)
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func (w *walk) appendItems(b []byte, items []any) []byte {
	w.down(len(items))
	defer w.up()
	for i, v := range items {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = w.appendRepr(b, v)
	}
	return b
}

func (w *walk) appendEntries(b []byte, d *value.Dict) []byte {
	w.down(d.Len())
	defer w.up()
	separator := ""
	for k, v := range d.All() {
		b = w.appendRepr(append(b, separator...), k)
		b = w.appendRepr(append(b, ": "...), v)
		separator = ", "
	}
	return b
}

func floatRepr(f float64) string {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 0):
		return choose(f > 0, "inf", "-inf")
	case abs >= 1e16 || abs < 1e-4 && abs != 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func (w *walk) appendQuoted(b []byte, s string, asBytes bool) []byte {
	quote := choose(strings.Contains(s, "'") && !strings.Contains(s, `"`), '"', '\'')
	b = append(b, byte(quote))
	for s != "" {
		r, n := rune(s[0]), 1
		if !asBytes {
			r, n = decodeRune(s)
		}
		switch i := strings.IndexRune("\t\n\r", r); {
		case r == quote || r == '\\':
			b = append(b, '\\', byte(r))
		case i >= 0:
			b = append(b, '\\', "tnr"[i])
		case unicode.IsPrint(r) && (r < utf8.RuneSelf || !asBytes):
			b = append(b, s[:n]...)
		default:
			b = appendEscape(b, r, "x")
		}
		s = s[n:]
		w.checkText(len(b))
	}
	return append(b, byte(quote))
}

// appendEscape writes r as \x, \u or \U, with digits in the case of verb.
func appendEscape(b []byte, r rune, verb string) []byte {
	format := choose(r <= 0xff, `\x%02`, choose(r <= 0xffff, `\u%04`, `\U%08`))
	return fmt.Appendf(b, format+verb, r)
}

// decodeRune reads a byte that is not UTF-8 as a lone surrogate, as Python does.
func decodeRune(s string) (rune, int) {
	r, n := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && n == 1 {
		return 0xDC00 + rune(s[0]), 1
	}
	return r, n
}

// text is str, except that bytes are taken to be text already.
func text(v any) string {
	if b, ok := v.([]byte); ok {
		return string(b)
	}
	return str(v)
}

func repeat(s string, n int) string {
	checkText(times(len(s), n))
	return strings.Repeat(s, max(n, 0))
}

func join(parts []string, separator string) string {
	size := times(len(separator), len(parts))
	for _, p := range parts {
		size += len(p)
		checkText(size)
	}
	if len(parts) == 1 {
		return strings.Clone(parts[0]) // the result is never a !vault value
	}
	return strings.Join(parts, separator)
}

// texts returns each of members as text for join, and stops as soon as they are too long together.
func texts(members []any, text func(any) string) []string {
	size := 0
	return mapSlice(members, func(v any) string {
		s := text(v)
		size += len(s)
		checkText(size)
		return s
	})
}

func replace(s, old, with string, count int) string {
	n := strings.Count(s, old)
	checkText(times(choose(count < 0, n, min(n, count)), len(with)-len(old)))
	return strings.Replace(s, old, with, count)
}
