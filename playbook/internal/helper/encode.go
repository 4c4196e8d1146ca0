package helper

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// A message is its length in four bytes, and then a JSON object. A value that JSON lacks is an object
// whose only key is tag, and whose member is a list of the value's kind and parts. A value that must
// stay what it is, such as a vault's, an error or a mapping that is read on need, also has a number,
// by which Python hands it back. drover_link.py is the other end.

const tag = "\x00"

func tagged(kind string, parts ...any) taggedValue { return append(taggedValue{kind}, parts...) }

// taggedValue is the list in such an object.
type taggedValue []any

// rawString is text that is written as it is.
type rawString string

func (c *conversation) encodeMessage(message *value.Dict) []byte {
	return c.encode(make([]byte, 4, 512), message)
}

// encode appends a canonical value. Templates stay templates.
func (c *conversation) encode(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case bool:
		return strconv.AppendBool(b, v)
	case int:
		return strconv.AppendInt(b, int64(v), 10)
	case *big.Int:
		return v.Append(b, 10)
	case float64:
		return append(b, floatText(v)...)
	case rawString:
		quoted, _ := json.Marshal(string(v)) // A string always encodes.
		return append(b, quoted...)
	case string:
		return c.encode(b, c.text(v))
	case taggedValue:
		parts := slices.Clone(v)
		parts[0] = rawString(v[0].(string))
		return append(c.encodeItems(append(b, `{"\u0000":`...), parts), '}')
	case []any:
		if slices.ContainsFunc(v, isBroken) {
			return append(c.encodeItems(append(b, `{"\u0000":["partial",`...), v), "]}"...)
		}
		return c.encodeItems(b, v)
	case *value.Dict:
		return c.encodeDict(b, v)
	}
	return c.encode(b, c.simpler(v))
}

func floatText(f float64) string {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return pytext.Float(f)
}

func isBroken(v any) bool {
	_, ok := v.(jinja.Broken)
	return ok
}

func (c *conversation) encodeItems(b []byte, items []any) []byte {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = c.encode(b, item)
	}
	return append(b, ']')
}

func (c *conversation) encodeDict(b []byte, d *value.Dict) []byte {
	plainKeys := true
	partial := false
	for key, member := range d.All() {
		name, isText := key.(string)
		plainKeys = plainKeys && isText && name != tag && utf8.ValidString(name) && !jinja.HasTemplate(name)
		partial = partial || isBroken(member)
	}
	if partial {
		b = append(b, `{"\u0000":["partial",`...)
	}
	if plainKeys {
		b = c.encodeObject(b, d)
	} else {
		pairs := make([]any, 0, d.Len())
		for key, member := range d.All() {
			pairs = append(pairs, jinja.Tuple{key, member})
		}
		b = c.encode(b, tagged("pairs", pairs))
	}
	if partial {
		b = append(b, "]}"...)
	}
	return b
}

func (c *conversation) encodeObject(b []byte, d *value.Dict) []byte {
	b = append(b, '{')
	empty := len(b)
	for key, member := range d.All() {
		if len(b) > empty {
			b = append(b, ',')
		}
		b = append(c.encode(b, rawString(key.(string))), ':')
		b = c.encode(b, member)
	}
	return append(b, '}')
}

// text returns the form of a literal string.
func (c *conversation) text(text string) any {
	if c.vaulted != nil {
		if encrypted, ok := c.vaulted(text); ok {
			return c.vault(text, encrypted, text)
		}
	}
	switch {
	case !utf8.ValidString(text):
		return tagged("rawtext", base64Of([]byte(text)))
	case jinja.HasTemplate(text), strings.ContainsAny(text, mayDelimit) && !c.isAuthored(text):
		// An older Ansible renders all text but that which is marked, also with other delimiters or after an edit.
		return tagged("text", rawString(c.helper.toDisk(text)))
	}
	return rawString(c.helper.toDisk(text))
}

// mayDelimit has what a template's tags, and the calls in them, could be made of.
const mayDelimit = "{[<(%$#@"

// isAuthored reports whether the author's files hold text.
func (c *conversation) isAuthored(text string) bool {
	env := c.jinja.Env
	return c.parsed[text] || env != nil && env.Authored != nil && env.Authored(text)
}

func (c *conversation) vault(plain, encrypted string, original any) taggedValue {
	// The copy is not known for a vault's.
	return tagged("vault", strings.Clone(plain), rawString(encrypted), c.hand(original))
}

func base64Of(data []byte) rawString { return rawString(base64.StdEncoding.EncodeToString(data)) }

// simpler returns a value as one of the types that encode writes itself.
func (c *conversation) simpler(v any) any {
	switch v := v.(type) {
	case []byte:
		return tagged("bytes", base64Of(v))
	case value.Date:
		return tagged("date", v.String())
	case time.Time:
		return tagged("datetime", pytext.ISOFormat(v, "T"))
	case value.Omit:
		return tagged("omit")
	case jinja.Tuple:
		return tagged("tuple", v...)
	case jinja.Broken:
		return tagged("broken", c.describe(v.Err)...)
	case jinja.Scoped:
		return tagged("mapping", c.hand(v))
	case jinja.ScopedMapping:
		return tagged("mapping", c.hand(v), true)
	case *jinja.Template:
		return tagged("template", rawString(templateText(v)), c.hand(v))
	case jinja.ForeignObject:
		if v.Stored == "" {
			return jinja.Broken{Err: v.Unsupported()}
		}
		return tagged("object", rawString(v.Stored))
	case value.Deferred:
		return c.revealed(v)
	case *value.Names:
		return v.Items()
	case value.Mapping:
		d := value.NewDict()
		for key, member := range v.All() {
			d.Set(key, member)
		}
		return d
	}
	return value.Of(v)
}

// templateText returns a template as an author would write it in a variable.
func templateText(t *jinja.Template) string {
	if jinja.HasTemplate(t.Source()) {
		return t.Source()
	}
	return "{{ " + t.Source() + " }}" // It is a bare expression.
}

// revealed returns the text of a vault, or of a secret that is fetched.
func (c *conversation) revealed(d value.Deferred) any {
	resolved, err := c.jinja.Resolve(d)
	if err != nil {
		parts := c.describe(err)
		if c.keepsAuthored {
			c.handed[len(c.handed)-1] = d // It may never be needed, or be opened by the run.
		}
		return tagged("broken", parts...)
	}
	plain, isText := resolved.(string)
	if _, isVault := d.(value.Secret); isVault && isText && c.keepsAuthored {
		return c.vault(plain, d.Source(), d)
	}
	return resolved
}
