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

func globFiles(c *call) any {
	pattern := asString(c.self)
	return stringList(slices.DeleteFunc(c.Env.Files.Glob(GlobPattern(pattern)), func(p string) bool {
		info, err := c.Env.Files.Stat(p)
		return err != nil || !info.Mode().IsRegular() || hiddenFrom(pattern, p)
	}))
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
