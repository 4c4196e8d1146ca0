package playbook

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/template/jinja"
)

// This file finds the files that a name could mean, before any variable is known.

// origin is the place from which a task looks for files. It is comparable.
type origin struct {
	dirs           string // nearest first, with NUL between
	role, playbook string // role_path, which may be empty, and playbook_dir
}

func (p *place) origin() origin {
	from := origin{dirs: strings.Join(p.search().Dirs, "\x00"), playbook: p.dir}
	if p.role != nil {
		from.role = p.role.root
	}
	return from
}

// within returns the folders in which a kind of file, such as "vars", is looked for.
func (o origin) within(kind string) (dirs []string) {
	for dir := range strings.SplitSeq(o.dirs, "\x00") {
		dirs = append(dirs, path.Join(dir, kind), dir)
	}
	return dirs
}

var (
	templated   = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*%\}`)
	knownFolder = regexp.MustCompile(`^\{\{\s*(role_path|playbook_dir)\s*\}\}`)
)

// fill returns a name with the variable at its start filled in, if that is a folder which o knows.
func (o origin) fill(name string) string {
	name = strings.TrimSpace(name)
	if m := knownFolder.FindStringSubmatch(name); m != nil {
		known := map[string]string{"role_path": o.role, "playbook_dir": o.playbook}
		return cmp.Or(known[m[1]], m[0]) + name[len(m[0]):]
	}
	return name
}

// match is what a name could mean. Unless it is guessed, that is one file or none.
type match struct {
	files   []string
	guessed bool
}

// matches returns what name matches in the first of dirs where it matches anything.
func (v *survey) matches(from origin, name string, dirs []string) match {
	return v.matchesBut(func(string) bool { return false }, from, name, dirs)
}

// matchesBut is matches, but guesses no file that is unfit.
func (v *survey) matchesBut(unfit func(file string) bool, from origin, name string, dirs []string) match {
	name = from.fill(name)
	if !jinja.HasTemplate(name) {
		if file, err := v.firstFile(name, dirs...); err == nil {
			return match{files: []string{file}}
		}
		return match{}
	}
	pattern := templated.ReplaceAllString(name, "*")
	if files.IsAbs(pattern) {
		dirs = []string{"/"}
	}
	var found []string
	for more := true; more; {
		found = append(found, v.find(dirs, pattern, unfit)...)
		// A leading variable is often a folder that is searched anyway.
		pattern, more = strings.CutPrefix(pattern, "*/")
	}
	return match{found, true}
}

func (v *survey) find(dirs []string, pattern string, unfit func(file string) bool) []string {
	for _, dir := range dirs {
		found := slices.DeleteFunc(v.glob(dir, pattern), func(file string) bool { return !v.tree.IsFile(file) || unfit(file) })
		if path.Base(dir) == "templates" {
			found = append(found, v.findDeep(dir, pattern)...)
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// isList reports whether a file holds a list, as tasks and playbooks do and variables do not.
func (v *survey) isList(file string) bool {
	if _, known := v.lists[file]; !known {
		root := v.outline(file)
		v.lists[file] = root != nil && root.Kind == yaml.List
	}
	return v.lists[file]
}

// outline parses a file without noting what it uses. It returns nil for one that does not load.
func (v *survey) outline(file string) *yaml.Node {
	data, err := v.tree.ReadFile(file)
	if err != nil {
		return nil
	}
	root, _ := (&yaml.Loader{Keys: v.keys}).Parse(file, data)
	return root
}

// roleNames returns the roles that a name could mean at p. For one that is all template, which could be any, it returns none.
func (v *survey) roleNames(p *place, name string) (names []string) {
	if !jinja.HasTemplate(name) {
		return []string{name}
	}
	pattern := templated.ReplaceAllString(strings.TrimSpace(name), "*")
	if strings.Trim(pattern, "*/") == "" {
		return nil
	}
	for _, dir := range p.roleDirs(p.role) {
		dir = p.abs(dir)
		for _, root := range v.glob(dir, pattern) {
			names = append(names, strings.TrimPrefix(root, dir+"/"))
		}
	}
	return names
}

// glob returns the paths in dir that a pattern matches. They need not exist.
func (v *survey) glob(dir, pattern string) []string {
	found := []string{dir}
	for part := range strings.SplitSeq(pattern, "/") {
		found = v.inside(found, part)
	}
	return found
}

// inside returns the paths in dirs that one part of a pattern matches.
func (v *survey) inside(dirs []string, part string) (found []string) {
	for _, dir := range dirs {
		if !strings.Contains(part, "*") {
			found = append(found, path.Join(dir, part))
			continue
		}
		entries, _ := v.tree.ReadDir(dir)
		for _, entry := range entries {
			if glob.MatchPath(part, entry.Name()) {
				found = append(found, path.Join(dir, entry.Name()))
			}
		}
	}
	return found
}

// findDeep returns the files in the folders below dir that a pattern matches if a variable holds
// slashes. Roles often lay out their templates as the target's files are, and loop over those paths.
func (v *survey) findDeep(dir, pattern string) (found []string) {
	if _, listed := v.below[dir]; !listed {
		v.below[dir] = v.walk(dir, "")
	}
	// With no slash left, a star matches across folders.
	flatten := strings.NewReplacer("/", "\x00").Replace
	for _, name := range v.below[dir] {
		if strings.Contains(name, "/") && glob.MatchPath(flatten(pattern), flatten(name)) {
			found = append(found, path.Join(dir, name))
		}
	}
	return found
}

// walk lists the files below a folder of root, by their names from root. It follows no link to a folder.
func (v *survey) walk(root, folder string) (names []string) {
	entries, _ := v.tree.ReadDir(path.Join(root, folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if entry.IsDir() {
			names = append(names, v.walk(root, name)...)
		} else if v.tree.IsFile(path.Join(root, name)) {
			names = append(names, name)
		}
	}
	return names
}
