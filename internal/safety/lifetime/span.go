package lifetime

import "sync"

// A Span is a stretch of work, such as a run, at whose end things are closed. The zero value has begun.
type Span struct {
	mu    sync.Mutex
	ended bool
	atEnd []func()
	kept  map[any]any
}

// AtEnd has End call f. It reports false, and f is never called, if the span has ended.
func (s *Span) AtEnd(f func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		s.atEnd = append(s.atEnd, f)
	}
	return !s.ended
}

// End calls the functions that were given to AtEnd, with no lock held.
func (s *Span) End() {
	s.mu.Lock()
	s.ended = true
	atEnd := s.atEnd
	s.atEnd = nil
	s.mu.Unlock()
	for _, f := range atEnd {
		f()
	}
}

// Keep returns the value that s has for key, which create makes at first, without waiting for anything.
// The span's End closes it. If s is nil or has ended, the value is the caller's alone, and release closes it.
func Keep[T interface{ Close() }](s *Span, key any, create func() T) (v T, release func()) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	if s == nil || s.ended {
		v = create()
		return v, v.Close
	}
	v, known := s.kept[key].(T)
	if !known {
		v = create()
		if s.kept == nil {
			s.kept = map[any]any{}
		}
		s.kept[key] = v
		s.atEnd = append(s.atEnd, v.Close)
	}
	return v, func() {}
}
