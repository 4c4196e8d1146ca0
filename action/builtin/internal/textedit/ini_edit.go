package textedit

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
)

const byteOrderMark = "\uFEFF"

// An iniEditor makes an INI's change to one text.
type iniEditor struct {
	INI
	// ending is what new lines end with.
	ending string
}

// edited returns the text with the change made, and what to say of it.
func (n INI) edited(original string) (text, msg string, err error) {
	if err := checkLines(original); err != nil {
		return "", "", err
	}
	text, marked := strings.CutPrefix(original, byteOrderMark)
	mark := ""
	if marked {
		mark = byteOrderMark
	}
	e := iniEditor{INI: n, ending: linesOf(text).ending()}
	empty := text == ""
	if !strings.HasSuffix(text, "\n") {
		// As in Ansible, this gives a new file an empty line too.
		text += e.ending
	}

	all, msg, err := e.change(linesOf(text))
	switch {
	case err != nil:
		return "", "", err
	case empty && (n.State == option.Absent || all.String() == text):
		return original, "OK", nil
	case all.String() == text:
		msg = "OK"
	}
	return mark + all.String(), msg, nil
}

// checkLines fails for a text in which no section would be found, so that an edit would only spoil it.
func checkLines(text string) error {
	switch {
	case strings.Contains(text, "\x00"):
		return errors.New("the file holds NUL bytes, as UTF-16 does; save it as UTF-8")
	case strings.Contains(text, "\r") && !strings.Contains(text, "\n"):
		return errors.New("the file's lines end with CR alone; save it with LF or CRLF")
	}
	return nil
}

// change returns the new lines, and what to say if they differ.
func (e iniEditor) change(all lines) (lines, string, error) {
	start, end, found := e.findSection(all)
	removes := e.State == option.Absent
	switch {
	case !found && removes:
		return all, "", nil
	case !found && e.Section == "":
		return nil, "", errors.New("the options before the first section do not have section_has_values; name a section to add one")
	case !found && strings.ContainsAny(e.Section, "\r\n"):
		return nil, "", errors.New("section cannot hold a line break")
	case !found:
		added, msg := e.newSection()
		return append(all, added...), msg, nil
	case e.Option == "" && removes:
		if e.Section != "" {
			start--
		}
		return slices.Delete(all, start, end), "section removed", nil
	case e.Option == "":
		return all, "", nil
	}

	section := e.joinContinued(all[start:end])
	msg := "option changed"
	if removes {
		section = e.remove(section)
	} else {
		var missing lines
		section, missing = e.set(section)
		if len(missing) > 0 {
			section = slices.Insert(section, settingsEnd(section), missing...)
			msg = "option added"
		}
	}
	return slices.Concat(all[:start], section, all[end:]), msg, nil
}

// findSection returns the bounds of the first section that fits, without its header.
func (e iniEditor) findSection(all lines) (start, end int, found bool) {
	fits := func(section lines) bool {
		return !slices.ContainsFunc(e.SectionHasValues, func(o INIOption) bool { return !o.isIn(section) })
	}
	if e.Section == "" {
		end = sectionEnd(all, 0)
		return 0, end, fits(all[:end])
	}
	for i, line := range all {
		if !isHeaderOf(line, e.Section) {
			continue
		}
		end = sectionEnd(all, i+1)
		if fits(all[i+1 : end]) {
			return i + 1, end, true
		}
	}
	return 0, 0, false
}

func (e iniEditor) newSection() (section lines, msg string) {
	section = lines{"[" + e.Section + "]" + e.ending}
	for _, needed := range e.SectionHasValues {
		if needed.Name == e.Option {
			continue
		}
		for _, value := range needed.Values {
			section = append(section, e.assignment(needed.Name, value))
		}
		if len(needed.Values) == 0 && e.AllowNoValue {
			section = append(section, e.line(needed.Name, ""))
		}
	}
	if e.Option == "" {
		return section, "only section added"
	}
	_, own := e.set(nil)
	return append(section, own...), "section and option added"
}

// line returns a setting as it is written. It is several lines if the value is.
func (e iniEditor) line(name, value string) string {
	if value == "" && e.AllowNoValue {
		return name + e.ending
	}
	return e.assignment(name, value)
}

func (e iniEditor) assignment(name, value string) string {
	if e.NoExtraSpaces {
		return terminated(name+"="+value, e.ending).String()
	}
	return terminated(name+" = "+value, e.ending).String()
}

// joinContinued returns a copy in which a value of several lines, as an earlier run wrote it, counts as one line.
func (e iniEditor) joinContinued(section lines) lines {
	continued := map[string][]lines{}
	for _, value := range e.Values {
		if written := linesOf(e.line(e.Option, value)); len(written) > 1 {
			continued[written[0]] = append(continued[written[0]], written)
		}
	}
	var joined lines
	for len(section) > 0 {
		size := 1
		for _, written := range continued[section[0]] {
			if len(written) <= len(section) && slices.Equal(section[:len(written)], written) {
				size = max(size, len(written))
			}
		}
		joined = append(joined, section[:size].String())
		section = section[size:]
	}
	return joined
}

// valuesByLine maps the line that each value is written as to that value. It finds
// the values that would read differently, such as one that starts with a space.
func (e iniEditor) valuesByLine() map[string]string {
	values := map[string]string{}
	for _, value := range e.Values {
		values[e.line(e.Option, value)] = value
	}
	return values
}

func (e iniEditor) remove(section lines) lines {
	unwanted := setOf(e.Values)
	written := e.valuesByLine()
	return slices.DeleteFunc(section, func(line string) bool {
		setting, ok := settingOf(line, e.Option)
		return ok && !setting.commented && (e.Exclusive || unwanted[cmp.Or(written[line], setting.value)])
	})
}

// set gives the option's lines the wanted values, and returns the lines of those that found no place.
func (e iniEditor) set(section lines) (changed, missing lines) {
	values := e.Values
	bare := len(values) == 0
	if bare {
		values = []string{""}
	}
	unplaced := setOf(values)
	written := e.valuesByLine()

	// A line that has a wanted value keeps it. A bare option takes the first line, whatever that has.
	var others []int
	for i, line := range section {
		setting, ok := settingOf(line, e.Option)
		if !ok || setting.commented && !e.ModifyInactiveOption {
			continue
		}
		value := cmp.Or(written[line], setting.value)
		if bare {
			value = ""
		}
		if !unplaced[value] {
			others = append(others, i)
			continue
		}
		delete(unplaced, value)
		// In a file with both kinds of line end, the other kind is no reason for a change.
		wanted := e.line(e.Option, value)
		if body(line) != body(wanted) && (!e.IgnoreSpaces || setting.commented || setting.value != value) {
			section[i] = wanted
		}
	}
	if !e.Exclusive || bare {
		others = nil
	}

	// The other values take over the other lines, and the lines that are left over go.
	for _, value := range values {
		switch {
		case !unplaced[value]:
		case len(others) > 0:
			section[others[0]] = e.line(e.Option, value)
			others = others[1:]
		default:
			missing = append(missing, e.line(e.Option, value))
		}
		delete(unplaced, value)
	}
	for _, i := range others {
		section[i] = ""
	}
	return section, missing
}
