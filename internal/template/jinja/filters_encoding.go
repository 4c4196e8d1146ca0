package jinja

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/template/jinja/yamlout"
	"github.com/drover/drover/internal/value/pytext"
)

func encodingFilters() table {
	const (
		jsonOptions = "separators? ensure_ascii? allow_nan? skipkeys? vault_to_text? preprocess_unsafe?"
		yamlOptions = "width? sort_keys? default_flow_style? default_style? explicit_start? explicit_end? line_break?"
	)
	return table{
		"to_json":      def("/ indent? sort_keys? "+jsonOptions, func(c *call) any { return toJSON(c, nil, false) }),
		"to_nice_json": def("indent? sort_keys? / "+jsonOptions, func(c *call) any { return toJSON(c, 4, true) }),
		"tojson":       def("indent?", func(c *call) any { return c.asMarkup(htmlSafeJSON(c).(string)) }),
		"from_json":    def("/ strict?", fromJSON),

		"to_yaml":       def("/ indent? "+yamlOptions, func(c *call) any { return toYAML(c, 2, nil) }),
		"to_nice_yaml":  def("indent? / "+yamlOptions, func(c *call) any { return toYAML(c, 4, false) }),
		"from_yaml":     fromYAML(nil, yaml.Decode),
		"from_yaml_all": fromYAML([]any{}, func(data []byte) (any, error) { return yaml.DecodeAll(data) }),

		"b64encode": def("encoding? urlsafe?", func(c *call) any {
			return alphabet(c).EncodeToString(encodeText(text(c.self), c.string("encoding", "utf-8"), "strict"))
		}),
		"b64decode": def("encoding? urlsafe?", decodeBase64),
	}
}

func textBytes(v any) []byte {
	if b, ok := v.([]byte); ok {
		return b
	}
	return []byte(asString(v))
}

func toJSON(c *call, indent any, sortKeys bool) string {
	e := jsonEncoder{
		comma: ", ", colon: ": ", ascii: c.flag("ensure_ascii", true), sortKeys: c.flag("sort_keys", sortKeys),
		finiteOnly: !c.flag("allow_nan", true), skipKeys: c.flag("skipkeys", false), sortsValues: c.fn.name == "tojson",
	}
	// preprocess_unsafe has no effect in Ansible. Nor has vault_to_text=false, which writes the very text that it asks to keep back.
	if !c.flag("vault_to_text", true) {
		e.refuses = c.isVaulted
	}
	e.setIndent(c.argOr("indent", indent))
	if c.fn.name == "to_nice_json" {
		e.comma = "," // Ansible puts its own separators in place of any that are given
	} else if separators := c.arg("separators"); separators != nil {
		if length(separators) != 2 {
			failf("separators must be two strings")
		}
		e.comma, e.colon = asString(items(separators)[0]), asString(items(separators)[1])
	}
	e.encode(c.self)
	return string(e.out)
}

var jsonString = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"`)

func fromJSON(c *call) any {
	data := textBytes(c.self)
	c.reserveParsing(string(data), jsonValueSize, ",", ":", "[", "{")
	if !c.flag("strict", true) {
		data = jsonString.ReplaceAllFunc(data, escapeControls)
	}
	return c.adopt(must(pytext.FromJSON(data)))
}

func escapeControls(quoted []byte) (escaped []byte) {
	for _, b := range quoted {
		if b < ' ' {
			escaped = fmt.Appendf(escaped, `\u%04x`, b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return escaped
}

func htmlSafeJSON(c *call) any {
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(toJSON(c, nil, true))
}

func toYAML(c *call, indent int, flow any) string {
	v := c.self
	if c.flag("sort_keys", true) {
		v = new(walk).sortKeys(v)
	}
	flow = c.argOr("default_flow_style", flow)
	out, fits := yamlout.Format(export(v), yamlout.Options{
		Indent: c.int("indent", indent), Width: c.int("width", 0), MaxSize: maxText,
		Flow:  choose(flow == nil, yamlout.FlowLeaves, choose(truthy(flow), yamlout.FlowAll, yamlout.FlowNone)),
		Style: (c.option("default_style", "", `"`, "'", "|") + "\x00")[0],
		Start: c.flag("explicit_start", false), End: c.flag("explicit_end", false),
		Scalar: str, Encrypted: c.encrypted,
	})
	checkText(choose(fits, 0, maxText+1))
	return strings.ReplaceAll(out, "\n", c.option("line_break", "\n", "\r\n", "\r"))
}

// sortKeys returns v with the keys of every mapping in order, where they have one.
func (w *walk) sortKeys(v any) any {
	if !isContainer(v) {
		return v
	}
	w.down(length(v))
	defer w.up()
	w.grow(2*containerSize + length(v)*entrySize)
	d, ok := v.(*dict)
	if !ok {
		return sameKind(v, mapSlice(items(v), w.sortKeys))
	}
	keys := d.keys()
	if len(keeping(keys, is[string])) == len(keys) || len(keeping(keys, isNumber)) == len(keys) {
		keys = sortedBy(keys, func(key any) any { return key }, false)
	}
	sorted := newDict(nil)
	for _, key := range keys {
		member, _ := d.get(key)
		sorted.all().Set(key, w.sortKeys(member))
	}
	return sorted
}

func fromYAML(ofNone any, decode func([]byte) (any, error)) *builtin {
	return def("", func(c *call) any {
		if !is[string](c.self) {
			return choose(c.self == nil, c.wrap(ofNone), c.self)
		}
		c.reserveParsing(asString(c.self), yamlValueSize, "\n", "\r", ",", "[", "{", ": ", "- ", "? ")
		return c.adopt(must(decode(textBytes(c.self))))
	})
}

func alphabet(c *call) *base64.Encoding {
	return choose(c.flag("urlsafe", false), base64.URLEncoding, base64.StdEncoding)
}

// decodeBase64 skips characters outside the alphabet and spare padding, as Python does.
func decodeBase64(c *call) any {
	urlSafe := c.flag("urlsafe", false)
	digits := strings.Map(func(r rune) rune {
		if i := strings.IndexRune("-_", r); i >= 0 {
			return choose(urlSafe, rune("+/"[i]), -1)
		}
		return choose(r < 0x80 && isWordCharacter(r) || r == '+' || r == '/' || r == '=', r, -1)
	}, text(c.self))
	data, _, _ := strings.Cut(digits, "=")
	if !strings.HasPrefix(digits[len(data):], "==="[:-len(data)&3]) {
		failf("incorrect padding")
	}
	return decodeText(must(base64.RawStdEncoding.DecodeString(data)), c.string("encoding", "utf-8"), "surrogateescape")
}
