// Package memfs keeps a fake host's files in memory.
package memfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
)

const (
	// Home is where relative paths and ~ lead.
	Home     = "/root"
	umask    = 0o022
	maxLinks = 40
)

// An FS is a [remote.FileSystem] and a connection.Transferer, as root would see
// one: permissions are kept but not enforced, and any account name exists. The
// zero value holds the empty directories /etc, /opt, /root, /srv, /tmp,
// /usr/local/bin and /var/log. It is safe for concurrent use.
type FS struct {
	mu     sync.Mutex
	nodes  map[string]*node // by clean, absolute path that passes through no link
	inodes uint64
	ids    map[string]int
}

type node struct {
	mode         fs.FileMode
	data         []byte // content, never changed in place, or a link's text
	uid, gid     int
	atime, mtime time.Time
	inode        uint64
	links        int
}

func (m *FS) lock() {
	m.mu.Lock()
	if m.nodes != nil {
		return
	}
	m.nodes = map[string]*node{}
	m.ids = map[string]int{"root": 0}
	for _, dir := range strings.Fields("/ /etc /opt /root /srv /tmp /usr /usr/local /usr/local/bin /var /var/log") {
		m.nodes[dir] = m.newNode(fs.ModeDir|0o755, nil)
	}
	m.nodes["/tmp"].mode |= fs.ModeSticky | 0o777
}

func (m *FS) newNode(mode fs.FileMode, data []byte) *node {
	m.inodes++
	now := time.Now()
	return &node{mode: mode, data: data, atime: now, mtime: now, inode: m.inodes, links: 1}
}

// resolve returns the key of name, which need not exist.
func (m *FS) resolve(name string, follow bool) (string, error) {
	if !path.IsAbs(name) {
		name = Home + "/" + name
	}
	at := "/"
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		switch dir := m.nodes[at]; {
		case dir != nil && !dir.mode.IsDir():
			return "", &fs.PathError{Op: "stat", Path: name, Err: syscall.ENOTDIR}
		case dir == nil && rest[0] == "..":
			return "", &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
		}
		next := path.Join(at, rest[0])
		rest = rest[1:]
		n := m.nodes[next]
		if n == nil || n.mode&fs.ModeSymlink == 0 || len(rest) == 0 && !follow {
			at = next
			continue
		}
		links++
		if links > maxLinks {
			return "", &fs.PathError{Op: "stat", Path: name, Err: syscall.ELOOP}
		}
		rest = append(strings.Split(string(n.data), "/"), rest...)
		if n.data[0] == '/' {
			at = "/"
		}
	}
	return at, nil
}

// find is resolve for something that must exist.
func (m *FS) find(name string, follow bool) (string, *node, error) {
	key, err := m.resolve(name, follow)
	if err == nil && m.nodes[key] == nil {
		err = &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	}
	return key, m.nodes[key], err
}

// below returns the sorted keys of all that is inside the directory key.
func (m *FS) below(key string) []string {
	prefix := strings.TrimSuffix(key, "/") + "/"
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.nodes)), func(k string) bool {
		return k == key || !strings.HasPrefix(k, prefix)
	})
}

// Files implements [remote.FileSystem].
func (m *FS) Files(ctx context.Context, req *remote.Request) ([]remote.File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, c := range req.Changes {
		if err := m.change(c); err != nil {
			return nil, err
		}
	}
	m.lock()
	defer m.mu.Unlock()
	found := make([]remote.File, len(req.Queries))
	for i, q := range req.Queries {
		found[i] = m.answer(q)
	}
	return found, nil
}

func (m *FS) answer(q remote.Query) remote.File {
	if q.Expand && (q.Path == "~" || strings.HasPrefix(q.Path, "~/")) {
		q.Path = Home + q.Path[1:]
	}
	key, err := m.resolve(q.Path, q.Follow)
	f := m.describe(q.Path, m.nodes[key])
	if !errors.Is(err, fs.ErrNotExist) {
		f.Err = err
	}
	if q.Clock && f.Exists {
		f.Now = time.Now()
	}
	if _, link, err := m.find(q.Path, false); err == nil && link.mode&fs.ModeSymlink != 0 {
		f.Target = string(link.data)
		f.Resolved, _ = m.resolve(q.Path, true) // a loop leads nowhere
	}
	switch {
	case !f.Exists:
		f.Ancestor = m.ancestor(q.Path)
	case f.IsRegular():
		data := m.nodes[key].data
		if q.Read > 0 {
			f.Content = bytes.Clone(data[:min(q.Read, f.Size)])
		}
		if q.Hash != "" {
			f.Sum = value.Digest(q.Hash, data)
		}
	case f.IsDir():
		f.Entries = m.list(strings.TrimRight(q.Path, "/"), key, q, maxLinks)
		slices.SortFunc(f.Entries, func(a, b remote.File) int { return strings.Compare(a.Path, b.Path) })
	}
	return f
}

func (m *FS) ancestor(name string) string {
	for {
		name = path.Dir(name)
		if _, _, err := m.find(name, true); err == nil || name == path.Dir(name) {
			return name
		}
	}
}

// list describes what is in the directory key, under the name shown.
func (m *FS) list(shown, key string, q remote.Query, links int) (entries []remote.File) {
	if q.Depth == 0 {
		return nil
	}
	for _, k := range m.below(key) {
		rel := strings.TrimPrefix(k, strings.TrimSuffix(key, "/"))
		level := strings.Count(rel, "/")
		if q.Depth > 0 && level > q.Depth {
			continue
		}
		entries = append(entries, m.describe(shown+rel, m.nodes[k]))
		if to, _, err := m.find(k, true); q.Follow && err == nil && to != k && links > 0 && !strings.HasPrefix(k, to+"/") {
			entries = append(entries, m.list(shown+rel, to, remote.Query{Follow: true, Depth: q.Depth - level}, links-1)...)
		}
	}
	return entries
}

func (m *FS) describe(name string, n *node) remote.File {
	if n == nil {
		return remote.File{Path: name, Umask: umask}
	}
	size := int64(len(n.data))
	return remote.File{
		Path: name, Exists: true, Umask: umask, Mode: n.mode, Size: size,
		UID: n.uid, GID: n.gid, Owner: m.nameOf(n.uid), Group: m.nameOf(n.gid),
		Atime: n.atime, Mtime: n.mtime, Ctime: n.mtime,
		Device: 1, Inode: n.inode, Links: n.links, Blocks: (size + 511) / 512, BlockSize: 4096,
		Readable: true, Writable: true, Executable: n.mode&0o111 != 0,
	}
}

// Upload implements connection.Transferer.
func (m *FS) Upload(_ context.Context, dest string, r io.Reader, perm fs.FileMode) error {
	return m.change(remote.Change{Op: remote.Write, Path: dest, Content: r, Attrs: remote.Attrs{Mode: remote.ModeOf(perm)}})
}

// Download implements connection.Transferer.
func (m *FS) Download(_ context.Context, src string, w io.Writer) error {
	data, err := m.ReadFile(src)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// WriteFile stores a file, and makes the directories above it.
func (m *FS) WriteFile(name string, data []byte, perm fs.FileMode) error {
	if err := m.MkdirAll(path.Dir(name)); err != nil {
		return err
	}
	return m.Upload(context.Background(), name, bytes.NewReader(data), perm)
}

// MkdirAll makes a directory and those above it.
func (m *FS) MkdirAll(name string) error {
	return m.change(remote.Change{Op: remote.Mkdir, Path: name})
}

// ReadFile returns a copy of a file's content, following links.
func (m *FS) ReadFile(name string) ([]byte, error) {
	m.lock()
	defer m.mu.Unlock()
	data, err := m.content(name)
	return bytes.Clone(data), err
}

func (m *FS) content(name string) ([]byte, error) {
	_, n, err := m.find(name, true)
	switch {
	case err != nil:
		return nil, err
	case n.mode.IsDir():
		return nil, &fs.PathError{Op: "read", Path: name, Err: syscall.EISDIR}
	}
	return n.data, nil
}

// Lstat describes name without following a link. Its Content is whole, and a
// directory's Entries are all that lies below it.
func (m *FS) Lstat(name string) remote.File {
	m.lock()
	defer m.mu.Unlock()
	return m.answer(remote.Query{Path: name, Read: 1 << 62, Depth: -1})
}
