package secret

import "bytes"

// A Stream masks text that comes in pieces, which may end within a secret.
type Stream struct {
	Set *Set

	held string // what may be the start of a secret
	at   position
}

// Next returns, as the caller's own, what can be shown now that piece has come.
func (s *Stream) Next(piece []byte) []byte {
	if s.Set.Empty() {
		return bytes.Clone(piece)
	}
	var shown string
	shown, s.held = s.Set.scan(s.held+string(piece), &s.at, true)
	return []byte(shown)
}

// End returns what was held back, and makes the Stream ready for other text.
func (s *Stream) End() []byte {
	var shown string
	if s.held != "" {
		shown, _ = s.Set.scan(s.held, &s.at, false)
	}
	*s = Stream{Set: s.Set}
	return []byte(shown)
}
