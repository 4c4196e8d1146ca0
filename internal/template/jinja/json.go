package jinja

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/drover/drover/internal/value"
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
		e.quote(isoFormat(x, "T"))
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
		r, n := decodeRune(s)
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

// FromJSON reads JSON as Python does: keys keep their order, integers are
// exact, and NaN and Infinity are numbers. Errors quote none of the data.
func FromJSON(data []byte) (any, error) {
	if bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity")) {
		data = nonFinite.ReplaceAllFunc(data, func(token []byte) []byte {
			return choose(token[0] == '"', token, []byte(choose(token[0] == 'N', nanNumber, "1e999")))
		})
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	v, err := decodeJSON(d, 0)
	if err == nil {
		if _, end := d.Token(); !errors.Is(end, io.EOF) {
			err = errors.New("extra data after the value")
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if _, quotes := errors.AsType[*json.SyntaxError](err); quotes {
		err = errors.New("unexpected character")
	}
	if err != nil {
		return nil, fmt.Errorf("invalid JSON near byte %d: %w", d.InputOffset(), err)
	}
	return v, nil
}

// nonFinite finds Python's two words outside strings. nanNumber takes NaN through Go's decoder.
var nonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\bNaN\b|\bInfinity\b`)

const nanNumber = "-0.0E+999999"

func decodeJSON(d *json.Decoder, depth int) (any, error) {
	token, err := d.Token()
	switch t := token.(type) {
	case json.Number:
		return jsonNumber(string(t))
	case json.Delim:
		if depth >= maxValueDepth {
			return nil, fmt.Errorf("nested more than %d deep", maxValueDepth)
		}
		members := []any{}
		for d.More() {
			v, err := decodeJSON(d, depth+1)
			if err != nil {
				return nil, err
			}
			members = append(members, v)
		}
		if _, err = d.Token(); t == '{' {
			return value.NewDict(members...), err
		}
		return members, err
	}
	return token, err
}

func jsonNumber(s string) (any, error) {
	switch n, ok := parseInt(s, 10); {
	case ok:
		return n, nil
	case s == nanNumber:
		return math.NaN(), nil
	case !strings.ContainsAny(s, ".eE"):
		return nil, fmt.Errorf("an integer has more than %d digits", maxDigits)
	}
	f, _ := parseFloat(s)
	return f, nil
}
