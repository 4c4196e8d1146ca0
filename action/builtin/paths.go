package builtin

import (
	"path"
	"strings"

	"github.com/drover/drover/action/remote"
)

// realPath is where changes to f go: through the link, if f was reached by one.
func realPath(f *remote.File) string {
	if f.Target != "" && !f.IsLink() {
		return f.Resolved
	}
	return f.Path
}

// parentOf drops the last element and, unlike path.Dir, leaves ".." to the
// target, where it may follow a link. It returns "" at the top.
func parentOf(name string) string {
	dir, _ := path.Split(name)
	return strings.TrimRight(dir, "/")
}

// within returns the path of name in dir.
func within(dir, name string) string { return strings.TrimRight(dir, "/") + "/" + name }

// lacksParent reports whether the directory of the absent file f is absent too.
func lacksParent(f *remote.File) bool {
	return !f.Exists && f.Target == "" && path.Clean(f.Ancestor) != path.Dir(strings.TrimRight(f.Path, "/"))
}

// below returns the path of a listed entry within its directory.
func below(dir, entry *remote.File) string {
	return entry.Path[len(strings.TrimRight(dir.Path, "/"))+1:]
}
