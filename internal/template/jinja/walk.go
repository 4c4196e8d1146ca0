package jinja

import "github.com/drover/drover/internal/value"

// A walk guards a pass over a value, which may contain itself or share parts endlessly.
type walk struct {
	depth, members int
	trusted        bool // the value is canonical, so needs no guard
	undefined      undefinedPolicy
	foreign        bool // see foreignWalk
	// structure and text are the bytes of what has been passed, with shared parts
	// counted each time, as whatever prints or sends the value will. stored is the
	// text of the largest part that is only handed on, such as a command's output.
	structure, text, stored int
}

func (w *walk) down(members int) {
	w.depth++
	w.members += members + 1
	switch {
	case w.trusted:
	case w.depth > maxValueDepth:
		failLimit("recursive loop detected: a value contains itself or is nested more than %d deep", maxValueDepth)
	case w.members > maxSteps:
		failLimit("a value has more than %d members in all", maxSteps)
	}
}

func (w *walk) up() { w.depth-- }

// grow adds bytes of lists and dictionaries.
func (w *walk) grow(bytes int) {
	w.structure += bytes
	checkExpanded(w.structure)
}

// passSealed counts a value that need not be walked.
func (w *walk) passSealed(size value.Size) {
	w.depth += size.Depth - 1
	w.down(size.Containers + size.Items + size.Entries - 1)
	w.depth -= size.Depth
	w.text += size.Text
	w.grow(structureOf(size))
}

func structureOf(size value.Size) int {
	return size.Containers*containerSize + size.Items*slotSize + size.Entries*entrySize
}

// passStored ends a part that was only handed on. textBefore is what text was when it began.
func (w *walk) passStored(textBefore int) { w.stored = max(w.stored, w.text-textBefore) }

// passMade ends a part that a template made.
func (w *walk) passMade() { checkExpanded(w.structure + w.text - w.stored) }

func checkExpanded(bytes int) {
	if bytes > maxMemory {
		failLimit("a value takes more than %d MiB once its shared parts are written out", maxMemory>>20)
	}
}

func (w *walk) checkText(n int) {
	if !w.trusted {
		checkText(n)
	}
}
