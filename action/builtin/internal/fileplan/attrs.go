package fileplan

import (
	"io/fs"
	"strconv"
	"time"

	"github.com/drover/drover/action/remote"
)

// Lacking returns those of the wanted attributes that f does not have, with the
// mode in octal. want's mode has been checked.
func Lacking(f *remote.File, want remote.Attrs) remote.Attrs {
	var need remote.Attrs
	if want.Owner != f.Owner && want.Owner != strconv.Itoa(f.UID) {
		need.Owner = want.Owner
	}
	if want.Group != f.Group && want.Group != strconv.Itoa(f.GID) {
		need.Group = want.Group
	}
	if f.IsLink() {
		return need
	}
	// A change of owner clears set-id bits, so the mode is then set again.
	if mode := FinalMode(f, want.Mode); want.Mode != "" && (mode != f.Mode || need != remote.Attrs{}) {
		need.Mode = remote.ModeOf(mode)
	}
	if timeDiffers(want.Atime, f.Atime) || timeDiffers(want.Mtime, f.Mtime) {
		need.Atime = want.Atime
		need.Mtime = want.Mtime
	}
	return need
}

func timeDiffers(want *time.Time, have time.Time) bool {
	return want != nil && want.Unix() != have.Unix()
}

// FinalMode is the mode that f has once want, which has been checked, is applied.
func FinalMode(f *remote.File, want remote.Mode) fs.FileMode {
	mode, _ := want.Apply(f.Mode, f.Umask)
	return mode
}

// Replacing returns want for a file that is to take old's place, with the mode in octal.
func Replacing(old *remote.File, want remote.Attrs) remote.Attrs {
	if !old.IsRegular() {
		return Creating(0o666, old.Umask, want)
	}
	start := *old
	if Lacking(old, remote.Attrs{Owner: want.Owner, Group: want.Group}) != (remote.Attrs{}) {
		start.Mode = givenAway(start.Mode)
	}
	want.Mode = remote.ModeOf(FinalMode(&start, want.Mode))
	return want
}

// Inheriting is Replacing for a write to old itself, not to a link that leads there.
// It leaves the mode to the write where it can, which alone sees an ACL behind it.
func Inheriting(old *remote.File, want remote.Attrs) remote.Attrs {
	// Naming even the present owner clears set-id bits, which then have to be set again.
	losesBits := old.Mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 && (want.Owner != "" || want.Group != "")
	if want.Mode == "" && !losesBits {
		return want
	}
	return Replacing(old, want)
}

// givenAway is what chown leaves of a file's mode, so that a program does not come to run as its new owner.
func givenAway(mode fs.FileMode) fs.FileMode {
	if mode&0o010 != 0 {
		mode &^= fs.ModeSetgid
	}
	return mode &^ fs.ModeSetuid
}

// Creating returns want for something new, which starts from base. An empty mode
// stays empty, so that the target's own defaults apply.
func Creating(base, umask fs.FileMode, want remote.Attrs) remote.Attrs {
	if want.Mode != "" {
		want.Mode = remote.ModeOf(FinalMode(&remote.File{Mode: base &^ umask, Umask: umask}, want.Mode))
	}
	return want
}
