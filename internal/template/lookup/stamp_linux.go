package lookup

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drover/drover/internal/controller/files"
)

// A stamp is what the kernel said of a file at some time. Every write sets the file's change time, which no
// program can choose. But two writes in one tick of the clock set the same, so a stamp stands for the
// content only if the file had been left alone for longer than a tick when the stamp was taken.
type stamp struct {
	state   fileState
	taken   time.Time // zero unless it is of a regular file on disk
	settled bool      // any later write changes state
}

type fileState struct {
	device, inode     uint64
	size              int64
	modified, changed syscall.Timespec
}

const (
	fineTick   = 100 * time.Millisecond // ten times the kernel's longest
	coarseTick = 2 * time.Second        // where a file system has only whole seconds
	// stampLife limits the trust in a stamp, since a write that is under way, or into a mapped page, sets no new time.
	stampLife = 250 * time.Millisecond
)

func stampOf(tree files.Tree, path string) stamp {
	// This is the clock that files go by, also where time.Now is a test's.
	var now syscall.Timeval
	var info syscall.Stat_t
	if !tree.OnDisk(path) || syscall.Gettimeofday(&now) != nil || syscall.Stat(path, &info) != nil || info.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return stamp{}
	}
	//nolint:unconvert // The type of Dev depends on the architecture.
	return stamp{state: fileState{uint64(info.Dev), info.Ino, info.Size, info.Mtim, info.Ctim}, taken: time.Unix(now.Unix())}
}

// judge works out whether s is settled.
func (s *stamp) judge(path string) {
	tick := fineTick
	if s.state.changed.Nsec == 0 {
		tick = coarseTick
	}
	s.settled = s.taken.Sub(time.Unix(s.state.changed.Unix())) > tick && keepsOwnTimes(path)
}

// keepsOwnTimes reports whether a file is on a file system whose times are this kernel's, and follow its content.
func keepsOwnTimes(path string) bool {
	const zfs = 0x2fc12fc1
	var system unix.Statfs_t
	if unix.Statfs(path, &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}

// vouchesFor reports whether the file is certain to be the same at a later stamp as at s.
func (s stamp) vouchesFor(later stamp) bool {
	age := later.taken.Sub(s.taken)
	return s.settled && s.state == later.state && age >= 0 && age < stampLife
}
