package value

import (
	"runtime"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"
	"weak"
)

// A loop that adds to a list or a text, one task item at a time, must not copy it each time.
// So a long one lies on a shelf: an array with room around it. The first to add to either end takes
// the room there, and anyone else copies. No member is ever overwritten and no slice that is handed
// out has spare capacity, so the sharing cannot be seen.
//
// Lists and texts are plain slices and strings, which have nowhere to name their shelf. It is found by
// their address. The table keeps no array alive, and what it says of one never depends on who asks.
var shelves sync.Map // the address at which a value starts, to its *shelf

type shelf[T any] struct {
	array    weak.Pointer[T]
	capacity int
	origin   int // where its first value starts
	// atFront and atBack say at which ends the values on it have been added to.
	atFront, atBack bool

	mu      sync.Mutex
	taken   span
	starts  []uintptr     // its keys in shelves
	sizes   map[span]Size // of the sealed lists on it
	index   *listIndex    // nil until one of those is searched
	counted span          // the text on it whose characters were counted last
	count   int
}

// A span is a part of a shelf's array.
type span struct{ start, end int }

func addressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// shelfOf returns the shelf that members lie on, its array and their place. The shelf is nil if there is none.
func shelfOf[T any](members []T) (*shelf[T], []T, span) {
	address := addressOf(unsafe.SliceData(members))
	found, _ := shelves.Load(address)
	s, ok := found.(*shelf[T])
	if !ok {
		return nil, nil, span{}
	}
	first := s.array.Value()
	if first == nil {
		return nil, nil, span{} // The address has been used again.
	}
	start := int((address - addressOf(first)) / unsafe.Sizeof(*first))
	return s, unsafe.Slice(first, s.capacity), span{start, start + len(members)}
}

// shelve makes a shelf of an array on the heap, of which a part is taken.
func shelve[T any](array []T, taken span, atFront, atBack bool) *shelf[T] {
	s := &shelf[T]{array: weak.Make(&array[0]), capacity: len(array), origin: taken.start, atFront: atFront, atBack: atBack, taken: taken}
	s.enter(&array[taken.start])
	runtime.AddCleanup(&array[0], (*shelf[T]).forget, s)
	return s
}

func (s *shelf[T]) enter(start *T) {
	s.starts = append(s.starts, addressOf(start))
	shelves.Store(addressOf(start), s)
}

func (s *shelf[T]) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, start := range s.starts {
		shelves.CompareAndDelete(start, s)
	}
}

// take reports whether the room between inner and outer was free. It is then the caller's.
func (s *shelf[T]) take(array []T, inner, outer span) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	atFront := outer.start < inner.start
	atBack := outer.end > inner.end
	if atFront && (inner.start != s.taken.start || outer.start < 0) || atBack && (inner.end != s.taken.end || outer.end > len(array)) {
		return false
	}
	if atFront {
		s.taken.start = outer.start
		s.enter(&array[outer.start])
	}
	if atBack {
		s.taken.end = outer.end
	}
	return true
}

// widen returns middle, which is not empty, with so many more members before and after it, which the caller
// must fill in. It also returns where the result lies. copying is called first if middle has to be copied.
func widen[T any](middle []T, before, after int, copying func()) ([]T, *shelf[T], span) {
	s, array, inner := shelfOf(middle)
	outer := span{inner.start - before, inner.end + after}
	if s == nil || !s.take(array, inner, outer) {
		copying()
		size := before + len(middle) + after
		atFront := before > 0 || s != nil && s.atFront
		atBack := after > 0 || s != nil && s.atBack
		outer = span{roomFor(size, atFront), roomFor(size, atFront) + size}
		array = make([]T, outer.end+roomFor(size, atBack))
		copy(array[outer.start+before:], middle)
		s = shelve(array, outer, atFront, atBack)
	}
	return array[outer.start:outer.end:outer.end], s, outer
}

func roomFor(size int, wanted bool) int {
	if !wanted {
		return 0
	}
	return size / 8
}

// LongText is the length from which [JoinText] may do without copying a part. Copying less costs no more than finding the room.
const LongText = 1 << 10

// JoinText joins parts. It calls copying first, unless it only has to add the other parts to the longest.
func JoinText(parts []string, copying func()) string {
	var longest, before, size int
	for i, part := range parts {
		if len(part) > len(parts[longest]) {
			longest = i
			before = size
		}
		size += len(part)
	}
	middle := parts[longest]
	if len(middle) < LongText {
		copying()
		return strings.Join(parts, "")
	}
	whole, _, _ := widen(unsafe.Slice(unsafe.StringData(middle), len(middle)), before, size-before-len(middle), copying)
	at := 0
	for i, part := range parts {
		if i != longest {
			copy(whole[at:], part)
		}
		at += len(part)
	}
	return unsafe.String(&whole[0], len(whole))
}

// CountJoined returns the number of characters in a text that [JoinText] may add to, and false for any other.
// The time is that for what has been added since the last count.
func CountJoined(text string) (int, bool) {
	if len(text) < LongText {
		return 0, false
	}
	s, _, at := shelfOf(unsafe.Slice(unsafe.StringData(text), len(text)))
	if s == nil {
		return 0, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	start, end := s.counted.start-at.start, s.counted.end-at.start
	between := func(i int) bool { return i == 0 || i == len(text) || i > 0 && i < len(text) && utf8.RuneStart(text[i]) }
	if between(start) && between(end) {
		s.count += utf8.RuneCountInString(text[:start]) + utf8.RuneCountInString(text[end:])
	} else {
		s.count = utf8.RuneCountInString(text)
	}
	s.counted = at
	return s.count, true
}
