package filestate

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/quote"
)

// symlink plans a symbolic link to src, which was observed with Follow.
func (j *job) symlink(ctx context.Context, src *remote.File) error {
	f := j.found
	if err := j.expandSrc(ctx, src); err != nil {
		return err
	}
	switch {
	case j.Src == "":
		return errors.New("src is required for creating new symlinks")
	case f.Target == j.Src:
		if option.OrTrue(j.Follow) {
			j.adjustSource(src)
		} else {
			j.Adjust(f, j.want)
		}
		return nil
	case !src.Exists && !j.Force && !j.req.Check:
		return fmt.Errorf("src file does not exist, use \"force=yes\" if you really want to create the link: %s", src.Path)
	case f.Exists && !f.IsLink() && !j.Force:
		return fmt.Errorf("refusing to convert from %s to symlink for %s", fileplan.StateOf(f), f.Path)
	}
	if err := j.clearDirectory(ctx); err != nil {
		return err
	}
	link := remote.Change{Op: remote.Symlink, Path: f.Path, From: j.Src}
	if !option.OrTrue(j.Follow) {
		link.Owner = j.want.Owner
		link.Group = j.want.Group
	}
	// The link comes first, so that failing to make it leaves the source alone.
	j.Add(link)
	if option.OrTrue(j.Follow) {
		j.adjustSource(src)
	}
	if f.IsLink() {
		j.Describe(f.Path, "src: "+f.Target+"\n", "src: "+j.Src+"\n")
	} else {
		j.describeState(option.Symlink)
	}
	return nil
}

// expandSrc sets Src to the text that the link is to have.
func (j *job) expandSrc(ctx context.Context, src *remote.File) error {
	switch {
	case j.Src == "":
		j.Src = j.found.Target
	case path.IsAbs(j.Src):
		j.Src = src.Path
	case quote.Expands(j.Src) || strings.ContainsAny(j.Src[:1], "~$"):
		found, err := remote.Observe(ctx, j.req.Conn, remote.Query{Path: j.Src, Expand: true})
		if err != nil {
			return err
		}
		j.Src = found[0].Path
		if !path.IsAbs(j.Src) {
			dir, _ := path.Split(j.found.Path)
			*src, err = remote.Stat(ctx, j.req.Conn, remote.Query{Path: dir + j.Src, Follow: true})
		}
		return err
	}
	return nil
}

func (j *job) adjustSource(src *remote.File) {
	if src.Exists {
		j.Adjust(src, j.want)
	}
}

// clearDirectory plans to remove an empty directory that is in a link's way.
func (j *job) clearDirectory(ctx context.Context) error {
	if !j.found.IsDir() {
		return nil
	}
	dir, err := remote.Stat(ctx, j.req.Conn, remote.Query{Path: j.found.Path, Depth: 1})
	if err != nil {
		return err
	}
	if len(dir.Entries) > 0 {
		return fmt.Errorf("the directory %s is not empty, refusing to convert it", dir.Path)
	}
	j.Add(remote.Change{Op: remote.Remove, Path: dir.Path})
	return nil
}

func (j *job) hardLink(ctx context.Context, source []remote.File) error {
	f := j.found
	if len(source) == 0 {
		if fileplan.StateOf(f) != option.HardLink {
			return errors.New("src is required for creating new hardlinks")
		}
		j.Adjust(f, j.want)
		return nil
	}
	src := &source[0]
	j.Src = src.Path
	switch {
	case !src.Exists:
		return fmt.Errorf("src %s does not exist", src.Path)
	case src.IsDir():
		return fmt.Errorf("src %s is a directory", src.Path)
	case f.Exists && f.Device == src.Device && f.Inode == src.Inode:
		j.Adjust(f, j.want)
		return nil
	case f.Exists && !j.Force:
		return fmt.Errorf("Cannot link, %s exists at destination %s", fileplan.StateOf(f), f.Path)
	}
	if err := j.clearDirectory(ctx); err != nil {
		return err
	}
	j.create(remote.Change{Op: remote.Link, Path: f.Path, From: src.Path, Attrs: fileplan.Lacking(src, j.want)}, option.HardLink)
	return nil
}
