package memfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
)

func (m *FS) change(c remote.Change) (err error) {
	var data []byte
	if c.Content != nil {
		if data, err = io.ReadAll(c.Content); err != nil {
			return err
		}
	}
	m.lock()
	defer m.mu.Unlock()
	if c.Op == remote.Mkdir {
		if err := m.mkdirAll(c.Path); err != nil {
			return err
		}
	}
	key, err := m.resolve(c.Path, c.Op == remote.Mkdir)
	if c.Op == remote.Remove && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	switch c.Op {
	case remote.Remove:
		m.remove(key)
		return nil
	case remote.Rename:
		return m.rename(c.From, key)
	case remote.Write:
		err = m.write(key, data, c)
	case remote.Symlink:
		err = m.put(key, m.newNode(fs.ModeSymlink|0o777, []byte(c.From)))
	case remote.Link:
		err = m.link(c.From, key)
	}
	if err != nil {
		return err
	}
	return m.setAttrs(key, c.Attrs)
}

// put stores n in place of anything but a directory.
func (m *FS) put(key string, n *node) error {
	if m.nodes[path.Dir(key)] == nil {
		return &fs.PathError{Op: "create", Path: key, Err: fs.ErrNotExist}
	}
	if old := m.nodes[key]; old != nil && old.mode.IsDir() {
		return &fs.PathError{Op: "create", Path: key, Err: syscall.EISDIR}
	}
	m.remove(key)
	m.nodes[key] = n
	return nil
}

func (m *FS) remove(key string) {
	n := m.nodes[key]
	if n == nil {
		return
	}
	if n.mode.IsDir() {
		for _, k := range m.below(key) {
			m.nodes[k].links--
			delete(m.nodes, k)
		}
	}
	if key != "/" {
		n.links--
		delete(m.nodes, key)
	}
}

func (m *FS) write(key string, data []byte, c remote.Change) (err error) {
	if c.IfUnchanged != nil && !m.nodes[key].isStill(c.IfUnchanged) {
		return remote.ErrChanged
	}
	if c.Content == nil && c.From != "" {
		if data, err = m.content(c.From); err != nil {
			return err
		}
	}
	n := m.newNode(0o666&^umask, data)
	if old := m.nodes[key]; old != nil && old.mode.IsRegular() {
		n.mode = old.mode
		n.uid = old.uid
		n.gid = old.gid
		if c.Backup != "" {
			if err := m.backUp(old, c.Backup); err != nil {
				return err
			}
		}
	}
	return m.put(key, n)
}

// isStill reports whether n, which is nil for an absent file, is what was seen.
func (n *node) isStill(seen *remote.File) bool {
	if n == nil {
		return !seen.Exists
	}
	return n.mode.IsRegular() && value.Digest("sha1", n.data) == seen.Sum
}

func (m *FS) backUp(old *node, name string) error {
	key, err := m.resolve(name, false)
	if err != nil {
		return err
	}
	n := m.newNode(old.mode, old.data)
	n.uid = old.uid
	n.gid = old.gid
	n.mtime = old.mtime
	return m.put(key, n)
}

// mkdirAll makes each directory on the way to name, as "mkdir -p" does.
func (m *FS) mkdirAll(name string) error {
	for end := 1; end <= len(name); end++ {
		if end < len(name) && name[end] != '/' {
			continue
		}
		if err := m.mkdir(name[:end]); err != nil {
			return err
		}
	}
	return nil
}

// mkdir accepts a link to a directory, but does not make what a dangling one leads to.
func (m *FS) mkdir(name string) error {
	if _, n, err := m.find(name, true); err == nil && n.mode.IsDir() {
		return nil
	}
	key, err := m.resolve(name, false)
	if err != nil {
		return err
	}
	if m.nodes[key] != nil {
		return &fs.PathError{Op: "mkdir", Path: key, Err: fs.ErrExist}
	}
	return m.put(key, m.newNode(fs.ModeDir|0o777&^umask, nil))
}

func (m *FS) link(from, key string) error {
	_, n, err := m.find(from, false)
	switch {
	case err != nil:
		return err
	case n.mode.IsDir():
		return &fs.PathError{Op: "link", Path: from, Err: syscall.EISDIR}
	}
	if err = m.put(key, n); err == nil {
		n.links++
	}
	return err
}

func (m *FS) rename(from, key string) error {
	old, n, err := m.find(from, false)
	if err != nil || old == key {
		return err
	}
	switch {
	case strings.HasPrefix(key, old+"/"):
		return &fs.PathError{Op: "rename", Path: key, Err: syscall.EINVAL}
	case n.mode.IsDir() && m.nodes[key] != nil && !m.nodes[key].mode.IsDir():
		return &fs.PathError{Op: "rename", Path: key, Err: syscall.ENOTDIR}
	}
	inside := m.below(old)
	if err := m.put(key, n); err != nil {
		return err
	}
	for _, k := range inside {
		m.nodes[key+k[len(old):]] = m.nodes[k]
		delete(m.nodes, k)
	}
	delete(m.nodes, old)
	return nil
}

func (m *FS) setAttrs(key string, a remote.Attrs) error {
	_, n, err := m.find(key, false)
	if err != nil {
		return err
	}
	if a.Owner != "" {
		n.uid = m.idOf(a.Owner)
	}
	if a.Group != "" {
		n.gid = m.idOf(a.Group)
	}
	setTime(&n.atime, a.Atime)
	setTime(&n.mtime, a.Mtime)
	if a.Mode != "" && n.mode&fs.ModeSymlink != 0 {
		return fmt.Errorf("the symbolic link %q cannot have a mode", key)
	}
	mode, err := a.Mode.Apply(n.mode, umask)
	if err == nil {
		n.mode = mode
	}
	return err
}

func setTime(field, to *time.Time) {
	switch {
	case to == nil:
	case to.IsZero():
		*field = time.Now()
	default:
		*field = to.Truncate(time.Second)
	}
}

// idOf gives each new name the next free id.
func (m *FS) idOf(name string) int {
	if id, err := strconv.Atoi(name); err == nil {
		return id
	}
	if _, ok := m.ids[name]; !ok {
		m.ids[name] = 999 + len(m.ids)
	}
	return m.ids[name]
}

func (m *FS) nameOf(id int) string {
	for name, known := range m.ids {
		if known == id {
			return name
		}
	}
	return ""
}
