// Package memfs keeps a fake host's files in memory, with their owners and permissions.
package memfs

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	umask    = 0o022
	maxLinks = 40
)

// An FS is a tree of files, which a [View] reads and changes. It is safe for concurrent use.
type FS struct {
	mu     sync.Mutex
	nodes  map[string]*node // by key: a clean, absolute path that passes through no link
	inodes uint64
	owners owners
}

type node struct {
	mode         fs.FileMode
	data         []byte          // content, never changed in place, or a link's text
	children     map[string]bool // a directory's, by their base names
	uid, gid     int
	atime, mtime time.Time
	inode        uint64
	links        int
}

// New returns a tree that has only /dev/null. Its files' owners have the names in its own /etc/passwd and /etc/group.
func New() *FS {
	m := &FS{nodes: map[string]*node{}}
	m.nodes["/"] = m.newNode(fs.ModeDir|0o755, nil)
	m.owners = &listedOwners{fs: m}
	m.attach("/dev", m.newNode(fs.ModeDir|0o755, nil))
	m.attach("/dev/null", m.newNode(fs.ModeDevice|fs.ModeCharDevice|0o666, nil))
	return m
}

// NewLenient returns a tree in which every owner's name exists. It also holds the empty
// directories /etc, /opt, /root, /srv, /tmp, /usr/local/bin and /var/log.
func NewLenient() *FS {
	m := New()
	m.owners = anyOwners{"root": 0}
	for dir := range strings.FieldsSeq("/etc /opt /root /srv /tmp /usr /usr/local /usr/local/bin /var /var/log") {
		m.attach(dir, m.newNode(fs.ModeDir|0o755, nil))
	}
	m.nodes["/tmp"].mode |= fs.ModeSticky | 0o777
	return m
}

// A View is an FS as one user has it. It is a remote.FileSystem and a connection.Transferer.
type View struct {
	*FS
	User
	// Changed, if not nil, is told of each change, with the FS locked. The verbs
	// are write, mkdir, link, remove, chown, chmod and touch.
	Changed func(verb, name string)
}

// AsRoot returns the view of root, which reports no change.
func (m *FS) AsRoot() View { return View{FS: m, User: Root()} }

func (m *FS) newNode(mode fs.FileMode, data []byte) *node {
	m.inodes++
	now := time.Now()
	n := &node{mode: mode, data: data, atime: now, mtime: now, inode: m.inodes, links: 1}
	if mode.IsDir() {
		n.children = map[string]bool{}
		n.links++ // Its own ".".
	}
	return n
}

// attach stores n under a key that is free, in a directory that exists.
func (m *FS) attach(key string, n *node) {
	m.nodes[key] = n
	dir := m.nodes[path.Dir(key)]
	dir.children[path.Base(key)] = true
	dir.mtime = time.Now()
	if n.mode.IsDir() {
		dir.links++ // The new directory's "..".
	}
}

// detach drops one key, and nothing below it.
func (m *FS) detach(key string) {
	dir := m.nodes[path.Dir(key)]
	if m.nodes[key].mode.IsDir() {
		dir.links--
	}
	delete(m.nodes, key)
	delete(dir.children, path.Base(key))
	dir.mtime = time.Now()
}

// inside returns the sorted keys of what lies directly in key.
func (m *FS) inside(key string) []string {
	keys := slices.Sorted(maps.Keys(m.nodes[key].children))
	for i, name := range keys {
		keys[i] = path.Join(key, name)
	}
	return keys
}

// resolve returns the key of name, which need not exist.
func (v View) resolve(name string, follow bool) (string, error) {
	if !path.IsAbs(name) {
		name = v.Dir + "/" + name
	}
	at := "/"
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		switch dir := v.nodes[at]; {
		case dir == nil && rest[0] == "..":
			return "", missing("stat", name)
		case dir == nil:
		case !dir.mode.IsDir():
			return "", &fs.PathError{Op: "stat", Path: name, Err: syscall.ENOTDIR}
		case rest[0] != "" && !v.may(execute, dir):
			return "", denied("stat", name)
		}
		next := path.Join(at, rest[0])
		rest = rest[1:]
		n := v.nodes[next]
		if n == nil || !n.isLink() || len(rest) == 0 && !follow {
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
func (v View) find(name string, follow bool) (string, *node, error) {
	key, err := v.resolve(name, follow)
	if err == nil && v.nodes[key] == nil {
		err = missing("stat", name)
	}
	return key, v.nodes[key], err
}

func (n *node) isLink() bool { return n.mode&fs.ModeSymlink != 0 }
