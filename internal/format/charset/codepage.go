package charset

import (
	"strings"
	"unicode/utf8"
)

// A codePage gives a character one byte. A byte that has none decodes as U+FFFD.
type codePage interface {
	DecodeByte(b byte) rune
	EncodeRune(r rune) (b byte, ok bool)
}

type ascii struct{}

func (ascii) DecodeByte(b byte) rune {
	if b >= utf8.RuneSelf {
		return utf8.RuneError
	}
	return rune(b)
}

func (ascii) EncodeRune(r rune) (byte, bool) { return byte(r), r < utf8.RuneSelf }

// iso is a part of ISO 8859 with the control characters from 0x80 to 0x9F,
// which Python has and package charmap leaves out.
type iso struct{ codePage }

func isUpperControl(r rune) bool { return 0x80 <= r && r <= 0x9F }

func (p iso) DecodeByte(b byte) rune {
	if isUpperControl(rune(b)) {
		return rune(b)
	}
	return p.codePage.DecodeByte(b)
}

func (p iso) EncodeRune(r rune) (byte, bool) {
	if isUpperControl(r) {
		return byte(r), true
	}
	return p.codePage.EncodeRune(r)
}

func (c Charset) encodePage(text string, handler Handler) ([]byte, error) {
	data := make([]byte, 0, len(text))
	for i, char := range text {
		b, fits := c.page.EncodeRune(char)
		switch {
		case fits:
			data = append(data, b)
		case handler == Escape && char == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			data = append(data, text[i])
		case handler == Replace:
			b, _ = c.page.EncodeRune('?')
			data = append(data, b)
		case handler != Ignore:
			return nil, c.misfit()
		}
	}
	return data, nil
}

func (c Charset) decodePage(data []byte, handler Handler) (string, error) {
	var text strings.Builder
	for _, b := range data {
		char := c.page.DecodeByte(b)
		switch {
		case char != utf8.RuneError || handler == Replace:
			text.WriteRune(char)
		case handler == Escape:
			text.WriteByte(b)
		case handler != Ignore:
			return "", c.misfit()
		}
	}
	return text.String(), nil
}
