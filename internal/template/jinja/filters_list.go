package jinja

import (
	"math"
	"math/big"
	"slices"

	"github.com/drover/drover/internal/template/jinja/pyrand"
	"github.com/drover/drover/internal/value"
)

func listFilters() table {
	return table{
		"first": end("first", 0), "last": end("last", -1),
		"reverse": onValue(func(v any) any {
			if is[string](v) {
				return slice(v, nil, nil, -1)
			}
			return newList(reversed(items(v)))
		}),
		"flatten": def("levels? skip_nulls?", func(c *call) any {
			return newList(flattened(nil, items(c.self), c.int("levels", math.MaxInt), c.flag("skip_nulls", true), &walk{}))
		}),
		"batch": def("linecount fill_with?", batch),
		"slice": def("slices fill_with?", columns),

		"union":      union(),
		"intersect":  setOperation(func(inA, inB bool) bool { return inA && inB }, (*intSet).intersection),
		"difference": setOperation(func(inA, inB bool) bool { return inA && !inB }, (*intSet).difference),

		"symmetric_difference": setOperation(func(inA, inB bool) bool { return inA != inB }, (*intSet).symmetricDifference),

		"zip":          def("* strict?", zip),
		"zip_longest":  def("* fillvalue?", func(c *call) any { return rows(c, slices.Max) }),
		"product":      def("* repeat?", product),
		"permutations": def("r?", func(c *call) any { return arrangements(c, true) }),
		"combinations": def("r", func(c *call) any { return arrangements(c, false) }),

		"random":  def("start? step? seed?", random),
		"shuffle": def("seed?", shuffle),
	}
}

func end(which string, index int) *builtin {
	return tolerant("", func(c *call) any {
		members := c.self
		if d, ok := members.(*dict); ok {
			members = endKey(d, index)
		}
		if !isSequence(members) && !is[string](members) {
			members = tuple(items(members))
		}
		if v, ok := c.item(members, index); ok {
			return v
		}
		return c.undefinedf("No %s item, sequence was empty.", which)
	})
}

// endKey returns keys of d among which that at index, 0 or -1, is the same as among all.
func endKey(d *dict, index int) tuple {
	entries, ok := d.entries.(*value.Dict)
	if !ok || d.changes != nil || entries.Len() == 0 {
		return d.keys()
	}
	if index == 0 {
		for key := range entries.All() {
			return tuple{key}
		}
	}
	return tuple{entries.LastKey()}
}

// flattened appends members to out, opening lists down to levels deep.
func flattened(out, members []any, levels int, skipNulls bool, w *walk) []any {
	w.down(len(members))
	defer w.up()
	for _, v := range members {
		switch {
		case skipNulls && (defined(v) == nil || equal(v, "None") || equal(v, "null")):
		case isSequence(v) && levels > 0:
			out = flattened(out, items(v), levels-1, skipNulls, w)
		default:
			out = append(out, v)
		}
	}
	checkItems(len(out))
	return out
}

func (c *call) count(name string) int {
	n := asInt(c.arg(name))
	if n < 1 {
		failf("%s must be at least 1", name)
	}
	checkItems(n)
	return n
}

// filled returns a list of members, made up to size with the argument fill_with if there is one.
func (c *call) filled(members []any, size int) any {
	members = slices.Clone(members)
	for fill := c.arg("fill_with"); fill != nil && len(members) < size; {
		members = append(members, fill)
	}
	return newList(members)
}

func batch(c *call) any {
	size := c.count("linecount")
	c.reserve(times(len(items(c.self))/size, containerSize))
	return newList(mapSlice(slices.Collect(slices.Chunk(items(c.self), size)), func(row []any) any { return c.filled(row, size) }))
}

func columns(c *call) any {
	rest, all := items(c.self), make([]any, c.count("slices"))
	c.reserve(times(len(all), containerSize))
	size, longer := len(rest)/len(all), len(rest)%len(all)
	for i := range all {
		n := size + choose(i < longer, 1, 0)
		all[i], rest = c.filled(rest[:n], size+1), rest[n:]
	}
	return newList(all)
}

// setOperation keeps the order in which members first appear. Ansible has that of
// a Python set, which for strings changes from run to run but for integers does not.
func setOperation(keep func(inA, inB bool) bool, ofIntegers func(a, b *intSet) *intSet) *builtin {
	return def("b", func(c *call) any {
		a, b := items(c.self), items(c.arg("b"))
		if len(keeping(a, is[int])) == len(a) && len(keeping(b, is[int])) == len(b) {
			return newList(ofIntegers(newIntSet(a...), newIntSet(b...)).members())
		}
		inA, inB, seen := newSet(a), newSet(b), &set{}
		return newList(keeping(slices.Concat(a, b), func(v any) bool { return keep(inA.has(v), inB.has(v)) && seen.add(v) }))
	})
}

// operands returns the members of the subject and of each positional argument.
func (c *call) operands() [][]any {
	return mapSlice(append([]any{c.self}, c.args...), func(v any) []any {
		members := items(v)
		if !is[*list](v) {
			c.made(tuple(members))
		}
		return members
	})
}

// reserveRows makes room for a list of n tuples, and pays for them.
func (c *call) reserveRows(n, width int) {
	c.reserve(times(n, (3+width)*slotSize))
	c.spend(times(n, width+1) / itemsPerStep)
}

func zip(c *call) any {
	return rows(c, func(lengths []int) int {
		if c.flag("strict", false) && slices.Min(lengths) != slices.Max(lengths) {
			failf("the lists differ in length")
		}
		return slices.Min(lengths)
	})
}

func rows(c *call, count func(lengths []int) int) any {
	lists := c.operands()
	all := make([]any, count(mapSlice(lists, func(l []any) int { return len(l) })))
	c.reserveRows(len(all), len(lists))
	for i := range all {
		all[i] = tuple(mapSlice(lists, func(l []any) any {
			if i < len(l) {
				return l[i]
			}
			return c.arg("fillvalue")
		}))
	}
	return newList(all)
}

func product(c *call) any {
	lists, rounds := c.operands(), c.int("repeat", 1)
	checkItems(times(len(lists), rounds))
	all := []any{tuple{}}
	for width, members := range slices.Repeat(lists, max(rounds, 0)) {
		checkItems(times(len(all), len(members)))
		c.reserveRows(len(all)*len(members), width+1)
		var longer []any
		for _, row := range all {
			for _, v := range members {
				longer = append(longer, append(slices.Clip(row.(tuple)), v))
			}
		}
		all = longer
	}
	return newList(all)
}

func arrangements(c *call, ordered bool) any {
	members := items(c.self)
	r := c.int("r", len(members))
	if r < 0 || r > maxValueDepth {
		failf("r must be between 0 and %d", maxValueDepth)
	}
	count := arrangementCount(len(members), r, ordered)
	checkItems(count)
	c.reserveRows(count, r)
	var all []any
	var extend func(row tuple, rest []any)
	extend = func(row tuple, rest []any) {
		if c.spend(1 + len(row)>>2); len(row) == r {
			all = append(all, row)
			return
		}
		for i := 0; i < len(rest) && len(row)+len(rest) >= r; i++ {
			remaining := rest[i+1:]
			if ordered && len(row)+1 < r {
				remaining = slices.Concat(rest[:i], remaining)
			}
			extend(append(slices.Clip(row), rest[i]), remaining)
		}
	}
	extend(tuple{}, members)
	return newList(all)
}

func (c *call) generator(seed any) *pyrand.Rand {
	switch {
	case seed == nil:
		c.noteImpure()
		return pyrand.New()
	case isInteger(seed):
		return pyrand.FromInt(asBig(seed))
	case is[float64](seed) && math.Mod(asFloat(seed), 1) == 0:
		return c.generator(truncate(asFloat(seed)))
	case !is[string](seed) && !is[[]byte](seed):
		wrongType(seed, "a string or whole number as the seed")
	}
	return pyrand.FromText(text(seed))
}

func random(c *call) any {
	start, step := c.argOr("start", 0), c.argOr("step", 0)
	r := c.generator(c.arg("seed"))
	if isInteger(c.self) {
		start, step = choose(truthy(start), start, 0), choose(truthy(step), step, 1)
		count := asBig(unary("-", arithmetic("//", arithmetic("-", start, c.self), step)))
		if count.Sign() <= 0 {
			failf("the range to choose from is empty")
		}
		return arithmetic("+", start, arithmetic("*", step, shrink(r.Below(count))))
	}
	if truthy(start) || truthy(step) {
		failf("start and step can only be used with integer values")
	}
	if is[*dict](c.self) || length(c.self) == 0 {
		failf("there must be a list with something to choose from")
	}
	return element(c.self, r.IntN(length(c.self)))
}

func shuffle(c *call) any {
	members, ok := tryItems(c.self)
	if !ok {
		return c.self
	}
	members = slices.Clone(members)
	r := c.generator(choose(truthy(c.arg("seed")), c.arg("seed"), nil))
	for i := len(members) - 1; i > 0; i-- {
		j := r.IntN(i + 1)
		members[i], members[j] = members[j], members[i]
	}
	return newList(members)
}

// arrangementCount returns n!/(n-r)!, over r! if order does not matter, or a number beyond every limit.
func arrangementCount(n, r int, ordered bool) int {
	if r > n {
		return 0
	}
	if !ordered {
		r = min(r, n-r)
	}
	if r > 64 {
		return maxText
	}
	count := new(big.Int).MulRange(int64(n-r+1), int64(n))
	if !ordered {
		count.Binomial(int64(n), int64(r))
	}
	return choose(count.BitLen() > 26, maxText, int(count.Int64()))
}
