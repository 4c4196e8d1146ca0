package jinja

import (
	"os"
	"os/user"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/format/glob"
)

// pathFilters follow POSIX on every system, as Ansible's do. Those that look at
// files look at the controller's.
func pathFilters() table {
	return table{
		"basename": onPath(func(p string) string { return p[strings.LastIndexByte(p, '/')+1:] }),
		"dirname":  onPath(func(p string) string { return directoryOf(p, "/") }),
		"splitext": onPath(splitExtension),
		"normpath": onPath(normalPath),
		"realpath": outside(onPath(realPath)),
		"relpath": impure(def("start?", func(c *call) any {
			return filepath.ToSlash(must(filepath.Rel(must(filepath.Abs(c.string("start", "."))), must(filepath.Abs(asString(c.self))))))
		})),
		"path_join":  onValue(joinPath),
		"commonpath": onValue(commonPath),
		"expanduser": impure(onPath(expandUser)),
		"expandvars": impure(onPath(expandVariables)),
		"fileglob":   outside(def("", globFiles)),

		"win_splitdrive": onPath(func(p string) tuple { return tuple{drive.FindString(p), withoutDrive(p)} }),
		"win_dirname":    onPath(func(p string) string { return drive.FindString(p) + directoryOf(withoutDrive(p), `\/`) }),
		"win_basename": onPath(func(p string) string {
			p = withoutDrive(p)
			return p[strings.LastIndexAny(p, `\/`)+1:]
		}),
	}
}

func onPath[T any](f func(string) T) *builtin {
	return onValue(func(v any) T { return f(asString(v)) })
}

var drive = regexp.MustCompile(`^(?:[\\/]{2}[^\\/]*(?:[\\/][^\\/]*)?|[^\\/]:)`)

func withoutDrive(p string) string { return p[len(drive.FindString(p)):] }

func directoryOf(p, separators string) string {
	head := p[:strings.LastIndexAny(p, separators)+1]
	trimmed := strings.TrimRight(head, separators)
	return choose(trimmed == "", head, trimmed)
}

func splitExtension(p string) tuple {
	extension := path.Ext(strings.TrimLeft(p[strings.LastIndexByte(p, '/')+1:], "."))
	return tuple{p[:len(p)-len(extension)], extension}
}

func normalPath(p string) string {
	return choose(strings.HasPrefix(p, "//") && !strings.HasPrefix(p, "///"), "/", "") + path.Clean(p)
}

// realPath follows links as far as the path exists.
func realPath(p string) string {
	if resolved, err := filepath.EvalSymlinks(p); err == nil {
		p = resolved
	}
	rest := ""
	for p = must(filepath.Abs(p)); ; p, rest = filepath.Dir(p), filepath.Join(filepath.Base(p), rest) {
		if resolved, err := filepath.EvalSymlinks(p); err == nil || filepath.Dir(p) == p {
			return filepath.ToSlash(filepath.Join(choose(err == nil, resolved, p), rest))
		}
	}
}

func joinPath(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	if len(asList(v)) == 0 {
		failf("there are no parts to join")
	}
	var joined []byte
	for _, part := range mapSlice(asList(v), asString) {
		if path.IsAbs(part) {
			joined = joined[:0]
		} else if n := len(joined); n > 0 && joined[n-1] != '/' {
			joined = append(joined, '/')
		}
		joined = append(joined, part...)
		checkText(len(joined))
	}
	return string(joined)
}

func commonPath(v any) string {
	paths := mapSlice(asList(v), asString)
	if len(paths) == 0 || slices.ContainsFunc(paths, func(p string) bool { return path.IsAbs(p) != path.IsAbs(paths[0]) }) {
		failf("there must be some paths, either all absolute or all relative")
	}
	split := mapSlice(paths, func(p string) []string {
		return slices.DeleteFunc(strings.Split(p, "/"), func(name string) bool { return name == "" || name == "." })
	})
	first, last := slices.MinFunc(split, slices.Compare), slices.MaxFunc(split, slices.Compare)
	n := 0
	for n < len(first) && first[n] == last[n] {
		n++
	}
	return choose(path.IsAbs(paths[0]), "/", "") + strings.Join(first[:n], "/")
}

func expandUser(p string) string {
	head, _, _ := strings.Cut(p, "/")
	home := ""
	if head == "~" {
		home, _ = os.UserHomeDir()
	} else if name, ok := strings.CutPrefix(head, "~"); ok {
		if u, err := user.Lookup(name); err == nil {
			home = u.HomeDir
		}
	}
	if home == "" {
		return p
	}
	expanded := strings.TrimRight(home, "/") + p[len(head):]
	return choose(expanded == "", "/", expanded)
}

var environmentReference = regexp.MustCompile(`\$(\w+|\{[^}]*\})`)

func expandVariables(p string) string {
	return environmentReference.ReplaceAllStringFunc(p, func(reference string) string {
		v, ok := os.LookupEnv(strings.Trim(reference, "${}"))
		return choose(ok, v, reference)
	})
}

// globFiles lists the regular files that a pattern matches.
func globFiles(c *call) any {
	found := glob.Find(c.Env.Files, asString(c.self))
	return stringList(slices.DeleteFunc(found, func(name string) bool {
		info, err := c.Env.Files.Stat(name)
		return err != nil || !info.Mode().IsRegular()
	}))
}
