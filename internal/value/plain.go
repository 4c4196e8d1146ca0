package value

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"
)

// Plain returns a deep copy of a canonical value made only of the types that
// encoding/json produces, int and *big.Int. It can always be encoded as JSON.
func Plain(v any) any { return plain(v, false) }

// PlainOrMissing is [Plain] that leaves each [Missing] in place, where it fails what decodes it.
func PlainOrMissing(v any) any { return plain(v, true) }

func plain(v any, keepMissing bool) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = plain(item, keepMissing)
		}
		return list
	case *Names:
		return Plain(v.Items())
	case Mapping:
		m := make(map[string]any, v.Len())
		for k, member := range v.All() {
			m[KeyText(k)] = plain(member, keepMissing)
		}
		return m
	case nil, bool, int, string:
		return v
	case Missing:
		if keepMissing {
			return v
		}
	}
	return plainScalar(v)
}

func plainScalar(v any) any {
	switch v := v.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v)
		}
		return v
	case *big.Int:
		return new(big.Int).Set(v)
	case []byte:
		return string(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case Deferred:
		return v.Source()
	case Omit:
		return nil
	}
	return fmt.Sprint(v)
}

// KeyText returns a dictionary key as JSON would spell it.
func KeyText(key any) string {
	switch key := key.(type) {
	case string:
		return key
	case nil:
		return "null"
	}
	return fmt.Sprint(key)
}

// Map returns the entries of m in a new Go map, sharing the members.
func Map(m Mapping) map[string]any {
	out := make(map[string]any, m.Len())
	for k, v := range m.All() {
		out[KeyText(k)] = v
	}
	return out
}

// Lines splits text as Python's splitlines does, without a last empty line.
func Lines(text string) []any {
	lines := []any{}
	for text != "" {
		end, next := LineEnd(text)
		lines = append(lines, text[:end])
		text = text[next:]
	}
	return lines
}

// LineEnd returns where, by Python's rules, the first line of text ends and the next begins.
func LineEnd(text string) (end, next int) {
	end = strings.IndexFunc(text, endsLine)
	switch {
	case end < 0:
		return len(text), len(text)
	case strings.HasPrefix(text[end:], "\r\n"):
		return end, end + 2
	}
	_, width := utf8.DecodeRuneInString(text[end:])
	return end, end + width
}

func endsLine(r rune) bool {
	return '\n' <= r && r <= '\r' || '\x1c' <= r && r <= '\x1e' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}
