package builtin

import (
	"context"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/wait"
	"github.com/drover/drover/action/builtin/internal/webtask"
	"github.com/drover/drover/result"
)

// GetURL streams an http, https or file URL to a file on the target, which it
// replaces in one step. The options that it shares with [Copy] mean the same,
// and its result is a [GetURLResult].
type GetURL struct {
	URL string `arg:"url,required"`
	// Dest is a file, or a directory in which the server names the file.
	Dest string `arg:"dest,required"`
	// Checksum is "ALGORITHM:SUM", or "ALGORITHM:URL" of a list of sums. A file that
	// has it is not downloaded again, and a download that lacks it is thrown away.
	Checksum string
	// Force downloads even if the server says that Dest is up to date.
	Force        bool
	Mode         Mode
	Owner, Group string
	Backup       bool
	UnsafeWrites bool
	SELinuxLabel
	HTTPOptions
}

// GetURLResult is what [GetURL] registers.
type GetURLResult struct {
	result.Verdict
	URL  string `json:"url"`
	Dest string `json:"dest"`
	// StatusCode and Response are empty if no request was answered.
	StatusCode int    `json:"status_code,omitempty"`
	Response   string `json:"response,omitempty"`
	// ChecksumSrc is the download's SHA-1, and ChecksumDest that of the file before.
	ChecksumSrc  *string `json:"checksum_src"`
	ChecksumDest *string `json:"checksum_dest"`
	MD5Sum       string  `json:"md5sum,omitempty"`
	BackupFile   string  `json:"backup_file,omitempty"`
	// Elapsed is in seconds.
	Elapsed int `json:"elapsed"`
	FileStatus
}

// Info implements [action.ActionPlugin].
func (GetURL) Info() action.Info { return action.Info{Name: "get_url", Check: true} }

// Returns implements [action.Typed].
func (GetURL) Returns() GetURLResult { return GetURLResult{} }

// Run implements [action.ActionPlugin].
func (g GetURL) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	g.declareSecrets(req, g.URL, g.Checksum[strings.IndexByte(g.Checksum, ':')+1:])
	if err := g.refuseIfNeeded(ctx, req, g); err != nil {
		return result.Outcome{}, err
	}
	start := time.Now()
	var (
		out result.Outcome
		got webtask.Got
		err error
	)
	work := g.options()
	if work.Attrs, err = wantedAttrs(g, g.Mode, g.Owner, g.Group, g.UnsafeWrites); err == nil {
		out, got, err = work.Run(ctx, req)
	}
	res := GetURLResult{
		URL: g.URL, Dest: g.Dest, StatusCode: got.StatusCode, Response: got.Response,
		ChecksumSrc: got.ChecksumSrc, ChecksumDest: got.ChecksumDest, MD5Sum: got.MD5Sum,
		BackupFile: got.BackupFile, Elapsed: wait.SecondsSince(start),
	}
	if got.File != nil {
		res.Dest = got.File.Path
		res.FileStatus = statusOf(got.File)
	}
	out.Data = res.trim(res)
	return out, err
}

func (g GetURL) options() webtask.Get {
	return webtask.Get{URL: g.URL, Dest: g.Dest, Checksum: g.Checksum, Force: g.Force, Backup: g.Backup, Options: g.shared()}
}
