package yaml

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText turns a file as editors save it into UTF-8 with \n line ends. It
// drops a byte order mark and reads UTF-16 that has one.
func DecodeText(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	text := string(decoded)
	if strings.Contains(text, "\x00") {
		return "", errors.New("the file holds NUL bytes: it is binary, UTF-32, or UTF-16 with no byte order mark; save it as UTF-8")
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	// The decoder of UTF-16 reports damage only by putting U+FFFD for it.
	wasUTF16 := utf8.ValidString(text) && !utf8.Valid(data)
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch {
		case !utf8.ValidString(line):
			return "", fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", number)
		case wasUTF16 && strings.ContainsRune(line, utf8.RuneError):
			return "", fmt.Errorf("line %d holds a damaged UTF-16 character; save the file as UTF-8", number)
		}
	}
	return text, nil
}
