package pyre

import "unicode/utf8"

type op uint8

const (
	opText    op = iota // text
	opChar              // a character of set
	opRun               // least to most characters of set
	opAssert            // the position is a place
	opAgain             // what group slot matched
	opOpen              // group slot starts
	opClose             // group slot ends
	opFork              // go on, or failing that go to target
	opJump              // go to target
	opIfGroup           // go on if group slot has matched, or else go to target
	opEnter             // the loop with the registers at slot starts
	opLoop              // take another turn of that loop, or leave for target
	opLook              // what follows matches least characters back; then go to target
	opAtomic            // what follows matches, in its first way only; then go to target
	opReturn            // the end of what follows opLook or opAtomic
	opMatch             // the end of the pattern

	opSequence // only of nodes: each of the parts in turn
	opEither   // only of nodes: one of the parts
)

// A manner is the order in which a repeat tries its lengths.
type manner uint8

const (
	greedy manner = iota
	lazy
	possessive
)

// A place is a position that a pattern can ask for.
type place uint8

const (
	textStart place = iota
	textEnd
	lineStart
	lineEnd
	lastLineEnd // the end, or before a newline that is the last character
	wordEdge
	noWordEdge
)

// An instruction uses the fields that the comment on its op names.
type instruction struct {
	op           op
	manner       manner
	place        place
	negated      bool
	flags        Flags
	slot, target int
	least, most  int
	text         string
	set          *charSet
}

// Each group has three registers: its start, its end, and where it was last
// opened. After them, each loop has two: its turns, and where the last began.
const perGroup = 3

// A program is a pattern as the machine runs it.
type program struct {
	code      []instruction
	registers int
	// starts has the bytes that a match can begin with. It is nil if a match can be empty.
	starts *[256]bool
	// first is the instruction that every match begins with, groups aside.
	first *instruction
	// remembers reports that what a group matched can decide whether the rest does.
	remembers bool
}

func newProgram(tree *node, groups int, remembers bool) *program {
	p := &program{registers: (groups + 1) * perGroup, remembers: remembers}
	p.compile(tree)
	p.add(instruction{op: opMatch})
	var starts [256]bool
	if !tree.markStarts(&starts) {
		p.starts = &starts
	}
	at := 0
	for p.code[at].op == opOpen {
		at++
	}
	p.first = &p.code[at]
	return p
}

// add appends an instruction and returns its address.
func (p *program) add(in instruction) int {
	p.code = append(p.code, in)
	return len(p.code) - 1
}

// land makes the next instruction the target of the one at an address.
func (p *program) land(address int) { p.code[address].target = len(p.code) }

func (p *program) compile(n *node) {
	switch n.op {
	case opSequence:
		p.sequence(n.parts)
	case opEither:
		p.branches(instruction{op: opFork}, n.parts)
	case opIfGroup:
		p.branches(n.instruction, n.parts)
	case opLoop:
		p.repeat(n)
	case opOpen:
		p.add(n.instruction)
		p.compile(n.parts[0])
		p.add(instruction{op: opClose, slot: n.slot})
	case opLook, opAtomic:
		start := p.add(n.instruction)
		p.compile(n.parts[0])
		p.add(instruction{op: opReturn})
		p.land(start)
	default:
		p.add(n.instruction)
	}
}

// sequence compiles parts, making one text of neighbours that are plain characters.
func (p *program) sequence(parts []*node) {
	var text []byte
	flush := func() {
		if len(text) > 0 {
			p.add(instruction{op: opText, text: string(text)})
			text = text[:0]
		}
	}
	for _, part := range parts {
		if part.op == opChar {
			if r, ok := part.set.only(); ok {
				text = utf8.AppendRune(text, r)
				continue
			}
		}
		flush()
		p.compile(part)
	}
	flush()
}

// branches compiles parts, each but the last behind a test that leads to the next.
func (p *program) branches(test instruction, parts []*node) {
	var exits []int
	for _, part := range parts[:len(parts)-1] {
		start := p.add(test)
		p.compile(part)
		exits = append(exits, p.add(instruction{op: opJump}))
		p.land(start)
	}
	p.compile(parts[len(parts)-1])
	for _, exit := range exits {
		p.land(exit)
	}
}

func (p *program) repeat(n *node) {
	in := n.instruction
	body := n.parts[0]
	switch set := body.oneChar(); {
	case set != nil:
		in.op = opRun
		in.set = set
		p.add(in)
	case in.manner == possessive:
		// Python gives back nothing of a turn, nor any turn.
		in.manner = greedy
		turn := &node{instruction{op: opAtomic}, []*node{body}}
		p.compile(&node{instruction{op: opAtomic}, []*node{{in, []*node{turn}}}})
	case body.op == opOpen && in.most > 1 && body.parts[0].oneChar() != nil:
		p.compile(lastTurnApart(in, body))
	default:
		in.slot = p.registers
		p.registers += 2
		p.add(instruction{op: opEnter, slot: in.slot})
		test := p.add(in)
		p.compile(body)
		p.add(instruction{op: opJump, target: test})
		p.land(test)
	}
}

// oneChar returns the characters that n matches if it matches just one and captures nothing, or else nil.
func (n *node) oneChar() *charSet {
	switch {
	case n.op == opChar:
		return n.set
	case n.op != opEither && n.op != opSequence:
		return nil
	case len(n.parts) == 1:
		return n.parts[0].oneChar()
	case n.op == opSequence:
		return nil
	}
	var sets []*charSet
	for _, part := range n.parts {
		set := part.oneChar()
		if set == nil {
			return nil
		}
		sets = append(sets, set)
	}
	return union(sets)
}

// lastTurnApart writes a repeated group of one character, such as (.|\n)+, as a run and
// then the group. A run leaves one open choice, where a loop leaves several for each turn.
func lastTurnApart(loop instruction, group *node) *node {
	run := loop
	run.least = max(loop.least-1, 0)
	if loop.most != unbounded {
		run.most--
	}
	turns := &node{instruction{op: opSequence}, []*node{{run, group.parts}, group}}
	if loop.least > 0 {
		return turns
	}
	return &node{instruction{op: opLoop, manner: loop.manner, most: 1}, []*node{turns}}
}

// markStarts marks every byte that a match of n can begin with, and reports whether that match can be empty.
func (n *node) markStarts(starts *[256]bool) (empty bool) {
	switch n.op {
	case opAssert, opLook:
		return true
	case opChar, opAgain:
		for c := range starts {
			starts[c] = starts[c] || n.op == opAgain || c >= utf8.RuneSelf || n.set.ascii[c]
		}
		return n.op == opAgain
	case opEither, opIfGroup:
		for _, part := range n.parts {
			if part.markStarts(starts) {
				empty = true
			}
		}
		return empty
	}
	for _, part := range n.parts {
		if !part.markStarts(starts) {
			return n.op == opLoop && n.least == 0
		}
	}
	return true
}
