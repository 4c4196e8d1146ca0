package memfs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
)

// Apply makes changes as [remote.Apply] does. None has a validator.
func (v View) Apply(changes ...remote.Change) error {
	for i, c := range changes {
		if i == 0 || changes[i-1].Op != remote.Mkdir {
			if err := v.makeDirectories(changes[i:]); err != nil {
				return toolError{err}
			}
		}
		var data []byte
		if c.Content != nil {
			var err error
			if data, err = io.ReadAll(c.Content); err != nil {
				return err
			}
		}
		if err := v.change(c, data); err != nil {
			return toolError{err}
		}
	}
	return nil
}

// makeDirectories makes those that the leading changes ask for. As on a real target, all are made
// before any gets its attributes, which matters for what they inherit.
func (v View) makeDirectories(changes []remote.Change) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, c := range changes {
		if c.Op != remote.Mkdir {
			break
		}
		if err := v.mkdirAll(c.Path); err != nil {
			return err
		}
	}
	return nil
}

func (v View) change(c remote.Change, data []byte) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	key, err := v.resolve(c.Path, c.Op == remote.Mkdir)
	if c.Op == remote.Remove && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return nil
	}
	if err != nil {
		return err
	}
	// Such a name can only be a directory's.
	if strings.HasSuffix(c.Path, "/") && v.nodes[key] == nil && c.Op != remote.Remove && c.Op != remote.Rename {
		return missing("create", c.Path)
	}
	switch c.Op {
	case remote.Remove:
		return v.remove(key)
	case remote.Rename:
		return v.rename(c.From, key)
	case remote.Write:
		return v.write(key, data, c)
	case remote.Symlink:
		err = v.symlink(c.From, key)
	case remote.Link:
		err = v.link(c.From, key)
	}
	if err != nil {
		return err
	}
	if v.nodes[key] == nil {
		return missing("stat", c.Path)
	}
	if c.Op != remote.SetAttrs {
		v.Changed = nil // What is made counts as one change.
	}
	return v.setAttrs(key, v.nodes[key], c.Attrs)
}

func (v View) report(verb, key string) {
	if v.Changed != nil {
		v.Changed(verb, key)
	}
}

// checkPut returns why nothing can be stored under key, in place of anything but a directory, or nil.
func (v View) checkPut(key string) error {
	if old := v.nodes[key]; old != nil && old.mode.IsDir() {
		return &fs.PathError{Op: "create", Path: key, Err: syscall.EISDIR}
	}
	return v.checkEntry("create", key)
}

// put follows checkPut.
func (v View) put(verb, key string, n *node) {
	if old := v.nodes[key]; old != nil {
		old.links--
	}
	v.attach(key, n)
	v.report(verb, key)
}

// remove goes on after a file that it cannot remove, as rm does.
func (v View) remove(key string) error {
	n := v.nodes[key]
	if n == nil {
		return nil
	}
	if key == "/" {
		return &fs.PathError{Op: "remove", Path: key, Err: syscall.EBUSY}
	}
	if len(n.children) > 0 && !v.may(read|execute, n) {
		return cmp.Or(v.checkEntry("remove", key), denied("remove", key))
	}
	quiet := v
	quiet.Changed = nil
	var err error
	for _, inner := range v.inside(key) {
		err = errors.Join(err, quiet.remove(inner))
	}
	if err == nil {
		err = v.checkEntry("remove", key)
	}
	if err == nil {
		n.links--
		v.detach(key)
		v.report("remove", key)
	}
	return err
}

// write gives the new file its attributes first, so that a bad owner leaves the old one.
func (v View) write(key string, data []byte, c remote.Change) (err error) {
	if dir := v.nodes[path.Dir(key)]; dir != nil && !v.may(write, dir) {
		return fmt.Errorf("Destination %s/ not writable: %w", strings.TrimSuffix(path.Dir(key), "/"), syscall.EACCES)
	}
	// That a file in a sticky directory is another's shows only when it is to be replaced.
	refusal := v.checkPut(key)
	if refusal != nil && !errors.Is(refusal, syscall.EPERM) {
		return refusal
	}
	old := v.nodes[key]
	if c.Content == nil && c.From != "" {
		if data, err = v.content(c.From); err != nil {
			return err
		}
	}
	n := v.create(key, 0o666&^umask, data)
	if old != nil && old.mode.IsRegular() {
		v.inherit(n, old, c.Group != "")
	}
	quiet := v
	quiet.Changed = nil
	if err := quiet.setAttrs(key, n, c.Attrs); err != nil {
		return err
	}
	if c.IfUnchanged != nil && !old.isStill(c.IfUnchanged) {
		// To read again would only find such a link again.
		if _, _, err := v.find(key, true); err != nil && old != nil && !c.IfUnchanged.Exists {
			return fmt.Errorf("%s is a link that cannot be followed", c.Path)
		}
		return remote.ErrChanged
	}
	// The backup of a link is a copy of what it leads to.
	if end, file, err := v.find(key, true); err == nil && file.mode.IsRegular() && c.Backup != "" {
		if err := v.backUp(end, c.Backup); err != nil {
			return err
		}
	}
	if refusal == nil {
		v.put("write", key, n)
	}
	return refusal
}

// isStill reports whether n, which is nil for an absent file, is what was seen.
func (n *node) isStill(seen *remote.File) bool {
	if n == nil {
		return !seen.Exists
	}
	return n.mode.IsRegular() && value.Digest("sha1", n.data) == seen.Sum
}

func (v View) backUp(from, name string) error {
	data, err := v.content(from)
	if err != nil {
		return err
	}
	key, err := v.resolve(name, false)
	if err == nil {
		err = v.checkPut(key)
	}
	if err != nil {
		return err
	}
	n := v.create(key, 0, data)
	v.inherit(n, v.nodes[from], false)
	n.mtime = v.nodes[from].mtime
	v.put("write", key, n)
	return nil
}

// mkdirAll makes each directory on the way to name, as "mkdir -p" does.
func (v View) mkdirAll(name string) error {
	for end := 1; end <= len(name); end++ {
		if end < len(name) && name[end] != '/' {
			continue
		}
		err := v.mkdir(name[:end])
		if _, _, below := v.find(name, true); errors.Is(err, fs.ErrExist) && !errors.Is(below, fs.ErrNotExist) {
			return cmp.Or(below, err) // That says what is in the way.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mkdir accepts a link to a directory, but does not make what a dangling one leads to.
func (v View) mkdir(name string) error {
	if _, n, err := v.find(name, true); err == nil && n.mode.IsDir() {
		return nil
	}
	key, err := v.resolve(name, false)
	if err != nil {
		return err
	}
	if v.nodes[key] != nil {
		return &fs.PathError{Op: "mkdir", Path: key, Err: syscall.EEXIST}
	}
	if err := v.checkEntry("mkdir", key); err != nil {
		return err
	}
	v.put("mkdir", key, v.create(key, fs.ModeDir|0o777&^umask, nil))
	return nil
}

// checkKeepsFile refuses, as mv does, to replace a file with a link whose text leads to that very file.
func (v View) checkKeepsFile(text, key string) error {
	target := text
	if !path.IsAbs(text) {
		target = path.Dir(key) + "/" + text
	}
	if end, _, err := v.find(target, true); err == nil && end == key && v.nodes[key].mode.IsRegular() && v.may(write, v.nodes[path.Dir(key)]) {
		return fmt.Errorf("link %s: '%s' and '%s' are the same file", key, text, key)
	}
	return nil
}

func (v View) symlink(text, key string) error {
	err := cmp.Or(v.checkKeepsFile(text, key), v.checkPut(key))
	if err == nil {
		v.put("link", key, v.create(key, fs.ModeSymlink|0o777, []byte(text)))
	}
	return err
}

func (v View) link(from, key string) error {
	_, n, err := v.find(from, false)
	switch {
	case err != nil || n == v.nodes[key]:
		return err
	case n.mode.IsDir():
		return &fs.PathError{Op: "link", Path: from, Err: syscall.EISDIR}
	case !v.owns(n) && (!n.mode.IsRegular() || !v.may(read|write, n)): // fs.protected_hardlinks
		return forbidden("link", from)
	}
	// What replaces a file is renamed into its place.
	if dir := v.nodes[path.Dir(key)]; v.nodes[key] != nil && dir.mode&fs.ModeSticky != 0 && !v.owns(dir) && !v.owns(n) {
		return forbidden("link", key)
	}
	if n.isLink() {
		err = v.checkKeepsFile(string(n.data), key)
	}
	if err = cmp.Or(err, v.checkPut(key)); err == nil {
		n.links++
		v.put("link", key, n)
	}
	return err
}

func (v View) rename(from, key string) error {
	old, n, err := v.find(from, false)
	switch {
	case err != nil || old == key:
		return err
	case strings.HasPrefix(key, strings.TrimSuffix(old, "/")+"/"):
		return &fs.PathError{Op: "rename", Path: key, Err: syscall.EINVAL}
	case n.mode.IsDir() && v.nodes[key] != nil && !v.nodes[key].mode.IsDir():
		return &fs.PathError{Op: "rename", Path: key, Err: syscall.ENOTDIR}
	}
	if err := errors.Join(v.checkPut(key), v.checkEntry("rename", old)); err != nil {
		return err
	}
	v.rekey(old, key)
	v.detach(old)
	v.report("remove", old)
	v.put("write", key, n)
	return nil
}

// rekey moves all that is below old to below key.
func (m *FS) rekey(old, key string) {
	for _, inner := range m.inside(old) {
		moved := key + inner[len(old):]
		m.rekey(inner, moved)
		m.nodes[moved] = m.nodes[inner]
		delete(m.nodes, inner)
	}
}
