package jinja

// Something is impure if its result does not follow from its arguments and the variables, or if it has
// an effect: the clock, chance, the controller's files and environment, and code that is not this package's.

// noteImpure is called before each use of something impure.
func (s *session) noteImpure() {
	s.spoil()
	if s.Impure != nil {
		s.Impure.Add(1)
	}
}

// NoteImpure says that the lookup is about to do more than work on its terms and the variables.
func (c *Call) NoteImpure() {
	if c != nil {
		c.newScope().noteImpure()
	}
}

// impure declares that every call of a builtin is impure.
func impure(b *builtin) *builtin {
	run := b.run
	b.run = func(c *call) any {
		c.noteImpure()
		return run(c)
	}
	return b
}
