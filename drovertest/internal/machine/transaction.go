package machine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/format/dpkg"
)

// A transaction is what a package manager has decided to do.
type transaction struct {
	*packageState
	// installs has each package after those that it depends on.
	installs []Package
	// removals has each name after those that depend on it.
	removals []string
	// named are the packages that were asked for, and so are not automatic.
	named []string
}

// An unmetError says that a package depends on one that is not offered.
type unmetError struct{ name, needs string }

func (e unmetError) Error() string {
	return fmt.Sprintf("%s : Depends: %s but it is not installable", e.name, e.needs)
}

// after returns a package as it will be once the transaction is done.
func (x *transaction) after(name string) (Package, bool) {
	if i := slices.IndexFunc(x.installs, func(p Package) bool { return p.Name == name }); i >= 0 {
		return x.installs[i], true
	}
	if have := x.present(name); have != nil && !slices.Contains(x.removals, name) {
		return have.Package, true
	}
	return Package{}, false
}

// install adds a package, and what it needs. The others are being added for its sake.
func (x *transaction) install(p Package, others ...string) error {
	if have, installed := x.after(p.Name); installed && have.Version == p.Version {
		return nil
	}
	for _, name := range p.Depends {
		if _, installed := x.after(name); installed || slices.Contains(others, name) {
			continue
		}
		needed, offered := x.find(name, "")
		if !offered {
			return unmetError{p.Name, name}
		}
		if err := x.install(needed, append(others, p.Name)...); err != nil {
			return err
		}
	}
	x.installs = append(slices.DeleteFunc(x.installs, func(other Package) bool { return other.Name == p.Name }), p)
	return nil
}

// upgradeAll adds the newest version of each installed package.
func (x *transaction) upgradeAll() error {
	for _, name := range slices.Sorted(maps.Keys(x.installed)) {
		if newest, offered := x.find(name, ""); offered && x.present(name) != nil {
			if err := x.install(newest); err != nil {
				return err
			}
		}
	}
	return nil
}

// remove adds the removal of a package, and of all that need it.
func (x *transaction) remove(name string) {
	if x.installed[name] == nil || slices.Contains(x.removals, name) {
		return
	}
	x.removals = slices.Insert(x.removals, 0, name)
	for _, other := range slices.Sorted(maps.Keys(x.installed)) {
		if have := x.present(other); have != nil && slices.Contains(have.Depends, name) {
			x.remove(other)
		}
	}
}

// removeUnused adds the removal of what was installed for packages that will be gone.
func (x *transaction) removeUnused() {
	needed := map[string]bool{}
	var need func(name string)
	need = func(name string) {
		if p, stays := x.after(name); stays && !needed[name] {
			needed[name] = true
			for _, dependency := range p.Depends {
				need(dependency)
			}
		}
	}
	for _, name := range x.named {
		need(name)
	}
	for name, have := range x.installed {
		if !have.automatic {
			need(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(x.installed)) {
		if _, stays := x.after(name); stays && !needed[name] {
			x.removals = append(x.removals, name)
		}
	}
}

// sorted returns the names of the installs, as they relate to what is there now.
func (x *transaction) sorted() (added, upgraded, downgraded []string) {
	for _, p := range x.installs {
		switch have := x.present(p.Name); {
		case have == nil:
			added = append(added, p.Name)
		case dpkg.Compare(p.Version, have.Version) > 0:
			upgraded = append(upgraded, p.Name)
		default:
			downgraded = append(downgraded, p.Name)
		}
	}
	return added, upgraded, downgraded
}

func (x *transaction) removesEssential() bool {
	return slices.ContainsFunc(x.removals, func(name string) bool { return x.installed[name].Essential })
}
