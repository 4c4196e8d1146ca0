package jinja

import (
	"context"
	"errors"
	"fmt"
	"math/big"
)

// The limits of one render. docs/templates.md lists them.
const (
	maxDepth      = 200        // variables, macros, includes and lookups inside one another
	maxSteps      = 20_000_000 // loop turns and calls, with large results counting for more
	maxMemory     = 256 << 20  // bytes of the values that are in use at one time, and of the result
	maxText       = 64 << 20   // bytes in one string
	maxItems      = 1 << 22    // members of one list
	maxIntBits    = 1 << 16    // size of one integer
	maxValueDepth = 1000       // lists and mappings inside one another
)

// What one step pays for. A step is a fraction of a microsecond.
const (
	bytesPerStep       = 64
	copiedBytesPerStep = 512 // where bytes are only moved, as by ~ and +
	itemsPerStep       = 4
	comparisonsPerStep = 32
	regexStepsPerStep  = 32
	stepsPerTemplate   = 3 // to start a variable's or an included one, beside the step of any call
	stepsPerFailure    = 10
	stepsPerFile       = 200 // to find and read a file, or to run a lookup that might
)

// errLimit marks a limit, which a lookup's errors='ignore' must not swallow.
var errLimit = errors.New("template limit reached")

func failLimit(format string, args ...any) { failf("%w: %s", errLimit, fmt.Sprintf(format, args...)) }

func checkText(n int) {
	if n > maxText {
		failLimit("text is longer than %d MiB", maxText>>20)
	}
}

func checkItems(n int) {
	if n > maxItems {
		failLimit("a list has more than %d items", maxItems)
	}
}

// times multiplies two sizes without overflow: the result is exact or beyond every limit.
func times(a, b int) int {
	if a > 0 && b > 0 && a > (2*maxMemory)/b {
		return 2 * maxMemory
	}
	return max(a, 0) * max(b, 0)
}

// A budget is what one render has used, together with the renders that its lookups start.
//
// Steps bound time, and only go up. Memory is bounded apart from them, since a
// loop that extends a string makes gigabytes and keeps little: once enough has
// been allocated, a census measures what can still be reached from held.
type budget struct {
	steps int

	// held has the frames that are running, and the values that their current
	// statements have made, which only Go's stack may know of.
	held      []any
	heldSpace [4]any
	// blocks are the long strings that were made. Any part of one keeps all of it in memory.
	blocks   []string
	live     int // bytes, at the last census
	fresh    int // bytes allocated since then
	censuses int

	rulers []ruler   // see rule
	markup markupSet // nil until there is some
	shared *shared   // nil until it is needed
	turn   turnState

	fetched      bool // a value.Fetched was read
	foreignCalls int  // that are under way, one within another

	trace    *trace            // of the innermost variable that is being worked out, or nil
	siblings map[*owner]*scope // see wrapBound
}

const (
	leastCensusInterval = 4 << 20 // bytes
	longText            = 256     // from this length a string is known by its address
	shortText           = 32      // up to this length it is not worth holding
)

// spend counts work, and looks for cancellation.
func (s *session) spend(steps int) {
	s.steps += steps
	if s.steps > maxSteps {
		failLimit("rendering takes more than %d steps", maxSteps)
	}
	if s.Ctx != nil && s.Ctx.Err() != nil {
		check(context.Cause(s.Ctx))
	}
}

// hold counts v as in use until the current statement or call ends.
func (b *budget) hold(v any) {
	switch v := v.(type) {
	case nil, bool, int, float64:
		return
	case string:
		if len(v) <= shortText {
			return
		}
	}
	b.held = append(b.held, v)
}

// release lets go of what was held above a height.
func (b *budget) release(height int) {
	for len(b.held) > height {
		b.held[len(b.held)-1] = nil
		b.held = b.held[:len(b.held)-1]
	}
}

// keepOnly returns v, which replaces the operands that were held above a height.
func (b *budget) keepOnly(height int, v any) any {
	b.release(height)
	b.hold(v)
	return v
}

// allocated notes memory that something held has just taken.
func (s *session) allocated(bytes int) {
	s.fresh += bytes
	if s.fresh > max(leastCensusInterval, s.live/4) {
		s.measure(0)
	}
}

// reserve makes sure that there is room for memory that is about to be taken.
func (s *session) reserve(bytes int) {
	if bytes > leastCensusInterval {
		s.measure(bytes)
	}
	s.fresh += bytes
}

// measure takes a census, and fails if that and more bytes pass the limit.
func (s *session) measure(more int) {
	s.rulers = nil // They may be all that keeps their texts.
	s.fresh = 0
	visits := s.takeCensus()
	if s.live+more > maxMemory {
		failLimit("the values in use take more than %d MiB", maxMemory>>20)
	}
	s.spend(visits / comparisonsPerStep)
	if s.live+more > largeRender {
		s.takeTurn()
	}
}

// made checks the size of a new value and pays for it.
// A container that is only handed on, as by dict.get, is not paid for again.
func (s *session) made(v any) any {
	switch x := v.(type) {
	case string:
		s.madeText(v, bytesPerStep)
	case []byte:
		s.pay(v, len(x)/bytesPerStep, len(x))
	case *big.Int:
		s.pay(v, x.BitLen()/8/bytesPerStep, x.BitLen()/8)
	case *list:
		if !x.raw && x.names == nil {
			checkItems(len(x.items))
			s.madeMembers(v, x.unpaid(len(x.items)))
		}
	case *dict:
		if !x.raw {
			s.madeMembers(v, x.unpaid(x.entries.Len()))
		}
	case tuple:
		checkItems(len(x))
		s.madeMembers(v, len(x))
	case object:
		s.pay(v, 0, containerSize)
	}
	return v
}

// copied is made for a value whose text was only moved, which is far quicker than working on each character.
func (s *session) copied(v any) any {
	if !is[string](v) {
		return s.made(v)
	}
	s.madeText(v, copiedBytesPerStep)
	return v
}

func (s *session) madeText(v any, perStep int) {
	text := v.(string)
	checkText(len(text))
	s.addBlock(text)
	s.pay(v, len(text)/perStep, len(text))
}

func (b *budget) addBlock(text string) {
	if len(text) >= longText {
		b.blocks = append(b.blocks, text)
	}
}

// madeMembers guesses that each of n members is a small value of its own. The next census corrects that.
func (s *session) madeMembers(container any, n int) {
	s.pay(container, n/itemsPerStep, containerSize+n*entrySize)
}

func (s *session) pay(v any, steps, bytes int) {
	s.hold(v)
	s.spend(steps)
	s.allocated(bytes)
}

// adopt is wrap for a canonical value that was made for this render, as by a
// parser or a lookup. Unlike that of a variable, its memory counts.
func (s *scope) adopt(raw any) any {
	own := &scope{session: s.session, vars: s.vars, adopted: true}
	v := own.wrap(raw)
	s.adoptSize(v, raw)
	return v
}

// adoptSize holds v, the wrapped form of raw, and pays for raw's top level.
func (s *session) adoptSize(v, raw any) {
	members, isList := raw.([]any)
	if !isList {
		members = []any{raw}
	}
	bytes := 0
	for _, member := range members {
		text, _ := member.(string)
		s.addBlock(text)
		bytes += entrySize + len(text)
	}
	s.pay(v, bytes/copiedBytesPerStep, bytes)
}
