package machine

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action/remote"
)

// installLinks returns the links that enable a unit, as its [Install] section has them.
func (u unit) installLinks(m manager) (links []string) {
	for _, alias := range u.words("Install", "Alias") {
		links = append(links, m.dirs[0]+"/"+alias)
	}
	for _, target := range u.words("Install", "WantedBy") {
		links = append(links, m.dirs[0]+"/"+target+".wants/"+u.id)
	}
	for _, target := range u.words("Install", "RequiredBy") {
		links = append(links, m.dirs[0]+"/"+target+".requires/"+u.id)
	}
	return links
}

// isWantedBy reports whether a link lies where another unit's dependencies do.
func isWantedBy(link string) bool {
	return slices.Contains([]string{".wants", ".requires"}, path.Ext(path.Dir(link)))
}

// presentLinks returns the links that enable a unit now, whatever its file says today.
func (t *turn) presentLinks(m manager, id string) (links []string) {
	for _, f := range t.root.List(m.dirs[0], 1) {
		wanted := f.Path + "/" + id
		switch {
		case isWantedBy(wanted) && t.root.Lstat(wanted).Target != "":
			links = append(links, wanted)
		case isWantedBy(wanted) && strings.Contains(id, "@."):
			links = append(links, t.linksTo(id, t.root.List(f.Path, 1)...)...)
		default:
			links = append(links, t.linksTo(id, f)...)
		}
	}
	return links
}

// linksTo returns those of the files that lead to a unit under another name, as an alias or an instance does.
func (t *turn) linksTo(id string, files ...remote.File) (links []string) {
	for _, f := range files {
		if f.IsLink() && path.Base(f.Path) != id && path.Base(t.root.Lstat(f.Path).Target) == id {
			links = append(links, f.Path)
		}
	}
	return links
}

// installState is the answer of "systemctl is-enabled" for the unit's own name.
func (t *turn) installState(m manager, u unit) string {
	switch {
	case u.file == "":
		return ""
	case u.masked:
		return "masked"
	}
	linked := len(t.presentLinks(m, u.id)) > 0
	switch {
	case linked && strings.Contains(u.id, "@."): // It is an instance that is enabled.
		return "indirect"
	case linked:
		return "enabled"
	case len(u.installLinks(m)) > 0:
		return "disabled"
	case len(u.words("Install", "Also")) > 0:
		return "indirect"
	}
	return "static"
}

// withAlso returns a unit, and those that are enabled and disabled with it.
func (t *turn) withAlso(m manager, u unit) []unit {
	units := []unit{u}
	for _, name := range u.words("Install", "Also") {
		units = append(units, t.readUnit(m, name))
	}
	return units
}

// enable returns what systemctl would say of the links that it made.
func (t *turn) enable(m manager, u unit) (remarks string, err error) {
	switch {
	case u.file == "":
		return "", reject(1, "Failed to enable unit: Unit file %s does not exist.", u.id)
	case u.masked:
		return "", reject(1, "Failed to enable unit: Unit file %s is masked.", u.file)
	}
	for _, u := range t.withAlso(m, u) {
		for _, link := range u.installLinks(m) {
			if !t.exists(link) {
				err = cmp.Or(err, t.own().Symlink(u.file, link))
				remarks += "Created symlink " + link + " → " + u.file + ".\n"
			}
		}
	}
	return remarks, err
}

func (t *turn) disable(m manager, u unit) (err error) {
	for _, u := range t.withAlso(m, u) {
		for _, link := range t.presentLinks(m, u.id) {
			err = cmp.Or(err, t.own().Remove(link))
		}
	}
	return err
}

const maskTarget = "/dev/null"

func (t *turn) mask(m manager, u unit, force bool) error {
	link := t.root.Stat(remote.Query{Path: m.dirs[0] + "/" + u.id})
	if link.Exists && link.Target != maskTarget && (!force || !link.IsLink()) {
		return reject(1, "Failed to mask unit: File %s already exists.", link.Path)
	}
	return t.own().Symlink(maskTarget, link.Path)
}

func (t *turn) unmask(m manager, u unit) error {
	if !u.masked || !strings.HasPrefix(u.file, m.dirs[0]+"/") {
		return nil
	}
	return t.own().Remove(u.file)
}
