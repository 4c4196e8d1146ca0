package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// CopyResult is what [Copy], [Template] and [Assemble] register.
type CopyResult struct {
	// Dest is the file that was written, or the directory that a tree went to.
	Dest string `json:"dest"`
	Src  string `json:"src,omitempty"`
	// Checksum is the content's SHA-1. MD5Sum is given only for content that was held in memory.
	Checksum   string `json:"checksum,omitempty"`
	MD5Sum     string `json:"md5sum,omitempty"`
	BackupFile string `json:"backup_file,omitempty"`
	FileStatus
}

// A placement is how content is to be put on the target.
type placement struct {
	dest string
	// src is the result's.
	src string
	// name is the file's name if dest is a directory. If it is empty, dest may not be one.
	name            string
	attrs, dirAttrs remote.Attrs
	// preserve takes the mode from the source.
	preserve bool
	// keep leaves an existing file as it is.
	keep bool
	// inTree says that the file is one of many, which are written together.
	inTree         bool
	follow, backup bool
	validate       []string
}

// check takes the options that may be wrong.
func (p *placement) check(a action.ActionPlugin, mode Mode, owner, group string, unsafeWrites bool, validate string) (err error) {
	if p.preserve = mode == Preserve; p.preserve {
		mode = ""
	}
	if p.attrs, err = wantedAttrs(a, mode, owner, group, unsafeWrites); err != nil {
		return err
	}
	p.dirAttrs.Owner, p.dirAttrs.Group = owner, group
	if p.validate, err = fileplan.Validator(validate); err != nil {
		return err
	}
	_, err = p.dirAttrs.Mode.Apply(0, 0)
	return err
}

// queries ask about dest and, in case that is a directory, the file within it.
// If src is nil, its size is not known yet.
func (p *placement) queries(req *action.Request, src *source.Content) []remote.Query {
	q := remote.Query{Path: p.dest, Expand: true, Follow: true}
	switch {
	case p.keep:
	case src != nil && src.InMemory() && src.Size <= source.Small:
		q.Read = src.Size + 1
	default:
		q.Hash = "sha1"
	}
	if req.Diff {
		q.Read = fileplan.MaxDiff + 1
	}
	if p.name == "" {
		return []remote.Query{q}
	}
	inside := q
	inside.Path = fileplan.Within(p.dest, p.name)
	return []remote.Query{q, inside}
}

// put makes the file hold src.
func (p *placement) put(ctx context.Context, req *action.Request, src *source.Content) (result.Outcome, error) {
	return fileplan.UntilUnchanged(ctx, p.dest, func() (result.Outcome, error) {
		found, err := remote.Observe(ctx, req.Conn, p.queries(req, src)...)
		if err != nil {
			return result.Outcome{}, err
		}
		return p.settle(ctx, req, src, found)
	})
}

// settle is put, given the answers to the queries.
func (p *placement) settle(ctx context.Context, req *action.Request, src *source.Content, found []remote.File) (result.Outcome, error) {
	ctx, closeFiles := context.WithCancel(ctx)
	defer closeFiles()
	var todo fileplan.Plan
	dest, err := p.locate(req, &todo, found)
	if err != nil {
		return result.Outcome{}, err
	}
	res := CopyResult{Dest: dest.Path, Src: p.src}
	if res.BackupFile, err = p.decide(ctx, req, &todo, src, dest); err != nil {
		return result.Outcome{}, err
	}
	out, err := todo.CarryOut(ctx, req, dest)
	if err != nil {
		return out, err
	}
	if src.InMemory() {
		res.MD5Sum = value.Digest("md5", src.Data)
	}
	res.FileStatus = statusOf(dest)
	res.Checksum, err = src.Checksum(ctx)
	out.Data = res.trim(res)
	return out, err
}

// locate picks the file to write, and plans the directories that a trailing slash asks for.
func (p *placement) locate(req *action.Request, todo *fileplan.Plan, found []remote.File) (*remote.File, error) {
	dest, slash := &found[0], strings.HasSuffix(p.dest, "/")
	if dest.IsDir() || slash {
		if p.name == "" {
			return nil, errors.New("can not use content with a dir as dest")
		}
		dest = &found[1]
	}
	switch {
	case !dest.Exists && dest.Err != nil:
		return nil, dest.Err
	case !fileplan.LacksParent(dest):
	case slash:
		todo.MakeDirs(fileplan.ParentOf(dest.Path), dest.Ancestor, dest.Umask, p.dirAttrs)
	case !req.Check: // In check mode, an earlier task may have been meant to make it.
		return nil, fmt.Errorf("Destination directory %s does not exist", fileplan.ParentOf(dest.Path))
	}
	return dest, nil
}

// decide plans what makes dest, which was observed with Follow, hold src. It
// returns the name of the backup, if there is to be one.
func (p *placement) decide(ctx context.Context, req *action.Request, todo *fileplan.Plan, src *source.Content, dest *remote.File) (backup string, err error) {
	replacesLink := dest.Target != "" && !p.follow
	switch {
	case p.keep && (dest.Exists || replacesLink):
		return "", nil
	case dest.Exists && !dest.IsRegular() && !replacesLink:
		return "", fmt.Errorf("%s is not a regular file", dest.Path)
	}
	want := p.attrs
	if p.preserve {
		want.Mode = remote.ModeOf(src.Mode)
	}
	same, err := src.Matches(ctx, dest)
	if err != nil {
		return "", err
	}
	if same && !replacesLink {
		todo.Adjust(dest, want)
		return "", nil
	}
	write := src.Write(ctx, fileplan.RealPath(dest), writeAttrs(dest, src, want, replacesLink))
	if replacesLink {
		write.Path = dest.Path
	}
	if p.keep && !p.inTree {
		write.IfUnchanged = &remote.File{Path: write.Path}
	}
	if write.Validate = p.validate; p.backup && dest.IsRegular() && !req.Check {
		write.Backup = fileplan.BackupName(write.Path)
	}
	todo.Add(write)
	if req.Diff {
		after, err := src.Start(ctx, fileplan.MaxDiff+1)
		if err != nil {
			return "", err
		}
		todo.Diffs = append(todo.Diffs, fileplan.WriteDiff(dest, after))
	}
	return write.Backup, nil
}

// writeAttrs returns want for the write of src that takes dest's place.
func writeAttrs(dest *remote.File, src *source.Content, want remote.Attrs, replacesLink bool) remote.Attrs {
	switch {
	case src.From != "" && dest.IsRegular(): // A file of the target's brings its own mode.
		old := *dest
		old.Mode = src.Mode
		return fileplan.Replacing(&old, want)
	case replacesLink:
		return fileplan.Replacing(dest, want)
	}
	return fileplan.Inheriting(dest, want)
}
