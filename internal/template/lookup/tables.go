package lookup

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/drover/drover/internal/format/charset"
	"github.com/drover/drover/internal/format/ini"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/value"
)

const propertiesSection = "java_properties"

// readTable returns the text of the file that the options name.
func (r *Request) readTable(o *options, defaultName string) (string, error) {
	data, err := r.read(o.text("file", defaultName))
	if err != nil {
		return "", err
	}
	set, err := charset.Lookup(o.text("encoding", "utf-8"))
	if err != nil {
		return "", jinja.Refusal{Err: err}
	}
	if !set.IsUTF8() { // DecodeText reads that, and says which line is not valid.
		decoded, err := set.Decode(data, charset.Strict)
		if err != nil {
			return "", err
		}
		data = []byte(decoded)
	}
	text, err := yaml.DecodeText(data)
	if err != nil {
		return "", err
	}
	return r.held(text)
}

func csvFile(r *Request, o *options) ([]any, error) {
	return r.eachText(func(term string) ([]any, error) {
		key, o := o.inline(term)
		text, err := r.readTable(o, "ansible.csv")
		if err != nil {
			return nil, err
		}
		cell, err := csvCell(text, key, o)
		if cell == nil {
			return nil, err
		}
		return flatten([]any{cell}, false), err
	})
}

func csvCell(text, key string, o *options) (any, error) {
	delimiter := []rune(strings.Replace(o.text("delimiter", "TAB"), "TAB", "\t", 1))
	if len(delimiter) != 1 {
		return nil, errors.New("the delimiter must be one character, or TAB")
	}
	rows := csv.NewReader(strings.NewReader(text))
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes = delimiter[0], -1, true
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return o.get("default", nil), nil
		} else if err != nil {
			return nil, err
		}
		if found, err := column(row, o.integer("keycol", 0)); err != nil {
			return nil, err
		} else if found == key {
			return column(row, o.integer("col", 1))
		}
	}
}

func column(row []string, i int) (string, error) {
	if i < -len(row) || i >= len(row) {
		return "", fmt.Errorf("a row has no column %d", i)
	}
	return row[(i+len(row))%len(row)], nil
}

func iniFile(r *Request, o *options) ([]any, error) {
	return r.eachText(func(term string) ([]any, error) {
		key, o := iniTerm(term, o)
		section, err := r.iniSection(o)
		if err != nil {
			return nil, err
		}
		if o.flag("re", false) {
			return iniMatches(section, key, o)
		}
		if i := ini.Index(section, iniKey(key, o)); i >= 0 {
			return []any{iniValue(section, section[i], o)}, nil
		}
		return []any{o.get("default", "")}, nil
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
	return strings.Join(key, " "), o.with(more)
}

func iniKey(key string, o *options) string {
	if o.flag("case_sensitive", false) {
		return key
	}
	return strings.ToLower(key)
}

func (r *Request) iniSection(o *options) ([]ini.Option, error) {
	text, err := r.readTable(o, "ansible.ini")
	if err != nil {
		return nil, err
	}
	section := o.text("section", "global")
	switch o.text("type", "ini") {
	case "properties":
		section, text = propertiesSection, "["+propertiesSection+"]\n"+text
	case "ini":
	default:
		return nil, errors.New("option 'type' must be ini or properties")
	}
	parsed, err := ini.Dialect{
		CaseSensitive: o.flag("case_sensitive", false),
		AllowNoValue:  o.flag("allow_no_value", o.flag("allow_none", false)),
	}.Parse(text)
	if _, ok := parsed[section]; !ok {
		return nil, fmt.Errorf("%s: %w", o.text("file", "ansible.ini"), cmp.Or(err, fmt.Errorf("No section '%s'", section)))
	}
	return parsed.Options(section), nil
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
