package pyre

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits of one search or substitution. docs/templates.md lists them.
const (
	baseSteps    = 300_000_000
	stepsPerByte = 16      // of the text, and one more for each instruction
	maxChoices   = 1 << 23 // entries of the stack
	reportEvery  = 1 << 20 // steps
	bytesPerStep = 4       // passed over by a run
)

// A machine runs a program on one text by backtracking. It counts its steps, so
// whether a search is given up depends on the pattern and the text alone.
type machine struct {
	*program
	text      string
	registers []int32
	stack     []choice
	// fuel is the steps until the next report, and allowed those that remain after it.
	fuel, allowed int64
	meter         func(steps int)
	stopped       bool

	toEnd   bool // a match must reach the end of the text
	notUpTo int  // a match must not end here, which is where an empty one was just found
}

// A choice is a way that is still to be tried: the instruction at address goes on
// from pos, with extra as it left it. If address is negative, the register
// ^address gets back the value pos instead.
type choice struct{ address, pos, extra int32 }

func (m *machine) push(address, pos, extra int) {
	if len(m.stack) >= maxChoices {
		m.stopped = true
		return
	}
	m.stack = append(m.stack, choice{int32(address), int32(pos), int32(extra)})
}

// set changes a register until the machine goes back past this point.
func (m *machine) set(register, v int) {
	if old := int(m.registers[register]); old != v {
		m.push(^register, old, 0)
		m.registers[register] = int32(v)
	}
}

// refuel accounts for the steps since it was last called.
func (m *machine) refuel() {
	used := reportEvery - m.fuel
	m.fuel = reportEvery
	m.allowed -= used
	m.stopped = m.stopped || m.allowed < 0
	if m.meter != nil {
		m.meter(int(used))
	}
}

// search looks for a match that starts at from or, unless anchored, later. It leaves the match in the registers.
func (m *machine) search(from int, anchored bool) bool {
	for i := range m.registers {
		m.registers[i] = -1
	}
	m.stack = m.stack[:0]
	anchored = anchored || m.first.op == opAssert && m.first.place == textStart
	for start := from; ; start = m.after(start) {
		if !anchored {
			start = m.candidate(start)
		}
		if start < 0 {
			return false
		}
		if end := m.run(0, start); end >= 0 {
			m.registers[0] = int32(start)
			m.registers[1] = int32(end)
			return !m.stopped
		}
		if anchored || m.stopped || start == len(m.text) {
			return false
		}
	}
}

// candidate returns the first position from pos on at which a match could start, or -1.
func (m *machine) candidate(pos int) int {
	if m.starts == nil {
		return pos
	}
	skipped := 0
	if m.first.op == opText {
		skipped = strings.Index(m.text[pos:], m.first.text)
	} else {
		// Every byte beyond ASCII is marked or none is, so this stops at the start of a character.
		for pos+skipped < len(m.text) && !m.starts[m.text[pos+skipped]] {
			skipped++
		}
	}
	if skipped < 0 || pos+skipped == len(m.text) {
		return -1
	}
	return pos + skipped
}

// after returns where to try next when nothing matches at start. If the pattern
// begins like .* then every later start within that run has been tried with it.
func (m *machine) after(start int) int {
	if m.first.op == opRun && m.first.most == unbounded && !m.remembers {
		if end, _ := m.span(m.first.set, start, unbounded); end > start {
			return end
		}
	}
	_, width := charAt(m.text, start)
	return start + width
}

// run executes from an address to an opMatch or opReturn, and returns the position
// there. If there is no way, it returns -1 and leaves the stack as it found it.
func (m *machine) run(address, pos int) int {
	base := len(m.stack)
	for {
		m.fuel--
		if m.fuel < 0 {
			m.refuel()
		}
		if m.stopped {
			return -1
		}
		// Each case moves pos on, or makes it -1 to go back to the last choice.
		in := &m.code[address]
		next := address + 1
		switch in.op {
		case opText:
			pos = m.takeText(in.text, pos)
		case opChar:
			pos = in.set.take(m.text, pos)
		case opRun:
			pos = m.startRun(address, pos)
		case opAssert:
			if !m.isAt(in, pos) {
				pos = -1
			}
		case opAgain:
			pos = m.takeAgain(in, pos)
		case opOpen:
			m.set(in.slot*perGroup+2, pos)
		case opClose:
			m.set(in.slot*perGroup, int(m.registers[in.slot*perGroup+2]))
			m.set(in.slot*perGroup+1, pos)
		case opFork:
			m.push(address, pos, 0)
		case opJump:
			next = in.target
		case opIfGroup:
			if m.registers[in.slot*perGroup] < 0 {
				next = in.target
			}
		case opEnter:
			m.set(in.slot, 0)
			m.set(in.slot+1, -1)
		case opLoop:
			next = m.loop(address, pos)
		case opLook:
			next = in.target
			if m.look(address, pos) == in.negated {
				pos = -1
			}
		case opAtomic:
			next = in.target
			pos = m.once(address+1, pos)
		case opReturn:
			return pos
		case opMatch:
			if pos != m.notUpTo && (!m.toEnd || pos == len(m.text)) {
				return pos
			}
			pos = -1
		}
		address = next
		if pos < 0 {
			address, pos = m.goBack(base)
		}
		if pos < 0 {
			return -1
		}
	}
}

// goBack takes up the last choice above base. The position is -1 if there is none.
func (m *machine) goBack(base int) (address, pos int) {
	for len(m.stack) > base {
		m.fuel--
		last := m.stack[len(m.stack)-1]
		m.stack = m.stack[:len(m.stack)-1]
		if last.address < 0 {
			m.registers[^last.address] = last.pos
			continue
		}
		address = int(last.address)
		pos = int(last.pos)
		in := &m.code[address]
		switch {
		case in.op == opRun && in.manner == lazy:
			pos = m.lengthen(address, pos, int(last.extra))
		case in.op == opRun:
			pos = m.shorten(address, pos, int(last.extra))
		case in.op == opLoop && in.manner == lazy:
			m.takeTurn(in, pos)
		default:
			return in.target, pos
		}
		if pos >= 0 {
			return address + 1, pos
		}
	}
	return 0, -1
}

func (m *machine) takeText(text string, pos int) int {
	if pos == len(m.text) || m.text[pos] != text[0] {
		return -1
	}
	m.fuel -= int64(len(text) / 64)
	if !strings.HasPrefix(m.text[pos:], text) {
		return -1
	}
	return pos + len(text)
}

func (m *machine) takeAgain(in *instruction, pos int) int {
	start := int(m.registers[in.slot*perGroup])
	end := int(m.registers[in.slot*perGroup+1])
	if start < 0 {
		return -1
	}
	for start < end {
		if pos == len(m.text) {
			return -1
		}
		m.fuel--
		want, wantWidth := charAt(m.text, start)
		got, gotWidth := charAt(m.text, pos)
		folds := in.flags&IgnoreCase != 0 && (in.flags&ASCII == 0 || max(want, got) < utf8.RuneSelf)
		if want != got && (!folds || unicode.ToLower(want) != unicode.ToLower(got)) {
			return -1
		}
		start += wantWidth
		pos += gotWidth
	}
	return pos
}

// span passes over up to most characters of set, and returns where they end and how many they are.
func (m *machine) span(set *charSet, pos, most int) (end, n int) {
	for end = pos; n < most && end < len(m.text); n++ {
		if c := m.text[end]; c < utf8.RuneSelf && set.ascii[c] {
			end++
			continue
		}
		m.fuel -= int64(len(set.members))
		next := set.take(m.text, end)
		if next < 0 {
			break
		}
		end = next
	}
	m.fuel -= int64((end - pos) / bytesPerStep)
	return end, n
}

// startRun takes the first length that the opRun at address tries.
func (m *machine) startRun(address, pos int) int {
	in := &m.code[address]
	shortest, n := m.span(in.set, pos, in.least)
	if n < in.least {
		return -1
	}
	if in.manner == lazy {
		m.push(address, shortest, in.most-n)
		return shortest
	}
	longest, _ := m.span(in.set, shortest, in.most-n)
	if in.manner == greedy && longest > shortest {
		m.push(address, longest, shortest)
	}
	return longest
}

// shorten gives back characters of a greedy run that ends at pos and may end as early as shortest.
func (m *machine) shorten(address, pos, shortest int) int {
	if next := &m.code[address+1]; next.op == opText {
		// Only a length that leaves that text's first byte next is worth trying.
		found := strings.LastIndexByte(m.text[shortest:pos], next.text[0])
		m.fuel -= int64((pos - shortest - found) / bytesPerStep)
		if found < 0 {
			return -1
		}
		pos = shortest + found
	} else {
		pos = previous(m.text, pos)
	}
	if pos > shortest {
		m.push(address, pos, shortest)
	}
	return pos
}

// lengthen adds a character to a lazy run that ends at pos and may take spare more.
func (m *machine) lengthen(address, pos, spare int) int {
	if spare == 0 {
		return -1
	}
	pos = m.code[address].set.take(m.text, pos)
	if pos >= 0 {
		m.push(address, pos, spare-1)
	}
	return pos
}

// loop returns where to go on from the opLoop at address.
func (m *machine) loop(address, pos int) int {
	in := &m.code[address]
	turns := int(m.registers[in.slot])
	switch {
	case turns < in.least:
		m.set(in.slot, turns+1)
		return address + 1
	case turns >= in.most, pos == int(m.registers[in.slot+1]): // a turn that took nothing is the last
		return in.target
	}
	m.push(address, pos, 0)
	if in.manner == lazy {
		return in.target
	}
	m.takeTurn(in, pos)
	return address + 1
}

// takeTurn notes a turn beyond those that the loop must take.
func (m *machine) takeTurn(in *instruction, pos int) {
	if in.most != unbounded {
		m.set(in.slot, int(m.registers[in.slot])+1)
	}
	m.set(in.slot+1, pos)
}

// look reports whether what follows the opLook at address matches.
func (m *machine) look(address, pos int) bool {
	for range m.code[address].least {
		if pos == 0 {
			return false
		}
		m.fuel--
		pos = previous(m.text, pos)
	}
	return m.once(address+1, pos) >= 0
}

// once is run for a part that is never gone back into. It drops the part's
// choices, and keeps the entries that restore registers.
func (m *machine) once(address, pos int) int {
	base := len(m.stack)
	end := m.run(address, pos)
	m.fuel -= int64(len(m.stack) - base)
	kept := m.stack[:base]
	for _, entry := range m.stack[base:] {
		if entry.address < 0 {
			kept = append(kept, entry)
		}
	}
	m.stack = kept
	return end
}

func (m *machine) isAt(in *instruction, pos int) bool {
	end := len(m.text)
	switch in.place {
	case textStart:
		return pos == 0
	case textEnd:
		return pos == end
	case lineStart:
		return pos == 0 || m.text[pos-1] == '\n'
	case lineEnd:
		return pos == end || m.text[pos] == '\n'
	case lastLineEnd:
		return pos == end || pos == end-1 && m.text[pos] == '\n'
	}
	isWord := func(at int) bool {
		r, _ := charAt(m.text, at)
		return inClass('w', r, in.flags)
	}
	before := pos > 0 && isWord(previous(m.text, pos))
	after := pos < end && isWord(pos)
	return (before != after) == (in.place == wordEdge)
}
