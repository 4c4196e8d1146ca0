package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Style is how a module takes its arguments.
type Style int

// The styles.
const (
	Python   Style = iota // through ansible.module_utils
	JSONFile              // from a file of JSON: binaries, and scripts marked WANT_JSON
	JSONArgs              // in place of JSONArgsMarker in its own text
	KeyValue              // from a file of key=value pairs
)

// JSONArgsMarker is where a module of the style JSONArgs wants its arguments.
const JSONArgsMarker = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"

// commonMarker is how the oldest Python modules import module_utils.
const commonMarker = "#<<INCLUDE_ANSIBLE_MODULE_COMMON>>"

// Module is a module that is ready to send.
type Module struct {
	// Name is its own short name.
	Name string
	Path string
	// Builtin reports that it is ansible-core's.
	Builtin bool
	// Action, if not empty, says that the name means no module but the action plugin that
	// Ansible knows by this name. Path is its file, if that is known. Nothing below is set.
	Action string
	// Names are the full names that led to it, in order.
	Names    []string
	Warnings []string
	Style    Style
	// Bundle is set for the style Python, and Content for the others.
	Bundle  *Bundle
	Content []byte
	// Binary reports that Content is not a script.
	Binary bool

	pkg string // the Python package that it runs in
}

// NeedsPython reports whether the target must have Python.
func (m *Module) NeedsPython() bool {
	return m.Style == Python || slices.ContainsFunc(Shebang(m.Content), func(word string) bool { return strings.HasPrefix(path.Base(word), "python") })
}

func (l *Library) load(m *Module, s *Search) error {
	content, err := l.Tree.ReadFile(m.Path)
	if err != nil {
		return err
	}
	if m.Binary = isBinary(content); m.Binary {
		m.Style, m.Content = JSONFile, content
		return nil
	}
	if path.Ext(m.Path) == ".ps1" || path.Ext(m.Path) == ".py" && l.Tree.IsFile(strings.TrimSuffix(m.Path, "py")+"ps1") && len(scanImports(content)) == 0 {
		return errors.New("it is written in PowerShell, and drover does not manage Windows hosts")
	}
	content = bytes.ReplaceAll(content, []byte(commonMarker), []byte("from ansible.module_utils.basic import *"))
	source := newSource(content)
	// A builtin that imports nothing is only documentation, for a caller to tell by Builtin.
	if m.Builtin || slices.ContainsFunc(source.imports, func(i imported) bool { return i.fromUtils(m.pkg) }) {
		m.Bundle, err = l.bundle(m, source, s)
		return err
	}
	switch m.Content = content; {
	case bytes.Contains(content, []byte(JSONArgsMarker)):
		m.Style = JSONArgs
	case bytes.Contains(content, []byte("WANT_JSON")):
		m.Style = JSONFile
	default:
		m.Style = KeyValue
	}
	if len(Shebang(content)) == 0 {
		return fmt.Errorf("%s has no interpreter line (#!)", m.Path)
	}
	return nil
}

func isBinary(content []byte) bool {
	return slices.ContainsFunc(content[:min(len(content), 1024)], func(b byte) bool {
		return b < '\a' || b > '\r' && b < ' ' && b != 0x1b || b == 0x7f
	})
}

// Shebang returns the words of a script's interpreter line.
func Shebang(script []byte) []string {
	line, _, _ := bytes.Cut(script, []byte("\n"))
	if rest, ok := bytes.CutPrefix(line, []byte("#!")); ok {
		return strings.Fields(string(rest))
	}
	return nil
}
