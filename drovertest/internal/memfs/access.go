package memfs

import (
	"io/fs"
	"path"
	"slices"
)

// A User is who works on the files.
type User struct {
	Name     string
	UID, GID int
	// Groups are the user's others.
	Groups []int
	// Home is where ~ leads, and Dir where a relative path starts.
	Home, Dir string
}

// Root returns the user to whom permissions do not apply.
func Root() User { return User{Name: "root", Home: "/root", Dir: "/root"} }

// IsRoot reports whether u has the id 0.
func (u User) IsRoot() bool { return u.UID == 0 }

// The kinds of access, as the bits of a mode.
const (
	read    fs.FileMode = 4
	write   fs.FileMode = 2
	execute fs.FileMode = 1
)

func (u User) isIn(gid int) bool { return u.GID == gid || slices.Contains(u.Groups, gid) }

// owns reports whether u may set n's attributes.
func (u User) owns(n *node) bool { return u.IsRoot() || u.UID == n.uid }

// may reports whether u has all of the wanted access to n.
func (u User) may(wanted fs.FileMode, n *node) bool {
	bits := n.mode
	switch {
	case u.IsRoot():
		return wanted&execute == 0 || n.mode.IsDir() || n.mode&0o111 != 0
	case u.UID == n.uid:
		bits >>= 6
	case u.isIn(n.gid):
		bits >>= 3
	}
	return bits&wanted == wanted
}

// checkEntry returns why the user cannot make, replace or remove key, or nil.
func (v View) checkEntry(op, key string) error {
	dir := v.nodes[path.Dir(key)]
	old := v.nodes[key]
	switch {
	case dir == nil:
		return missing(op, key)
	case !v.may(write|execute, dir):
		return denied(op, key)
	case old != nil && dir.mode&fs.ModeSticky != 0 && !v.owns(dir) && !v.owns(old):
		return forbidden(op, key)
	}
	return nil
}

// create returns a node that the user has made for key, whose directory exists.
func (v View) create(key string, mode fs.FileMode, data []byte) *node {
	n := v.newNode(mode, data)
	n.uid = v.UID
	n.gid = v.GID
	if dir := v.nodes[path.Dir(key)]; dir.mode&fs.ModeSetgid != 0 {
		n.gid = dir.gid
		if mode.IsDir() {
			n.mode |= fs.ModeSetgid
		}
	}
	return n
}

// inherit gives n what the user can of the attributes of the file that it replaces.
// namesGroup reports that n is about to get a group of the task's choice.
func (v View) inherit(n, old *node, namesGroup bool) {
	n.mode = old.mode
	if v.IsRoot() {
		n.uid = old.uid
	}
	if v.IsRoot() || v.isIn(old.gid) {
		n.gid = old.gid
	}
	if n.uid != old.uid || n.gid != old.gid {
		n.mode &^= fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
	}
	if n.gid != old.gid && !namesGroup {
		// Another group gets no more than everybody had.
		n.mode &^= 0o070 &^ (n.mode << 3)
	}
}
