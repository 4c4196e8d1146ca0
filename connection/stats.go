package connection

import "time"

// PoolStats describes a [Pool] at one moment. A bastion or a container's
// host, which its logins share, is not counted as one of them.
type PoolStats struct {
	// Open is how many logins there are, with those that are dialling or closing.
	Open int
	// InUse is how many of those a lease holds, and Idle how many are ready for the next.
	InUse, Idle int
	// Waiting is how many more logins wait for room under MaxLogins.
	Waiting int

	// Dials is how many logins have succeeded so far, and FailedDials how many have failed.
	Dials, FailedDials int64
	// WaitCount is how many logins have found no room, and WaitDuration is the sum
	// of their waits that have ended.
	WaitCount    int64
	WaitDuration time.Duration
	// MaxIdleTimeClosed and MaxLoginsClosed are how many logins those limits have closed.
	MaxIdleTimeClosed, MaxLoginsClosed int64
	// ReplacedClosed is how many were closed because newer credentials or settings work for their host.
	ReplacedClosed int64
}

// Stats returns the Pool's statistics. It does not wait, and also works after Close.
func (p *Pool) Stats() PoolStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	stats := p.totals
	stats.Open = p.placed
	stats.Idle = len(p.idle)
	stats.InUse = p.placed - p.closing - len(p.idle)
	stats.Waiting = p.queue.Len()
	return stats
}
