// Package glob reads the wildcard patterns of Python's fnmatch and glob modules.
//
// A * stands for any text, a ? for one character, [a-cx] for one character of a
// set and [!a-cx] for one outside it. Go's [path.Match] cannot stand in: here a
// backslash and a ^ are plain, and so is a [ that is never closed, so no pattern
// is malformed.
package glob

import (
	"strings"
	"unicode/utf8"
)

// HasWildcard reports whether pattern holds a *, a ? or a [.
func HasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Match reports whether pattern matches all of text, like fnmatch.fnmatchcase.
// Slashes, dots and line breaks are characters like any other.
func Match(pattern, text string) bool {
	// After a mismatch the latest star takes one more character. Earlier stars
	// never need to, so the cost is at most the product of the two lengths.
	var starred bool
	var patternAfterStar, textAfterStar string
	for text != "" {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			pattern = rest
			starred = true
			patternAfterStar = pattern
			textAfterStar = text
			continue
		}
		char, restOfText := cutChar(text)
		if restOfPattern, ok := matchChar(pattern, char); ok {
			pattern = restOfPattern
			text = restOfText
			continue
		}
		if !starred {
			return false
		}
		_, textAfterStar = cutChar(textAfterStar)
		pattern = patternAfterStar
		text = textAfterStar
	}
	return strings.TrimLeft(pattern, "*") == ""
}

// matchChar reports whether the first item of pattern, which is not a star,
// takes char. It returns what follows that item.
func matchChar(pattern string, char rune) (rest string, ok bool) {
	if pattern == "" {
		return "", false
	}
	first, rest := cutChar(pattern)
	if first == '[' {
		body, negated := strings.CutPrefix(rest, "!")
		if members, after, closed := cutSet(body); closed {
			return after, inSet(members, char) != negated
		}
	}
	return rest, first == '?' || first == char
}

// cutSet cuts body at the ] that closes a set. A ] in first place is a member.
func cutSet(body string) (members, after string, closed bool) {
	if body == "" {
		return "", "", false
	}
	others, after, closed := strings.Cut(body[1:], "]")
	return body[:1+len(others)], after, closed
}

// inSet reports whether char is among members. A - that is first or last is
// plain, and a range that runs backwards is empty.
func inSet(members string, char rune) bool {
	for members != "" {
		low, rest := cutChar(members)
		high := low
		if len(rest) > 1 && rest[0] == '-' {
			high, rest = cutChar(rest[1:])
		}
		if low <= char && char <= high {
			return true
		}
		members = rest
	}
	return false
}

// cutChar takes the first character off text. As in Python's file names, a byte
// that is not UTF-8 counts as a surrogate, so that it equals only itself.
func cutChar(text string) (char rune, rest string) {
	char, size := utf8.DecodeRuneInString(text)
	if char == utf8.RuneError && size == 1 {
		char = 0xDC00 + rune(text[0])
	}
	return char, text[size:]
}
