package drovertest

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest/internal/history"
	"github.com/drover/drover/drovertest/internal/machine"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// WriteFile puts a file on the host as root would, making the folders above it.
func (h *Host) WriteFile(name, content string, perm fs.FileMode) {
	h.t.Helper()
	files := h.files.AsRoot()
	files.Changed = h.fileLog(history.Seeding(h.life))
	h.report(files.WriteFile(name, content, remote.Attrs{Mode: remote.ModeOf(perm)}))
}

// Seed brings the host to a state, by running actions on it as root, in order:
//
//	m.Seed(builtin.User{Name: "app"}, builtin.Package{Name: []string{"nginx"}})
//
// One that fails, fails the test. They count neither as a login nor among [Host.Changes], and
// work while the host is unreachable. A rule's Run may call it, to do what its command would.
func (h *Host) Seed(actions ...action.ActionPlugin) {
	h.t.Helper()
	play := drover.Play{Hosts: "all"}
	for _, a := range actions {
		play.Tasks = append(play.Tasks, drover.Task{Action: a})
	}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: h.Name, Dialer: console{h}, Vars: h.Vars}}}
	var run watchedRun
	runner := drover.Runner{Callbacks: []result.Handler{&run.events}}
	if _, err := runner.Run(history.Seeding(h.life), inv, play); err != nil {
		h.report(fmt.Errorf("cannot seed it: %s", cmp.Or(run.failures(false), err.Error())))
	}
}

// A console is root's way into a host, which needs no network.
type console struct{ host *Host }

func (c console) Dial(context.Context) (connection.Connection, error) {
	return c.host.connect(c.host.life, "root"), nil
}

// A Package is one version of something that a machine can install.
type Package struct {
	// Name may be "*", which offers every name that no other Package has.
	Name string
	// Version is "1.0" if it is empty.
	Version string
	// Depends names the packages that are installed with it.
	Depends []string
	// Files are what it brings. Those in /etc are configuration: one that is there
	// already is kept, and on Debian they stay until the package is purged.
	Files []File
	// Users are system accounts that it adds, each with a group of the same name.
	Users []string
	// Units are systemd units, such as "nginx" or "certbot.timer". Each gets a unit file, unless Files
	// has one. On Debian they are enabled and started at once, and on Red Hat they are not.
	Units []string
}

// SetCatalogue says which packages a machine can install, besides those that it came with. A name
// that is listed several times has several versions. Until it is called, any name installs
// and brings nothing. A later call replaces the catalogue, and leaves what is installed.
func (h *Host) SetCatalogue(packages ...Package) {
	h.t.Helper()
	if !h.isMachine("SetCatalogue") {
		return
	}
	var catalogue []machine.Package
	for _, p := range packages {
		own := machine.Package{Name: p.Name, Version: p.Version, Depends: p.Depends, Users: p.Users, Units: p.Units}
		for _, f := range p.Files {
			own.Files = append(own.Files, machine.File(f))
		}
		catalogue = append(catalogue, own)
	}
	h.report(h.machine.SetCatalogue(catalogue))
}
