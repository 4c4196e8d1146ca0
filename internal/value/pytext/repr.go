// Package pytext writes canonical values as Python prints them, and reads Python's
// literals and its dialect of JSON. It evaluates nothing, so the text may come from anywhere.
package pytext

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/drover/drover/internal/value"
)

// Str is Python's str of a canonical value. A Deferred is shown as its source.
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case time.Time:
		return ISOFormat(v, " ")
	case value.Date:
		return v.String()
	case value.Deferred:
		return v.Source()
	}
	return Repr(v)
}

// Repr is Python's repr of a canonical value. A Deferred is shown as its source.
func Repr(v any) string { return string(appendRepr(nil, v)) }

func appendRepr(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "None"...)
	case bool:
		if v {
			return append(b, "True"...)
		}
		return append(b, "False"...)
	case float64:
		return append(b, Float(v)...)
	case string:
		return AppendQuoted(b, v, false, math.MaxInt)
	case []byte:
		return AppendQuoted(append(b, 'b'), string(v), true, math.MaxInt)
	case time.Time:
		return append(b, timeRepr(v)...)
	case value.Date:
		return v.AppendFormat(b, "datetime.date(2006, 1, 2)")
	case value.Omit:
		return append(b, "<<Omit>>"...)
	case []any:
		return appendList(b, v)
	case *value.Names:
		return appendList(b, v.Items())
	case value.Deferred:
		return appendRepr(b, v.Source())
	case value.Mapping:
		return appendMapping(b, v)
	}
	return fmt.Append(b, v)
}

func appendList(b []byte, items []any) []byte {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = appendRepr(b, item)
	}
	return append(b, ']')
}

func appendMapping(b []byte, m value.Mapping) []byte {
	b = append(b, '{')
	separator := ""
	for key, member := range m.All() {
		b = appendRepr(append(b, separator...), key)
		b = appendRepr(append(b, ": "...), member)
		separator = ", "
	}
	return append(b, '}')
}

// Float is Python's repr of a float.
func Float(f float64) string {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case abs >= 1e16 || abs < 1e-4 && abs != 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// AppendQuoted appends s as a Python string literal, or as one of bytes without
// its b. It stops short once b is longer than limit.
func AppendQuoted(b []byte, s string, asBytes bool, limit int) []byte {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	b = append(b, byte(quote))
	for s != "" && len(b) <= limit {
		r := rune(s[0])
		n := 1
		if !asBytes {
			r, n = DecodeRune(s)
		}
		switch i := strings.IndexRune("\t\n\r", r); {
		case r == quote || r == '\\':
			b = append(b, '\\', byte(r))
		case i >= 0:
			b = append(b, '\\', "tnr"[i])
		case unicode.IsPrint(r) && (r < utf8.RuneSelf || !asBytes):
			b = append(b, s[:n]...)
		default:
			b = AppendEscape(b, r)
		}
		s = s[n:]
	}
	return append(b, byte(quote))
}

// AppendEscape appends r as the shortest of \x, \u and \U.
func AppendEscape(b []byte, r rune) []byte {
	switch {
	case r <= 0xff:
		return fmt.Appendf(b, `\x%02x`, r)
	case r <= 0xffff:
		return fmt.Appendf(b, `\u%04x`, r)
	}
	return fmt.Appendf(b, `\U%08x`, r)
}

// DecodeRune reads a byte that is not UTF-8 as a lone surrogate, as Python does.
func DecodeRune(s string) (rune, int) {
	r, n := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && n == 1 {
		return 0xDC00 + rune(s[0]), 1
	}
	return r, n
}
