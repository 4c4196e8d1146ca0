package drovertest

import (
	"io/fs"

	"github.com/drover/drover/drovertest/internal/machine"
)

// ReadFile returns a file's content, and whether there is such a file. It follows links.
func (h *Host) ReadFile(name string) (content string, ok bool) {
	content, err := h.files.AsRoot().ReadFile(name)
	return content, err == nil
}

// A File is a file, a directory or a symbolic link on a [Host], or in a [Package].
type File struct {
	Path, Content string
	// Mode has [fs.ModeDir] for a directory. In a Package, no permission bits mean 0644, or 0755 for a directory.
	Mode fs.FileMode
	// Owner and Group are names. On a host, one is empty if the number has none. In a Package, empty means root.
	Owner, Group string
	// Link is the text of a symbolic link.
	Link string
}

// File describes what is at a path, without following a link, and reports whether there is anything.
func (h *Host) File(name string) (File, bool) {
	found := h.files.AsRoot().Lstat(name)
	if !found.Exists {
		return File{}, false
	}
	return File(machine.FileOf(found)), true
}

// A User is an account on a machine.
type User struct {
	UID int
	// Group is the primary one, and Groups are those that list the user, sorted.
	Group  string
	Groups []string
	// Password is the hash as it is stored, which starts with "!" while it is locked.
	Comment, Home, Shell, Password string
}

// User describes one of a machine's accounts, and reports whether it exists.
func (h *Host) User(name string) (User, bool) {
	h.t.Helper()
	if !h.isMachine("User") {
		return User{}, false
	}
	user, exists := h.machine.User(name)
	return User(user), exists
}

// Group returns the number of one of a machine's groups, and whether it exists.
func (h *Host) Group(name string) (gid int, ok bool) {
	h.t.Helper()
	if !h.isMachine("Group") {
		return 0, false
	}
	return h.machine.Group(name)
}

// Package returns the version of a package on a machine, and whether it is installed.
func (h *Host) Package(name string) (version string, ok bool) {
	h.t.Helper()
	if !h.isMachine("Package") {
		return "", false
	}
	return h.machine.Package(name)
}

// A Service is the state of a systemd unit on a machine.
type Service struct {
	// Running reports that the unit is active, and Failed that its last start failed.
	Running, Failed bool
	Enabled, Masked bool
	// NeedsReload reports that the file of a running unit has changed, and no daemon-reload has followed.
	NeedsReload bool
}

// Service describes one of a machine's units, such as "nginx" or "certbot.timer", and reports whether it exists.
func (h *Host) Service(name string) (Service, bool) {
	h.t.Helper()
	if !h.isMachine("Service") {
		return Service{}, false
	}
	service, exists := h.machine.Service(name)
	return Service(service), exists
}
