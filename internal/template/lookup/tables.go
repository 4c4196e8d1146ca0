package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/drover/drover/internal/format/charset"
	"github.com/drover/drover/internal/format/ini"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/value"
)

const propertiesSection = "java_properties"

// readTable returns the content of the file that the options name, converted from any encoding but UTF-8.
func (r *Request) readTable(o *options, defaultName string) ([]byte, error) {
	data, err := r.read(o.text("file", defaultName))
	if err != nil {
		return nil, err
	}
	set, err := charset.Lookup(o.text("encoding", "utf-8"))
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
			return iniMatches(section, key, o)
		}
		switch i := ini.Index(section, iniKey(key, o)); {
		case i < 0:
			return []any{o.get("default", "")}, nil
		case section[i].NoValue:
			return nil, nil
		default:
			return []any{iniValue(section, section[i], o)}, nil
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

// iniText keeps bytes that are not UTF-8, as Ansible does: such files often have comments in Latin-1.
func (r *Request) iniText(o *options) (string, error) {
	data, err := r.readTable(o, "ansible.ini")
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	return r.held(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
}

func (r *Request) iniSection(o *options) ([]ini.Option, error) {
	text, err := r.iniText(o)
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
