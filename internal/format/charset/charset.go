// Package charset gives the encodings of golang.org/x/text the names and the
// handling of errors that Python's str.encode and bytes.decode have.
//
// It leaves out the East Asian encodings, whose tables would add 700 kB to every program.
package charset

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// A Charset is a one-byte code page or a form of Unicode. [Lookup] makes one.
type Charset struct {
	name string
	page codePage
	// forms are the ways in which a text may be stored, such as with and without
	// a byte order mark. The first is the one that is written, and it reads them all.
	forms []encoding.Encoding
}

// A Handler is Python's errors argument: what becomes of a character or a byte
// that does not fit. An unknown one acts as Strict.
type Handler string

// The handlers.
const (
	Strict  Handler = "strict"  // an error
	Ignore  Handler = "ignore"  // dropped
	Replace Handler = "replace" // ? in bytes, U+FFFD in text
	// Escape keeps a stray byte as it is, where Python would hold a surrogate for it.
	Escape Handler = "surrogateescape"
)

// IsUTF8 reports whether c is UTF-8 with no byte order mark, as Go's strings are.
func (c Charset) IsUTF8() bool { return c.page == nil && c.forms[0] == unicode.UTF8 }

// Encode turns text into bytes. In UTF-8, stray bytes of text are always kept.
func (c Charset) Encode(text string, handler Handler) ([]byte, error) {
	switch {
	case c.IsUTF8():
		return []byte(text), nil
	case c.page != nil:
		return c.encodePage(text, handler)
	case utf8.ValidString(text):
		return c.forms[0].NewEncoder().Bytes([]byte(text))
	}
	return nil, c.misfit()
}

// Decode turns bytes into text. Damaged UTF-16 or utf-8-sig is not quite as in
// Python: Escape acts as Strict, and Ignore drops every U+FFFD with the damage.
func (c Charset) Decode(data []byte, handler Handler) (string, error) {
	switch {
	case c.page != nil:
		return c.decodePage(data, handler)
	case c.IsUTF8() && handler == Escape:
		return string(data), nil
	case c.IsUTF8() && handler == Ignore:
		return strings.ToValidUTF8(string(data), ""), nil
	}
	text, err := c.forms[0].NewDecoder().Bytes(data)
	switch {
	case err != nil:
		return "", err
	case handler == Replace || c.isWhole(text, data):
		return string(text), nil
	case handler == Ignore:
		return strings.ReplaceAll(string(text), "\ufffd", ""), nil
	}
	return "", c.misfit()
}

// isWhole reports whether text is all that data held. The decoders put U+FFFD
// for damage and report nothing, but a U+FFFD that was in data encodes to data again.
func (c Charset) isWhole(text, data []byte) bool {
	if !bytes.Contains(text, []byte("\ufffd")) {
		return true
	}
	return slices.ContainsFunc(c.forms, func(form encoding.Encoding) bool {
		again, err := form.NewEncoder().Bytes(text)
		return err == nil && bytes.Equal(again, data)
	})
}

func (c Charset) misfit() error {
	return fmt.Errorf("the text does not fit the encoding '%s'", c.name)
}
