package builtin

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
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/result"
)

// Find lists the paths that pass every given test. Its result is a [FindResult].
type Find struct {
	// Paths are the directories to look in.
	Paths []string `arg:"paths,required,alias=name|path"`
	// Patterns and Excludes are matched against base names: as globs or, with
	// UseRegex, as Python's regular expressions from the start of the name.
	Patterns []string `arg:"patterns,alias=pattern"`
	Excludes []string `arg:"excludes,alias=exclude"`
	UseRegex bool
	// FileType is "file", the default, "directory", "link" or "any".
	FileType string `arg:"file_type,choices=any|directory|file|link"`
	// Recurse descends, through at most Depth levels if that is positive.
	Recurse bool
	Depth   int
	// Follow descends through links to directories.
	Follow bool
	// Hidden includes names that start with a dot.
	Hidden bool
	// Age, such as "2d", and Size, such as "10m", are minimums, or maximums if they are negative.
	// Age is by the target's clock.
	Age, Size string
	// AgeStamp is mtime by default.
	AgeStamp string `arg:"age_stamp,choices=atime|ctime|mtime"`
	// Mode must be the permissions or, if ExactMode is false, share a bit with them.
	Mode      Mode
	ExactMode *bool
	// Contains must match at the start of a line or, with ReadWholeFile, anywhere.
	// It applies to the FileType "file" only. ReadWholeFile is refused for a file
	// that is larger than [MaxFileSize].
	Contains      string
	ReadWholeFile bool
	// Encoding is refused unless it is UTF-8.
	Encoding    string
	GetChecksum bool
	// ChecksumAlgorithm is sha1 by default.
	ChecksumAlgorithm string `arg:"checksum_algorithm,alias=checksum|checksum_algo,choices=md5|sha1|sha224|sha256|sha384|sha512"`
	// Limit, if positive, is the most matches to return.
	Limit int

	record
}

// FindResult is what [Find] registers.
type FindResult struct {
	// Files has the matches of each directory, by name, before those of its subdirectories.
	Files    []FileInfo `json:"files"`
	Matched  int        `json:"matched"`
	Examined int        `json:"examined"`
	// SkippedPaths says why each of these could not be searched in full.
	SkippedPaths map[string]string `json:"skipped_paths"`
}

// Info implements [action.ActionPlugin].
func (Find) Info() action.Info { return action.Info{Name: "find", Check: true} }

// Run implements [action.ActionPlugin].
func (f Find) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	job := findJob{Find: f, res: FindResult{SkippedPaths: map[string]string{}}}
	if err := job.compile(); err != nil {
		return result.Outcome{}, err
	}
	matches, err := job.list(ctx, req)
	if err == nil && job.contains != nil {
		matches, err = job.keepContaining(ctx, req, matches)
	}
	if err != nil {
		return result.Outcome{}, err
	}
	msg := "All paths examined"
	if f.Limit > 0 && len(matches) >= f.Limit {
		matches, msg = matches[:f.Limit], "Limit of matches reached"
	} else if len(job.warnings) > 0 {
		msg = "Not all paths examined, check warnings for details"
	}
	if err := job.describe(ctx, req, matches); err != nil {
		return result.Outcome{}, err
	}
	return result.Outcome{Msg: msg, Data: job.res, Warnings: job.warnings}, nil
}

type findJob struct {
	Find
	tests    []findTest
	contains *pyre.Regexp
	// now is the target's time when the directory in hand was listed.
	now      time.Time
	res      FindResult
	warnings []string
}

func (j *findJob) skip(name string, why error) {
	j.res.SkippedPaths[name] = why.Error()
	j.warnings = append(j.warnings, fmt.Sprintf("Skipped '%s' path due to this access issue: %v", name, why))
}

// list returns what passes the tests that need no content.
func (j *findJob) list(ctx context.Context, req *action.Request) (matches []remote.File, err error) {
	q := remote.Query{Expand: true, Follow: j.Follow, Depth: 1, Clock: j.Age != ""}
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
		return nil, unsupported(j.Find, "paths", err.Error())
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

func (j *findJob) passes(f *remote.File) (bool, error) {
	for _, test := range j.tests {
		if ok, err := test(f); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

// describe puts the matches in the result.
func (j *findJob) describe(ctx context.Context, req *action.Request, matches []remote.File) error {
	if j.GetChecksum {
		hashed, err := fileplan.ObserveEntries(ctx, req, matches, remote.Query{Hash: cmp.Or(j.ChecksumAlgorithm, "sha1")})
		if err != nil {
			return err
		}
		for i := range hashed {
			if matches[i].Sum = hashed[i].Sum; hashed[i].Err != nil {
				j.skip(hashed[i].Path, hashed[i].Err)
			}
		}
	}
	j.res.Matched, j.res.Files = len(matches), make([]FileInfo, len(matches))
	for i := range matches {
		j.res.Files[i] = fileInfoOf(&matches[i])
	}
	return nil
}
