package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/search"
	"github.com/drover/drover/internal/value/decode"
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
	result.Verdict
	// Files has the matches of each directory, by name, before those of its subdirectories.
	Files    []FileInfo `json:"files"`
	Matched  int        `json:"matched"`
	Examined int        `json:"examined"`
	// SkippedPaths says why each of these could not be searched in full.
	SkippedPaths map[string]string `json:"skipped_paths"`
}

// Info implements [action.ActionPlugin].
func (Find) Info() action.Info { return action.Info{Name: "find", Check: true} }

// Returns implements [action.Typed].
func (Find) Returns() FindResult { return FindResult{} }

// Run implements [action.ActionPlugin].
func (f Find) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := checkEncoding(f, f.Encoding); err != nil {
		return result.Outcome{}, err
	}
	found, err := search.Run(ctx, req, f.options())
	if err != nil {
		return result.Outcome{}, err
	}
	res := FindResult{Files: make([]FileInfo, len(found.Files)), Matched: len(found.Files), Examined: found.Examined, SkippedPaths: found.SkippedPaths}
	for i := range found.Files {
		res.Files[i] = fileInfoOf(&found.Files[i])
	}
	return result.Outcome{Msg: found.Msg, Data: res, Warnings: found.Warnings}, nil
}

// options keeps a test that is empty, as from a variable that was never filled in, so that not every file passes.
func (f Find) options() search.Options {
	return search.Options{
		Paths:             f.Paths,
		UseRegex:          f.UseRegex,
		FileType:          f.FileType,
		Recurse:           f.Recurse,
		Depth:             f.Depth,
		Follow:            f.Follow,
		Hidden:            f.Hidden,
		AgeStamp:          f.AgeStamp,
		Mode:              f.Mode,
		ExactMode:         f.ExactMode,
		ReadWholeFile:     f.ReadWholeFile,
		GetChecksum:       f.GetChecksum,
		ChecksumAlgorithm: f.ChecksumAlgorithm,
		Limit:             f.Limit,
		Patterns:          f.patterns("patterns", f.Patterns),
		Excludes:          f.patterns("excludes", f.Excludes),
		Age:               given(f.record, "age", f.Age),
		Size:              given(f.record, "size", f.Size),
		Contains:          given(f.record, "contains", f.Contains),
	}
}

// patterns takes empty text for one empty pattern, and not for none.
func (f Find) patterns(name string, list []string) []string {
	if len(list) == 0 && decode.Recorded(f.record, name) {
		return []string{""}
	}
	return list
}
