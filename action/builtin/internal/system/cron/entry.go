package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
)

// An Entry is a job or a variable as it is wanted. Its fields are those of builtin.Cron.
type Entry struct {
	Name  string
	State option.State
	// Job and the members of Times are nil if they were not given.
	Job *string
	// Times are the minute, hour, day, month and weekday.
	Times       [5]*string
	SpecialTime string
	Disabled    bool

	Env                       bool
	InsertAfter, InsertBefore string

	User, File string
	Backup     bool
}

func (e Entry) validate() error {
	present := e.State != option.Absent
	switch {
	case e.InsertAfter != "" && e.InsertBefore != "":
		return errors.New("parameters are mutually exclusive: insertafter|insertbefore")
	case e.SpecialTime != "" && slices.ContainsFunc(e.times(), func(field string) bool { return field != "*" }):
		return errors.New("You cannot combine special_time with any of the time or day/date parameters.")
	case present && e.File != "" && e.User == "":
		return errors.New("To use cron_file=... parameter you must specify user=... as well")
	case present && e.Job == nil:
		return errors.New("You must specify 'job' to install a new cron job or variable")
	case present && !e.Env && e.InsertAfter+e.InsertBefore != "":
		return errors.New("Insertafter and insertbefore parameters are valid only with env=yes")
	case e.Env && strings.Contains(e.Name, " "):
		return errors.New("Invalid name for environment variable")
	case present:
		return e.validateLine()
	}
	return nil
}

// validateLine rejects what cron would misread. Nothing else checks a file in /etc/cron.d,
// and one bad line makes cron pass over all of it.
func (e Entry) validateLine() error {
	switch {
	case hasLineBreak(e.Name):
		return errors.New("name cannot hold a line break")
	case hasLineBreak(e.User):
		return errors.New("user cannot hold a line break")
	case e.Env && hasLineBreak(*e.Job):
		return errors.New("the value of a variable cannot hold a line break")
	case e.Env:
		return nil
	}
	names := []string{"minute", "hour", "day", "month", "weekday"}
	for i, field := range e.times() {
		if strings.TrimSpace(field) == "" || hasLineBreak(field) {
			return fmt.Errorf("%s cannot be empty or hold a line break", names[i])
		}
		if e.File != "" && len(strings.Fields(field)) > 1 {
			return fmt.Errorf("%s cannot hold a space: %q", names[i], field)
		}
	}
	return nil
}

func hasLineBreak(text string) bool { return strings.ContainsAny(text, "\r\n") }

func (e Entry) times() []string {
	fields := slices.Repeat([]string{"*"}, len(e.Times))
	for i, field := range e.Times {
		if field != nil {
			fields[i] = *field
		}
	}
	return fields
}

func (e Entry) command() string { return strings.Trim(*e.Job, "\r\n") }

// jobLines has more than one line only if the command has.
func (e Entry) jobLines() table {
	fields := e.times()
	if e.SpecialTime != "" {
		fields = []string{"@" + e.SpecialTime}
	}
	if e.File != "" {
		fields = append(fields, e.User)
	}
	lines := parse(strings.Join(append(fields, e.command()), " "))
	if e.Disabled {
		for i := range lines {
			lines[i] = "#" + lines[i]
		}
	}
	return lines
}

// edit returns the table as it is wanted, and whether that is a change. It may overwrite t.
func (e Entry) edit(t table) (edited table, changed bool, err error) {
	switch {
	case e.Env && e.State == option.Absent:
		edited, changed = t.withoutVariable(e.Name)
	case e.Env:
		return t.withVariable(e.Name, *e.Job, e.InsertAfter, e.InsertBefore)
	case e.State == option.Absent:
		edited, changed = t.withoutJob(e.Name)
	default:
		edited, changed = t.withJob(e.Name, e.jobLines())
	}
	return edited, changed, nil
}
