package builtin

import (
	"context"
	"io/fs"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/place"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// Copy puts content, a file or a tree on the target. Files are streamed, and
// each is replaced in one step. Its result is a [CopyResult].
type Copy struct {
	// Src is a file or directory on the controller. A directory goes inside Dest;
	// with a trailing slash, only what it holds does.
	Src string
	// FS, if not nil, is where Src is.
	FS fs.FS `arg:"-"`
	// RemoteSrc says that Src is on the target.
	RemoteSrc bool
	// Content is given in place of Src: a string, a []byte, an [action.Template],
	// or a map or slice to be written as JSON.
	Content any `arg:"content,ordered"`
	// Dest is a file or a directory. With a trailing slash, it is made if need be.
	Dest string `arg:"dest,required"`
	// Mode may be [Preserve]. If it is empty, an existing file keeps its own, unless
	// RemoteSrc replaces it: then it takes the source's. For a directory with RemoteSrc,
	// Mode is that directory's, and what it holds keeps its modes.
	Mode         Mode
	Owner, Group string
	// DirectoryMode is for the directories that are made, and for those of Src that hold no file.
	DirectoryMode Mode
	// Force replaces a file that differs. Nil means true.
	Force *bool
	// Backup keeps the old file, under a name with the time in it.
	Backup bool
	// Validate is a command that must accept the new file, for which %s stands.
	Validate string
	// Checksum is the SHA-1 that the content must have.
	Checksum string
	// Follow writes through a link at Dest instead of replacing it.
	Follow bool
	// LocalFollow copies what the links in a tree lead to. Nil means true, or false with RemoteSrc.
	LocalFollow *bool
	// Decrypt opens sources that are vaults. Nil means true.
	Decrypt *bool
	// UnsafeWrites is refused if it is set.
	UnsafeWrites bool
	SELinuxLabel
}

// Info implements [action.ActionPlugin].
func (Copy) Info() action.Info { return action.Info{Name: "copy", Check: true} }

// Batches implements [action.Batcher].
func (Copy) Batches() bool { return true }

// Returns implements [action.Typed].
func (Copy) Returns() CopyResult { return CopyResult{} }

// Run implements [action.ActionPlugin].
func (c Copy) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := c.refuseIfNeeded(ctx, req, c); err != nil {
		return result.Outcome{}, err
	}
	p := place.Placement{
		Dest: c.Dest, Src: c.Src, DirAttrs: remote.Attrs{Mode: c.DirectoryMode},
		Keep: !option.OrTrue(c.Force), Follow: c.Follow, Backup: c.Backup,
	}
	if err := completePlacement(&p, c, c.Mode, c.Owner, c.Group, c.UnsafeWrites, c.Validate); err != nil {
		return result.Outcome{}, err
	}
	work := place.Copy{
		Src: c.Src, FS: c.FS, RemoteSrc: c.RemoteSrc, Content: c.Content,
		Checksum: c.Checksum, LocalFollow: c.LocalFollow, Decrypt: c.Decrypt,
	}
	return copyOutcome(work.Put(ctx, req, &p))
}

// CopyResult is what [Copy], [Template] and [Assemble] register.
type CopyResult struct {
	result.Verdict
	// Dest is the file that was written, or the directory that a tree went to.
	Dest string `json:"dest"`
	Src  string `json:"src,omitempty"`
	// Checksum is the content's SHA-1. MD5Sum is given only for content that was held in memory.
	Checksum   string `json:"checksum,omitempty"`
	MD5Sum     string `json:"md5sum,omitempty"`
	BackupFile string `json:"backup_file,omitempty"`
	FileStatus
}

// completePlacement gives p the options that may be wrong.
func completePlacement(p *place.Placement, a action.ActionPlugin, mode Mode, owner, group string, unsafeWrites bool, validate string) (err error) {
	p.Preserve = mode == Preserve
	if p.Preserve {
		mode = ""
	}
	if p.Attrs, err = wantedAttrs(a, mode, owner, group, unsafeWrites); err != nil {
		return err
	}
	p.DirAttrs.Owner = owner
	p.DirAttrs.Group = group
	if p.Validate, err = fileplan.Validator(validate); err != nil {
		return err
	}
	_, err = p.DirAttrs.Mode.Apply(0, 0)
	return err
}

// copyOutcome gives the outcome for one file its public form.
func copyOutcome(out result.Outcome, err error) (result.Outcome, error) {
	if p, ok := out.Data.(place.Placed); ok {
		res := CopyResult{Dest: p.Dest, Src: p.Src, Checksum: p.Checksum, MD5Sum: p.MD5Sum, BackupFile: p.BackupFile, FileStatus: fileStatus(p.Status)}
		out.Data = res.trim(res)
	}
	return out, err
}
