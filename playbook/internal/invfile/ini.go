package invfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

var (
	sectionLine = regexp.MustCompile(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	childLine   = regexp.MustCompile(`^([^:\]\s]+)\s*(?:#.*)?$`)
)

type iniReader struct {
	reader
	here        yaml.Error // the place being read; its text is never shown, since it may hold a password
	group, kind string
	awaited     map[string]*awaitedGroup
}

// awaitedGroup is a group that is used before its own section.
type awaitedGroup struct {
	firstUse yaml.Error
	parents  []string
}

func (r reader) ini(data []byte) error {
	if err := r.allow("ini"); err != nil {
		return err
	}
	text, _, err := r.YAML.Text(r.file, data)
	if err != nil {
		return err
	}
	p := &iniReader{reader: r, group: hosts.Ungrouped, awaited: map[string]*awaitedGroup{}}
	p.here.Pos.File = r.file
	for line := range strings.Lines(text) {
		p.here.Pos.Line++
		p.here.Err = p.line(strings.TrimSpace(line))
		if p.here.Err != nil {
			return &p.here
		}
	}
	return p.undefinedGroup()
}

func (p *iniReader) line(line string) error {
	if line == "" || line[0] == '#' || line[0] == ';' {
		return nil
	}
	if m := sectionLine.FindStringSubmatch(line); m != nil {
		return p.section(m[1], m[2])
	}
	switch {
	case line[0] == '[' && strings.HasSuffix(line, "]") && !strings.Contains(line, "="):
		return errors.New("invalid section: write [name], [name:vars] or [name:children], with no spaces")
	case p.kind == "vars":
		return p.variable(line)
	case p.kind == "children":
		return p.child(line)
	}
	return p.host(line)
}

func (p *iniReader) section(group, kind string) error {
	p.group = group
	p.kind = kind
	switch kind {
	case "vars":
		// A vars section does not define its group: Ansible wants another section that does.
		if p.graph.Group(group) == nil {
			p.await(group)
			p.graph.AddGroup(group)
		}
		return nil
	case "", "hosts", "children":
		return p.define(group)
	}
	return fmt.Errorf("section [%s:%s] has an unknown type: use vars or children", group, kind)
}

func (p *iniReader) await(group string) *awaitedGroup {
	if p.awaited[group] == nil {
		use := p.here
		use.Err = fmt.Errorf("section [%s:%s] refers to the undefined group '%s'", p.group, p.kind, group)
		p.awaited[group] = &awaitedGroup{firstUse: use}
	}
	return p.awaited[group]
}

func (p *iniReader) define(group string) error {
	p.graph.AddGroup(group)
	awaited := p.awaited[group]
	if awaited == nil {
		return nil
	}
	delete(p.awaited, group)
	for _, parent := range awaited.parents {
		if _, err := p.graph.Nest(parent, group); err != nil {
			return err
		}
	}
	return nil
}

// undefinedGroup returns an error for the first use of a group that no section defines.
func (p *iniReader) undefinedGroup() error {
	var first *yaml.Error
	for _, group := range p.awaited {
		if first == nil || group.firstUse.Pos.Line < first.Pos.Line {
			first = &group.firstUse
		}
	}
	if first == nil {
		return nil
	}
	return first
}

func (p *iniReader) child(line string) error {
	m := childLine.FindStringSubmatch(line)
	if m == nil {
		return errors.New("expected a group's name")
	}
	if p.graph.Group(m[1]) == nil {
		awaited := p.await(m[1])
		awaited.parents = append(awaited.parents, p.group)
		return nil
	}
	_, err := p.graph.Nest(p.group, m[1])
	return err
}

func (p *iniReader) variable(line string) error {
	key, text, ok := strings.Cut(line, "=")
	if !ok {
		return errors.New("expected key=value")
	}
	return p.setGroupVar(p.graph.Group(p.group), strings.TrimSpace(key), p.value(strings.TrimSpace(text)))
}

func (p *iniReader) host(line string) error {
	words, err := kv.SplitLine(line)
	if err != nil || len(words) == 0 {
		return err
	}
	if words[0] == "---" || strings.HasSuffix(words[0], ":") && !isAddress(words[0]) {
		return errors.New("this is not a host's name; a YAML inventory's file name must end in .yml or .yaml")
	}
	vars := &value.Dict{}
	for _, word := range words[1:] {
		key, text, ok := strings.Cut(word, "=")
		if !ok {
			return errors.New("expected key=value after the host's name; a value with spaces needs quotes")
		}
		vars.Set(key, p.value(text))
	}
	return p.addHosts(words[0], p.group, vars)
}

// value reads text as a Python literal, which a comment may follow, or else as a string.
func (p *iniReader) value(text string) any {
	// A # may be inside a quoted string, so each one is tried as the start of the comment.
	for end := 0; end <= len(text); end++ {
		if end < len(text) && text[end] != '#' {
			continue
		}
		if v, ok := pytext.ParseLiteral(strings.TrimSpace(text[:end])); ok {
			return p.trust(v)
		}
	}
	return p.trust(text)
}

// trust makes templates of the strings in a freshly parsed value.
func (p *iniReader) trust(v any) any {
	switch v := v.(type) {
	case string:
		if p.YAML.Template != nil {
			return p.YAML.Template(v, p.here.Pos)
		}
	case []any:
		for i, item := range v {
			v[i] = p.trust(item)
		}
	case *value.Dict:
		for key, item := range v.All() {
			v.Set(key, p.trust(item))
		}
	}
	return v
}
