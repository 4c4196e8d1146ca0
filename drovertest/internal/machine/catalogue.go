package machine

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/format/dpkg"
)

// A Package is one version of something to install. Up to Units, its fields are those of drovertest.Package.
type Package struct {
	Name, Version string
	Depends       []string
	Files         []File
	Users, Units  []string

	Section   string
	Essential bool
}

// anyName, in a catalogue, offers every name that no other entry has.
const anyName = "*"

const defaultVersion = "1.0"

// packageState is what the package manager knows.
type packageState struct {
	// base is what the machine came with, and catalogue what else there is.
	base, catalogue []Package
	// closed reports that the catalogue is all there is.
	closed    bool
	installed map[string]*installation
	// listsUpdated is when apt's lists last changed. They were made from listedSources, which is empty at first.
	listsUpdated  time.Time
	listedSources string
	updates       int
}

// An installation is a package that is there, or whose configuration is.
type installation struct {
	Package
	automatic, removed bool
}

var packageName = regexp.MustCompile(`^[a-zA-Z0-9][\w+.-]+$`)

// SetCatalogue says what can be installed, besides what the machine came with.
func (m *Machine) SetCatalogue(packages []Package) error {
	packages = slices.Clone(packages)
	for i, p := range packages {
		if p.Name != anyName && !packageName.MatchString(p.Name) {
			return fmt.Errorf("%q cannot be the name of a package", p.Name)
		}
		if bad := slices.IndexFunc(p.Files, func(f File) bool { return !path.IsAbs(f.Path) }); bad >= 0 {
			return fmt.Errorf("the file %q of package %s has no absolute path", p.Files[bad].Path, p.Name)
		}
		packages[i].Version = cmp.Or(p.Version, defaultVersion)
	}
	t := m.inspect()
	defer t.end()
	t.packages.closed = !slices.ContainsFunc(packages, func(p Package) bool { return p.Name == anyName })
	t.packages.catalogue = slices.DeleteFunc(packages, func(p Package) bool { return p.Name == anyName })
	return nil
}

// present returns nil unless the package is installed.
func (s *packageState) present(name string) *installation {
	if have := s.installed[name]; have != nil && !have.removed {
		return have
	}
	return nil
}

// offers returns the versions of a package, the newest first. Where any name installs, so does the version that is wanted.
func (s *packageState) offers(name, wanted string) (offers []Package) {
	for _, p := range slices.Concat(s.catalogue, s.base) {
		if p.Name == name {
			offers = append(offers, p)
		}
	}
	have := s.present(name)
	if offers == nil && !s.closed && packageName.MatchString(name) {
		if version := strings.NewReplacer("*", "0", "?", "0").Replace(wanted); version != "" {
			offers = append(offers, Package{Name: name, Version: version})
		} else if have == nil {
			offers = append(offers, Package{Name: name, Version: defaultVersion})
		}
	}
	if have != nil {
		offers = append(offers, have.Package)
	}
	slices.SortStableFunc(offers, func(a, b Package) int { return dpkg.Compare(b.Version, a.Version) })
	return slices.CompactFunc(offers, func(a, b Package) bool { return a.Version == b.Version })
}

// find returns one version of a package or, for none, the newest.
func (s *packageState) find(name, version string) (Package, bool) {
	for _, p := range s.offers(name, version) {
		if version == "" || p.Version == version {
			return p, true
		}
	}
	return Package{}, false
}

// names returns those of all packages that are listed or installed, sorted.
func (s *packageState) names() []string {
	names := slices.Collect(maps.Keys(s.installed))
	for _, p := range slices.Concat(s.catalogue, s.base) {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Package returns the installed version of a package.
func (m *Machine) Package(name string) (version string, installed bool) {
	t := m.inspect()
	defer t.end()
	if have := t.packages.present(name); have != nil {
		return have.Version, true
	}
	return "", false
}
