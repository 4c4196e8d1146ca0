package replay

import (
	"context"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/journal"
)

// log writes records in order. Those that come while it is writing go out together, with one sync.
// Its first error is final, since what follows a gap would be misread.
type log struct {
	ctx    context.Context
	writer journal.Writer
	seal   cipher.AEAD // nil without a key

	mu      sync.Mutex
	waiting *bundle // nil if there is nothing to write
	writing bool
	dirty   bool // something was appended since the last sync; only the one who is writing uses it
	err     error
}

// bundle is records that are written together.
type bundle struct {
	records [][]byte
	sync    bool
	// lead gets a token when it is the bundle's turn. Whoever takes it does the writing.
	lead    chan struct{}
	awaited bool

	appended, synced chan struct{} // each is closed once its error is set
	appendErr        error
	syncErr          error
}

// durability is how far a record has got when its writer goes on.
type durability int8

const (
	queued   durability = iota // it goes out before any later record
	appended                   // it outlasts the process
	synced                     // it outlasts the machine
)

// write adds a record. With queued it does not wait.
func (l *log) write(r *record, until durability) error {
	line, err := l.encode(r)
	if err != nil {
		return l.fail(err)
	}
	return l.writeLines(until, line)
}

func (l *log) encode(r *record) ([]byte, error) {
	line, err := json.Marshal(r)
	if err != nil || l.seal == nil || r.Kind == kindRun {
		return line, err
	}
	return json.Marshal(record{Sealed: l.seal.Seal(nil, nil, line, nil)})
}

func (l *log) writeLines(until durability, lines ...[]byte) error {
	b, err := l.join(until, lines)
	if err != nil || until == queued {
		return err
	}
	done, outcome := b.appended, &b.appendErr
	if until == synced {
		done, outcome = b.synced, &b.syncErr
	}
	select {
	case <-b.lead:
		l.flush(b)
	case <-done:
	}
	return *outcome
}

// join adds lines to the bundle that is waiting.
func (l *log) join(until durability, lines [][]byte) (*bundle, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return nil, l.err
	}
	if l.waiting == nil {
		l.waiting = &bundle{lead: make(chan struct{}, 1), appended: make(chan struct{}), synced: make(chan struct{})}
	}
	b := l.waiting
	b.records = append(b.records, lines...)
	b.sync = b.sync || until == synced
	b.awaited = b.awaited || until != queued
	l.handOn()
	return b, nil
}

// handOn has the waiting bundle written, if it can be and anyone waits for that. The caller holds l.mu.
func (l *log) handOn() {
	if !l.writing && l.waiting != nil && l.waiting.awaited {
		l.writing = true
		l.waiting.lead <- struct{}{}
	}
}

func (l *log) flush(b *bundle) {
	l.mu.Lock()
	l.waiting = nil
	err := l.err
	l.mu.Unlock()

	if err == nil && len(b.records) > 0 {
		l.dirty = true
		err = l.call(func() error { return l.writer.Append(l.ctx, b.records) })
	}
	b.appendErr = err
	close(b.appended)
	if err == nil && b.sync && l.dirty {
		l.dirty = false
		err = l.call(func() error { return l.writer.Sync(l.ctx) })
	}
	b.syncErr = err
	close(b.synced)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.writing = false
	l.handOn()
}

// call runs a method of the program's Writer.
func (l *log) call(method func() error) error {
	if err := contain.Call(method); err != nil {
		return l.fail(err)
	}
	return nil
}

// fail ends the log, and returns the error that did.
func (l *log) fail(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = fmt.Errorf("the journal could not be written: %w", err)
	}
	return l.err
}

func (l *log) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// close writes what is left, and closes the Writer.
func (l *log) close() error {
	return errors.Join(l.writeLines(synced), contain.Call(l.writer.Close))
}
