package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Python maps case in full: one letter may become two, and a sigma that ends a
// word has a form of its own. Bytes that are not UTF-8 stay as they are.

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func upper(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

func lower(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

func casefold(s string) string { return cases.Fold().String(s) }

// titleCase maps one character to the form that starts a word.
func titleCase(char string) string {
	if isASCII(char) {
		return strings.ToUpper(char)
	}
	return cases.Title(language.Und).String(char)
}

// startWith returns word in lower case, but with its first character as start gives it.
func startWith(word string, start func(string) string) string {
	first := word[:byteOffset(word, 1)]
	return start(first) + lower(word)[len(lower(first)):]
}

func capitalize(s string) string { return startWith(s, titleCase) }

func isCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

// title is Python's str.title.
func title(s string) string { return mapWords(s, isCased, capitalize) }

// titleFilter is Jinja's, whose words end only at spaces, hyphens and opening brackets.
func titleFilter(s string) string {
	inWord := func(r rune) bool { return !isSpace(r) && !strings.ContainsRune("-({[<", r) }
	return mapWords(s, inWord, func(word string) string { return startWith(word, upper) })
}

func swapCase(s string) string {
	return mapWords(s, isCased, func(word string) string {
		var b strings.Builder
		for i, r := range word {
			switch {
			case unicode.IsLower(r):
				b.WriteString(upper(string(r)))
			case r == 'Σ' && i > 0 && i+len("Σ") == len(word):
				b.WriteRune('ς')
			case unicode.IsUpper(r):
				b.WriteString(lower(string(r)))
			default:
				b.WriteRune(r)
			}
		}
		return b.String()
	})
}

// mapWords changes each run of characters that are inWord.
func mapWords(s string, inWord func(rune) bool, change func(string) string) string {
	var b strings.Builder
	for s != "" {
		fromWord := strings.TrimLeftFunc(s, func(r rune) bool { return !inWord(r) })
		rest := strings.TrimLeftFunc(fromWord, inWord)
		b.WriteString(s[:len(s)-len(fromWord)])
		b.WriteString(change(fromWord[:len(fromWord)-len(rest)]))
		s = rest
	}
	return b.String()
}
