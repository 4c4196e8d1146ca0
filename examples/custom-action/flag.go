package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// Flag turns a feature on or off, in a file of its own under Dir.
type Flag struct {
	Dir  string `arg:"dir,required"`
	Name string `arg:"name,required"`
	On   bool
}

// FlagResult is what a task registers.
type FlagResult struct{ WasOn bool }

// Info promises that Run honours check mode.
func (Flag) Info() action.Info { return action.Info{Name: "flag", Check: true} }

// Batches lets the items of a loop share their round trips.
func (Flag) Batches() bool { return true }

// Run looks in one round trip, decides in Go, and changes in one more.
func (f Flag) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	path, want := f.Dir+"/"+f.Name, fmt.Sprintln(f.On)
	file, err := remote.Stat(ctx, req.Conn, remote.Query{Path: path, Read: 64})
	if err != nil {
		return result.Outcome{}, err
	}
	had := string(file.Content)
	out := result.Outcome{Changed: had != want, Data: FlagResult{WasOn: had == "true\n"}}
	if !out.Changed {
		return out, nil
	}
	out.Diffs = []result.Diff{{BeforeName: path, AfterName: path, Before: had, After: want}}
	if req.Check {
		return out, nil
	}
	return out, remote.Apply(ctx, req.Conn,
		remote.Change{Op: remote.Mkdir, Path: f.Dir},
		remote.Change{Op: remote.Write, Path: path, Content: strings.NewReader(want)})
}
