package memfs

import "fmt"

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
