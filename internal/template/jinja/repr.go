package jinja

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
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
		return pytext.ISOFormat(x, " ")
	case value.Date:
		return x.String()
	case duration:
		return x.String()
	case nothing:
		return ""
	case *module:
		return printed(x.out.first) + x.out.String()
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
	case rangeValue:
		return fmt.Sprintf("range(%d, %d%s)", x.start, x.stop, choose(x.step == 1, "", ", "+str(x.step)))
	case duration:
		return x.repr()
	case nothing:
		return "Undefined"
	case object:
		return "<" + x.typeName() + ">"
	}
	return pytext.Repr(v)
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

func (w *walk) appendQuoted(b []byte, s string, asBytes bool) []byte {
	b = pytext.AppendQuoted(b, s, asBytes, choose(w.trusted, math.MaxInt, maxText))
	w.checkText(len(b))
	return b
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
