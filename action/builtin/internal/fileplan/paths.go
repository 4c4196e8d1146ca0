package fileplan

import (
	"path"
	"strings"

	"github.com/drover/drover/action/remote"
)

// RealPath is where changes to f go: through the link, if f was reached by one.
func RealPath(f *remote.File) string {
	if f.Target != "" && !f.IsLink() {
		return f.Resolved
	}
	return f.Path
}

// ParentOf drops the last element and, unlike path.Dir, leaves ".." to the
// target, where it may follow a link. It returns "" at the top.
func ParentOf(name string) string {
	dir, _ := path.Split(name)
	return strings.TrimRight(dir, "/")
}

// Within returns the path of name in dir.
func Within(dir, name string) string { return strings.TrimRight(dir, "/") + "/" + name }

// LacksParent reports whether the directory of the absent file f is absent too.
func LacksParent(f *remote.File) bool {
	return !f.Exists && f.Target == "" && path.Clean(f.Ancestor) != path.Dir(strings.TrimRight(f.Path, "/"))
}

// Below returns the path of a listed entry within its directory.
func Below(dir, entry *remote.File) string {
	return entry.Path[len(strings.TrimRight(dir.Path, "/"))+1:]
}
