// Package secret masks known secret values in what a run shows: its events, its
// live output and its errors. What it registers, or sends to targets, stays as it is.
//
// A run has one [Set], which grows as the run meets secrets. Masking costs the
// same however many there are, and nothing while there are none.
package secret

import (
	"strings"
	"sync"
	"sync/atomic"
)

// Mask stands for a secret.
const Mask = "********"

// A Set is the secrets that a run knows. It is safe for concurrent use. The zero
// value is empty, and a nil Set stays empty.
type Set struct {
	filled atomic.Bool

	mu    sync.RWMutex
	added map[string]bool // as given, so that adding one again is cheap
	order []string        // the same, as they came
	forms tree
	width int // of the longest form
}

// Empty reports whether there is nothing to mask.
func (s *Set) Empty() bool { return s == nil || !s.filled.Load() }

// Add has secrets masked from now on, also in the forms that programs usually echo them in.
func (s *Set) Add(secrets ...string) {
	if s == nil {
		return
	}
	for _, text := range secrets {
		if text != "" && !s.has(text) {
			s.insert(text, formsOf(text))
		}
	}
}

func (s *Set) has(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.added[text]
}

func (s *Set) insert(text string, forms []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.added == nil {
		s.added = map[string]bool{}
	}
	s.added[text] = true
	s.order = append(s.order, text)
	for _, form := range forms {
		s.forms.insert(form)
		s.width = max(s.width, len(form))
		s.filled.Store(true)
	}
}

// After returns the secrets that were added after the first n. The caller must not change the list.
func (s *Set) After(n int) []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.order[n:]
}

// Text returns text with its secrets masked.
func (s *Set) Text(text string) string {
	if s.Empty() {
		return text
	}
	masked, _ := s.scan(text, &position{}, false)
	return masked
}

// Cut is [Set.Text] for text that was cut off, perhaps within a secret.
func (s *Set) Cut(text string) string {
	if s.Empty() {
		return text
	}
	masked, rest := s.scan(text, &position{}, true)
	if rest != "" {
		masked += Mask
	}
	return masked
}

// Resumed is [Set.Text] for text that may start within a secret. There is no telling
// whether it does, so it leaves out as much as the longest one could take.
func (s *Set) Resumed(text string) string {
	if s.Empty() {
		return text
	}
	text = s.Text(text)
	s.mu.RLock()
	defer s.mu.RUnlock()
	return text[min(s.width, len(text)):]
}

// position is what a scan needs to know of the text that came before.
type position struct {
	inWord bool // it ended in a letter or digit
	masked int  // how many of the next bytes belong to a secret whose mask is out already
}

// scan masks text. If more may follow, it stops where a secret may be starting, and
// returns the rest. Secrets that overlap get one mask, so that no part of either shows.
func (s *Set) scan(text string, at *position, more bool) (masked, rest string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var out strings.Builder
	inWord := func(i int) bool { return i == 0 && at.inWord || i > 0 && isWordByte(text[i-1]) }
	done := at.masked // text up to here is in out
	i := 0
	for ; i < len(text); i++ {
		if s.forms.roots[text[i]] == nil {
			continue
		}
		length, open := s.forms.longest(text[i:], inWord(i))
		if open && more {
			break
		}
		if length == 0 {
			continue
		}
		if i >= done {
			if out.Len() == 0 {
				out.Grow(len(text)) // Growing by steps would leave several times a long text behind.
			}
			out.WriteString(text[done:i])
			out.WriteString(Mask)
		}
		done = max(done, i+length)
	}
	*at = position{inWord: inWord(i), masked: max(done-i, 0)}
	plain := text[min(done, i):i]
	if out.Len() == 0 {
		return plain, text[i:]
	}
	out.WriteString(plain)
	return out.String(), text[i:]
}
