package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fetch"
	"github.com/drover/drover/result"
)

// Fetch streams a file from the target to the controller's disk. It is skipped
// in check mode. Its result is a [FetchResult].
type Fetch struct {
	Src string `arg:"src,required"`
	// Dest is a directory, in which the file goes to host/path/to/src and never
	// outside. If it is relative, it starts at the playbook's directory.
	Dest string `arg:"dest,required"`
	// Flat makes Dest the file's own name or, with a trailing slash, its directory.
	Flat bool
	// FailOnMissing fails the task if Src cannot be read. Nil means true.
	FailOnMissing *bool
	// ValidateChecksum keeps the file only if it arrived as the target hashed it. Nil means true.
	ValidateChecksum *bool
}

// FetchResult is what [Fetch] registers.
type FetchResult struct {
	result.Verdict
	File string `json:"file"`
	Dest string `json:"dest,omitempty"`
	// Checksum and RemoteChecksum are SHA-1s.
	Checksum       string `json:"checksum,omitempty"`
	RemoteChecksum string `json:"remote_checksum,omitempty"`
	MD5Sum         string `json:"md5sum,omitempty"`
}

// Info implements [action.ActionPlugin].
func (Fetch) Info() action.Info { return action.Info{Name: "fetch"} }

// Returns implements [action.Typed].
func (Fetch) Returns() FetchResult { return FetchResult{} }

// Run implements [action.ActionPlugin].
func (f Fetch) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if req.Check {
		return notInCheckMode(f), nil
	}
	out, err := fetch.Run(ctx, req, fetch.Options(f))
	if report, ok := out.Data.(fetch.Report); ok {
		out.Data = FetchResult{
			File: report.File, Dest: report.Dest, Checksum: report.Checksum, RemoteChecksum: report.RemoteChecksum, MD5Sum: report.MD5Sum,
		}
	}
	return out, err
}
