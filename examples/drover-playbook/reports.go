package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"

	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

var formats = []string{"console", "progress", "plan", "json", "junit", "slog"}

// addReports gives the runner its handlers. finish closes their files. If the journal has
// refused the run, it leaves them as they were: they tell of the journal's run, which may be writing them still.
func (c *command) addReports() (finish func(refused bool) error, err error) {
	var files []*reportFile
	finish = func(refused bool) (err error) {
		for _, f := range files {
			if !refused {
				err = errors.Join(err, f.empty())
			}
			err = errors.Join(err, f.file.Close())
		}
		return err
	}
	// JUnit writes only at the end, and a run that is killed must not leave an earlier one's verdict.
	emptyAll := result.On(func(context.Context, *result.PlayStart) (err error) {
		for _, f := range files {
			err = errors.Join(err, f.empty())
		}
		return err
	})
	c.runner.Callbacks = []result.Handler{emptyAll, c.report(c.output, c.stdout)}
	if c.log != nil {
		c.runner.Callbacks = append(c.runner.Callbacks, &report.Console{Out: c.log, Color: report.NeverColor, Verbosity: c.runner.Verbosity})
	}
	for format, name := range map[string]string{"json": c.jsonFile, "junit": c.junitFile, "slog": c.slogFile} {
		if name == "" {
			continue
		}
		f, err := c.openReport(name)
		if err != nil {
			return nil, errors.Join(err, finish(false))
		}
		files, c.runner.Callbacks = append(files, f), append(c.runner.Callbacks, c.report(format, f))
	}
	return finish, nil
}

// reportFile keeps its earlier content until it is first written.
type reportFile struct {
	file *os.File
	// empty does its work once.
	empty func() error
}

func (c *command) openReport(name string) (*reportFile, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600) // results may hold secrets
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if c.isJournalOrKey(info) {
		return nil, errors.Join(fmt.Errorf("a report cannot be stored in %s, which is the journal or its key", name), file.Close())
	}
	return &reportFile{file, sync.OnceValue(func() error {
		if !info.Mode().IsRegular() {
			return nil
		}
		return file.Truncate(0)
	})}, nil
}

func (c *command) isJournalOrKey(info os.FileInfo) bool {
	for _, needed := range []string{c.journalFile, c.journalKeyFile} {
		if other, err := os.Stat(needed); err == nil && os.SameFile(info, other) {
			return true
		}
	}
	return false
}

func (f *reportFile) Write(data []byte) (int, error) {
	if err := f.empty(); err != nil {
		return 0, err
	}
	return f.file.Write(data)
}

func (c *command) report(format string, w io.Writer) result.Handler {
	switch format {
	case "progress":
		return &report.Progress{Out: w}
	case "plan":
		return &report.Plan{Out: w}
	case "json":
		return &report.JSONLines{Out: w}
	case "junit":
		return &report.JUnit{Out: w}
	case "slog":
		level := slog.LevelInfo
		if c.runner.Verbosity > 0 {
			level = slog.LevelDebug
		}
		return &report.Slog{Logger: slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level}))}
	}
	return &report.Console{Out: w, Warnings: c.stderr, Verbosity: c.runner.Verbosity, Live: c.live, Slowest: c.slowest}
}
