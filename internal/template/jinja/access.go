package jinja

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/value"
)

// getAttr is v.name: an attribute if there is one, and otherwise an item.
func (s *session) getAttr(v any, name string, key any) any {
	if found, ok := s.attribute(v, name); ok {
		return found
	}
	if found, ok := item(v, key); ok {
		return found
	}
	return s.missing(v, key)
}

// getItem is v[key]: an item if there is one, and otherwise an attribute.
func (s *session) getItem(v, key any) any {
	if is[*undefined](v) {
		return v
	}
	if found, ok := s.item(v, defined(key)); ok {
		return found
	}
	if name, isName := key.(string); isName {
		if found, ok := s.attribute(v, name); ok {
			return found
		}
	}
	return s.missing(v, key)
}

func (s *session) missing(v, key any) any {
	if is[*undefined](v) {
		return v
	}
	if needsWrap(key) { // printing it may fail, so cannot wait until the error is read
		return s.undefinedf(noAttribute, typeName(v), repr(key))
	}
	return &undefined{at: s.at, owner: typeName(v), key: key}
}

func (s *session) attribute(v any, name string) (any, bool) {
	if method := s.lib.methodsOf(v)[name]; method != nil {
		return &boundMethod{method, v}, true
	}
	switch x := v.(type) {
	case object:
		return x.attr(name)
	case time.Time, value.Date:
		return timeAttr(v, name)
	case tuple: // groupby's pairs have named parts
		if len(x) == 2 && is[*list](x[1]) && (name == "grouper" || name == "list") {
			return choose(name == "grouper", x[0], x[1]), true
		}
		if i := slices.Index(timeTupleNames, name); i >= 0 && len(x) == len(timeTupleNames) {
			return x[i], true
		}
	}
	return nil, false
}

func item(v, key any) (any, bool) {
	if d, ok := v.(*dict); ok {
		if isMutable(key) {
			return nil, false
		}
		return d.get(key)
	}
	if !is[int](key) && !is[bool](key) || is[object](v) {
		return nil, false
	}
	n, _ := tryLength(v)
	i := asInt(key)
	if i < 0 {
		i += n
	}
	if i < 0 || i >= n {
		return nil, false
	}
	return element(v, i), true
}

// element returns member i, which must exist, of a sequence.
func element(v any, i int) any {
	switch x := v.(type) {
	case *list:
		return x.at(i)
	case rangeValue:
		return x.at(i)
	case string:
		return substring(x, i, i+1)
	case []byte:
		return int(x[i])
	}
	return items(v)[i]
}

// substring slices s by characters.
func substring(s string, start, stop int) string {
	s = s[byteOffset(s, start):]
	return s[:byteOffset(s, stop-start)]
}

func byteOffset(s string, characters int) int {
	for offset := range s {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(s)
}

// sliceIndexes returns the indexes that [start:stop:step] picks among n.
func sliceIndexes(n int, start, stop, step any) rangeValue {
	r := rangeValue{step: sliceBound(step, 1)}
	if r.step == 0 {
		failf("slice step cannot be zero")
	}
	low, high := choose(r.step > 0, 0, -1), choose(r.step > 0, n, n-1)
	clamp := func(bound any, fallback int) int {
		i := sliceBound(bound, fallback)
		if bound != nil && i < 0 {
			i += n
		}
		return min(max(i, low), high)
	}
	r.start, r.stop = clamp(start, choose(r.step > 0, low, high)), clamp(stop, choose(r.step > 0, high, low))
	return r
}

func sliceBound(v any, fallback int) int {
	switch x := v.(type) {
	case nil:
		return fallback
	case *big.Int:
		return x.Sign() * math.MaxInt
	}
	return asInt(v)
}

func slice(v, start, stop, step any) any {
	if is[*undefined](v) {
		return v
	}
	if !isSequence(v) && !is[string](v) && !is[[]byte](v) {
		failf("'%s' object cannot be sliced", typeName(v))
	}
	r := sliceIndexes(length(v), start, stop, step)
	switch x := v.(type) {
	case string:
		if r.step == 1 {
			return substring(x, r.start, r.stop)
		}
		if length(x) == len(x) {
			return string(pick([]byte(x), r))
		}
		return strings.Join(pick(characters(x), r), "")
	case []byte:
		return pick(x, r)
	case rangeValue:
		return rangeValue{x.start + r.start*x.step, x.start + r.stop*x.step, x.step * min(max(r.step, -maxItems), maxItems)}
	case *list:
		if x.names != nil {
			x.all()
		}
		// Only a variable's storage is shared: a small part would keep all of any other in memory.
		if r.step == 1 && x.stored && x.read == nil {
			part := &list{items: x.items[r.start:max(r.start, r.stop)], lazy: x.lazy}
			part.checked = 0
			return part
		}
	}
	return sameKind(v, pick(items(v), r))
}

func pick[T any](from []T, r rangeValue) []T {
	picked := make([]T, r.len())
	for i := range picked {
		picked[i] = from[r.start+i*r.step]
	}
	return picked
}
