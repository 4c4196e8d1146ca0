package cron

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// label starts the comment that names the job on the next line.
const label = "#Ansible: "

// noName is the label that old versions of Ansible gave a job with no name.
const noName = label + "None"

// A table is the lines of a crontab, without their endings.
type table []string

func parse(text string) table {
	var t table
	for line := range strings.Lines(text) {
		t = append(t, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return t
}

// String drops empty lines at the end, and ends the last line, as cron needs.
func (t table) String() string {
	text := strings.Join(t, "\n")
	if text == "" {
		return ""
	}
	return strings.TrimRight(text, "\r\n") + "\n"
}

func (t table) isBlank() bool { return strings.TrimSpace(t.String()) == "" }

func (t table) isLabel(i int) bool { return i >= 0 && strings.HasPrefix(t[i], label) }

func (t table) jobNames() []string {
	names := []string{}
	for _, line := range t {
		if name, ok := strings.CutPrefix(line, label); ok {
			names = append(names, name)
		}
	}
	return names
}

// withJob returns the table with the named job, and whether that is a change.
func (t table) withJob(name string, job table) (table, bool) {
	labelled := slices.Concat(table{label + name}, job)
	if at := slices.Index(t, label+name); at >= 0 {
		if t.hasAt(at, labelled) {
			return t, false
		}
		return t.replaceJob(name, labelled), true
	}
	// A job that is there with no name gets one, so that it does not run twice.
	for i := range t {
		switch {
		case !t.hasAt(i, job):
		case !t.isLabel(i - 1):
			return slices.Insert(t, i, label+name), true
		case t[i-1] == noName:
			t[i-1] = label + name
			return t, true
		}
	}
	return append(t, labelled...), true
}

func (t table) withoutJob(name string) (table, bool) {
	return t.replaceJob(name, nil), slices.Contains(t, label+name)
}

func (t table) hasAt(i int, lines table) bool {
	return slices.Equal(t[i:min(i+len(lines), len(t))], lines)
}

// replaceJob puts labelled, which is a label and its job or else empty, in place of each job of that name.
func (t table) replaceJob(name string, labelled table) table {
	// Nothing marks the later lines of a job of several. They are known only by being wanted again.
	later := labelled[min(2, len(labelled)):]
	alike := func(a, b string) bool { return strings.TrimPrefix(a, "#") == strings.TrimPrefix(b, "#") }
	var edited table
	for i := 0; i < len(t); i++ {
		if t[i] != label+name {
			edited = append(edited, t[i])
			continue
		}
		edited = append(edited, labelled...)
		if i+1 == len(t) || t.isLabel(i+1) {
			continue
		}
		i++
		if rest := t[i+1:]; len(rest) >= len(later) && slices.EqualFunc(rest[:len(later)], later, alike) {
			i += len(later)
		}
	}
	return edited
}

var assignment = regexp.MustCompile(`^\S+=`)

func (t table) variableNames() []string {
	names := []string{}
	for _, line := range t {
		if assignment.MatchString(line) {
			name, _, _ := strings.Cut(line, "=")
			names = append(names, name)
		}
	}
	return names
}

func assigns(name string) func(line string) bool {
	return func(line string) bool { return strings.HasPrefix(line, name+"=") }
}

// withVariable returns the table with the variable, and whether that is a change. A new
// one goes after or before the variable that is so named, or else at the top.
func (t table) withVariable(name, value, after, before string) (table, bool, error) {
	line := name + `="` + value + `"`
	first := slices.IndexFunc(t, assigns(name))
	if first < 0 {
		at, err := t.placeForVariable(after, before)
		if err != nil {
			return t, false, err
		}
		return slices.Insert(t, at, line), true, nil
	}
	if t[first] == line {
		return t, false, nil
	}
	for i := range t {
		if assigns(name)(t[i]) {
			t[i] = line
		}
	}
	return t, true, nil
}

func (t table) placeForVariable(after, before string) (int, error) {
	neighbour := after + before
	if neighbour == "" {
		return 0, nil
	}
	at := slices.IndexFunc(t, assigns(neighbour))
	switch {
	case at < 0:
		return 0, fmt.Errorf("Variable named '%s' not found.", neighbour)
	case after != "":
		return at + 1, nil
	}
	return at, nil
}

func (t table) withoutVariable(name string) (table, bool) {
	edited := slices.DeleteFunc(t, assigns(name))
	return edited, len(edited) < len(t)
}
