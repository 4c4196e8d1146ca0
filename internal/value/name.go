package value

import "slices"

var jinjaWords = []string{"true", "True", "false", "False", "none", "None", "not"}

// ValidName reports whether name is an ASCII identifier that Jinja can refer to.
func ValidName(name string) bool {
	for i, c := range []byte(name) {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != "" && !slices.Contains(jinjaWords, name)
}
