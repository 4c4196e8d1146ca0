// Package search does the work of the find action. It lists directories in one round
// trip, tests the entries in Go, and reads only those files that pass all other tests.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/template/pyre"
)

const actionName = "find"

// Options are those of builtin.Find.
type Options struct {
	Paths              []string
	UseRegex           bool
	FileType           string
	Recurse            bool
	Depth              int
	Follow             bool
	Hidden             bool
	AgeStamp           string
	Mode               remote.Mode
	ExactMode          *bool
	ReadWholeFile      bool
	GetChecksum        bool
	ChecksumAlgorithm  string
	Limit              int
	Patterns, Excludes []string
	// These are nil if they were not given.
	Age, Size, Contains *string
}

// Found is the answer to a search.
type Found struct {
	// Files has the matches of each directory, by name, before those of its subdirectories.
	Files    []remote.File
	Examined int
	// SkippedPaths says why each of these could not be searched in full.
	SkippedPaths map[string]string
	Msg          string
	Warnings     []string
}

// Run returns the paths that pass every test.
func Run(ctx context.Context, req *action.Request, f Options) (*Found, error) {
	job := searcher{Options: f, res: Found{SkippedPaths: map[string]string{}}}
	if err := job.compile(); err != nil {
		return nil, err
	}
	matches, err := job.list(ctx, req)
	if err == nil && job.contains != nil {
		matches, err = job.keepContaining(ctx, req, matches)
	}
	if err != nil {
		return nil, err
	}
	job.res.Msg = "All paths examined"
	if f.Limit > 0 && len(matches) >= f.Limit {
		matches = matches[:f.Limit]
		job.res.Msg = "Limit of matches reached"
	} else if len(job.res.Warnings) > 0 {
		job.res.Msg = "Not all paths examined, check warnings for details"
	}
	if err := job.addSums(ctx, req, matches); err != nil {
		return nil, err
	}
	job.res.Files = matches
	return &job.res, nil
}

type searcher struct {
	Options
	tests    []fileTest
	contains *pyre.Regexp
	// now is the target's time when the directory in hand was listed.
	now time.Time
	res Found
}

func (j *searcher) skip(name string, why error) {
	j.res.SkippedPaths[name] = why.Error()
	j.res.Warnings = append(j.res.Warnings, fmt.Sprintf("Skipped '%s' path due to this access issue: %v", name, why))
}

// list returns what passes the tests that need no content.
func (j *searcher) list(ctx context.Context, req *action.Request) (matches []remote.File, err error) {
	q := remote.Query{Expand: true, Follow: j.Follow, Depth: 1, Clock: j.Age != nil}
	if j.Recurse {
		q.Depth = cmp.Or(j.Depth, -1)
	}
	queries := make([]remote.Query, len(j.Paths))
	for i, dir := range j.Paths {
		q.Path = fileplan.Within(cmp.Or(dir, "."), "") // The slash follows a link that was named.
		queries[i] = q
	}
	dirs, err := remote.Observe(ctx, req.Conn, queries...)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, option.Refuse(actionName, "paths", err.Error())
	}
	if err != nil {
		return nil, err
	}
	for i, dir := range dirs {
		if name := cmp.Or(strings.TrimSuffix(dir.Path, "/"), "/"); j.Paths[i] == "" || !dir.IsDir() && !errors.Is(dir.Err, fs.ErrPermission) {
			j.skip(name, fmt.Errorf("'%s' is not a directory", name))
			continue
		} else if dir.Err != nil {
			j.skip(name, dir.Err)
		}
		j.now = dir.Now
		if j.now.IsZero() {
			j.now = time.Now() // A FileSystem with no clock of its own goes by this program's.
		}
		j.res.Examined += len(dir.Entries)
		slices.SortStableFunc(dir.Entries, func(a, b remote.File) int { return cmp.Compare(fileplan.ParentOf(a.Path), fileplan.ParentOf(b.Path)) })
		for _, entry := range dir.Entries {
			entry.Path = path.Clean(entry.Path)
			if ok, err := j.passes(&entry); err != nil {
				return nil, err
			} else if ok {
				matches = append(matches, entry)
			}
		}
	}
	return matches, nil
}

func (j *searcher) passes(f *remote.File) (bool, error) {
	for _, test := range j.tests {
		if ok, err := test(f); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

// addSums gives the matches their checksums, if those are wanted.
func (j *searcher) addSums(ctx context.Context, req *action.Request, matches []remote.File) error {
	if j.GetChecksum {
		hashed, err := fileplan.ObserveEntries(ctx, req, matches, remote.Query{Hash: cmp.Or(j.ChecksumAlgorithm, "sha1")})
		if err != nil {
			return err
		}
		for i := range hashed {
			matches[i].Sum = hashed[i].Sum
			if hashed[i].Err != nil {
				j.skip(hashed[i].Path, hashed[i].Err)
			}
		}
	}
	return nil
}
