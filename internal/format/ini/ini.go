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
	overridden := make(map[string]bool, len(own))
	for _, o := range own {
		overridden[o.Key] = true
	}
	options := slices.Clone(own)
	for _, o := range f[Defaults] {
		if !overridden[o.Key] {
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
	p := parser{Dialect: d, file: File{}, seen: map[place]bool{}}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := p.line(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return p.file, nil
}

type place struct{ section, key string }

type parser struct {
	Dialect
	file    File
	seen    map[place]bool
	section string

	// open is the option that a line indented further than indent continues. value
	// has its text so far, and blanks counts the empty lines since that last grew.
	open           *Option
	value          strings.Builder
	indent, blanks int
}

func (p *parser) line(raw string) error {
	indent := len(raw) - len(strings.TrimLeftFunc(raw, unicode.IsSpace))
	line := strings.TrimSpace(raw)
	switch {
	case line == "":
		p.blanks++
		return nil
	case line[0] == '#' || line[0] == ';':
		return nil
	}
	if p.InlineComments {
		line, _, _ = strings.Cut(line, " ;")
		line, _, _ = strings.Cut(line, "\t;")
		line = strings.TrimSpace(line)
	}
	switch {
	case p.open != nil && indent > p.indent:
		return p.continuation(line)
	case line[0] == '[' && strings.LastIndex(line, "]") > 1:
		return p.header(line[1:strings.LastIndex(line, "]")])
	}
	p.indent = indent
	return p.option(line)
}

func (p *parser) continuation(line string) error {
	if p.open.NoValue {
		return errors.New("an indented line follows a key that has no value")
	}
	p.value.WriteString(strings.Repeat("\n", p.blanks+1))
	p.value.WriteString(line)
	p.open.Value = p.value.String()
	p.blanks = 0
	return nil
}

func (p *parser) header(name string) error {
	options, known := p.file[name]
	if known && name != Defaults {
		return fmt.Errorf("section [%s] already exists", name)
	}
	p.file[name] = options
	p.section = name
	p.open = nil
	return nil
}

func (p *parser) option(line string) error {
	o := Option{Key: line, NoValue: true}
	if i := strings.IndexAny(line, "=:"); i >= 0 {
		o = Option{Key: strings.TrimSpace(line[:i]), Value: strings.TrimSpace(line[i+1:])}
	}
	if !p.CaseSensitive {
		o.Key = strings.ToLower(o.Key)
	}
	at := place{p.section, o.Key}
	switch {
	case p.section == "":
		return errors.New("expected a [section] before the first option")
	case o.Key == "", o.NoValue && !p.AllowNoValue:
		return errors.New("expected key = value")
	case o.NoValue && p.seen[at]:
		return fmt.Errorf("the line already exists in section [%s]", p.section) // with no key, all of it is data
	case p.seen[at]:
		return fmt.Errorf("option '%s' already exists in section [%s]", o.Key, p.section)
	}
	p.seen[at] = true
	options := append(p.file[p.section], o)
	p.file[p.section] = options
	p.open = &options[len(options)-1]
	p.value.Reset()
	p.value.WriteString(o.Value)
	p.blanks = 0
	return nil
}
