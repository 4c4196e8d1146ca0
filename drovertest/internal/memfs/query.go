package memfs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
)

// Files implements [remote.FileSystem].
func (v View) Files(ctx context.Context, req *remote.Request) ([]remote.File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := v.Apply(req.Changes...); err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	found := make([]remote.File, len(req.Queries))
	for i, q := range req.Queries {
		found[i] = v.answer(q)
	}
	return found, nil
}

// Stat answers one query.
func (v View) Stat(q remote.Query) remote.File {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.answer(q)
}

func (v View) answer(q remote.Query) remote.File {
	if q.Expand {
		q.Path = v.expand(q.Path)
	}
	key, n, _ := v.find(q.Path, q.Follow) // The ancestor says why there is none.
	f := v.describe(q.Path, n)
	if q.Clock && f.Exists {
		f.Now = time.Now()
	}
	if _, link, err := v.find(q.Path, false); err == nil && link.isLink() {
		f.Target = string(link.data)
		f.Resolved = v.linkEnd(q.Path, f.Target)
	}
	// Access is always judged by what a link leads to.
	if _, end, err := v.find(q.Path, true); err == nil {
		f.Readable = v.may(read, end)
		f.Writable = v.may(write, end)
		f.Executable = v.may(execute, end)
	}
	switch {
	case !f.Exists:
		f.Ancestor, f.Err = v.ancestor(q.Path)
	case f.IsRegular() && !f.Readable && (q.Read > 0 || q.Hash != ""):
		f.Err = denied("read", q.Path)
	case f.IsRegular():
		if q.Read > 0 {
			f.Content = bytes.Clone(n.data[:min(q.Read, f.Size)])
		}
		if q.Hash != "" {
			f.Sum = value.Digest(q.Hash, n.data)
		}
	case f.IsDir():
		v.list(&f, strings.TrimRight(q.Path, "/"), []string{key}, q)
		slices.SortFunc(f.Entries, func(a, b remote.File) int { return strings.Compare(a.Path, b.Path) })
	}
	return f
}

var loginVariable = regexp.MustCompile(`\$(HOME|USER|LOGNAME)\b|\$\{(HOME|USER|LOGNAME)\}`)

// expand replaces ~, ~name and the variables that every login has.
func (v View) expand(name string) string {
	name = loginVariable.ReplaceAllStringFunc(name, func(variable string) string {
		if strings.Contains(variable, "HOME") {
			return v.Home
		}
		return v.Name
	})
	first, _, _ := strings.Cut(name, "/")
	if first == "~" {
		return v.Home + name[1:]
	}
	if passwd := v.nodes[users]; passwd != nil && strings.HasPrefix(first, "~") {
		for line := range strings.Lines(string(passwd.data)) {
			if fields := strings.Split(line, ":"); len(fields) == 7 && fields[0] == first[1:] {
				return fields[5] + name[len(first):]
			}
		}
	}
	return name
}

// linkEnd returns where a link leads. If the way is broken before its last step, that is what the text says.
func (v View) linkEnd(name, text string) string {
	if key, err := v.resolve(name, true); err == nil && v.nodes[path.Dir(key)] != nil {
		return key
	}
	if path.IsAbs(text) {
		return text
	}
	return path.Join(path.Dir(name), text)
}

// ancestor returns the nearest thing above an absent path, and an error if that cannot be entered.
// As on a real target, it goes by the name, so whatever a broken link leads through is no error.
func (v View) ancestor(name string) (string, error) {
	for above := name; ; {
		if slash := strings.LastIndex(above, "/"); slash >= 0 {
			above = above[:max(slash, 1)]
		} else {
			return ".", nil
		}
		switch _, n, err := v.find(above, true); {
		case err != nil:
		case !n.mode.IsDir():
			return above, &fs.PathError{Op: "stat", Path: name, Err: syscall.ENOTDIR}
		case !v.may(execute, n):
			return above, denied("stat", name)
		default:
			return above, nil
		}
	}
}

// list adds to top what is in the last of the directories, under the name shown. The others lead to it.
func (v View) list(top *remote.File, shown string, dirs []string, q remote.Query) {
	if q.Depth >= 0 && len(dirs) > q.Depth {
		return
	}
	dir := dirs[len(dirs)-1]
	if n := v.nodes[dir]; !v.may(read, n) || len(n.children) > 0 && !v.may(execute, n) {
		top.Err = denied("read", shown)
		return
	}
	for _, key := range v.inside(dir) {
		name := shown + "/" + path.Base(key)
		to, n, err := key, v.nodes[key], error(nil)
		if q.Follow && n.isLink() {
			to, n, err = v.find(key, true)
		}
		if err == nil && slices.Contains(dirs, to) {
			err = &fs.PathError{Op: "read", Path: name, Err: syscall.ELOOP}
		}
		// Like "find -L", this passes over a link that leads nowhere in silence, but no other that cannot be followed.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			top.Err = toolError{err}
		}
		if !errors.Is(err, syscall.ELOOP) {
			top.Entries = append(top.Entries, v.describe(name, v.nodes[key]))
		}
		if err == nil && n.mode.IsDir() {
			v.list(top, name, append(dirs, to), q)
		}
	}
}

func (v View) describe(name string, n *node) remote.File {
	const blockSize = 4096
	if n == nil {
		return remote.File{Path: name, Umask: umask}
	}
	size := int64(len(n.data))
	if n.mode.IsDir() {
		size = blockSize
	}
	return remote.File{
		Path: name, Exists: true, Umask: umask, Mode: n.mode, Size: size,
		UID: n.uid, GID: n.gid, Owner: v.owners.name(users, n.uid), Group: v.owners.name(groups, n.gid),
		Atime: n.atime, Mtime: n.mtime, Ctime: n.mtime,
		Device: 1, Inode: n.inode, Links: n.links, Blocks: (size + 511) / 512, BlockSize: blockSize,
	}
}

// content returns a file's own bytes, which must not be changed.
func (v View) content(name string) ([]byte, error) {
	_, n, err := v.find(name, true)
	switch {
	case err != nil:
		return nil, err
	case !v.may(read, n):
		return nil, denied("read", name)
	case n.mode.IsDir():
		return nil, &fs.PathError{Op: "read", Path: name, Err: syscall.EISDIR}
	}
	return n.data, nil
}
