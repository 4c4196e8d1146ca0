package glob

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
)

// MatchPath reports whether [Find] would give name for pattern, if name existed.
// A wildcard matches neither a slash nor the dot that starts a hidden name.
func MatchPath(pattern, name string) bool {
	return slices.EqualFunc(strings.Split(pattern, "/"), strings.Split(name, "/"), matchName)
}

// matchName is MatchPath for one name of a path.
func matchName(pattern, name string) bool {
	if name == "" {
		return pattern == ""
	}
	if name[0] == '.' && !strings.HasPrefix(pattern, ".") {
		return false
	}
	return Match(pattern, name)
}

// A Tree is where [Find] looks. Its names have slashes, and need not be clean or relative.
type Tree interface {
	ReadDir(name string) ([]fs.DirEntry, error)
	Lstat(name string) (fs.FileInfo, error)
}

// Find returns the paths that match pattern, like glob.glob, but in the order of
// the tree's ReadDir. Paths keep the pattern's spelling, such as a leading "./".
// A folder that cannot be read counts as empty, and ** means no more than *.
func Find(tree Tree, pattern string) []string {
	if !HasWildcard(pattern) {
		if _, err := tree.Lstat(pattern); err != nil {
			return nil
		}
		return []string{pattern}
	}
	parent, last := split(pattern)
	dirs := []string{parent}
	if HasWildcard(parent) {
		dirs = Find(tree, parent)
	}
	var found []string
	for _, dir := range dirs {
		found = append(found, findIn(tree, dir, last)...)
	}
	return found
}

// findIn returns the paths of what matches pattern in one folder.
func findIn(tree Tree, dir, pattern string) (found []string) {
	if !HasWildcard(pattern) {
		// An empty pattern leaves a final slash, which only a folder can have.
		name := join(dir, pattern)
		if _, err := tree.Lstat(name); err != nil {
			return nil
		}
		return []string{name}
	}
	entries, _ := tree.ReadDir(cmp.Or(dir, "."))
	for _, entry := range entries {
		if matchName(pattern, entry.Name()) {
			found = append(found, join(dir, entry.Name()))
		}
	}
	return found
}

// split parts a path at its last slash. Only the root keeps its final slashes.
func split(name string) (parent, last string) {
	cut := strings.LastIndexByte(name, '/') + 1
	return cmp.Or(strings.TrimRight(name[:cut], "/"), name[:cut]), name[cut:]
}

// join does not clean the path: after a link, ".." is not the folder before it.
func join(dir, name string) string {
	if dir == "" || strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}
