// Package setting lists Ansible's settings and the options of its plugins: the names
// that each goes by, and what drover does about it. It reads none of them.
//
// A value comes from the first of these that gives one: a variable, a keyword, the
// command line, the environment, the configuration file. Among the names of one kind,
// the last that Ansible lists wins.
package setting

import (
	"fmt"
	"slices"
	"strings"
)

// Class says what drover does about a setting.
type Class int

// The classes.
const (
	// Implemented takes effect.
	Implemented Class = iota
	// Harmless cannot change who, where or what runs, and is passed over.
	Harmless
	// Warned is passed over with a warning, unless drover behaves as its value says.
	Warned
	// Refused is an error, unless drover behaves as its value says.
	Refused
)

// Setting is one of Ansible's settings, or one option of a plugin.
type Setting struct {
	// Name is the one that ansible-config or ansible-doc shows.
	Name string
	// Vars, Env and Ini name its variables, its environment variables and its
	// places in ansible.cfg, as section.key. Each has the strongest first.
	Vars, Env, Ini []string
	Class          Class
	// Why says what makes it harmless, or else what to do without it. It may be empty.
	Why string

	behavesAs func(text string) bool
}

// Lacks reports whether text, as the value of s, calls for a warning or a refusal.
func (s *Setting) Lacks(text string) bool {
	return s.Class >= Warned && text != "" && !s.behavesAs(text)
}

// Sources lists the names that s goes by, for a message.
func (s *Setting) Sources() string { return strings.Join(slices.Concat(s.Vars, s.Env, s.Ini), ", ") }

// Table is a list of settings. Nothing may change one.
type Table []Setting

// Find returns the setting of that name, or nil.
func (t Table) Find(name string) *Setting {
	for i := range t {
		if t[i].Name == name {
			return &t[i]
		}
	}
	return nil
}

// Values has options as text, by plugin and then by name.
type Values map[string]map[string]string

// Set gives a plugin's option a value.
func (v Values) Set(plugin, option, text string) {
	if v[plugin] == nil {
		v[plugin] = map[string]string{}
	}
	v[plugin][option] = text
}

// Check returns an error if v names a plugin or an option that [Plugins] lacks.
func (v Values) Check() error {
	for plugin, options := range v {
		for name := range options {
			if Plugins[plugin].Find(name) == nil {
				return fmt.Errorf("there is no plugin %q with an option %q", plugin, name)
			}
		}
	}
	return nil
}

// Bool reads any of Ansible's spellings of a boolean. A remark after it is
// dropped: Ansible would read "True # why" as false.
func Bool(text string) (on, ok bool) {
	word, _, _ := strings.Cut(text, "#")
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "true", "yes", "on", "1", "y", "t":
		return true, true
	case "false", "no", "off", "0", "n", "f":
		return false, true
	}
	return false, false
}

// Items splits a list whose items are separated by commas, and may be in quotes.
func Items(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.Trim(item, " \t\n\"'"); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// rows makes settings of lines such as "port ansible_port ANSIBLE_REMOTE_PORT defaults.remote_port":
// a name, then its sources in Ansible's order. The shape of a source tells its kind.
func rows(class Class, why string, behavesAs func(string) bool, lines ...string) (t Table) {
	for _, line := range lines {
		words := strings.Fields(line)
		s := Setting{Name: words[0], Class: class, Why: why, behavesAs: behavesAs}
		for _, source := range slices.Backward(words[1:]) {
			switch {
			case strings.Contains(source, "."):
				s.Ini = append(s.Ini, source)
			case source == strings.ToUpper(source):
				s.Env = append(s.Env, source)
			default:
				s.Vars = append(s.Vars, source)
			}
		}
		t = append(t, s)
	}
	return t
}

func implemented(lines ...string) Table { return rows(Implemented, "", nil, lines...) }

func harmless(why string, lines ...string) Table { return rows(Harmless, why, nil, lines...) }

func warnedUnless(behavesAs func(string) bool, lines ...string) Table {
	return rows(Warned, "", behavesAs, lines...)
}

func refusedUnless(behavesAs func(string) bool, lines ...string) Table {
	return rows(Refused, "", behavesAs, lines...)
}

// The tests of a value that drover behaves as. An empty value always passes.

func unset(text string) bool { return text == "[]" || text == "{}" }

func isTrue(text string) bool {
	on, _ := Bool(text)
	return on
}

func isFalse(text string) bool {
	on, ok := Bool(text)
	return ok && !on
}

func oneOf(choices ...string) func(string) bool {
	return func(text string) bool { return slices.Contains(choices, text) }
}

func not(other string) func(string) bool {
	return func(text string) bool { return text != other }
}

func inOrder(list string) func(string) bool {
	return func(text string) bool { return slices.Equal(Items(text), Items(list)) }
}

func inAnyOrder(list string) func(string) bool {
	sorted := func(text string) []string { return slices.Sorted(slices.Values(Items(text))) }
	return func(text string) bool { return slices.Equal(sorted(text), sorted(list)) }
}
