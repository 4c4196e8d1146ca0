package textedit

import (
	"slices"
	"strings"
)

// blanks are what may stand around the parts of an INI file's line.
const blanks = " \t"

// An iniSetting is a line that names an option.
type iniSetting struct {
	// value is all that follows the equals sign and its blanks.
	value     string
	commented bool
}

// settingOf reports whether line sets the option name, perhaps behind one comment mark.
func settingOf(line, name string) (iniSetting, bool) {
	name = strings.Trim(name, blanks)
	text := strings.TrimLeft(body(line), blanks)
	if value, ok := valueAfter(text, name); ok {
		return iniSetting{value: value}, true
	}
	if !startsComment(text) {
		return iniSetting{}, false
	}
	value, ok := valueAfter(strings.TrimLeft(text[1:], blanks), name)
	return iniSetting{value: value, commented: true}, ok
}

func valueAfter(text, name string) (string, bool) {
	rest, named := strings.CutPrefix(text, name)
	rest = strings.TrimLeft(rest, blanks)
	value, assigned := strings.CutPrefix(rest, "=")
	return strings.TrimLeft(value, blanks), named && (assigned || rest == "")
}

func startsComment(text string) bool {
	return strings.HasPrefix(text, "#") || strings.HasPrefix(text, ";")
}

// isHeader reports whether a section starts at line. As in Ansible, an indented one does not count.
func isHeader(line string) bool { return strings.HasPrefix(line, "[") }

func isHeaderOf(line, section string) bool {
	if !isHeader(line) {
		return false
	}
	rest, named := strings.CutPrefix(strings.TrimLeft(line[1:], blanks), strings.TrimSpace(section))
	return named && strings.HasPrefix(strings.TrimLeft(rest, blanks), "]")
}

// sectionEnd returns the index of the first header from start on, or the number of lines.
func sectionEnd(all lines, start int) int {
	if i := slices.IndexFunc(all[start:], isHeader); i >= 0 {
		return start + i
	}
	return len(all)
}

// settingsEnd returns where new options go: before the comments and empty lines that
// close a section, since those tend to be about the next.
func settingsEnd(section lines) int {
	for i, line := range slices.Backward(section) {
		if text := strings.TrimLeft(body(line), blanks); text != "" && !startsComment(text) {
			return i + 1
		}
	}
	return 0
}

// isIn reports whether the section has the option, even as a comment.
func (o INIOption) isIn(section lines) bool {
	wanted := setOf(o.Values)
	return slices.ContainsFunc(section, func(line string) bool {
		setting, ok := settingOf(line, o.Name)
		return ok && (len(wanted) == 0 || wanted[setting.value])
	})
}

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}
