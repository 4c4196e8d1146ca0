package fleet

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/drover/drover/journal"
)

// Journal is a journal in memory, as a service would have one in its database. The zero value is empty.
type Journal struct {
	// Appended, if not nil, is called after each record.
	Appended func()
	// Fails, if not nil, is asked before each call of the Writer, with the number of records so far.
	Fails func(method string, records int) error

	mu      sync.Mutex
	records [][]byte
	open    bool
	syncs   int
}

// Open implements [journal.Journal].
func (j *Journal) Open(_ context.Context, read func([]byte) error) (journal.Writer, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.open {
		return nil, journal.ErrLocked
	}
	for _, record := range j.records {
		if err := read(record); err != nil {
			return nil, err
		}
	}
	j.open = true
	return journalWriter{j}, nil
}

// Len returns the number of records.
func (j *Journal) Len() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.records)
}

// Syncs returns how often the journal was synced.
func (j *Journal) Syncs() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.syncs
}

// First returns a journal of the first n records, which is what a run leaves that is killed then.
func (j *Journal) First(n int) *Journal {
	j.mu.Lock()
	defer j.mu.Unlock()
	return &Journal{records: slices.Clone(j.records[:n])}
}

// Text returns all records, a line for each.
func (j *Journal) Text() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return string(bytes.Join(j.records, []byte("\n")))
}

type journalWriter struct{ *Journal }

func (w journalWriter) fails(method string) error {
	if w.Fails == nil {
		return nil
	}
	return w.Fails(method, w.Len())
}

func (w journalWriter) Append(_ context.Context, records [][]byte) error {
	for _, record := range records {
		if err := w.fails("Append"); err != nil {
			return err
		}
		w.mu.Lock()
		w.records = append(w.records, record)
		w.mu.Unlock()
		if w.Appended != nil {
			w.Appended()
		}
	}
	return nil
}

func (w journalWriter) Sync(context.Context) error {
	err := w.fails("Sync")
	w.mu.Lock()
	defer w.mu.Unlock()
	w.syncs++
	return err
}

func (w journalWriter) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open = false
	return nil
}

// Seeds returns how many seeds a property test tries: usual, times the number in DROVER_SEEDS if that is set.
func Seeds(usual int) int {
	factor, _ := strconv.Atoi(os.Getenv("DROVER_SEEDS"))
	return usual * max(factor, 1)
}
