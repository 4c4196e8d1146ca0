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
	ending := c.link.yieldIdle(named)
	for _, s := range c.link.takeIdle(named) {
		// Hanging up would leave the guard to its pause, and not tell when the rest has gone.
		s.awaited.Store(true)
		s.send([]byte("exit\n"))
		c.link.bg.Go(func() {
			s.linger()
			s.close()
		})
		ending = append(ending, s)
	}
	awaitGone(ctx, ending, killWait)
}

// yieldIdle ends the idle helpers that match, and returns their sessions.
func (l *link) yieldIdle(match func(*session) bool) (ending []*session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.helpers {
		if match(s) && s.helper.Idle() {
			s.awaited.Store(true)
			s.helper.Yield()
			ending = append(ending, s)
		}
	}
	return ending
}

// linger gives a session that is ending the time to do so by itself, if someone waits for that.
func (s *session) linger() {
	if !s.awaited.Load() {
		return
	}
	select {
	case <-s.drained:
	case <-time.After(holderWait):
	}
}
