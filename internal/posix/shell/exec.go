package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/drover/drover/internal/safety/contain"
)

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
	defer c.link.noteEdits(cmd, job)
	c.Vacate(ctx, job)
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
	if err := readInput(cmd.Stdin, stdin); err != nil {
		c.link.release(s)
		return 0, fmt.Errorf("reading the command's input: %w", err)
	}
	code, err := c.runKept(ctx, s, cmd, job, stdin)
	if !errors.Is(err, errUnsent) && !errors.Is(err, ErrNotStarted) {
		return code, err
	}
	if size == 0 || rewind(cmd.Stdin, size) {
		return 0, NotStarted(err)
	}
	return 0, Unreachable(errors.New(err.Error())) // The input has been read, so it is not ErrNotStarted.
}

// runKept runs job in s, or in its successor if s is out of date.
func (c *Client) runKept(ctx context.Context, s *session, cmd *Cmd, job string, stdin []byte) (int, error) {
	for {
		code, err := s.run(ctx, cmd, job, stdin)
		if !errors.Is(err, errOutdated) {
			return code, err
		}
		c.renew()
		if s, err = c.acquire(ctx, true); err != nil {
			return 0, err
		}
		if len(stdin) > s.inline {
			c.link.release(s)
			streamed := *cmd
			streamed.Stdin = bytes.NewReader(stdin)
			return c.stream(ctx, &streamed, job)
		}
	}
}

func readInput(r io.Reader, p []byte) error {
	if len(p) == 0 {
		return nil
	}
	_, err := contain.IO(func(p []byte) (int, error) { return io.ReadFull(r, p) }, p)
	return err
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
	if job, err = s.watchedJob(cmd, job); err != nil {
		return 0, err
	}
	if h := HelperOf(ctx); h != nil {
		c.link.addHelper(s, h)
	}
	s.attach(cmd.Stdout, cmd.Stderr)
	c.link.bg.Go(s.nudge)
	// Not among the link's goroutines: nothing can interrupt the caller's reader.
	go s.feed(s.nonce.streamBoot(!c.config.NoProc, c.entered, s.stream.droppers, job), cmd.Stdin)
	e, err := s.wait(ctx)
	s.attach(nil, nil)
	s.linger()
	if err != nil && !errors.Is(err, ErrUnreachable) {
		c.kill(ctx, s, e)
	}
	if errors.Is(err, errStopped) {
		err = Unreachable(err)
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
		n, err := contain.IO(r.Read, buf)
		if n > 0 {
			if _, err := s.stream.Stdin.Write(buf[:n]); err != nil {
				return
			}
		}
		if err == io.EOF { //nolint:errorlint // A Reader ends with io.EOF itself.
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
	patience := killWait
	if c.entered {
		patience = enteredKillWait
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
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
