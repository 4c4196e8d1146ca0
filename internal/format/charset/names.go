package charset

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// Lookup returns the charset that Python knows by name, such as "utf-16-le",
// "Latin-1" or "windows-1252".
func Lookup(name string) (Charset, error) {
	key := spelling.Replace(strings.ToLower(name))
	if forms, ok := unicodeForms[key]; ok {
		return Charset{name: name, forms: forms}, nil
	}
	if page, ok := codePages[key]; ok {
		return Charset{name: name, page: page}, nil
	}
	return Charset{}, fmt.Errorf("unknown encoding '%s': use utf-8, utf-16, ascii or a one-byte encoding such as latin-1 or cp1252", name)
}

var spelling = strings.NewReplacer("-", "", "_", "", " ", "", "windows", "cp", "ibm", "cp")

var (
	littleEndian = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	bigEndian    = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

var unicodeForms = map[string][]encoding.Encoding{
	"utf8":    {unicode.UTF8},
	"utf8sig": {unicode.UTF8BOM, unicode.UTF8},
	"utf16":   {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM), littleEndian},
	"utf16le": {littleEndian},
	"utf16be": {bigEndian},
}

// codePages agree with Python's in every byte. Package charmap's cp1255 and koi8-u do not.
var codePages = map[string]codePage{
	"ascii": ascii{}, "usascii": ascii{},

	"iso88591": charmap.ISO8859_1, "latin1": charmap.ISO8859_1,
	"iso88592": iso{charmap.ISO8859_2}, "latin2": iso{charmap.ISO8859_2},
	"iso88593": iso{charmap.ISO8859_3}, "iso88594": iso{charmap.ISO8859_4}, "iso88595": iso{charmap.ISO8859_5},
	"iso88596": iso{charmap.ISO8859_6}, "iso88597": iso{charmap.ISO8859_7}, "iso88598": iso{charmap.ISO8859_8},
	"iso88599": iso{charmap.ISO8859_9}, "iso885910": iso{charmap.ISO8859_10}, "iso885913": iso{charmap.ISO8859_13},
	"iso885914": iso{charmap.ISO8859_14}, "iso885916": iso{charmap.ISO8859_16},
	"iso885915": iso{charmap.ISO8859_15}, "latin9": iso{charmap.ISO8859_15},

	"cp874": charmap.Windows874, "cp1250": charmap.Windows1250, "cp1251": charmap.Windows1251,
	"cp1252": charmap.Windows1252, "cp1253": charmap.Windows1253, "cp1254": charmap.Windows1254,
	"cp1256": charmap.Windows1256, "cp1257": charmap.Windows1257,
	"cp1258": charmap.Windows1258,

	"cp437": charmap.CodePage437, "cp850": charmap.CodePage850, "cp852": charmap.CodePage852,
	"cp866": charmap.CodePage866, "cp037": charmap.CodePage037,
	"koi8r": charmap.KOI8R, "macroman": charmap.Macintosh,
}
