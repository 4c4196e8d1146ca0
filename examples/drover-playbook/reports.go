package main

import (
	"errors"
	"io"
	"log/slog"
	"os"

	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

var formats = []string{"console", "progress", "plan", "json", "junit", "slog"}

// addReports gives the runner its handlers. finish closes their files.
func (c *command) addReports() (finish func() error, err error) {
	var files []*os.File
	finish = func() (err error) {
		for _, f := range files {
			err = errors.Join(err, f.Close())
		}
		return err
	}
	c.runner.Callbacks = []result.Handler{c.report(c.output, c.stdout)}
	for format, name := range map[string]string{"json": c.jsonFile, "junit": c.junitFile, "slog": c.slogFile} {
		if name == "" {
			continue
		}
		f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // results may hold secrets
		if err != nil {
			return nil, errors.Join(err, finish())
		}
		files, c.runner.Callbacks = append(files, f), append(c.runner.Callbacks, c.report(format, f))
	}
	return finish, nil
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
