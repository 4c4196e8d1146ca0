package localfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// newUnnamedDraft makes a draft that is to be given name. Not every file system can.
func newUnnamedDraft(root *os.Root, name string) (*draft, error) {
	file, err := root.OpenFile(filepath.Dir(name), os.O_WRONLY|unix.O_TMPFILE, 0o666)
	if err != nil {
		return nil, err
	}
	self := "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
	if _, err := os.Stat(self); err != nil {
		file.Close()
		return nil, err
	}
	link := func() error {
		dir, err := root.Open(filepath.Dir(name))
		if err != nil {
			return err
		}
		defer dir.Close()
		return os.NewSyscallError("linkat", unix.Linkat(unix.AT_FDCWD, self, int(dir.Fd()), filepath.Base(name), unix.AT_SYMLINK_FOLLOW))
	}
	return &draft{File: file, name: name, link: link}, nil
}

const accessACL = "system.posix_acl_access"

// inherit gives draft the attributes of the file name, as far as this user may.
func inherit(draft *os.File, root *os.Root, name string, old fs.FileInfo) error {
	mode := old.Mode().Perm()
	owner := old.Sys().(*syscall.Stat_t)
	_ = unix.Fremovexattr(int(draft.Fd()), accessACL) // It has one only under a default ACL.
	err := copyAttributes(draft, root, name)
	_ = draft.Chown(int(owner.Uid), -1) // Only root may give a file away.
	if draft.Chown(-1, int(owner.Gid)) != nil || err != nil {
		// The group's bits were meant for another group, or may have been an ACL's mask.
		mode &^= 0o070 &^ (mode << 3)
	}
	return draft.Chmod(mode)
}

// copyAttributes copies the ACL and the user's own attributes. Capabilities stay
// behind, like set-id bits: they would hand a target's content the controller's rights.
func copyAttributes(draft *os.File, root *os.Root, name string) error {
	old, err := root.Open(name)
	if err != nil {
		return err
	}
	defer old.Close()
	const maxSize = 64 << 10 // the kernel's limit, for the names and for each value
	buf := make([]byte, maxSize)
	n, err := unix.Flistxattr(int(old.Fd()), buf)
	if err != nil {
		return nil //nolint:nilerr // The file system has no attributes.
	}
	for key := range strings.SplitSeq(string(buf[:n]), "\x00") {
		if key != accessACL && !strings.HasPrefix(key, "user.") {
			continue
		}
		if n, err = unix.Fgetxattr(int(old.Fd()), key, buf); err != nil {
			return err
		}
		if err := unix.Fsetxattr(int(draft.Fd()), key, buf[:n], 0); err != nil {
			return err
		}
	}
	return nil
}
