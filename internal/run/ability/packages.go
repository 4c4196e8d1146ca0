package ability

import (
	"context"
	"io"
	"time"

	"github.com/drover/drover/internal/format/dpkg"
)

// Packages are what a target has installed, and what its apt can install. On a target without apt,
// ReadPackages returns an error, and only ListPackages is of use.
type Packages interface {
	// ListPackages asks each of the managers "apt", "rpm" and "apk" that is named.
	ListPackages(ctx context.Context, managers []string) (PackageList, error)
	// ReadPackages describes the packages, and apt's lists of them.
	ReadPackages(ctx context.Context, q PackageQuery) (PackageState, error)
	// RunApt runs one of apt's commands. That the command fails is no error.
	RunApt(ctx context.Context, cmd AptCommand) (AptOutput, error)
	// ReadPackageFile describes a .deb file, whose path may start with ~ and hold $NAME.
	// One that is no package is a *[Rejection].
	ReadPackageFile(ctx context.Context, path string) (PackageFile, error)
	// MakeDownloadDir makes a temporary directory that apt can read, and returns the way to remove it.
	MakeDownloadDir(ctx context.Context) (dir string, remove func(), err error)
}

// A PackageList has the installed packages by manager. One that the target lacks has none.
type PackageList struct {
	Installed map[string][]InstalledPackage
	// Remarks is what the managers wrote to standard error.
	Remarks string
}

// An InstalledPackage has the fields of builtin.PackageFact. Source is left for the caller to set.
type InstalledPackage struct {
	Name, Version, Source string
	Arch, Release         string
	Epoch                 *int
	Category, Origin      string
}

// A PackageQuery says which packages to describe. With no Specs, it is about the lists alone.
type PackageQuery struct {
	Specs []dpkg.Spec
	// Policies asks what apt could install for Specs, and has every package that dpkg knows described. That is slower.
	Policies bool
	// Release is the one to prefer, or empty.
	Release string
}

// PackageState answers a [PackageQuery].
type PackageState struct {
	// System has at least what was asked for. Its Policies are nil unless they were, with Specs.
	System dpkg.System
	// Arch is the native architecture.
	Arch string
	// Automatic names packages that were installed only for another's sake: at least all such that the query names.
	Automatic []string
	// HasLists reports that apt has any list of packages, and HasArchives any downloaded package.
	HasLists, HasArchives bool
	// Updated is when the lists last changed, and Now the target's time, in seconds since 1970.
	Updated, Now int64
	// Stamp is different after each change of the lists, even within a second.
	Stamp string
}

// An AptCommand is a call of apt-get, or of apt-mark.
type AptCommand struct {
	// Verb is install, remove, autoremove, upgrade, dist-upgrade or build-dep, which take the
	// options; update, clean or autoclean, which take Simulate at most; or manual, for apt-mark.
	Verb string
	// Operands are names, perhaps with "=VERSION", or the absolute paths of package files.
	Operands []string

	Simulate, FixBroken, AutoRemove, Purge, NoRemove, OnlyUpgrade bool
	AllowDowngrades, AllowUnauthenticated                         bool
	AllowChangeHeld, AllowRemoveEssential                         bool
	// Recommends, if not nil, says whether to install recommended packages.
	Recommends  *bool
	Release     string
	DpkgOptions []string
	LockTimeout time.Duration
	// PolicyRcD, if not nil, is the answer that a package gets when it asks to start a service.
	PolicyRcD *int

	// Stdout and Stderr, if not nil, get the output as it is written.
	Stdout, Stderr io.Writer
}

// AptOutput is how an [AptCommand] ended. For a verb that takes the options, Stdout has the summary that [dpkg.Summary] reads.
type AptOutput struct {
	Status         int
	Stdout, Stderr string
}

// A PackageFile describes a .deb file.
type PackageFile struct {
	// Path is absolute.
	Path    string
	Version string
	// Have is what dpkg knows of the package of that name and architecture, or zero.
	Have dpkg.Package
}

// An RPMInstaller does the work of dnf, for which a real target needs Ansible's module.
type RPMInstaller interface {
	// ChangeRPMs brings packages to a state: "present", "latest" or "absent". It returns a line
	// for each that it installed or removed or, with simulate, would have. If dnf refuses,
	// the error is a *[Rejection], and nothing has changed.
	ChangeRPMs(ctx context.Context, names []string, state string, simulate bool) ([]string, error)
}
