package memfs

import (
	"fmt"
	"maps"
	"path"
	"strings"
	"time"
)

// Snapshot describes every file by its path: a line with its mode and owner, and then its content or its link's text.
func (m *FS) Snapshot() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	files := make(map[string]string, len(m.nodes))
	for key, n := range m.nodes {
		files[key] = fmt.Sprintf("%v %s:%s (%d:%d)\n%s", n.mode, m.owners.name(users, n.uid), m.owners.name(groups, n.gid), n.uid, n.gid, n.data)
	}
	return files
}

// Restore makes all below dir a copy of what it is in another FS, which has no hard links and no longer
// changes. The copies are new, as of now. dir has no link in its path. If it is no longer a directory here, nothing is done.
func (m *FS) Restore(dir string, from *FS) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := m.nodes[dir]; n == nil || !n.mode.IsDir() {
		return
	}
	m.empty(dir)
	m.copyBelow(dir, from, time.Now())
}

func (m *FS) empty(dir string) {
	for name := range m.nodes[dir].children {
		key := path.Join(dir, name)
		m.empty(key)
		m.nodes[key].links--
		delete(m.nodes, key)
	}
	clear(m.nodes[dir].children)
}

func (m *FS) copyBelow(dir string, from *FS, now time.Time) {
	m.nodes[dir].children = maps.Clone(from.nodes[dir].children)
	for name := range from.nodes[dir].children {
		key := strings.TrimSuffix(dir, "/") + "/" + name
		n := *from.nodes[key]
		m.inodes++
		n.inode = m.inodes
		n.atime = now
		n.mtime = now
		m.nodes[key] = &n
		m.copyBelow(key, from, now)
	}
}
