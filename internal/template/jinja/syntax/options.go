package syntax

import (
	"cmp"
	"strings"

	"github.com/drover/drover/internal/value/pytext"
)

// Header starts a first line that changes a template's Options.
const Header = "#jinja2:"

// Options say how a template is written. The zero value is Ansible's default.
type Options struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatement, LineComment string
	Newline                    string
	NoTrimBlocks, LstripBlocks bool
	KeepTrailingNewline        bool
	NoHeader                   bool // a first line that looks like one is text, as in an included template
	LiteralBackslashes         bool // in strings between VariableStart and VariableEnd
}

func (o *Options) fillDefaults() {
	o.BlockStart, o.BlockEnd = cmp.Or(o.BlockStart, "{%"), cmp.Or(o.BlockEnd, "%}")
	o.VariableStart, o.VariableEnd = cmp.Or(o.VariableStart, "{{"), cmp.Or(o.VariableEnd, "}}")
	o.CommentStart, o.CommentEnd = cmp.Or(o.CommentStart, "{#"), cmp.Or(o.CommentEnd, "#}")
	o.Newline = cmp.Or(o.Newline, "\n")
	if o.BlockStart == o.VariableStart || o.BlockStart == o.CommentStart || o.VariableStart == o.CommentStart {
		fail(1, "block, variable and comment start strings must be different")
	}
	if o.Newline != "\n" && o.Newline != "\r" && o.Newline != "\r\n" {
		fail(1, `newline_sequence must be \n, \r or \r\n`)
	}
}

// readHeader applies the header of src and returns the rest.
func (o *Options) readHeader(src string) string {
	header, rest, found := strings.Cut(src[len(Header):], "\n")
	if !found {
		fail(1, "the %s line must end with a newline", Header)
	}
	for pair := range strings.SplitSeq(header, ",") {
		key, text, found := strings.Cut(pair, ":")
		if !found {
			fail(1, "%q in the %s line is not key:value", strings.TrimSpace(pair), Header)
		}
		key = strings.TrimSpace(key)
		value, ok := pytext.ParseLiteral(text)
		if !ok || !o.set(key, value) {
			fail(1, "the %s line cannot set %s to %s", Header, key, strings.TrimSpace(text))
		}
	}
	return rest
}

func (o *Options) set(key string, value any) bool {
	on, isBool := value.(bool)
	switch key {
	case "trim_blocks":
		o.NoTrimBlocks = !on
		return isBool
	case "lstrip_blocks":
		o.LstripBlocks = on
		return isBool
	case "keep_trailing_newline":
		o.KeepTrailingNewline = on
		return isBool
	}
	field := map[string]*string{
		"block_start_string": &o.BlockStart, "block_end_string": &o.BlockEnd,
		"variable_start_string": &o.VariableStart, "variable_end_string": &o.VariableEnd,
		"comment_start_string": &o.CommentStart, "comment_end_string": &o.CommentEnd,
		"line_statement_prefix": &o.LineStatement, "line_comment_prefix": &o.LineComment,
		"newline_sequence": &o.Newline,
	}[key]
	text, isText := value.(string)
	if field == nil || !isText && value != nil {
		return false
	}
	*field = text
	return true
}
