package shell

import (
	"context"
	"slices"
)

// A Helper is a streamed command that stays between tasks, such as a kept Python.
// It would hold its stream for good, so it is asked to leave when the link is full.
// Its methods are called with the link locked, and must not wait.
type Helper interface {
	// Idle reports whether nobody is using it.
	Idle() bool
	// Yield has it end as soon as it is idle.
	Yield()
}

type helperKey struct{}

// WithHelper returns a context under which a command is h's. Being a context
// value, the mark passes through any connection that wraps a Client.
func WithHelper(ctx context.Context, h Helper) context.Context {
	return context.WithValue(ctx, helperKey{}, h)
}

// HelperOf returns what [WithHelper] has put in ctx, or nil.
func HelperOf(ctx context.Context) Helper {
	h, _ := ctx.Value(helperKey{}).(Helper)
	return h
}

// addHelper notes that s runs h.
func (l *link) addHelper(s *session, h Helper) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, open := l.all[s]; !open {
		return
	}
	s.helper = h
	l.helpers = append(l.helpers, s)
	l.wakeLocked() // Those who wait for a place have someone new to ask.
}

// evictHelperLocked ends the oldest idle helper. If all are busy, it asks each
// of them, since there is no telling which will be done first.
func (l *link) evictHelperLocked() {
	for i, s := range l.helpers {
		if s.helper.Idle() {
			s.helper.Yield()
			l.helpers = slices.Delete(l.helpers, i, i+1)
			return
		}
	}
	for _, s := range l.helpers {
		s.helper.Yield()
	}
}

// A shellHelper is a kept shell as seen from below, where [OverExec] makes it one
// long command on a link that may be full. The upper link's mutex guards its fields.
type shellHelper struct {
	link    *link
	session *session // nil until it has started
	wanted  bool
}

func (h *shellHelper) Idle() bool {
	h.link.mu.Lock()
	defer h.link.mu.Unlock()
	return slices.Contains(h.link.idle, h.session)
}

func (h *shellHelper) Yield() {
	h.link.mu.Lock()
	defer h.link.mu.Unlock()
	h.wanted = true
	if i := slices.Index(h.link.idle, h.session); i >= 0 {
		h.link.idle = slices.Delete(h.link.idle, i, i+1)
		h.session.close()
	}
}
