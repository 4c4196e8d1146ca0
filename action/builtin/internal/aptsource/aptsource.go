// Package aptsource adds a source to apt's one-line lists, or removes it. All lists are
// read and edited in Go, and each is written only if nobody has changed it meanwhile.
// Other lines keep their bytes. If apt then cannot fetch its indexes, the lists are put back.
package aptsource

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/packages"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

const (
	actionName  = "apt_repository"
	undoTimeout = 10 * time.Second
)

// A Task is a source that apt is to have or lack. Its options are those of builtin.AptRepository.
type Task struct {
	Repo, Filename string
	State          option.State
	// Mode has been checked.
	Mode remote.Mode
	// Update, if not nil, is carried out after a change.
	Update *packages.Apt
}

// A Report names the lists that were made and removed. Neither is nil.
type Report struct{ Added, Removed []string }

// A job is one run of a Task.
type job struct {
	Task
	req    *action.Request
	source string
	// dest is the list that gets the source if none has it. It is empty for a removal.
	dest string
	// done has the rewrites of all attempts so far.
	done []rewrite
}

// Apply makes the change or, in check mode, predicts it. The outcome has no Data.
func (t Task) Apply(ctx context.Context, req *action.Request) (result.Outcome, Report, error) {
	j := &job{Task: t, req: req}
	if err := j.prepare(); err != nil {
		return result.Outcome{}, Report{}, err
	}
	// The turn lasts through the update, which another task's bad source would fail.
	done, err := fileplan.AwaitTurn(ctx, req, mainList)
	if err != nil {
		return result.Outcome{}, Report{}, err
	}
	defer done()

	_, err = fileplan.UntilUnchanged(ctx, listDir, func() (result.Outcome, error) { return result.Outcome{}, j.attempt(ctx) })
	if err == nil && len(j.done) > 0 && j.Update != nil && !req.Check {
		_, _, err = j.Update.Converge(ctx, req)
	}
	if err != nil {
		return result.Outcome{}, Report{}, j.undo(ctx, err)
	}
	out, report := j.outcome()
	return out, report, nil
}

func (j *job) prepare() error {
	wanted := parseEntry(j.Repo)
	j.source = wanted.source
	kind, _, _ := strings.Cut(j.source, " ")
	words := operands(j.source)
	removes := j.State == option.Absent
	switch {
	case j.Repo == "":
		return errors.New("Please set argument 'repo' to a non-empty value")
	case strings.HasPrefix(j.Repo, "ppa:"):
		return option.Refuse(actionName, "repo", "a PPA needs Launchpad and its signing key")
	// With no address or no suite, a line would stop apt from reading any list.
	case wanted.disabled, kind != "deb" && kind != "deb-src", len(words) < 2 && !removes:
		return fmt.Errorf("Invalid repository string: %s", j.source)
	case removes:
		return nil
	}

	j.dest = j.Filename + ".list"
	if j.Filename == "" {
		j.dest = nameFor(words[0]) + ".list"
	}
	if !strings.Contains(j.dest, "/") {
		j.dest = listDir + "/" + j.dest
	}
	j.dest = path.Clean(j.dest)
	if j.dest != mainList && path.Dir(j.dest) != listDir {
		return option.Refuse(actionName, "filename", "apt does not read "+j.dest)
	}
	return nil
}

func (j *job) attempt(ctx context.Context) error {
	lists, err := readLists(ctx, j.req, j.dest)
	if err != nil {
		return err
	}
	// One list at a time, so that it is known which to put back.
	for _, r := range j.plan(lists) {
		if !j.req.Check {
			if err := remote.Apply(ctx, j.req.Conn, r.changes()...); err != nil {
				return err
			}
		}
		j.done = append(j.done, r)
	}
	return nil
}

func (j *job) plan(lists []remote.File) []rewrite {
	var rewrites []rewrite
	missing := true
	edit := withSource
	if j.State == option.Absent {
		missing = false
		edit = withoutSource
	}
	for i := range lists {
		before := string(lists[i].Content)
		text, found := edit(before, j.source)
		missing = missing && !found
		if text != before {
			rewrites = append(rewrites, rewrite{old: &lists[i], text: text})
		}
	}
	if !missing {
		return rewrites
	}
	dest := &lists[slices.IndexFunc(lists, func(f remote.File) bool { return f.Path == j.dest })]
	return []rewrite{{old: dest, text: appended(string(dest.Content), j.source), mode: j.Mode}}
}

// undo puts the lists back after the failure cause, and returns that with whatever else goes wrong.
func (j *job) undo(ctx context.Context, cause error) error {
	if j.req.Check {
		return cause
	}
	// A cancelled task undoes too. Otherwise the next run would find the source, and fetch nothing.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	for _, r := range slices.Backward(j.done) {
		if err := remote.Apply(ctx, j.req.Conn, r.undo()...); err != nil {
			cause = fmt.Errorf("%w\n%s could not be put back: %w", cause, r.old.Path, err)
		}
	}
	return cause
}

func (j *job) outcome() (result.Outcome, Report) {
	out := result.Outcome{Changed: len(j.done) > 0}
	report := Report{Added: []string{}, Removed: []string{}}
	for _, r := range j.done {
		if r.adds() {
			report.Added = append(report.Added, r.old.Path)
		}
		if r.removes() {
			report.Removed = append(report.Removed, r.old.Path)
		}
		if j.req.Diff {
			out.Diffs = append(out.Diffs, r.diff())
		}
	}
	return out, report
}
