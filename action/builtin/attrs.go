package builtin

import (
	"io/fs"
	"strconv"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
)

// Mode is a file's permissions: octal, such as "0644", or symbolic, such as "u=rwX,go-w".
type Mode = remote.Mode

// Preserve is the Mode that gives a copied file its source's permissions.
const Preserve Mode = "preserve"

// wantedAttrs checks the options that all file actions share.
func wantedAttrs(p action.ActionPlugin, mode Mode, owner, group string, unsafeWrites bool) (remote.Attrs, error) {
	if unsafeWrites {
		return remote.Attrs{}, unsupported(p, "unsafe_writes", "files are only ever replaced in one step")
	}
	_, err := mode.Apply(0, 0)
	return remote.Attrs{Mode: mode, Owner: owner, Group: group}, err
}

// lacking returns those of the wanted attributes that f does not have, with the
// mode in octal. want's mode has been checked.
func lacking(f *remote.File, want remote.Attrs) remote.Attrs {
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
	if mode := finalMode(f, want.Mode); want.Mode != "" && (mode != f.Mode || need != remote.Attrs{}) {
		need.Mode = remote.ModeOf(mode)
	}
	if timeDiffers(want.Atime, f.Atime) || timeDiffers(want.Mtime, f.Mtime) {
		need.Atime, need.Mtime = want.Atime, want.Mtime
	}
	return need
}

func timeDiffers(want *time.Time, have time.Time) bool {
	return want != nil && want.Unix() != have.Unix()
}

func finalMode(f *remote.File, want Mode) fs.FileMode {
	mode, _ := want.Apply(f.Mode, f.Umask) // checked by wantedAttrs
	return mode
}

// replacing returns want for a file that is to take old's place, with the mode in octal.
func replacing(old *remote.File, want remote.Attrs) remote.Attrs {
	if !old.IsRegular() {
		return creating(0o666, old.Umask, want)
	}
	start := *old
	if lacking(old, remote.Attrs{Owner: want.Owner, Group: want.Group}) != (remote.Attrs{}) {
		start.Mode = givenAway(start.Mode)
	}
	want.Mode = remote.ModeOf(finalMode(&start, want.Mode))
	return want
}

// inheriting is replacing for a write to old itself, not to a link that leads there.
// It leaves the mode to the write where it can, which alone sees an ACL behind it.
func inheriting(old *remote.File, want remote.Attrs) remote.Attrs {
	// Naming even the present owner clears set-id bits, which then have to be set again.
	losesBits := old.Mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 && (want.Owner != "" || want.Group != "")
	if want.Mode == "" && !losesBits {
		return want
	}
	return replacing(old, want)
}

// givenAway is what chown leaves of a file's mode, so that a program does not come to run as its new owner.
func givenAway(mode fs.FileMode) fs.FileMode {
	if mode&0o010 != 0 {
		mode &^= fs.ModeSetgid
	}
	return mode &^ fs.ModeSetuid
}

// creating returns want for something new, which starts from base. An empty mode
// stays empty, so that the target's own defaults apply.
func creating(base, umask fs.FileMode, want remote.Attrs) remote.Attrs {
	if want.Mode != "" {
		want.Mode = remote.ModeOf(finalMode(&remote.File{Mode: base &^ umask, Umask: umask}, want.Mode))
	}
	return want
}
