package builtin

import (
	"context"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/rsync"
	"github.com/drover/drover/result"
)

// Synchronize copies files with rsync, which both machines need. One rsync runs on the
// controller, or on the task's delegate. It talks to the other, on the task's host, through
// that host's connection, so there is no further login. A task that is delegated to its own
// host copies within that host. Its result is a [SynchronizeResult].
type Synchronize struct {
	// Src and Dest are paths on disk or rsync:// URLs. A Src that ends in a slash means what
	// the folder holds. A relative path is looked for among the role's and the playbook's
	// files, except that on the host's side it starts at the login's directory.
	Src  string `arg:"src,required"`
	Dest string `arg:"dest,required"`
	// Mode "pull" puts Src on the host. Empty means "push", which puts Dest there.
	Mode string `arg:"mode,choices=push|pull"`

	// Archive is rsync's --archive. Nil means true.
	Archive *bool
	// Each of these turns one part of Archive on or off. Nil follows Archive.
	Recursive, Links, Perms, Times, Owner, Group *bool
	// Dirs copies folders without what they hold, where Recursive is off.
	Dirs bool
	// CopyLinks copies what a symbolic link points to.
	CopyLinks bool
	// Checksum compares files by content, and not by size and time.
	Checksum bool
	// Delete removes from Dest what Src lacks, after the transfer. Excluded files stay.
	Delete bool
	// ExistingOnly updates files, and creates none.
	ExistingOnly bool
	// LinkDest lists folders on the receiving side, to whose unchanged files Dest gets hard links.
	LinkDest []string
	// Partial keeps a file that has not arrived whole, for the next run to go on from.
	Partial bool
	// DelayUpdates puts all files in place at the end and, as in Ansible, has .rsync-filter files obeyed. Nil means true.
	DelayUpdates *bool
	// Compress compresses what is sent. Nil means true.
	Compress *bool
	// Quiet leaves the list of changes out of the result.
	Quiet bool

	// RsyncOpts are further options, which are split into words as a shell would.
	RsyncOpts []string
	// RsyncPath is shell text that starts rsync on the host, such as "sudo rsync". It runs as
	// the login, in place of the task's Become. The variable ansible_rsync_path names the other rsync.
	RsyncPath string
	// RsyncTimeout ends a transfer in which nothing has moved for that long. Zero means never.
	RsyncTimeout time.Duration

	// DestPort, if not zero, must be the port of the host's connection.
	DestPort int
	// These say how Ansible's rsync logs in. There is no such login here, so
	// the user, the key and the check of the host's key are the connection's.
	PrivateKey                                        string
	SetRemoteUser                                     *bool
	UseSSHArgs, VerifyHost, SSHConnectionMultiplexing bool
}

// SynchronizeResult is what [Synchronize] registers.
type SynchronizeResult struct {
	result.Verdict
	// Cmd is rsync's command line, less the options that tie it to the connection.
	Cmd string `json:"cmd"`
	RC  int    `json:"rc"`
	// Msg is what rsync printed or, if it failed, its errors.
	Msg string `json:"msg"`
	// StdoutLines has a line for each change, in the form of rsync's --itemize-changes.
	StdoutLines []string `json:"stdout_lines"`
	// StdoutTruncated reports a list beyond the run's limit on output.
	StdoutTruncated bool `json:"stdout_truncated,omitempty"`
}

// Info implements [action.ActionPlugin].
func (Synchronize) Info() action.Info { return action.Info{Name: "synchronize", Check: true} }

// Returns implements [action.Typed].
func (Synchronize) Returns() SynchronizeResult { return SynchronizeResult{} }

// Run implements [action.ActionPlugin].
func (s Synchronize) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	return rsync.Options(s).Run(ctx, req)
}
