package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Config describes a transport.
type Config struct {
	// Open starts a program.
	Open Opener
	// OpenCommand, if not nil, has the user's shell run a command line. It is
	// for a transport on which that takes a round trip less than Open.
	OpenCommand func(ctx context.Context, command string) (*Stream, error)
	// OpenTerminal starts a program on a new terminal. If nil, script(1) provides one.
	OpenTerminal Opener
	// Limit is the most streams that may be open at once; 0 means any number.
	Limit int
	// MaxIdle is the most shells to keep idle; 0 means 32.
	MaxIdle int
	// Fragile says that a stream which ends can take one that is starting with it.
	Fragile bool
	// Err, if not nil, reports why the transport has failed, or nil while it works.
	Err func() error
	// UserShell says that Open goes through the user's own shell, which reads its startup files.
	UserShell bool
	// NoProc makes shells work as they do on a target without /proc.
	NoProc bool
}

// A Client runs commands in the shells that it keeps. It is safe for concurrent use.
type Client struct {
	config  Config
	link    *link
	below   *Client      // nil for a transport's own
	entered bool         // behind a prefix, which may hide a hang-up from a streamed command
	lossy   bool         // its own prefix drops the output that it still holds when its program ends
	watch   *watch       // nil if a new shell is always like an old one
	cost    atomic.Int32 // streams that one Open takes
	life    context.Context
	end     context.CancelFunc
	calls   sync.RWMutex // orders the start of a call against Close; never held across a wait

	// openLauncher is like config.Open, for a program that reads nothing until it has become a launcher.
	openLauncher Opener
	plainOnly    atomic.Bool // config.OpenCommand has failed to start a shell

	proven atomic.Bool // a shell has started
	mu     sync.Mutex
	trial  *trial
}

// A trial is a Client's first attempt to start a shell. Others wait for its
// outcome, so that a wrong password is tried once and not by every waiting task.
type trial struct {
	done chan struct{}
	err  error
}

// New returns a Client that has no shell yet.
func New(config Config) *Client {
	c := &Client{config: config, link: &link{limit: config.Limit, fragile: config.Fragile, maxIdle: cmp.Or(config.MaxIdle, 32), all: map[*session]struct{}{}}}
	c.life, c.end = context.WithCancel(context.Background())
	c.cost.Store(1)
	c.openLauncher = c.openEarly
	if config.UserShell {
		c.watch = &watch{files: startupFiles}
	}
	return c
}

// stack returns a Client that shares c's link and ends with c.
func (c *Client) stack(open Opener) *Client {
	next := &Client{config: Config{Open: open, Err: c.Err, NoProc: c.config.NoProc}, link: c.link, below: c, entered: c.entered}
	next.life, next.end = context.WithCancel(c.life)
	next.cost.Store(c.cost.Load())
	next.openLauncher = open
	return next
}

// Enter returns a Client whose shells start behind prefix, a command that runs
// its remaining arguments somewhere else.
func (c *Client) Enter(prefix []string) *Client {
	var inside *Client
	inside = c.stack(func(ctx context.Context, argv []string) (*Stream, error) {
		s, err := c.config.Open(ctx, slices.Concat(prefix, argv))
		if err == nil {
			s.origin = 0 // That id means another process inside.
			if inside.lossy {
				s.droppers++
			}
		}
		return s, err
	})
	inside.entered = true
	if len(prefix) > 0 {
		inside.watch = &watch{files: accountFiles} // A container's tool looks up the user's groups.
	}
	return inside
}

// ExpectLoss says that the prefix which c has entered drops the output that it still holds
// when its program ends, as a sudo that logs does. Only streamed commands need to know,
// so c may have a kept shell already, but must not be in use by another goroutine.
func (c *Client) ExpectLoss() { c.lossy = true }

// Err returns nil until c is closed or its transport fails, and then an error that wraps [ErrNotStarted].
func (c *Client) Err() error {
	if c.config.Err != nil {
		if err := c.config.Err(); err != nil {
			return NotStarted(err)
		}
	}
	if c.life.Err() != nil {
		return NotStarted(errors.New("the connection is closed"))
	}
	return nil
}

// lost is the error of a command whose shell went away under it.
func (c *Client) lost() error {
	why := "the shell ended"
	if err := c.Err(); err != nil {
		why = err.Error() // Not wrapped: this command may have started.
	}
	return Unreachable(fmt.Errorf("lost the connection, so the command's outcome is unknown: %s", why))
}

// Close ends c's shells, those stacked on it, and the commands they are running.
func (c *Client) Close() {
	if c.entered {
		awaitGone(context.Background(), c.link.stopStreams(c), enteredKillWait)
	}
	c.calls.Lock()
	c.end()
	c.calls.Unlock()
	ended := c.link.closeEnded()
	if c.below == nil {
		c.link.bg.Wait()
		return
	}
	awaitGone(context.Background(), ended, killWait)
}

func awaitGone(ctx context.Context, sessions []*session, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, s := range sessions {
		select {
		case <-s.gone:
		case <-ctx.Done():
		}
	}
}

// begin counts a call among the link's goroutines, unless c has ended.
func (c *Client) begin(ctx context.Context) error {
	c.calls.RLock()
	defer c.calls.RUnlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.Err(); err != nil {
		return err
	}
	c.link.bg.Add(1)
	return nil
}

// Warm makes sure that a shell can be started, and keeps it.
func (c *Client) Warm(ctx context.Context) error {
	if err := c.begin(ctx); err != nil {
		return err
	}
	defer c.link.bg.Done()
	s, err := c.acquire(ctx, true)
	if err == nil {
		c.link.release(s)
	}
	return err
}

// Reserve takes a place on the link for a stream that the transport opens itself.
func (c *Client) Reserve(ctx context.Context) (release func(), err error) {
	if err := c.Err(); err != nil {
		return nil, err
	}
	if _, err := c.link.claim(ctx, c, false, 1); err != nil {
		return nil, err
	}
	return func() { c.link.unreserve(1) }, nil
}
