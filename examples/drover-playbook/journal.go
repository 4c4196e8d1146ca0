package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/journal"
)

// maxJournalKey keeps a device such as /dev/urandom from being read without end.
const maxJournalKey = 64 << 10

var errJournalUsed = errors.New("it holds an earlier run")

func (c *command) journalFlags(f *pflag.FlagSet) {
	f.StringVar(&c.journalFile, "journal", "", "record each task in a new file at this `path`, so that the run can be resumed")
	f.BoolVar(&c.resume, "resume", false, "go on where the run in the --journal file stopped")
	f.StringVar(&c.runner.ResumeAt, "resume-at", "", "with --resume, have hosts that stopped go back to the finished task with this `name`")
	f.StringVar(&c.journalKeyFile, "journal-key-file", "", "encrypt the journal with the key in this `file` (default the vault password, if any)")
}

func (c *command) checkJournalFlags(f *pflag.FlagSet) error {
	// An unset shell variable must not give a run that has no journal, or one in clear.
	for _, name := range []string{"journal", "journal-key-file"} {
		if flag := f.Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s needs the name of a file", name)
		}
	}
	switch {
	case c.journalFile == "" && c.resume:
		return errors.New("--resume needs --journal, with the file of the run to resume")
	case f.Changed("resume-at") && (!c.resume || c.runner.ResumeAt == ""):
		return errors.New("--resume-at needs --resume, and the name of a task")
	case c.journalFile == "" && c.journalKeyFile != "":
		return errors.New("--journal-key-file needs --journal")
	case c.journalFile != "" && (c.listing() || c.listNeeds):
		return errors.New("--journal cannot be used with --syntax-check or a --list flag, which run nothing")
	}
	return nil
}

// setUpJournal gives the runner its journal and key, if they were asked for.
func (c *command) setUpJournal() error {
	if c.journalFile == "" {
		return nil
	}
	c.runner.Journal = newJournal(c.journalFile)
	if c.resume {
		c.runner.Journal = journal.File(c.journalFile)
		info, err := os.Stat(c.journalFile)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("there is no journal %s to resume: correct the path, or leave out --resume to start a new run", c.journalFile)
		case err != nil:
			return fmt.Errorf("the journal: %w", err)
		case info.Size() == 0:
			c.warn("The journal " + c.journalFile + " is empty, so the run starts from its first task")
		}
	}
	if c.journalKeyFile == "" {
		return nil
	}
	key, err := readJournalKey(c.journalKeyFile)
	if err != nil {
		return fmt.Errorf("the journal key file %s: %w", c.journalKeyFile, err)
	}
	c.runner.JournalKey = connection.NewSecret("journal key", func(context.Context) (string, error) { return key, nil })
	return nil
}

// readJournalKey returns a file's content without what an editor may put around it.
func readJournalKey(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxJournalKey+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxJournalKey {
		return "", fmt.Errorf("it is longer than %d KiB", maxJournalKey>>10)
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if key == "" {
		return "", errors.New("the key is empty")
	}
	return strings.ReplaceAll(key, "\r\n", "\n"), nil
}

// newJournal is a [journal.File] that must have no content yet.
type newJournal string

// Open looks at the file once it has the lock, so nobody is told to remove one that a run is using.
func (j newJournal) Open(ctx context.Context, _ func([]byte) error) (journal.Writer, error) {
	w, err := journal.File(j).Open(ctx, func([]byte) error { return nil })
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(string(j))
	if err == nil && info.Size() > 0 {
		err = fmt.Errorf("%s: %w", j, errJournalUsed)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// refusalAdvice says what to do if the journal has refused the run. It is empty for any other error.
func refusalAdvice(err error) string {
	if _, inSetUp := errors.AsType[setUpError](err); !inSetUp {
		return ""
	}
	switch {
	case errors.Is(err, errJournalUsed):
		return "Add --resume to go on with that run, or remove the file to start anew."
	case errors.Is(err, journal.ErrLocked):
		return "Wait for that run to end, or stop it, and then use --resume."
	case errors.Is(err, journal.ErrDiffers):
		return "Undo that change to resume, leave out the hosts that are past it with --limit, or start anew with another --journal and no --resume."
	case errors.Is(err, journal.ErrKey):
		return "Give the --journal-key-file or the vault password that the earlier run had."
	}
	return ""
}

// journalAdvice returns the line that closes a run which has ended with err and no success, if there is one.
func (c *command) journalAdvice(err error) string {
	advice := refusalAdvice(err)
	switch {
	case advice != "" || c.journalFile == "" || !c.began:
		return advice
	case errors.Is(err, journal.ErrKey):
		return "To resume from the journal " + c.journalFile + ", change the task that needs the hidden value; or start anew with --journal-key-file."
	case c.resume:
		return "To resume from the journal " + c.journalFile + ", run the same command again."
	}
	return "To resume from the journal " + c.journalFile + ", run the same command with --resume."
}
