package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/drover/drover/internal/format/charset"
	"github.com/drover/drover/internal/format/ini"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/value"
)

const propertiesSection = "java_properties"

// decoded converts a table's content from any encoding but UTF-8.
func decoded(data []byte, encoding string) ([]byte, error) {
	set, err := charset.Lookup(encoding)
	if err != nil {
		return nil, jinja.Refusal{Err: err}
	}
	if set.IsUTF8() {
		return data, nil
	}
	text, err := set.Decode(data, charset.Strict)
	return []byte(text), err
}

func iniFile(r *Request, o *options) ([]any, error) {
	return r.eachText(func(term string) ([]any, error) {
		// As in Ansible, a term's options hold for the later terms too.
		var key string
		key, o = iniTerm(term, o)
		section, err := r.iniSection(o)
		if err != nil {
			return nil, err
		}
		if o.flag("re", false) {
			return iniMatches(section.options, key, o)
		}
		switch i, found := section.index[iniKey(key, o)]; {
		case !found:
			return []any{o.get("default", "")}, nil
		case section.options[i].NoValue:
			return nil, nil
		default:
			return []any{iniValue(section.options, section.options[i], o)}, nil
		}
	})
}

// iniTerm splits a term such as "my key section=a default=two words". Unlike other lookups' terms, it has no quoting.
func iniTerm(term string, o *options) (string, *options) {
	if !strings.Contains(term, "=") {
		return term, o
	}
	var key []string
	more, current := value.NewDict(), ""
	for word := range strings.FieldsSeq(term) {
		name, text, starts := strings.Cut(word, "=")
		switch {
		case starts:
			current = name
			more.Set(name, text)
		case current == "":
			key = append(key, word)
		default:
			before, _ := more.Get(current)
			more.Set(current, before.(string)+" "+word)
		}
	}
	if len(key) == 0 {
		o.failf("the term must start with the key to look up")
	}
	return strings.Join(key, " "), o.withInline(more)
}

func iniKey(key string, o *options) string {
	if o.flag("case_sensitive", false) {
		return key
	}
	return strings.ToLower(key)
}

// iniFormat is the options by which an INI file is parsed.
type iniFormat struct {
	ini.Dialect
	encoding, kind string
}

// An iniTable is a parsed INI file.
type iniTable struct {
	file     ini.File
	err      error    // why there is no file
	sections sync.Map // of those that were asked for, by name
}

// An iniSection is a section's options, with those that it inherits.
type iniSection struct {
	options []ini.Option
	index   map[string]int
}

// parseINI keeps bytes that are not UTF-8, as Ansible does: such files often have comments in Latin-1.
func (r *Request) parseINI(data []byte, format iniFormat) (*iniTable, error) {
	data, err := decoded(data, format.encoding)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	text, err := r.held(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if err != nil {
		return nil, err
	}
	switch format.kind {
	case "properties":
		text = "[" + propertiesSection + "]\n" + text
	case "ini":
	default:
		return nil, errors.New("option 'type' must be ini or properties")
	}
	table := new(iniTable)
	table.file, table.err = format.Parse(text)
	return table, nil
}

func (r *Request) iniSection(o *options) (*iniSection, error) {
	format := iniFormat{encoding: o.text("encoding", "utf-8"), kind: o.text("type", "ini"), Dialect: ini.Dialect{
		CaseSensitive: o.flag("case_sensitive", false),
		AllowNoValue:  o.flag("allow_no_value", o.flag("allow_none", false)),
	}}
	file := o.text("file", "ansible.ini")
	table, err := parsed(r, file, format, func(data []byte, _ bool) (*iniTable, error) { return r.parseINI(data, format) })
	if err != nil {
		return nil, err
	}
	name := o.text("section", "global")
	if format.kind == "properties" {
		name = propertiesSection
	}
	if known, ok := table.sections.Load(name); ok {
		return known.(*iniSection), nil
	}
	if _, ok := table.file[name]; !ok {
		return nil, fmt.Errorf("%s: %w", file, cmp.Or(table.err, fmt.Errorf("No section '%s'", name)))
	}
	section := &iniSection{options: table.file.Options(name), index: map[string]int{}}
	for i, option := range section.options {
		section.index[option.Key] = i
	}
	table.sections.Store(name, section)
	return section, nil
}

func iniMatches(section []ini.Option, pattern string, o *options) (results []any, err error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	for _, option := range section {
		if m, err := re.Match(option.Key); err != nil {
			return nil, err
		} else if m != nil {
			results = append(results, iniValue(section, option, o))
		}
	}
	return results, nil
}

func iniValue(section []ini.Option, option ini.Option, o *options) any {
	if option.NoValue {
		return nil
	}
	if !o.flag("interpolation", true) {
		return option.Value
	}
	dialect := ini.Dialect{CaseSensitive: o.flag("case_sensitive", false)}
	text, err := dialect.Expand(section, option, maxInput)
	switch {
	case errors.Is(err, ini.ErrTooLong):
		o.failf("%w", refusef("the value of '%s' expands to more than %d MiB", option.Key, maxInput>>20))
	case err != nil:
		o.failf("%w or pass interpolation=false", err)
	}
	return text
}
