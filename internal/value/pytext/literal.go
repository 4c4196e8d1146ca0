package pytext

import (
	"math/big"
	"strings"
	"unicode"

	"github.com/drover/drover/internal/value"
)

// ParseLiteral reads a Python literal, such as ['a', 1], as a canonical value.
// A tuple becomes a list, and at the top it needs no brackets.
func ParseLiteral(s string) (any, bool) {
	r := literalReader{rest: s}
	v := r.tuple()
	r.skipSpace()
	if r.failed || r.rest != "" {
		return nil, false
	}
	return v, true
}

// A literalReader takes values off the front of rest.
type literalReader struct {
	rest   string
	depth  int
	failed bool // rest is then empty, which ends every loop
}

func (r *literalReader) fail() {
	r.failed = true
	r.rest = ""
}

func (r *literalReader) skipSpace() { r.rest = strings.TrimLeftFunc(r.rest, unicode.IsSpace) }

// at reports whether token comes next, after any space.
func (r *literalReader) at(token string) bool {
	r.skipSpace()
	return strings.HasPrefix(r.rest, token)
}

func (r *literalReader) accept(token string) bool {
	found := r.at(token)
	if found {
		r.rest = r.rest[len(token):]
	}
	return found
}

func (r *literalReader) expect(token string) {
	if !r.accept(token) {
		r.fail()
	}
}

// tuple reads one value, or several with commas between them and no brackets.
func (r *literalReader) tuple() any {
	first := r.value()
	if !r.at(",") {
		return first
	}
	items := []any{first}
	for r.accept(",") && !r.at(")") && r.rest != "" {
		items = append(items, r.value())
	}
	return items
}

// maxLiteralDepth is how many brackets Python's own parser lets a literal open.
const maxLiteralDepth = 200

func (r *literalReader) value() any {
	r.depth++
	defer func() { r.depth-- }()
	switch {
	case r.depth > maxLiteralDepth:
		r.fail()
		return nil
	case r.accept("None"):
		return nil
	case r.accept("True"):
		return true
	case r.accept("False"):
		return false
	case r.at("'"), r.at(`"`):
		return r.text()
	case r.accept("-"):
		return r.signed(-1)
	case r.accept("+"):
		return r.signed(1)
	case r.accept("("):
		return r.parenthesised()
	case r.accept("["):
		return r.list()
	case r.accept("{"):
		return r.dict()
	}
	number, n, err := ScanNumber(r.rest, true)
	r.rest = r.rest[n:]
	if err != nil {
		r.fail()
	}
	return number
}

// text reads strings that stand side by side, which Python joins.
func (r *literalReader) text() string {
	var joined strings.Builder
	for r.at("'") || r.at(`"`) {
		body, closed := QuotedBody(r.rest)
		text, err := Unescape(body)
		if !closed || err != nil {
			r.fail()
			break
		}
		joined.WriteString(text)
		r.rest = r.rest[len(body)+2:]
	}
	return joined.String()
}

func (r *literalReader) signed(sign int) any {
	if r.at("-") || r.at("+") {
		r.fail() // a literal has one sign at most
	}
	switch number := r.value().(type) {
	case float64:
		return float64(sign) * number
	case int:
		return value.Integer(new(big.Int).Mul(big.NewInt(int64(sign)), big.NewInt(int64(number))))
	case *big.Int:
		return value.Integer(new(big.Int).Mul(big.NewInt(int64(sign)), number))
	}
	r.fail()
	return nil
}

func (r *literalReader) parenthesised() any {
	if r.accept(")") {
		return []any{}
	}
	v := r.tuple()
	r.expect(")")
	return v
}

func (r *literalReader) list() []any {
	items := []any{}
	r.members("]", func() { items = append(items, r.value()) })
	return items
}

func (r *literalReader) dict() *value.Dict {
	d := value.NewDict()
	r.members("}", func() {
		key := r.value()
		switch key.(type) {
		case []any, *value.Dict:
			r.fail()
			return
		}
		r.expect(":")
		d.Set(key, r.value())
	})
	return d
}

// members calls read for each member up to end. A comma may follow the last.
func (r *literalReader) members(end string, read func()) {
	for !r.accept(end) {
		read()
		if !r.accept(",") {
			r.expect(end)
			return
		}
	}
}
