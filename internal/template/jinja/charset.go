package jinja

import "github.com/drover/drover/internal/format/charset"

func encodeText(s, encoding, errors string) []byte {
	return must(must(charset.Lookup(encoding)).Encode(s, charset.Handler(errors)))
}

func decodeText(b []byte, encoding, errors string) string {
	return must(must(charset.Lookup(encoding)).Decode(b, charset.Handler(errors)))
}
