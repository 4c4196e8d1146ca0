//go:build unix

package factcache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Facts steer what runs as root, and a cache is often in /tmp. So in a folder that anyone
// can write to, only what this user or root owns is used. Elsewhere, the folder's owner has chosen who may write.

// plainOnly keeps a link from being followed, and a pipe from being waited for.
const plainOnly = unix.O_NOFOLLOW | unix.O_NONBLOCK

// checkFolder looks at each step on the way to dir, as it is written and as its links resolve.
func checkFolder(dir string) error {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		info, err := os.Lstat(at)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = checkOwner(at, info)
		}
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			err = checkTarget(at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkTarget(link string) error {
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		return unlessAbsent(err)
	}
	return checkFolder(target)
}

func checkFile(name string, info fs.FileInfo) error {
	switch {
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a link, or otherwise no regular file", name)
	case !inOpenFolder(name):
		return nil
	case info.Mode()&0o002 != 0:
		return fmt.Errorf("anyone can write to %s", name)
	case info.Sys().(*syscall.Stat_t).Nlink > 1:
		return fmt.Errorf("%s has another name too, in a folder that anyone can write to", name)
	}
	return checkOwner(name, info)
}

func checkOwner(name string, info fs.FileInfo) error {
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if owner != 0 && owner != os.Geteuid() && inOpenFolder(name) {
		return fmt.Errorf("%s belongs to another user, in a folder that anyone can write to", name)
	}
	return nil
}

func inOpenFolder(name string) bool {
	folder, err := os.Stat(filepath.Dir(name))
	return err != nil || folder.Mode()&0o002 != 0
}

// lock keeps other runs from changing a host's files, by a file that is there only while it is held.
func lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		f, info, err := open(name, os.O_RDWR|os.O_CREATE)
		if err != nil {
			return nil, err
		}
		// A wait in the kernel could not be cancelled.
		err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		// The last holder may have removed this file since it was opened.
		if now, _ := os.Lstat(name); err == nil && os.SameFile(info, now) {
			return func() {
				_ = os.Remove(name) // One that is left is used again.
				_ = f.Close()
			}, nil
		}
		_ = f.Close() // Nothing was written.
		if err != nil && !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, &fs.PathError{Op: "flock", Path: name, Err: err}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(2 * time.Millisecond):
		}
	}
}
