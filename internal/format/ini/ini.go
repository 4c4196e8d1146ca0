// Package ini reads the dialect of Python's configparser, which ansible.cfg and
// the ini lookup use.
package ini

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Defaults is the section whose options every other section inherits.
const Defaults = "DEFAULT"

// Dialect holds the choices that configparser leaves open.
type Dialect struct {
	CaseSensitive  bool // otherwise keys are lowered
	AllowNoValue   bool // a key may stand alone
	InlineComments bool // a semicolon after white space starts a comment
}

// Option is one key of a section.
type Option struct {
	Key, Value string
	NoValue    bool
}

// File maps the names of sections to their options, in order.
type File map[string][]Option

// Options returns a section's own options, then those it inherits.
func (f File) Options(section string) []Option {
	own, ok := f[section]
	if !ok {
		return nil
	}
	options := slices.Clone(own)
	for _, o := range f[Defaults] {
		if Index(own, o.Key) < 0 {
			options = append(options, o)
		}
	}
	return options
}

// Index returns the position of key among options, or -1.
func Index(options []Option, key string) int {
	return slices.IndexFunc(options, func(o Option) bool { return o.Key == key })
}

// Parse reads text. A line indented further than its option continues the value.
func (d Dialect) Parse(text string) (File, error) {
	p := parser{Dialect: d, file: File{}}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := p.line(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return p.file, nil
}

type parser struct {
	Dialect
	file           File
	section        string
	open           *Option // the option that an indented line continues
	indent, blanks int
}

func (p *parser) line(line string) error {
	indent := len(line) - len(strings.TrimLeftFunc(line, unicode.IsSpace))
	if p.InlineComments {
		line, _, _ = strings.Cut(line, " ;")
		line, _, _ = strings.Cut(line, "\t;")
	}
	switch line = strings.TrimSpace(line); {
	case line == "":
		p.blanks++
	case line[0] == '#' || line[0] == ';':
	case p.open != nil && indent > p.indent:
		p.open.Value += strings.Repeat("\n", p.blanks+1) + line
		p.blanks = 0
	case line[0] == '[' && strings.LastIndex(line, "]") > 1:
		return p.header(line[1:strings.LastIndex(line, "]")])
	default:
		p.indent, p.blanks = indent, 0
		return p.option(line)
	}
	return nil
}

func (p *parser) header(name string) error {
	options, known := p.file[name]
	if known && name != Defaults {
		return fmt.Errorf("section [%s] already exists", name)
	}
	p.file[name], p.section, p.open = options, name, nil
	return nil
}

func (p *parser) option(line string) error {
	o := Option{Key: line, NoValue: true}
	if i := strings.IndexAny(line, "=:"); i > 0 {
		o = Option{Key: strings.TrimSpace(line[:i]), Value: strings.TrimSpace(line[i+1:])}
	}
	if !p.CaseSensitive {
		o.Key = strings.ToLower(o.Key)
	}
	options := p.file[p.section]
	switch {
	case p.section == "":
		return errors.New("expected a [section] before the first option")
	case o.NoValue && !p.AllowNoValue:
		return errors.New("expected key = value")
	case o.NoValue && Index(options, o.Key) >= 0:
		return fmt.Errorf("the line already exists in section [%s]", p.section) // with no key, all of it is data
	case Index(options, o.Key) >= 0:
		return fmt.Errorf("option '%s' already exists in section [%s]", o.Key, p.section)
	}
	options = append(options, o)
	p.file[p.section], p.open = options, &options[len(options)-1]
	return nil
}
