package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/drover/drover/journal"
)

// Journals keeps a journal for each slice, in storage that all workers of a task
// queue reach. Its methods are called concurrently, and their errors are only logged.
type Journals interface {
	// Journal returns the named one, which is empty if it is new. A name is safe as that of a file.
	Journal(name string) journal.Journal
	// Remove drops journals whose outcome Temporal has recorded. Some may not exist.
	Remove(ctx context.Context, names []string) error
}

// JournalDir is [Journals] in a folder. That must exist, and its file system must share locks between the workers.
type JournalDir string

const (
	journalSuffix = ".slice-journal"
	abandonedAge  = 30 * 24 * time.Hour
)

// Journal implements [Journals].
func (d JournalDir) Journal(name string) journal.Journal {
	return journal.File(filepath.Join(string(d), name+journalSuffix))
}

// Remove implements [Journals]. It also removes the slices' journals that have not
// been written for 30 days, such as those of a rollout that was terminated.
func (d JournalDir) Remove(_ context.Context, names []string) error {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		name, ours := strings.CutSuffix(entry.Name(), journalSuffix)
		if !ours || !slices.Contains(names, name) && !abandoned(entry) {
			continue
		}
		if failure := os.Remove(filepath.Join(string(d), entry.Name())); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func abandoned(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > abandonedAge
}

// journalID tells the journals of one workflow id apart.
type journalID struct {
	// Run is the same throughout a rollout, and differs for the next that has its workflow id.
	Run   string
	Slice int
	// Restart counts the slice's journals that could not be resumed.
	Restart int `json:",omitempty"`
}

var unsafeInName = regexp.MustCompile(`^-|[^\w-]`)

// name is called in an activity. The run id makes it unique, and the workflow id is for people.
func (id journalID) name(ctx context.Context) string {
	workflow := unsafeInName.ReplaceAllString(activity.GetInfo(ctx).WorkflowExecution.ID, "_")
	run := unsafeInName.ReplaceAllString(id.Run, "_")
	return fmt.Sprintf("%.100s.%.64s.%d.%d", workflow, run, id.Slice, id.Restart)
}

// forget is the activity that removes journals.
func (w *Worker) forget(ctx context.Context, ids []journalID) error {
	if w.Journals == nil {
		return nil
	}
	var names []string
	for _, id := range ids {
		names = append(names, id.name(ctx))
	}
	if err := w.Journals.Remove(ctx, names); err != nil {
		activity.GetLogger(ctx).Warn("Journals could not be removed", "Error", err)
	}
	return nil
}

// sliceJournal is a slice's journal as one attempt opens it.
type sliceJournal struct {
	journal.Journal
	// resuming means that an earlier attempt has left records, so a journal without any is not that one's.
	resuming bool

	// Open sets these. used means that another attempt holds the journal, or has written to it.
	tried, used bool
}

// Open waits for a worker that Temporal has given up on, but that still runs, to let go of the journal.
func (j *sliceJournal) Open(ctx context.Context, read func([]byte) error) (journal.Writer, error) {
	j.tried = true
	empty := true
	for {
		writer, err := j.Journal.Open(ctx, func(record []byte) error {
			empty = false
			j.used = true
			return read(record)
		})
		if err == nil && empty && j.resuming {
			return nil, errors.Join(errors.New("it has no record of the earlier attempt; do the workers share its storage?"), writer.Close())
		}
		if !errors.Is(err, journal.ErrLocked) {
			return writer, err
		}
		if !j.used {
			activity.GetLogger(ctx).Warn("Waiting for another worker to let go of the slice's journal")
		}
		j.used = true
		select {
		case <-time.After(heartbeatEvery):
		case <-ctx.Done():
			return nil, errors.Join(err, ctx.Err())
		}
	}
}
