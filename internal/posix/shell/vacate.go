package shell

import (
	"context"
	"slices"
	"strings"
	"time"
)

// accountTools refuse to remove, rename or move an account that has a process.
var accountTools = []string{"userdel", "usermod", "deluser"}

// Vacate prepares for a command that may need an account to have no process. If its text
// names an account tool, what is kept idle for the become users that it names is ended.
func (c *Client) Vacate(ctx context.Context, text string) {
	if !slices.ContainsFunc(accountTools, func(tool string) bool { return strings.Contains(text, tool) }) {
		return
	}
	if c.begin(ctx) != nil {
		return // The command will report it.
	}
	defer c.link.bg.Done()
	named := func(s *session) bool {
		if s.owner == c || s.owner.watch == nil {
			return false
		}
		user := s.owner.watch.user
		return user != "" && user != "root" && strings.Contains(text, user)
	}
	c.link.yieldIdle(named)
	for _, s := range c.link.takeIdle(named) {
		s.dismiss()
	}
	awaitGone(ctx, c.link.ending(named), killWait)
}

// dismiss ends a kept shell that is between commands, without waiting. Hanging up would
// leave the guard's pause running as the shell's user, and not tell when the rest has gone.
func (s *session) dismiss() {
	s.awaited.Store(true)
	s.send([]byte("exit\n"))
	s.owner.link.bg.Go(func() {
		s.linger()
		s.close()
	})
}

// ending returns the sessions that match and are on their way out, whoever sent them.
func (l *link) ending(match func(*session) bool) (ending []*session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for s := range l.all {
		if match(s) && (s.awaited.Load() || closed(s.hungUp)) {
			ending = append(ending, s)
		}
	}
	return ending
}

// yieldIdle ends the idle helpers that match.
func (l *link) yieldIdle(match func(*session) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.helpers {
		if match(s) && s.helper.Idle() {
			s.awaited.Store(true)
			s.helper.Yield()
		}
	}
}

// linger gives a session that is ending the time to do so by itself, if someone waits for that.
func (s *session) linger() {
	if !s.awaited.Load() {
		return
	}
	select {
	case <-s.drained:
	case <-s.hungUp:
	case <-time.After(holderWait):
	}
}
