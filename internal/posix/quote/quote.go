// Package quote turns text into shell words. Every value that drover puts in
// shell text goes through Word.
package quote

import "strings"

// Word returns s as one word that a POSIX shell reads back unchanged, in any
// position of a command. s must not hold NUL, which no shell word can.
func Word(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Words returns each argument quoted, separated by spaces.
func Words(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = Word(arg)
	}
	return strings.Join(words, " ")
}
