package jinja

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// likeText names the methods that bytes share with text.
const likeText = `capitalize center count endswith expandtabs find index isalnum isalpha isdigit islower isspace istitle isupper
join ljust lower lstrip partition removeprefix removesuffix replace rfind rindex rjust rpartition rsplit rstrip split
startswith strip swapcase title upper zfill`

func bytesMethods() table {
	methods := table{
		"decode": def("encoding? errors?", func(c *call) any {
			return decodeText(c.self.([]byte), c.string("encoding", "utf-8"), c.string("errors", "strict"))
		}),
		"hex": onValue(func(v any) string { return hex.EncodeToString(v.([]byte)) }),
	}
	ofText := stringMethods()
	for name := range strings.FieldsSeq(likeText) {
		methods[name] = forBytes(ofText[name])
	}
	return methods
}

// forBytes returns a method that runs one of text on characters that stand for the bytes.
func forBytes(method *builtin) *builtin {
	adapted := *method
	adapted.run = func(c *call) any {
		onText := *c
		onText.self = bytesAsText(c.self)
		onText.args = mapSlice(c.args, bytesAsText)
		onText.kwargs = c.kwargs.Clone()
		for name, arg := range c.kwargs.All() {
			onText.kwargs.Set(name, bytesAsText(arg))
		}
		return textAsBytes(method.run(&onText))
	}
	return &adapted
}

// privateUse starts a range of characters that have no case, and are neither letters nor spaces.
const privateUse = 0xE000

func bytesAsText(v any) any {
	switch x := v.(type) {
	case string:
		failf("bytes are required, not text")
	case tuple, *list:
		return sameKind(v, mapSlice(items(v), func(member any) any {
			if isContainer(member) {
				failf("bytes are required, not %s", typeName(member))
			}
			return bytesAsText(member)
		}))
	case []byte:
		var text strings.Builder
		for _, b := range x {
			// The four separators below the space are white space only in text.
			if b >= utf8.RuneSelf || '\x1c' <= b && b <= '\x1f' {
				text.WriteRune(privateUse + rune(b))
			} else {
				text.WriteByte(b)
			}
		}
		return text.String()
	}
	return v
}

func textAsBytes(v any) any {
	switch x := v.(type) {
	case tuple, *list:
		return sameKind(v, mapSlice(items(v), textAsBytes))
	case string:
		data := make([]byte, 0, len(x))
		for _, r := range x {
			data = append(data, byte(r))
		}
		return data
	}
	return v
}
