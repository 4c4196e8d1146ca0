package catalog

import (
	"bytes"
	"slices"
	"strings"
)

// imported is one "import module" or "from module import names".
type imported struct {
	module string // with its leading dots, if it is relative
	names  []string
}

// absolute returns the module's full name, for an import in the package pkg.
func (i imported) absolute(pkg string) string {
	rest := strings.TrimLeft(i.module, ".")
	dots := len(i.module) - len(rest)
	if dots == 0 {
		return rest
	}
	parts := strings.Split(pkg, ".")
	return strings.Trim(strings.Join(parts[:max(len(parts)-dots+1, 0)], ".")+"."+rest, ".")
}

// fromUtils reports whether it imports ansible-core's or a collection's module_utils.
func (i imported) fromUtils(pkg string) bool {
	module := i.absolute(pkg)
	_, _, ok := splitUtil(module)
	return ok || slices.ContainsFunc(i.names, func(name string) bool { _, _, ok := splitUtil(module + "." + name); return ok })
}

// scanImports finds the import statements of Python source, at any depth.
func scanImports(src []byte) []imported {
	var found []imported
	for s := (scanner{src: src}); len(s.src) > 0; {
		switch words := s.statement(); {
		case len(words) < 2:
		case words[0] == "import":
			for _, module := range listed(words[1:]) {
				found = append(found, imported{module: module})
			}
		case words[0] == "from":
			if at := slices.Index(words, "import"); at > 0 {
				found = append(found, imported{strings.Join(words[1:at], ""), listed(words[at+1:])})
			}
		}
	}
	return found
}

// listed returns the names in "a.b as c, d".
func listed(words []string) []string {
	var names []string
	for item := range strings.SplitSeq(strings.Join(words, " "), ",") {
		item, _, _ = strings.Cut(item, " as ")
		if item = strings.ReplaceAll(item, " ", ""); item != "" {
			names = append(names, item)
		}
	}
	return names
}

// scanner knows just enough Python to tell code from strings and comments.
type scanner struct{ src []byte }

// statement consumes a simple statement or the head of a compound one. If that
// may be an import, it returns its words, dots and commas.
func (s *scanner) statement() []string {
	var words []string
	wanted := true
	for open := false; len(s.src) > 0; {
		n := 1
		switch c := s.src[0]; {
		case c == '#':
			if n = bytes.IndexByte(s.src, '\n'); n < 0 {
				n = len(s.src)
			}
		case c == '"' || c == '\'':
			n, wanted = stringLength(s.src), false
		case c == '\\':
			n = min(len(s.src), 2+bytes.Count(s.src[:min(len(s.src), 2)], []byte("\r")))
		case c == '(' || c == ')':
			// Only an import's own list is followed over lines, so that no other bracket can mislead.
			open = c == '(' && wanted && len(words) > 0 && words[len(words)-1] == "import"
		case !open && (c == '\n' || c == ';' || c == ':'):
			s.src = s.src[1:]
			return words
		case isWordByte(c) || c == '.' || c == ',':
			for isWordByte(c) && n < len(s.src) && isWordByte(s.src[n]) {
				n++
			}
			word := s.src[:n]
			if wanted = wanted && (len(words) > 0 || string(word) == "import" || string(word) == "from"); wanted {
				words = append(words, string(word))
			}
		}
		s.src = s.src[n:]
	}
	return words
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'
}

// stringLength returns the length of the string literal that starts src.
func stringLength(src []byte) int {
	quote := src[:1]
	if len(src) >= 3 && src[1] == src[0] && src[2] == src[0] {
		quote = src[:3]
	}
	for i := len(quote); i < len(src); i++ {
		switch {
		case src[i] == '\\':
			i++
		case src[i] == '\n' && len(quote) == 1:
			return i
		case src[i] == quote[0] && bytes.HasPrefix(src[i:], quote):
			return i + len(quote)
		}
	}
	return len(src)
}
