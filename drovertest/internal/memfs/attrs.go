package memfs

import (
	"fmt"
	"io/fs"
	"time"

	"github.com/drover/drover/action/remote"
)

// setAttrs changes n, which is or will be under key. Owners go first, because chown clears set-id bits.
func (v View) setAttrs(key string, n *node, a remote.Attrs) error {
	if err := v.chown(key, n, a.Owner, a.Group); err != nil {
		return err
	}
	if err := v.chmod(key, n, a.Mode); err != nil {
		return err
	}
	return v.touch(key, n, a.Atime, a.Mtime)
}

func (v View) chown(key string, n *node, owner, group string) error {
	if owner == "" && group == "" {
		return nil
	}
	uid, err := v.idOr(n.uid, users, "user", owner)
	if err != nil {
		return err
	}
	gid, err := v.idOr(n.gid, groups, "group", group)
	if err != nil {
		return err
	}
	if !v.IsRoot() && (!v.owns(n) || uid != n.uid || gid != n.gid && !v.isIn(gid)) {
		return forbidden("chown", key)
	}
	if uid != n.uid || gid != n.gid {
		v.report("chown", key)
	}
	n.uid = uid
	n.gid = gid
	if n.mode.IsRegular() {
		n.mode &^= fs.ModeSetuid
		if n.mode&0o010 != 0 {
			n.mode &^= fs.ModeSetgid
		}
	}
	return nil
}

// idOr returns the number of a user or a group or, for no name, the given one.
func (v View) idOr(id int, database, kind, name string) (int, error) {
	if name == "" {
		return id, nil
	}
	id, known := v.owners.id(database, name)
	if !known {
		return 0, fmt.Errorf("chown: invalid %s: '%s'", kind, name)
	}
	return id, nil
}

func (v View) chmod(key string, n *node, wanted remote.Mode) error {
	switch {
	case wanted == "":
		return nil
	case n.isLink():
		return fmt.Errorf("the symbolic link %q cannot have a mode", key)
	case !v.owns(n):
		return forbidden("chmod", key)
	}
	mode, err := wanted.Apply(n.mode, umask)
	if err != nil {
		return err
	}
	if !v.IsRoot() && !v.isIn(n.gid) {
		mode &^= fs.ModeSetgid
	}
	if mode != n.mode {
		v.report("chmod", key)
	}
	n.mode = mode
	return nil
}

func (v View) touch(key string, n *node, atime, mtime *time.Time) error {
	if atime == nil && mtime == nil {
		return nil
	}
	bothNow := atime != nil && atime.IsZero() && mtime != nil && mtime.IsZero()
	if !v.owns(n) && !bothNow {
		return forbidden("touch", key)
	}
	if !v.owns(n) && !v.may(write, n) {
		return denied("touch", key)
	}
	setTime(&n.atime, atime)
	setTime(&n.mtime, mtime)
	v.report("touch", key)
	return nil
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
