package jinja

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var globSpecial = regexp.MustCompile(`(?s)\[(?:!.|[^!])[^\]]*\]|[\[\\]`)

// GlobPattern respells one of Python's file patterns for path.Match. In Python a
// backslash, a [ that is never closed, and ^ or an outermost ] or - in brackets are plain.
func GlobPattern(pattern string) string {
	return globSpecial.ReplaceAllStringFunc(pattern, func(token string) string {
		if len(token) == 1 {
			return `\` + token
		}
		body, negated := strings.CutPrefix(token[1:len(token)-1], "!")
		var b strings.Builder
		for chars := characters(body); len(chars) > 0; chars = chars[1:] {
			if b.WriteString(`\` + chars[0]); len(chars) > 2 && chars[1] == "-" {
				b.WriteString(`-\` + chars[2])
				chars = chars[2:]
			}
		}
		return choose(negated, "[^", "[") + b.String() + "]"
	})
}

func globFiles(pattern string) *list {
	found, _ := filepath.Glob(GlobPattern(pattern)) // its only error is for a bad pattern, which matches nothing
	return stringList(slices.DeleteFunc(found, func(p string) bool { return !isFile(p) || hiddenFrom(pattern, p) }))
}

// hiddenFrom reports whether a wildcard matched the dot that starts some name in p.
func hiddenFrom(pattern, p string) bool {
	wanted := reversed(strings.Split(filepath.Clean(pattern), string(filepath.Separator)))
	for i, name := range reversed(strings.Split(filepath.Clean(p), string(filepath.Separator))) {
		if i < len(wanted) && strings.HasPrefix(name, ".") && !strings.HasPrefix(wanted[i], ".") {
			return true
		}
	}
	return false
}
