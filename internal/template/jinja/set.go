package jinja

import (
	"hash/maphash"
	"math"
	"slices"

	"github.com/drover/drover/internal/value"
)

// A set holds distinct values, hashable or not.
type set struct {
	keys    value.Dict
	buckets map[uint64][]any // containers, by a digest that equal ones share
}

func newSet(members []any) *set {
	s := &set{}
	for _, v := range members {
		s.add(v)
	}
	return s
}

func (s *set) has(v any) bool {
	if !isContainer(defined(v)) {
		_, ok := s.keys.Get(v)
		return ok
	}
	return slices.ContainsFunc(s.buckets[new(walk).digest(v)], func(other any) bool { return equal(v, other) })
}

// add reports whether v was new.
func (s *set) add(v any) bool {
	switch {
	case s.has(v):
		return false
	case !isContainer(v):
		s.keys.Set(v, nil)
		return true
	case s.buckets == nil:
		s.buckets = map[uint64][]any{}
	}
	key := new(walk).digest(v)
	s.buckets[key] = append(s.buckets[key], v)
	return true
}

var digestSeed = maphash.MakeSeed()

// digest mixes the strings and numbers in v, so that equal values get one number.
func (w *walk) digest(v any) (sum uint64) {
	switch x := v.(type) {
	case string:
		return maphash.String(digestSeed, x[:min(len(x), 1024)])
	case int, bool, float64:
		if f := asFloat(v); math.Abs(f) < 1<<53 { // beyond that it may equal a *big.Int
			return maphash.Comparable(digestSeed, f)
		}
	case *dict:
		w.down(length(x))
		defer w.up()
		for key, member := range x.all().All() {
			sum += maphash.Comparable(digestSeed, [2]uint64{w.digest(key), w.digest(member)})
		}
	case *list, tuple:
		w.down(length(x))
		defer w.up()
		for _, member := range items(x) {
			sum = maphash.Comparable(digestSeed, [2]uint64{sum, w.digest(member)})
		}
	}
	return sum
}
