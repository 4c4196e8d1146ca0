// Package place puts content on a target for copy, template and assemble: one file by
// a [Placement], a file or a tree by a [Copy], and joined fragments by an [Assembly].
// Each compares first, and writes only what differs.
package place

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/batch"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// A Placement is how content is to be put on the target.
type Placement struct {
	Dest string
	// Src is the result's.
	Src string
	// Name is the file's name if Dest is a directory. If it is empty, Dest may not be one.
	Name            string
	Attrs, DirAttrs remote.Attrs
	// Preserve takes the mode from the source.
	Preserve bool
	// Keep leaves an existing file as it is.
	Keep bool
	// inTree says that the file is one of many, which are written together.
	inTree         bool
	Follow, Backup bool
	Validate       []string
}

// Placed is the Data of the outcome for one file. That for a tree is a map.
type Placed struct {
	Dest, Src string
	// Checksum is a SHA-1. MD5Sum is only for content that was held in memory.
	Checksum, MD5Sum string
	BackupFile       string
	Status           fileplan.Status
}

// queries ask about dest and, in case that is a directory, the file within it.
// If src is nil, its size is not known yet.
func (p *Placement) queries(req *action.Request, src *source.Content) []remote.Query {
	q := remote.Query{Path: p.Dest, Expand: true, Follow: true}
	switch {
	case p.Keep:
	// One program hashes the files of all of a loop's items, but each would need its own to be read.
	case src != nil && src.InMemory() && src.Size <= source.Small && (req.Diff || batch.Of(req.Conn) == nil):
		q.Read = src.Size + 1
	default:
		q.Hash = "sha1"
	}
	if req.Diff {
		q.Read = fileplan.MaxDiff + 1
	}
	if p.Name == "" {
		return []remote.Query{q}
	}
	inside := q
	inside.Path = fileplan.Within(p.Dest, p.Name)
	return []remote.Query{q, inside}
}

// Put makes the file hold src.
func (p *Placement) Put(ctx context.Context, req *action.Request, src *source.Content) (result.Outcome, error) {
	if seat := batch.Of(req.Conn); seat != nil {
		seat.Holds = len(src.Data)
		// No other item would fit beside it.
		if seat.Holds > batch.MaxHeld {
			if err := seat.Await(); err != nil {
				return result.Outcome{}, err
			}
		}
	}
	return fileplan.UntilUnchanged(ctx, p.Dest, func() (result.Outcome, error) {
		found, err := remote.Observe(ctx, req.Conn, p.queries(req, src)...)
		if err != nil {
			return result.Outcome{}, err
		}
		return p.settle(ctx, req, src, found)
	})
}

// settle is Put, given the answers to the queries.
func (p *Placement) settle(ctx context.Context, req *action.Request, src *source.Content, found []remote.File) (result.Outcome, error) {
	ctx, closeFiles := context.WithCancel(ctx)
	defer closeFiles()
	var todo fileplan.Plan
	dest, err := p.locate(req, &todo, found)
	if err != nil {
		return result.Outcome{}, err
	}
	res := Placed{Dest: dest.Path, Src: p.Src}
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
	res.Status = fileplan.StatusOf(dest)
	res.Checksum, err = src.Checksum(ctx)
	out.Data = res
	return out, err
}

// locate picks the file to write, and plans the directories that a trailing slash asks for.
func (p *Placement) locate(req *action.Request, todo *fileplan.Plan, found []remote.File) (*remote.File, error) {
	dest := &found[0]
	slash := strings.HasSuffix(p.Dest, "/")
	if dest.IsDir() || slash {
		if p.Name == "" {
			return nil, errors.New("can not use content with a dir as dest")
		}
		dest = &found[1]
	}
	switch {
	case !dest.Exists && dest.Err != nil:
		return nil, dest.Err
	case !fileplan.LacksParent(dest):
	case slash:
		todo.MakeDirs(fileplan.ParentOf(dest.Path), dest.Ancestor, dest.Umask, p.DirAttrs)
	case !req.Check: // In check mode, an earlier task may have been meant to make it.
		return nil, fmt.Errorf("Destination directory %s does not exist", fileplan.ParentOf(dest.Path))
	}
	return dest, nil
}

// decide plans what makes dest, which was observed with Follow, hold src. It
// returns the name of the backup, if there is to be one.
func (p *Placement) decide(ctx context.Context, req *action.Request, todo *fileplan.Plan, src *source.Content, dest *remote.File) (backup string, err error) {
	replacesLink := dest.Target != "" && !p.Follow
	switch {
	case p.Keep && (dest.Exists || replacesLink):
		return "", nil
	case dest.Exists && !dest.IsRegular() && !replacesLink:
		return "", fmt.Errorf("%s is not a regular file", dest.Path)
	}
	want := p.Attrs
	if p.Preserve {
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
	if p.Keep && !p.inTree {
		write.IfUnchanged = &remote.File{Path: write.Path}
	}
	write.Validate = p.Validate
	if p.Backup && dest.IsRegular() && !req.Check {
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
