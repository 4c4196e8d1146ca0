package invoke

import (
	"bytes"
	"context"
	_ "embed" // for the server
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/safety/contain"
)

//go:embed server.py
var server []byte

const (
	// stopPatience bounds the wait for word that a cancelled run is dead.
	stopPatience = 5 * time.Second
	// exitPatience is how long a process may take to exit by itself.
	exitPatience = 500 * time.Millisecond
	// maxStream bounds what a host can make the controller hold, for each stream of a run.
	maxStream = 256 << 20
	maxLine   = 64 << 10
)

// errStale means that a run did not start, and needs a new process.
var errStale = errors.New("the target's Python installation keeps changing")

// errReplaced is like errStale, but the process had served a run or has made way
// for one. Someone has got on, so there is no bound to how often this may happen.
var errReplaced = errors.New("the Python on the target was replaced")

// A process is one Python on a target, running server.py. It is a [shell.Helper].
type process struct {
	input queue
	kill  context.CancelFunc
	done  chan struct{}
	err   error // why it ended; set before done is closed

	mu      sync.Mutex
	python  string          // its sys.executable, once it has greeted
	has     map[string]bool // the bundles and sources that it was sent
	waiting map[int]chan reply
	lastID  int
	retired bool // it takes no more runs, and exits after the last
	wanted  bool // its session is, so it retires once it is idle
}

// reply is how a run ended.
type reply struct {
	stdout, stderr []byte
	rc             int
	stale          bool
	outdated       bool
	python         string
}

func start(conn connection.Connection, py interpreter) *process {
	ctx, kill := context.WithCancel(context.Background())
	p := &process{kill: kill, done: make(chan struct{}), has: map[string]bool{}, waiting: map[int]chan reply{}}
	p.input.wake = make(chan struct{}, 1)
	p.input.add(server)
	go func() {
		defer close(p.done)
		defer p.input.close()
		defer kill()
		stdout, stderr := &replies{process: p}, &printed.Capture{Max: 4096}
		cmd := &connection.Cmd{Argv: py.argv(), Env: py.keptEnv(), Stdin: &p.input, Stdout: stdout, Stderr: stderr}
		exit, err := contain.Value(func() (connection.Exit, error) { return conn.Exec(shell.WithHelper(ctx, p), cmd) })
		switch {
		case stdout.err != nil:
			p.err = stdout.err
		case errors.Is(err, context.Canceled):
			p.err = fmt.Errorf("%w: the connection was closed while a module ran", connection.ErrUnreachable)
		case err != nil:
			p.err = err
		default:
			p.err = py.explain(exit.Code, stderr.Bytes(), stdout.greeted)
		}
	}()
	return p
}

// run sends a request and waits for its reply. When ctx ends it has the run killed.
func (p *process) run(ctx context.Context, r *request) (reply, error) {
	id, answer, err := p.send(r)
	if err != nil {
		return reply{}, err
	}
	defer p.forget(id)
	var got reply
	select {
	case got = <-answer:
	case <-p.done:
		if len(answer) == 0 {
			return reply{}, p.err
		}
		got = <-answer
	case <-ctx.Done():
		p.stop(id, answer)
		return reply{}, ctx.Err()
	}
	if got.outdated && id > 1 {
		p.retire()
		return reply{}, errReplaced
	}
	if got.stale {
		p.retire()
		return reply{}, errStale
	}
	return got, nil
}

func (p *process) send(r *request) (int, chan reply, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.retired {
		return 0, nil, errReplaced
	}
	p.lastID++
	p.waiting[p.lastID] = make(chan reply, 1)
	p.input.add(r.encode(p.lastID, p.has))
	return p.lastID, p.waiting[p.lastID], nil
}

func (p *process) stop(id int, answer chan reply) {
	p.input.add(fmt.Appendf(nil, `{"id":%d,"stop":true}`+"\n", id))
	select {
	case <-answer:
	case <-p.done:
	case <-time.After(stopPatience):
		p.retire()
		p.kill()
	}
}

func (p *process) forget(id int) { p.change(func() { delete(p.waiting, id) }) }

func (p *process) retire() { p.change(func() { p.retired = true }) }

func (p *process) Yield() { p.change(func() { p.wanted = true }) }

func (p *process) Idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.idleLocked()
}

// idleLocked is false before the first run, for which the process was started.
func (p *process) idleLocked() bool { return p.lastID > 0 && len(p.waiting) == 0 }

// change applies f, and lets the process exit if that leaves it no reason to stay.
func (p *process) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	if p.wanted && p.idleLocked() {
		p.retired = true
	}
	if p.retired && len(p.waiting) == 0 {
		p.input.close()
	}
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) usable() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.retired && !p.ended()
}

// close ends the process and its runs, and waits for that.
func (p *process) close() {
	p.mu.Lock()
	p.retired = true
	patience := exitPatience
	if len(p.waiting) > 0 {
		patience = 0
	}
	p.mu.Unlock()
	if patience > 0 {
		p.input.close()
	}
	select {
	case <-p.done:
	case <-time.After(patience):
		p.kill()
		<-p.done
	}
}

// replies reads a process's output.
type replies struct {
	*process
	pending []byte
	greeted bool
	header  *header // of a reply whose streams are still to come
	err     error
}

type header struct {
	ID, RC, Stdout, Stderr int
	Stale, Outdated        bool
	Python                 string
}

func (r *replies) Write(data []byte) (int, error) {
	if r.err != nil {
		return len(data), nil
	}
	r.pending = append(r.pending, data...)
	for r.err == nil && r.step() {
	}
	if r.err != nil {
		r.kill()
	}
	return len(data), nil
}

// step consumes a line or a reply's streams, and reports false if it needs more.
func (r *replies) step() bool {
	if h := r.header; h != nil {
		if len(r.pending) < h.Stdout+h.Stderr {
			return false
		}
		r.deliver(h.ID, reply{stdout: r.pending[:h.Stdout], stderr: r.pending[h.Stdout:][:h.Stderr], rc: h.RC, stale: h.Stale, outdated: h.Outdated})
		r.pending, r.header = bytes.Clone(r.pending[h.Stdout+h.Stderr:]), nil
		return true
	}
	line, rest, whole := bytes.Cut(r.pending, []byte("\n"))
	if !whole && len(line) <= maxLine {
		return false
	}
	r.pending = rest
	if !r.greeted {
		// A wrapper or a sitecustomize may print first.
		if line, r.greeted = bytes.CutPrefix(line, []byte("drover-python ")); !r.greeted {
			return true
		}
	}
	var h header
	switch err := json.Unmarshal(line, &h); {
	case err != nil || min(h.Stdout, h.Stderr) < 0 || max(h.Stdout, h.Stderr) > maxStream:
		r.err = fmt.Errorf("the Python on the target sent something that is not a reply: %s", printed.Excerpt(line))
	case h.ID == 0:
		r.mu.Lock()
		r.python = h.Python
		r.mu.Unlock()
	default:
		r.header = &h
	}
	return true
}

func (p *process) deliver(id int, r reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r.python = p.python
	select {
	case p.waiting[id] <- r:
	default: // nobody waits for it
	}
}

// queue is a pipe whose writers never wait, so that a target that has stopped reading cannot hold up a cancellation.
type queue struct {
	wake   chan struct{}
	mu     sync.Mutex
	data   []byte
	closed bool
}

func (q *queue) add(data []byte) { q.change(func() { q.data = append(q.data, data...) }) }

func (q *queue) close() { q.change(func() { q.closed = true }) }

func (q *queue) change(f func()) {
	q.mu.Lock()
	f()
	q.mu.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) Read(p []byte) (int, error) {
	for ; ; <-q.wake {
		q.mu.Lock()
		n, closed := copy(p, q.data), q.closed
		if q.data = q.data[n:]; len(q.data) == 0 {
			q.data = nil
		}
		q.mu.Unlock()
		if n > 0 || len(p) == 0 {
			return n, nil
		} else if closed {
			return 0, io.EOF
		}
	}
}
