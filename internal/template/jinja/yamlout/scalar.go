package yamlout

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/value"
)

const lineBreaks = "\n\r\u0085\u2028\u2029"

// spell returns a scalar's text, and its tag unless it is a string.
func (w *writer) spell(v any) (text, tag string) {
	switch x := v.(type) {
	case string:
		if encrypted, ok := w.Encrypted(x); ok {
			return encrypted, "vault"
		}
		return x, ""
	case nil:
		return "null", "null"
	case bool:
		return fmt.Sprint(x), "bool"
	case float64:
		text = strings.NewReplacer("inf", ".inf", "nan", ".nan").Replace(w.Scalar(v))
		if !strings.Contains(text, ".") {
			text = strings.Replace(text, "e", ".0e", 1)
		}
		return text, "float"
	case time.Time, value.Date:
		return w.Scalar(v), "timestamp"
	case []byte:
		var lines strings.Builder
		for line := range slices.Chunk(x, 57) {
			lines.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
		}
		return lines.String(), "binary"
	case value.Omit:
		return w.Scalar(v), ""
	}
	return w.Scalar(v), "int"
}

func (w *writer) scalar(v any, at site) {
	text, tag := w.spell(v)
	style := w.style(text, tag, at)
	switch {
	case tag == "binary":
		w.token("!!" + tag)
	case tag == "vault":
		w.token("!" + tag)
	case tag != "" && style != 0:
		w.token("!")
	}
	indent := max(at.indent, 0) + w.Indent
	switch style {
	case 0:
		w.token("")
		w.folded(text, indent, !at.isKey)
	case '\'':
		w.token("'")
		w.folded(strings.ReplaceAll(text, "'", "''"), indent, !at.isKey)
		w.put("'")
	case '"':
		w.doubleQuoted(text, indent, !at.isKey)
	default:
		w.literal(text, indent)
	}
}

// style returns the wanted style, or the nearest that can hold text.
func (w *writer) style(text, tag string, at site) byte {
	style := w.Style
	if tag == "binary" || tag == "vault" {
		style = '|'
	}
	switch {
	case strings.ContainsFunc(text, needsEscape), strings.Contains(text, " \n"):
		return '"'
	case style == '|' && (at.inFlow || at.isKey || text == "" || strings.HasSuffix(text, " ")):
		return '"'
	case style != '|' && strings.Contains(text, "\n "):
		return '"'
	case style == 0 && (!canBePlain(text, at.inFlow) || tag == "" && !yaml.PlainIsString(text)):
		return '\''
	}
	return style
}

func needsEscape(r rune) bool {
	switch {
	case r == '\n', ' ' <= r && r <= '~':
		return false
	case r == 0xFEFF, r == 0x2028, r == 0x2029:
		return true
	}
	return r < 0xA0 || r > 0xFFFD
}

func canBePlain(s string, inFlow bool) bool {
	switch {
	case s == "", s == "=", s == "<<", strings.Contains(s, "\n"), strings.HasPrefix(s, "---"), strings.HasPrefix(s, "..."):
		return false
	case strings.IndexByte(" #,[]{}&*!|>'\"%@`", s[0]) >= 0, strings.HasSuffix(s, " "):
		return false
	case strings.HasPrefix(s+" ", "- "), strings.HasPrefix(s+" ", "? "), strings.Contains(s+" ", ": "), strings.Contains(s, " #"):
		return false
	}
	return !inFlow || !strings.ContainsAny(s, ",?[]{}:")
}

// foldsAt reports whether the space at s[i] may become a line break.
func (w *writer) foldsAt(s string, i int) bool {
	return s[i] == ' ' && w.column > w.Width && i > 0 && i < len(s)-1 && s[i-1] != ' '
}

// folded writes plain or single-quoted text, in which a first line break must be doubled.
func (w *writer) folded(s string, indent int, mayFold bool) {
	for i, r := range s {
		afterBreak := i > 0 && s[i-1] == '\n'
		switch {
		case r == '\n':
			if w.newline(); !afterBreak {
				w.newline()
			}
		case mayFold && w.foldsAt(s, i) && s[i+1] != ' ':
			w.line(indent)
		case afterBreak:
			w.line(indent)
			fallthrough
		default:
			w.put(string(r))
		}
	}
	if strings.HasSuffix(s, "\n") {
		w.line(indent)
	}
}

func (w *writer) doubleQuoted(s string, indent int, mayFold bool) {
	w.token(`"`)
	for i, r := range s {
		switch {
		case mayFold && w.foldsAt(s, i):
			if w.line(indent); s[i+1] == ' ' {
				w.put(`\`)
			}
		case needsEscape(r), r == '\n', r == '"', r == '\\':
			w.put(escape(r))
		default:
			w.put(string(r))
		}
	}
	w.put(`"`)
}

func escape(r rune) string {
	switch i := slices.Index([]rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029"), r); {
	case i >= 0:
		return `\` + `0abtnvfre"\N_LP`[i:i+1]
	case r <= 0xFF:
		return fmt.Sprintf(`\x%02X`, r)
	case utf8.RuneLen(r) < 4:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

func (w *writer) literal(s string, indent int) {
	w.token("|")
	if s[0] == ' ' || s[0] == '\n' {
		w.put(fmt.Sprint(w.Indent))
	}
	if !strings.HasSuffix(s, "\n") {
		w.put("-")
	} else if w.openEnded = s == "\n" || strings.HasSuffix(s, "\n\n"); w.openEnded {
		w.put("+")
	}
	w.newline()
	for line := range strings.Lines(s) {
		text, ended := strings.CutSuffix(line, "\n")
		if text != "" {
			w.line(indent)
			w.put(text)
		}
		if ended {
			w.newline()
		}
	}
}
