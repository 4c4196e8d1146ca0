package jinja

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// Truthy is Python's bool of a canonical value.
func Truthy(v any) bool { return truthy(inert(v)) }

// Equal is Python's == of two canonical values.
func Equal(a, b any) bool {
	w := walk{trusted: true}
	return w.equal(inert(a), inert(b))
}

func truthy(v any) bool {
	switch x := v.(type) {
	case bool:
		return x
	case nil:
		return false
	case string:
		return x != ""
	case int:
		return x != 0
	case float64:
		return x != 0
	case duration:
		return x != 0
	}
	n, sized := tryLength(defined(v))
	return !sized || n > 0
}

func equal(a, b any) bool {
	var w walk
	return w.equal(a, b)
}

func (w *walk) equal(a, b any) bool {
	defined(a)
	defined(b)
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		return ok && x == y
	case int, bool, float64, *big.Int:
		return isNumber(b) && compareNumbers(a, b) == 0
	case *list:
		y, ok := b.(*list)
		return ok && x.len() == y.len() && w.equalItems(x.all(), y.all())
	case tuple:
		y, ok := b.(tuple)
		return ok && w.equalItems(x, y)
	case *dict:
		y, ok := b.(*dict)
		return ok && x.len() == y.len() && w.equalDicts(x, y)
	case []byte:
		y, ok := b.([]byte)
		return ok && bytes.Equal(x, y)
	case time.Time:
		y, ok := b.(time.Time)
		return ok && x.Equal(y) && pytext.IsNaive(x) == pytext.IsNaive(y)
	}
	return a == nil && b == nil || a != nil && reflect.ValueOf(a).Comparable() && a == b
}

func (w *walk) equalItems(a, b []any) bool {
	w.down(len(a))
	defer w.up()
	return slices.EqualFunc(a, b, w.equal)
}

func (w *walk) equalDicts(a, b *dict) bool {
	w.down(a.len())
	defer w.up()
	for k, x := range a.all().All() {
		if y, ok := b.get(k); !ok || !w.equal(x, y) {
			return false
		}
	}
	return true
}

// unordered is the result of comparing with NaN.
const unordered = 2

func compareNumbers(a, b any) int {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y)
		}
	}
	x, y := exactFloat(a), exactFloat(b)
	if x == nil || y == nil {
		return unordered
	}
	return x.Cmp(y)
}

// exactFloat returns a number with no rounding, or nil for NaN.
func exactFloat(v any) *big.Float {
	f, ok := v.(float64)
	switch {
	case !ok:
		return new(big.Float).SetInt(asBig(v))
	case math.IsNaN(f):
		return nil
	}
	return big.NewFloat(f)
}

// order returns -1, 0, 1 or unordered. op is for the error.
func (w *walk) order(op string, a, b any) int {
	switch {
	case isNumber(a) && isNumber(b):
		return compareNumbers(a, b)
	case is[string](a) && is[string](b):
		return strings.Compare(a.(string), b.(string))
	case is[*list](a) && is[*list](b), is[tuple](a) && is[tuple](b):
		return w.orderItems(op, items(a), items(b))
	case is[[]byte](a) && is[[]byte](b):
		return bytes.Compare(a.([]byte), b.([]byte))
	case is[time.Time](a) && is[time.Time](b), is[value.Date](a) && is[value.Date](b):
		checkComparable(asTime(a), asTime(b))
		return asTime(a).Compare(asTime(b))
	case is[duration](a) && is[duration](b):
		return cmp.Compare(a.(duration), b.(duration))
	}
	failf("'%s' not supported between instances of '%s' and '%s'", op, typeName(defined(a)), typeName(defined(b)))
	return unordered
}

func (w *walk) orderItems(op string, a, b []any) int {
	w.down(len(a))
	defer w.up()
	for i := range min(len(a), len(b)) {
		if !w.equal(a[i], b[i]) {
			return w.order(op, a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

func compare(op string, a, b any) bool { return new(walk).compare(op, a, b) }

// compare pays for the members that a comparison looks at.
func (s *session) compare(op string, a, b any) bool {
	var w walk
	holds := w.compare(op, a, b)
	steps := w.members / comparisonsPerStep
	if op == "in" || op == "not in" {
		steps = readingSteps(b)
	}
	if steps > 0 {
		s.spend(steps)
	}
	return holds
}

func (w *walk) compare(op string, a, b any) bool {
	switch op {
	case "==":
		return w.equal(a, b)
	case "!=":
		return !w.equal(a, b)
	case "in":
		return contains(b, a)
	case "not in":
		return !contains(b, a)
	}
	return satisfies(op, w.order(op, a, b))
}

// satisfies reports whether the result of an ordering agrees with op.
func satisfies(op string, order int) bool {
	switch order {
	case -1:
		return op == "<" || op == "<=" || op == "!="
	case 0:
		return op == "==" || op == "<=" || op == ">="
	case 1:
		return op == ">" || op == ">=" || op == "!="
	}
	return false
}

func contains(container, v any) bool {
	switch c := container.(type) {
	case string:
		s, ok := defined(v).(string)
		if !ok {
			failf("'in <string>' requires string as left operand, not %s", typeName(v))
		}
		return strings.Contains(c, s)
	case *dict:
		return c.has(v)
	case *list:
		return c.has(v)
	case rangeValue:
		if n, ok := v.(int); ok {
			i := (n - c.start) / c.step
			return i >= 0 && i < c.len() && c.at(i) == n
		}
	}
	all, ok := tryItems(container)
	if !ok {
		failf("argument of type '%s' is not a container or iterable", typeName(container))
	}
	return newList(all).index(v) >= 0
}

// index evaluates no member beyond the first that equals v.
func (l *list) index(v any) int {
	if name, ok := v.(string); ok && l.names != nil {
		return l.names.Index(name)
	}
	if l.added != nil || l.names != nil {
		l.all() // which evaluates nothing, since its members are resolved
	}
	for i, item := range l.items {
		if needsWrap(item) {
			item = l.at(i)
		}
		if equal(item, v) {
			return i
		}
	}
	return -1
}

func isMutable(v any) bool { return is[*list](v) || is[*dict](v) }

func isContainer(v any) bool { return isSequence(v) || is[*dict](v) }
