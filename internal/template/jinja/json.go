package jinja

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// ToJSON prints a canonical value as Python's json.dumps does, on one line if
// indent is not positive. What JSON has no form for is printed as a string.
func ToJSON(v any, indent int, sortKeys bool) string {
	e := jsonEncoder{walk: walk{trusted: true}, comma: ", ", colon: ": ", ascii: true, sortKeys: sortKeys}
	if indent > 0 {
		e.setIndent(indent)
	}
	e.encode(inert(v))
	return string(e.out)
}

type jsonEncoder struct {
	walk
	out                  []byte
	comma, colon, indent string
	multiline            bool
	ascii, sortKeys      bool
	finiteOnly, skipKeys bool
	refuses              func(any) bool // if not nil, finds the !vault values
	sortsValues          bool           // keys are sorted before they become strings, as in Jinja's own filter
}

func (e *jsonEncoder) setIndent(indent any) {
	if indent == nil {
		return
	}
	if e.multiline, e.comma = true, ","; is[string](indent) {
		e.indent = str(indent)
	} else {
		e.indent = repeat(" ", asInt(indent))
	}
}

func (e *jsonEncoder) write(s string) {
	e.checkText(len(e.out) + len(s))
	e.out = append(e.out, s...)
}

func (e *jsonEncoder) encode(v any) {
	switch x := defined(v).(type) {
	case nil, bool, int, float64, *big.Int:
		e.write(e.scalar(v))
	case string, []byte, value.Date:
		if e.refuses != nil && e.refuses(v) {
			failf("vault_to_text=false cannot keep a !vault value encrypted in JSON; use to_yaml")
		}
		e.quote(text(v))
	case time.Time:
		e.quote(pytext.ISOFormat(x, "T"))
	case *list, tuple, rangeValue:
		e.container("[", "]", items(v), e.encode)
	case *dict:
		e.container("{", "}", e.pairs(x), func(pair any) {
			e.quote(e.scalar(pair.(tuple)[0]))
			e.write(e.colon)
			e.encode(pair.(tuple)[1])
		})
	default:
		if !e.trusted {
			failf("Object of type %s is not JSON serializable", typeName(v))
		}
		e.quote(str(v))
	}
}

func (e *jsonEncoder) pairs(d *dict) []any {
	var pairs []any
	for _, pair := range d.pairs() {
		if key := pair.(tuple)[0]; e.trusted || key == nil || isNumber(key) || is[string](key) {
			pairs = append(pairs, pair)
		} else if !e.skipKeys {
			failf("keys must be str, int, float, bool or None, not %s", typeName(key))
		}
	}
	if !e.sortKeys {
		return pairs
	}
	return sortedBy(pairs, func(pair any) any {
		key := pair.(tuple)[0]
		return choose[any](e.sortsValues, key, e.scalar(key))
	}, false)
}

func (e *jsonEncoder) scalar(v any) string {
	switch x := v.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(x)
	case float64:
		if math.IsNaN(x) || math.IsInf(x, 0) {
			if e.finiteOnly {
				failf("out of range float values are not JSON compliant")
			}
			return choose(math.IsNaN(x), "NaN", choose(x > 0, "Infinity", "-Infinity"))
		}
	}
	return str(v)
}

func (e *jsonEncoder) container(open, end string, members []any, encode func(any)) {
	e.write(open)
	e.down(len(members))
	for i, v := range members {
		if i > 0 {
			e.write(e.comma)
		}
		e.newline()
		encode(v)
	}
	if e.up(); len(members) > 0 {
		e.newline()
	}
	e.write(end)
}

func (e *jsonEncoder) newline() {
	if e.multiline {
		e.write("\n")
		for range e.depth {
			e.write(e.indent)
		}
	}
}

func (e *jsonEncoder) quote(s string) {
	b := append(e.out, '"')
	for s != "" {
		r, n := pytext.DecodeRune(s)
		switch i := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case i >= 0:
			b = append(b, '\\', `"\bfnrt`[i])
		case r >= ' ' && (r < 0x7f || !e.ascii):
			b = append(b, s[:n]...)
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			b = fmt.Appendf(b, `\u%04x\u%04x`, high, low)
		default:
			b = fmt.Appendf(b, `\u%04x`, r)
		}
		s = s[n:]
		e.checkText(len(b))
	}
	e.out = append(b, '"')
}
