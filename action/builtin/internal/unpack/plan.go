package unpack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
)

// An extraction sorts changes into the order that keeps them inside Dest: symbolic
// links are made after everything that could pass through one.
type extraction struct {
	*unpacking
	accounts archiveAccounts
	// dirs maps the name of each directory to its place, or to "" if it leads out of Dest.
	dirs map[string]string

	mkdirs, writes, hardLinks, fileAttrs, symlinks, dirAttrs fileplan.Plan
	// dirOwners are restored only along with other changes, as tar does not compare them.
	dirOwners     fileplan.Plan
	before, after strings.Builder
}

func (j *unpacking) decide(ctx context.Context) (todo fileplan.Plan, err error) {
	x := &extraction{unpacking: j, dirs: map[string]string{".": j.top.Path}}
	if x.accounts, err = j.askAccounts(ctx); err != nil {
		return todo, err
	}
	queries := make([]remote.Query, len(j.entries))
	for i, e := range j.entries {
		queries[i] = remote.Query{Path: fileplan.Within(j.top.Path, e.name), Hash: "sha1"}
	}
	found, err := remote.Observe(ctx, j.req.Conn, queries...)
	for i := range found {
		j.entries[i].found = &found[i]
	}
	if err == nil && j.staysOnTarget {
		err = giveUp(ctx, j.shop.digest(ctx, j.entries))
	}
	for i := 0; i < len(found) && err == nil; i++ {
		err = x.decideEntry(ctx, j.entries[i])
	}
	x.writes.Sort()
	for _, part := range []*fileplan.Plan{&x.mkdirs, &x.writes, &x.hardLinks, &x.fileAttrs, &x.symlinks, &x.dirAttrs, &x.dirOwners} {
		if part != &x.dirOwners || len(todo.Changes) > 0 {
			todo.Changes = append(todo.Changes, part.Changes...)
			todo.Diffs = append(todo.Diffs, part.Diffs...)
		}
	}
	if x.after.Len() > 0 {
		todo.Describe(j.top.Path, x.before.String(), x.after.String())
	}
	return todo, err
}

func (x *extraction) decideEntry(ctx context.Context, e *entry) error {
	dir := x.dirs[path.Dir(e.name)]
	f := e.found
	if dir == "" {
		return fmt.Errorf("the member %q would be written through a link that leads out of %s", e.name, x.top.Path)
	}
	e.place = fileplan.Within(dir, path.Base(e.name))
	f.Path = e.place
	switch {
	case !f.Exists && f.Err != nil:
		return f.Err
	case e.Mode.IsDir():
		return x.directory(ctx, e)
	case f.IsDir():
		return fmt.Errorf("%s is a directory, but not in the archive", e.place)
	case x.KeepNewer && f.Exists && f.Mtime.Unix() >= e.Mtime.Unix():
		x.fileAttrs.Adjust(f, x.Attrs)
	case e.original != nil:
		x.hardLink(e)
	case e.Mode.IsRegular():
		x.file(e)
	default:
		x.symlink(e)
	}
	return nil
}

// wanted returns the attributes that e is to have, but for its times.
func (x *extraction) wanted(e *entry) remote.Attrs {
	want := x.Attrs
	mode := e.Mode
	if e.Plain || !*cmp.Or(x.opts.exactModes, new(x.accounts.root || x.format == archive.Zip)) {
		mode = mode.Type() | mode.Perm()&^x.top.Umask
	}
	if want.Mode != "" || !e.Plain {
		want.Mode = remote.ModeOf(fileplan.FinalMode(&remote.File{Mode: mode, Umask: x.top.Umask}, want.Mode))
	}
	if x.accounts.root && !x.opts.ownOwner && !e.implied {
		want.Owner = cmp.Or(want.Owner, nameOrID(x.accounts.Users, e.Owner, e.UID))
		want.Group = cmp.Or(want.Group, nameOrID(x.accounts.Groups, e.Group, e.GID))
	}
	return want
}

// note adds a line to each side of the diff.
func (x *extraction) note(e *entry, after string) {
	if !x.req.Diff {
		return
	}
	switch f := e.found; {
	case f.IsLink():
		fmt.Fprintf(&x.before, "%s: link to %s\n", e.name, f.Target)
	case f.Exists:
		fmt.Fprintf(&x.before, "%s: %d bytes, sha1 %s\n", e.name, f.Size, f.Sum)
	}
	fmt.Fprintf(&x.after, "%s: %s\n", e.name, after)
}

func (x *extraction) directory(ctx context.Context, e *entry) (err error) {
	f := e.found
	want := x.wanted(e)
	x.dirs[e.name] = e.place
	switch {
	case f.IsLink():
		x.dirs[e.name], err = x.placeOfLink(ctx, f)
	case !f.Exists:
		var made fileplan.Plan
		made.MakeDir(e.place, want)
		last := len(made.Changes) - 1
		x.mkdirs.Add(made.Changes[last])
		x.dirAttrs.Changes = append(x.dirAttrs.Changes, made.Changes[:last]...)
		if !e.implied {
			x.dirAttrs.Add(remote.Change{Op: remote.SetAttrs, Path: e.place, Attrs: remote.Attrs{Mtime: &e.Mtime}})
		}
		x.note(e, "directory")
	case !f.IsDir():
		err = fmt.Errorf("%s is not a directory, but is one in the archive", e.place)
	case e.implied && strings.Contains(e.name, "/"):
		// Of the directories that the archive does not list, only those at its top are the task's.
	case e.implied, x.format == archive.Zip: // unzip leaves an existing directory's mode.
		x.dirAttrs.Adjust(f, x.Attrs)
	default:
		x.dirAttrs.Adjust(f, remote.Attrs{Mode: want.Mode, Owner: x.Attrs.Owner, Group: x.Attrs.Group})
		x.dirOwners.Adjust(f, remote.Attrs{Owner: want.Owner, Group: want.Group})
	}
	return err
}

// placeOfLink returns the directory within Dest that an existing link leads to, or else "".
func (x *extraction) placeOfLink(ctx context.Context, link *remote.File) (string, error) {
	var queries []remote.Query
	for dir := link.Resolved; len(queries) == 0 || dir != queries[len(queries)-1].Path; dir = path.Dir(dir) {
		queries = append(queries, remote.Query{Path: dir})
	}
	above, err := remote.Observe(ctx, x.req.Conn, queries...)
	for _, dir := range above {
		if !dir.IsDir() {
			break
		}
		if dir.Device == x.top.Device && dir.Inode == x.top.Inode {
			return fileplan.Within(x.top.Path, strings.TrimLeft(strings.TrimPrefix(link.Resolved, dir.Path), "/")), nil
		}
	}
	return "", err
}

func (x *extraction) file(e *entry) {
	f := e.found
	want := x.wanted(e)
	want.Mtime = &e.Mtime
	e.rewritten = !f.IsRegular() || f.Sum != e.SHA1
	if !e.rewritten {
		x.fileAttrs.Adjust(f, want)
		return
	}
	write := remote.Change{Op: remote.Write, Path: e.place, From: e.piece, Attrs: want}
	if !x.staysOnTarget {
		write.Content = &memberReader{archive: x.archive, member: &e.Member, left: e.Size}
	}
	x.writes.Add(write)
	x.note(e, fmt.Sprintf("%d bytes, sha1 %s", e.Size, e.SHA1))
}

func (x *extraction) hardLink(e *entry) {
	to := e.original
	f := e.found
	if to.rewritten || !f.Exists || f.Device != to.found.Device || f.Inode != to.found.Inode {
		x.hardLinks.Add(remote.Change{Op: remote.Link, Path: e.place, From: to.place})
		x.note(e, "hard link to "+to.name)
	}
}

func (x *extraction) symlink(e *entry) {
	want := x.wanted(e)
	want.Mode = ""
	if e.found.Target == e.Link {
		x.fileAttrs.Adjust(e.found, remote.Attrs{Owner: x.Attrs.Owner, Group: x.Attrs.Group})
		return
	}
	x.symlinks.Add(remote.Change{Op: remote.Symlink, Path: e.place, From: e.Link, Attrs: want})
	x.note(e, "link to "+e.Link)
}

// A memberReader finds its member only when it is first read.
type memberReader struct {
	archive *archive.Archive
	member  *archive.Member
	content io.Reader
	left    int64
}

func (r *memberReader) Len() int { return int(r.left) }

func (r *memberReader) Read(p []byte) (n int, err error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	if r.content == nil {
		if r.content, err = r.archive.Content(r.member); err != nil {
			return 0, err
		}
	}
	n, err = r.content.Read(p)
	r.left -= int64(n)
	if r.left == 0 {
		r.content = nil // It may hold a decompressor.
	}
	return n, err
}
