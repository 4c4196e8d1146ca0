package main

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"time"
)

// runLog is the file of log_path. It takes what the console shows, and starts each line with the time and the process.
type runLog struct {
	file *os.File
	// fail is told once that the file cannot be written. The run goes on, as a log is not worth a rollout left half done.
	fail func(error)

	mu      sync.Mutex
	partial []byte // a line that has not ended yet
	failed  bool
}

// openLog opens the log, if there is to be one. As in Ansible, one that cannot be opened only gives a warning.
func (c *command) openLog(name string) error {
	if name == "" {
		return nil
	}
	fail := func(err error) {
		fmt.Fprintf(c.stderr, "[WARNING]: log_path: nothing more is logged: %s\n", printable(err.Error()))
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) // results may hold secrets
	if err != nil {
		fail(err)
		return nil
	}
	c.log = &runLog{file: file, fail: fail}
	if info, err := file.Stat(); err == nil && c.isJournalOrKey(info) {
		c.closeLog()
		return fmt.Errorf("log_path cannot be %s, which is the journal or its key", name)
	}
	return nil
}

func (c *command) closeLog() {
	if c.log == nil {
		return
	}
	if err := c.log.file.Close(); err != nil {
		c.log.fail(err)
	}
	c.log = nil
}

// say prints a line of the command's own on standard error, and logs it.
func (c *command) say(line string) {
	fmt.Fprintln(c.stderr, printable(line))
	if c.log != nil {
		fmt.Fprintln(c.log, printable(line))
	}
}

// Write appends only whole lines, so that those of runs which share the file do not mix.
func (l *runLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.partial = append(l.partial, data...)
	if !bytes.Contains(data, []byte("\n")) {
		return len(data), nil
	}
	end := bytes.LastIndexByte(l.partial, '\n') + 1
	stamp := fmt.Sprintf("%s p=%d | ", time.Now().Format("2006-01-02 15:04:05,000"), os.Getpid())
	var lines []byte
	for line := range bytes.Lines(l.partial[:end]) {
		if len(line) > 1 {
			lines = append(append(lines, stamp...), line...)
		}
	}
	l.partial = bytes.Clone(l.partial[end:])
	if l.failed {
		return len(data), nil
	}
	if _, err := l.file.Write(lines); err != nil {
		l.failed = true
		l.fail(err)
	}
	return len(data), nil
}
