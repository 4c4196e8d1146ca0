package jinja

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A charset is UTF-8, UTF-16, or the first characters of Unicode in a byte each.
type charset struct {
	highest   rune // of a one-byte charset
	utf16     bool
	bigEndian bool
	marked    bool // starts with a byte order mark
}

func findCharset(name string) charset {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
	case "utf8":
	case "ascii", "usascii":
		return charset{highest: 0x7f}
	case "latin1", "iso88591":
		return charset{highest: 0xff}
	case "utf16":
		return charset{utf16: true, marked: true}
	case "utf16le":
		return charset{utf16: true}
	case "utf16be":
		return charset{utf16: true, bigEndian: true}
	default:
		failf("unknown encoding '%s': use utf-8, utf-16, utf-16-le, utf-16-be, latin-1 or ascii", name)
	}
	return charset{}
}

// unencodable returns what stands for a character that does not fit, under Python's errors argument.
func unencodable(encoding, errors, replacement string) string {
	if errors != "ignore" && errors != "replace" {
		failf("the text does not fit the encoding '%s'", encoding)
	}
	return choose(errors == "ignore", "", replacement)
}

func encodeText(s, encoding, errors string) []byte {
	var b []byte
	switch cs := findCharset(encoding); {
	case cs.utf16:
		order := choose[binary.AppendByteOrder](cs.bigEndian, binary.BigEndian, binary.LittleEndian)
		for _, unit := range utf16.Encode([]rune(choose(cs.marked, "\uFEFF", "") + s)) {
			b = order.AppendUint16(b, unit)
		}
	case cs.highest == 0:
		b = []byte(s)
	default:
		for _, r := range s {
			if r <= cs.highest {
				b = append(b, byte(r))
			} else {
				b = append(b, unencodable(encoding, errors, "?")...)
			}
		}
	}
	return b
}

func decodeText(b []byte, encoding, errors string) string {
	cs := findCharset(encoding)
	switch {
	case cs.utf16 && len(b)%2 == 1:
		return decodeText(b[:len(b)-1], encoding, errors) + unencodable(encoding, errors, "\uFFFD")
	case cs.utf16:
		return cs.decodeUTF16(b)
	case cs.highest == 0 && (utf8.Valid(b) || errors == "surrogateescape"):
		return string(b)
	case cs.highest == 0:
		return validUTF8(string(b), unencodable(encoding, errors, "\uFFFD"))
	}
	var s strings.Builder
	for _, c := range b {
		if rune(c) <= cs.highest {
			s.WriteRune(rune(c))
		} else {
			s.WriteString(unencodable(encoding, errors, "\uFFFD"))
		}
	}
	return s.String()
}

func (cs charset) decodeUTF16(b []byte) string {
	bigEndian := cs.bigEndian || cs.marked && bytes.HasPrefix(b, []byte{0xFE, 0xFF})
	order := choose[binary.ByteOrder](bigEndian, binary.BigEndian, binary.LittleEndian)
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = order.Uint16(b[2*i:])
	}
	return strings.TrimPrefix(string(utf16.Decode(units)), choose(cs.marked, "\uFEFF", ""))
}

// validUTF8 puts replacement for each stray byte and each character that is cut short.
func validUTF8(s, replacement string) string {
	var b strings.Builder
	for s != "" {
		r, n := utf8.DecodeRuneInString(s)
		if r != utf8.RuneError || n > 1 {
			b.WriteString(s[:n])
		} else {
			for n < len(s) && !utf8.FullRuneInString(s[:n+1]) {
				n++
			}
			b.WriteString(replacement)
		}
		s = s[n:]
	}
	return b.String()
}
