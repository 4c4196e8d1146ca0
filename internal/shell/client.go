package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Config describes a transport.
type Config struct {
	// Open starts a program.
	Open Opener
	// OpenTerminal starts a program on a new terminal. If nil, script(1) provides one.
	OpenTerminal Opener
	// Limit is the most streams that may be open at once; 0 means any number.
	Limit int
	// Err, if not nil, reports why the transport has failed, or nil while it works.
	Err func() error
	// NoProc makes shells work as they do on a target without /proc.
	NoProc bool
}

// A Client runs commands in the shells that it keeps. It is safe for concurrent use.
type Client struct {
	config Config
	link   *link
	root   bool
	cost   atomic.Int32 // streams that one Open takes
	life   context.Context
	end    context.CancelFunc
	calls  sync.RWMutex // orders the start of a call against Close; never held across a wait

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
	c := &Client{config: config, root: true, link: &link{limit: config.Limit, all: map[*session]struct{}{}}}
	c.life, c.end = context.WithCancel(context.Background())
	c.cost.Store(1)
	return c
}

// stack returns a Client that shares c's link and ends with c.
func (c *Client) stack(open Opener) *Client {
	next := &Client{config: Config{Open: open, Err: c.Err, NoProc: c.config.NoProc}, link: c.link}
	next.life, next.end = context.WithCancel(c.life)
	next.cost.Store(c.cost.Load())
	return next
}

// Enter returns a Client whose shells start behind prefix, a command that runs
// its remaining arguments somewhere else.
func (c *Client) Enter(prefix []string) *Client {
	return c.stack(func(ctx context.Context, argv []string) (*Stream, error) {
		return c.config.Open(ctx, slices.Concat(prefix, argv))
	})
}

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
	c.calls.Lock()
	c.end()
	c.calls.Unlock()
	ended := c.link.closeEnded()
	if c.root {
		c.link.bg.Wait()
		return
	}
	timeout := time.NewTimer(killWait)
	defer timeout.Stop()
	for _, s := range ended {
		select {
		case <-s.gone:
		case <-timeout.C:
			return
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

// Exec runs cmd as connection.Connection describes, and returns its exit status.
func (c *Client) Exec(ctx context.Context, cmd *Cmd) (int, error) {
	job, err := cmd.job()
	if err != nil {
		return 0, err
	}
	if err := c.begin(ctx); err != nil {
		return 0, err
	}
	defer c.link.bg.Done()
	size := inputSize(cmd.Stdin)
	if size > maxInline {
		return c.stream(ctx, cmd, job)
	}
	s, err := c.acquire(ctx, true)
	if err != nil {
		return 0, err
	}
	if size > s.inline {
		c.link.release(s)
		return c.stream(ctx, cmd, job)
	}
	return c.inline(ctx, s, cmd, job, size)
}

func inputSize(r io.Reader) int {
	if r == nil {
		return 0
	}
	if sized, ok := r.(interface{ Len() int }); ok {
		return sized.Len()
	}
	return maxInline + 1
}

// inline runs a command whose input travels with the request.
func (c *Client) inline(ctx context.Context, s *session, cmd *Cmd, job string, size int) (int, error) {
	stdin := make([]byte, size)
	if _, err := io.ReadFull(cmd.Stdin, stdin); err != nil {
		c.link.release(s)
		return 0, fmt.Errorf("reading the command's input: %w", err)
	}
	code, reusable, err := s.run(ctx, cmd, job, stdin)
	if reusable {
		c.link.release(s)
	} else {
		s.close()
	}
	if !errors.Is(err, errUnsent) {
		return code, err
	}
	if size == 0 || rewind(cmd.Stdin, size) {
		return 0, NotStarted(err)
	}
	return 0, Unreachable(err)
}

func rewind(r io.Reader, n int) bool {
	seeker, ok := r.(io.Seeker)
	if !ok {
		return false
	}
	_, err := seeker.Seek(-int64(n), io.SeekCurrent)
	return err == nil
}

// stream runs a command on a stream of its own.
func (c *Client) stream(ctx context.Context, cmd *Cmd, job string) (int, error) {
	s, err := c.acquire(ctx, false)
	if err != nil {
		return 0, err
	}
	defer s.close()
	s.attach(cmd.Stdout, cmd.Stderr)
	// Not among the link's goroutines: nothing can interrupt the caller's reader.
	go s.feed(s.nonce.streamBoot(!c.config.NoProc, job), cmd.Stdin)
	e, err := s.wait(ctx)
	s.attach(nil, nil)
	if err != nil && !errors.Is(err, ErrUnreachable) {
		c.kill(ctx, s, e)
	}
	return e.code, err
}

// feed copies a streamed command's input. If the reader fails, the command is
// killed rather than shown an end of input that would pass for the real one.
func (s *session) feed(boot []byte, r io.Reader) {
	if _, err := s.stream.Stdin.Write(boot); err != nil {
		return
	}
	buf := make([]byte, 32<<10)
	for !closed(s.hungUp) {
		n, err := r.Read(buf)
		if n > 0 {
			if _, err := s.stream.Stdin.Write(buf[:n]); err != nil {
				return
			}
		}
		if err == io.EOF {
			s.stream.Stdin.Close()
			return
		}
		if err != nil {
			s.report(mark{err: fmt.Errorf("reading the command's input: %w", err)})
			return
		}
	}
}

// kill ends a streamed command from another shell. Should that fail, the
// command's own watcher does it within a second of the hang-up.
func (c *Client) kill(ctx context.Context, s *session, e ending) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killWait)
	defer cancel()
	for e.leader == 0 {
		select {
		case m := <-s.marks:
			e.note(m)
		case <-s.drained:
			return
		case <-ctx.Done():
			return
		}
	}
	if e.leader > 1 {
		_, _ = c.Exec(ctx, &Cmd{Argv: []string{sh, "-c", compact(killScript), "drover", strconv.Itoa(e.leader)}})
	}
}

// acquire returns a kept shell, or else a launcher that awaits its boot script.
func (c *Client) acquire(ctx context.Context, kept bool) (*session, error) {
	for !c.proven.Load() {
		t, mine := c.joinTrial()
		if mine {
			return c.try(ctx, t, kept)
		}
		select {
		case <-t.done:
			if t.err != nil {
				return nil, t.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return c.obtain(ctx, kept)
}

func (c *Client) joinTrial() (t *trial, mine bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if mine = c.trial == nil || closed(c.trial.done); mine {
		c.trial = &trial{done: make(chan struct{})}
	}
	return c.trial, mine
}

func (c *Client) try(ctx context.Context, t *trial, kept bool) (*session, error) {
	defer close(t.done)
	s, err := c.obtain(ctx, kept)
	if err == nil {
		c.proven.Store(true)
	} else if ctx.Err() == nil {
		t.err = err
	}
	return s, err
}

// obtain takes a place on the link, and tries again while the target is full.
func (c *Client) obtain(ctx context.Context, kept bool) (*session, error) {
	for hopeless := 0; ; {
		cost := int(c.cost.Load())
		s, err := c.link.claim(ctx, c, kept, cost)
		if s != nil || err != nil {
			return s, err
		}
		if s, err = c.launch(ctx, kept, cost); err == nil {
			return s, nil
		}
		c.link.unreserve(cost)
		if !errors.Is(err, ErrFull) {
			return nil, err
		}
		if c.link.makeRoom(c, kept) {
			hopeless = 0
		} else if hopeless++; hopeless == 20 {
			return nil, Unreachable(err)
		}
		select {
		case <-time.After(20*time.Millisecond + rand.N(100*time.Millisecond)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Client) launch(ctx context.Context, kept bool, cost int) (*session, error) {
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	g := greeting{nonce: newNonce()}
	stream, err := c.config.Open(bounded, g.nonce.launcher())
	if err != nil {
		return nil, c.launchError(ctx, err)
	}
	trait, err := g.await(bounded, stream, &c.link.bg)
	if _, ok := errors.AsType[*startError](err); ok {
		err = NotStarted(fmt.Errorf("cannot start a shell: %w", err))
	}
	if err != nil {
		return nil, c.launchError(ctx, err)
	}
	s := newSession(c, stream, g.nonce)
	s.cost, s.inline = cost, inlineLimit(trait)
	if kept {
		s.unsent = g.nonce.keptBoot(!c.config.NoProc)
	}
	c.link.add(s)
	return s, nil
}

// launchError prefers the cause of a failed start to its symptom.
func (c *Client) launchError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if cause := c.Err(); cause != nil {
		return cause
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
