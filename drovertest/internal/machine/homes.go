package machine

import (
	"cmp"
	"io/fs"
	"strconv"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/ability"
)

// ownedBy returns the attributes that give a file to a user.
func ownedBy(user entry) remote.Attrs { return remote.Attrs{Owner: user[fieldID], Group: user[pwGID]} }

// makeHome leaves one that exists as it is. status is that of a failure.
func (e userEdit) makeHome(h ability.NewHome, status int) error {
	user := e.users.named(e.name)
	if e.exists(user[pwHome]) {
		return nil
	}
	mask, _ := strconv.ParseUint(e.setting("UMASK", "022"), 8, 32) // What is not octal masks nothing.
	attrs := ownedBy(user)
	attrs.Mode = remote.Mode(cmp.Or(h.Mode, e.setting("HOME_MODE", string(remote.ModeOf(fs.ModePerm&^fs.FileMode(mask))))))
	if err := e.own().Apply(remote.Change{Op: remote.Mkdir, Path: user[pwHome], Attrs: attrs}); err != nil {
		return reject(status, "cannot create directory %s: %v", user[pwHome], err)
	}
	return e.copyTree(cmp.Or(h.Skeleton, "/etc/skel"), user[pwHome], ownedBy(user))
}

func (e userEdit) moveHome(from, to string) error {
	switch {
	case e.exists(to):
		return reject(12, "usermod: directory %s exists", to)
	case !e.exists(from):
		return nil
	case e.root.Apply(remote.Change{Op: remote.Rename, From: from, Path: to}) != nil:
		return reject(12, "usermod: cannot rename directory %s to %s", from, to)
	}
	return nil
}

// handOverHome gives the files in a user's home the account's new numbers, where they had the old ones.
func (e userEdit) handOverHome(was, is entry) (err error) {
	home := e.root.Stat(remote.Query{Path: is[pwHome], Depth: -1})
	if !home.Exists || home.UID != was.id() && home.UID != is.id() {
		return nil
	}
	for _, f := range append(home.Entries, home) {
		var attrs remote.Attrs
		if f.UID == was.id() {
			attrs.Owner = is[fieldID]
		}
		if f.GID == number(was[pwGID]) {
			attrs.Group = is[pwGID]
		}
		err = cmp.Or(err, e.root.Apply(remote.Change{Op: remote.SetAttrs, Path: f.Path, Attrs: attrs}))
	}
	return err
}

func (e userEdit) removeHome(user entry, force bool) error {
	home := e.root.Stat(remote.Query{Path: user[pwHome]})
	if home.Exists && home.UID != user.id() && !force {
		return reject(12, "userdel: %s not owned by %s, not removing", home.Path, e.name)
	}
	return e.root.Remove(home.Path)
}
