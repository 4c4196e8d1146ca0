package hostfacts

import (
	"slices"
	"strconv"
	"strings"
)

// cutFields returns up to n leading words of s, and the rest as it is.
func cutFields(s string, n int) (words []string, rest string) {
	for rest = strings.TrimSpace(s); len(words) < n && rest != ""; rest = strings.TrimSpace(rest) {
		end := strings.IndexAny(rest+" ", " \t\n")
		words = append(words, rest[:end])
		rest = rest[end:]
	}
	return words, rest
}

// pairs reads lines of a name, sep and a value, which may be in quotes.
func pairs(lines []string, sep string) map[string]string {
	found := map[string]string{}
	for _, line := range lines {
		if name, value, ok := strings.Cut(line, sep); ok {
			found[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return found
}

// at returns a word, or "" if there are too few.
func at(words []string, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	return words[i]
}

// after returns the word that follows key, or "".
func after(words []string, key string) string {
	if i := slices.Index(words, key); i >= 0 {
		return at(words, i+1)
	}
	return ""
}

// before returns s up to the first sep.
func before(s, sep string) string {
	head, _, _ := strings.Cut(s, sep)
	return head
}

// number reads the integer that starts s, or gives 0.
func number(s string) int64 {
	n, _ := strconv.ParseInt(before(at(strings.Fields(s), 0), "."), 10, 64)
	return n
}

// orNil turns an unknown value into null.
func orNil(s string) any {
	if s == "" {
		return nil
	}
	return s
}
