package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover/drover/internal/safety/contain"
)

const (
	// killWait is how long a cancelled command's tree may take to die.
	killWait = 3 * time.Second
	// enteredKillWait replaces it for a streamed command behind a prefix. Only another
	// shell can kill that, and a busy container tool takes many seconds to start one.
	enteredKillWait = 30 * time.Second
	// holderWait is how long a child that keeps a finished command's pipes open may be silent.
	// As in Ansible, one that goes on writing is listened to.
	holderWait = time.Second
	// lapTime is the least time in which process ids can come full circle and so
	// hide a child from the worker. A shell whose command took longer is not used again.
	lapTime = 10 * time.Second
)

// A session is one stream, past its greeting.
type session struct {
	owner    *Client
	stream   *Stream
	nonce    nonce
	cost     int    // streams that it occupies on the link
	inline   int    // the most input that a request may carry
	streamed bool   // it runs one command, on its own input
	unsent   []byte // goes out with the next request

	watch    *watch    // nil if a new shell would be no different
	untried  bool      // it has been neither used nor idle
	reviewed time.Time // when it last reviewed its files
	edits    int64     // the link's count at that time

	// The link's mutex guards these.
	helper Helper       // that its streamed command is, or nil
	below  *shellHelper // that a kept shell is to the link below

	outputs [2]output
	heard   atomic.Pointer[time.Time] // when output last came
	watcher atomic.Int64              // the process that sends a streamed command's heartbeats
	holding chan struct{}             // told when an output's end is held
	marks   chan mark
	fed     chan struct{} // closed when the latest write has returned
	broken  chan struct{} // closed when either output has ended
	drained chan struct{} // closed when both have
	hungUp  chan struct{} // closed by close
	gone    chan struct{} // closed when nothing is left of the session
	once    sync.Once
	awaited atomic.Bool // someone needs its processes gone
}

// A mark is a marker, or the failure of the command's reader or writer.
type mark struct {
	kind string
	n    int
	err  error
}

// An output is where one of a session's streams goes at present.
type output struct {
	turn chan struct{} // a lock that fake time can wait on
	w    io.Writer
	held atomic.Bool // its last bytes might start a marker
}

func (o *output) set(w io.Writer) {
	o.turn <- struct{}{}
	o.w = w
	<-o.turn
}

func (o *output) write(p []byte) (err error) {
	o.turn <- struct{}{}
	defer func() { <-o.turn }()
	if o.w != nil {
		if _, err = contain.IO(o.w.Write, p); err != nil {
			o.w = nil
		}
	}
	return err
}

func newSession(owner *Client, stream *Stream, n nonce) *session {
	s := &session{
		owner: owner, stream: stream, nonce: n, marks: make(chan mark, 8), holding: make(chan struct{}, 1),
		broken: make(chan struct{}), drained: make(chan struct{}), hungUp: make(chan struct{}), gone: make(chan struct{}),
	}
	s.heard.Store(new(time.Time))
	for i := range s.outputs {
		s.outputs[i].turn = make(chan struct{}, 1)
	}
	return s
}

// start reads both outputs until they end.
func (s *session) start(bg *sync.WaitGroup) {
	ended := make(chan struct{}, 1)
	for i, r := range []io.Reader{s.stream.Stdout, s.stream.Stderr} {
		bg.Go(func() {
			s.pump(r, &s.outputs[i])
			select {
			case ended <- struct{}{}:
				close(s.broken)
			default:
				close(s.drained)
			}
		})
	}
}

func (s *session) pump(r io.Reader, out *output) {
	markers := splitter{prefix: s.nonce.prefix()}
	deliver := func(p []byte) {
		s.heard.Store(nil) // A slow writer of ours is no silence of theirs.
		defer func() { s.heard.Store(new(time.Now())) }()
		if err := out.write(p); err != nil {
			s.report(mark{err: fmt.Errorf("writing the command's output: %w", err)})
		}
	}
	note := func(text string) bool {
		kind, number, _ := strings.Cut(text, " ")
		n, _ := strconv.Atoi(number)
		if kind == "D" || kind == "L" || kind == "I" || kind == "S" {
			out.set(nil)
		}
		if kind == "B" {
			s.watcher.Store(int64(n))
		} else if kind != "H" {
			s.report(mark{kind: kind, n: n})
		}
		return true
	}
	buf := make([]byte, 2<<10) // Most shells are idle most of the time.
	for {
		n, err := r.Read(buf)
		s.hold(out, false)
		markers.split(buf[:n], deliver, note)
		s.hold(out, len(markers.held) > 0)
		if err != nil {
			return
		}
		if n == len(buf) && n < 64<<10 {
			buf = make([]byte, 2*n)
		}
	}
}

func (s *session) report(m mark) {
	select {
	case s.marks <- m:
	case <-s.hungUp:
	}
}

// usable reports whether an idle session has stayed quiet and alive.
func (s *session) usable() bool { return len(s.marks) == 0 && !closed(s.broken) && !closed(s.hungUp) }

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// errUnsent means that a request did not leave in full, so it cannot have run.
var errUnsent = errors.New("the shell was gone before the command was sent")

var errStopped = errors.New("the connection was closed during the command")

// send writes p in the background, since a write can block on a silent link.
func (s *session) send(p []byte) {
	p, s.unsent = append(s.unsent, p...), nil
	previous, fed := s.fed, make(chan struct{})
	s.fed = fed
	s.owner.link.bg.Go(func() {
		defer close(fed)
		if previous != nil {
			<-previous
		}
		if _, err := s.stream.Stdin.Write(p); err != nil {
			s.report(mark{err: errUnsent})
		}
	})
}

func (s *session) attach(stdout, stderr io.Writer) {
	s.outputs[0].set(stdout)
	s.outputs[1].set(stderr)
}

// An ending is what the markers have told about a command so far.
type ending struct {
	code    int
	exited  bool
	leader  int  // of a streamed command
	piped   bool // the worker awaits a verdict
	held    bool // a child holds the output
	last    bool // the shell cannot be used again
	refused bool // the shell is out of date, and ran nothing
	streams int  // that are complete
}

func (e *ending) note(m mark) {
	if m.kind == "P" {
		e.leader = m.n
		return
	}
	if !e.exited && m.kind != "I" {
		e.code, e.exited = m.n, true
	}
	e.held = e.held || m.kind == "W"
	e.last = e.last || m.kind == "L" || m.kind == "W"
	e.refused = e.refused || m.kind == "S"
	if m.kind == "X" {
		e.piped = true
	} else {
		e.streams++
	}
}

// wait follows the markers until both streams are complete.
func (s *session) wait(ctx context.Context) (e ending, err error) {
	var held <-chan time.Time
	for exits := 0; e.streams < 2; {
		select {
		case m := <-s.marks:
			if m.err != nil {
				return e, m.err
			}
			if e.note(m); m.kind == "X" {
				if exits++; exits == 2 {
					held = time.After(holderWait)
				}
			}
		case <-held:
			if left := s.untilSilent(); left > 0 {
				held = time.After(left)
				continue
			}
			e.last = true
			s.send([]byte("retire\n"))
		case <-s.drained:
			if len(s.marks) == 0 {
				return e, s.owner.lost()
			}
		case <-s.hungUp:
			return e, s.owner.lost()
		case <-ctx.Done():
			return e, ctx.Err()
		}
	}
	if e.held {
		return e, s.awaitSilence(ctx)
	}
	return e, nil
}

// untilSilent returns how much longer the output must pause for the command to be over.
func (s *session) untilSilent() time.Duration {
	heard := s.heard.Load()
	if heard == nil {
		return holderWait
	}
	return holderWait - time.Since(*heard)
}

// awaitSilence listens to the child of a command that has exited.
func (s *session) awaitSilence(ctx context.Context) error {
	for left := s.untilSilent(); left > 0; left = s.untilSilent() {
		select {
		case <-time.After(left):
		case m := <-s.marks:
			if m.err != nil {
				return m.err
			}
		case <-s.drained:
			if s.owner.Err() != nil {
				return s.owner.lost()
			}
			return nil
		case <-s.hungUp:
			return s.owner.lost()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// run runs job in a kept shell. It then offers the shell to the next command, or ends it.
func (s *session) run(ctx context.Context, cmd *Cmd, job string, stdin []byte) (code int, err error) {
	s.attach(cmd.Stdout, cmd.Stderr)
	began := time.Now()
	if cmd.tidy() {
		job += "; _dv_tidy=1"
	}
	s.send(request(job, s.gate(), stdin))
	e, err := s.wait(ctx)
	s.attach(nil, nil)
	if err != nil {
		s.interrupt()
		s.close()
		return 0, err
	}
	if e.refused {
		s.dismiss()
		return 0, errOutdated
	}
	if e.piped && !e.last {
		s.unsent = []byte("\n")
	}
	switch {
	case e.last:
		s.close()
	case !e.piped && time.Since(began) >= lapTime:
		s.dismiss()
	default:
		s.owner.link.release(s)
	}
	return e.code, nil
}

// interrupt ends the shell's input and waits for the guard to do its work.
func (s *session) interrupt() {
	timeout := time.NewTimer(killWait)
	defer timeout.Stop()
	for fed := s.fed; ; {
		select {
		case <-fed:
			fed = nil
			s.owner.link.bg.Go(func() { s.stream.Stdin.Close() })
		case <-s.marks:
		case <-s.drained:
			return
		case <-s.hungUp:
			return
		case <-timeout.C:
			return
		}
	}
}

// close hangs up without waiting, and frees the session's place on the link once it is gone.
func (s *session) close() {
	s.once.Do(func() {
		close(s.hungUp)
		s.owner.link.bg.Go(func() {
			s.stream.Close()
			<-s.drained
			s.owner.link.remove(s)
			close(s.gone)
		})
	})
}
