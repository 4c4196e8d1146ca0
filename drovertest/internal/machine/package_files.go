package machine

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// isConfiguration reports whether a package's file is one that the administrator may change.
func (f File) isConfiguration() bool { return strings.HasPrefix(f.Path, "/etc/") && !f.Mode.IsDir() }

// unpack writes one file of a package that has had old.
func (t *turn) unpack(f File, old []File, o installOptions) error {
	switch {
	case f.Mode.IsDir() && t.exists(f.Path):
		return nil
	case !f.isConfiguration():
		return t.place(f)
	}
	now := t.root.Lstat(f.Path)
	i := slices.IndexFunc(old, func(was File) bool { return was.Path == f.Path })
	if now.IsRegular() && f.Link == "" {
		// A new version takes on the attributes of what is there.
		f.Mode, f.Owner, f.Group = now.Mode, now.Owner, now.Group
	}
	switch {
	case !now.Exists && (i < 0 || o.restore):
		return t.place(f)
	case now.Exists && string(now.Content) == f.Content, i >= 0 && old[i].Content == f.Content:
		return nil
	case now.Exists && i >= 0 && string(now.Content) == old[i].Content:
		return t.place(f)
	}
	// Both the administrator and the package have changed it. The version that gives way is left beside it.
	if !o.overwrite {
		f.Path += t.rejectedSuffix()
		return cmp.Or(t.root.Remove(f.Path), t.place(f))
	}
	if now.Exists {
		replaced := FileOf(now)
		replaced.Path += replacedSuffix
		if err := t.place(replaced); err != nil {
			return err
		}
	}
	return t.place(f)
}

const replacedSuffix = ".dpkg-old"

func (t *turn) rejectedSuffix() string { return forFamily(t.family, ".dpkg-dist", ".rpmnew") }

// removeFiles leaves a directory that still holds something and, without purge, configuration.
func (t *turn) removeFiles(files []File, purge bool) (err error) {
	// What lies in a directory comes before it.
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(b.Path, a.Path) })
	for _, f := range files {
		name := path.Clean(f.Path)
		if f.isConfiguration() && !purge || f.Link == "" && len(t.root.List(name, 1)) > 0 {
			continue
		}
		if f.isConfiguration() {
			err = cmp.Or(err, t.root.Remove(name+t.rejectedSuffix()), t.root.Remove(name+replacedSuffix))
		}
		err = cmp.Or(err, t.root.Remove(name), t.removeEmpty(path.Dir(name)))
	}
	return err
}

// removeEmpty removes a directory, and those above it, while they are empty. Those of the image stay.
func (t *turn) removeEmpty(dir string) error {
	if !t.root.Lstat(dir).Mode.IsDir() || len(t.root.List(dir, 1)) > 0 {
		return nil
	}
	for _, p := range images()[t.family] {
		if slices.ContainsFunc(p.Files, func(f File) bool { return strings.HasPrefix(f.Path, dir+"/") }) {
			return nil
		}
	}
	return cmp.Or(t.root.Remove(dir), t.removeEmpty(path.Dir(dir)))
}
