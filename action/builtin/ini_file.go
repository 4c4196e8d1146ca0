package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/textedit"
	"github.com/drover/drover/result"
)

// INIFile sets or removes an option or a section of an INI file, as community.general.ini_file
// does. Other lines keep their bytes, but a last line gets a line end if it has none. The options
// that it shares with [Copy] mean the same, and its result is an [INIFileResult].
type INIFile struct {
	Path string `arg:"path,required,alias=dest"`
	// Section is added if need be. Empty means the lines before the first section.
	Section string
	// SectionHasValues chooses, among the sections of that name, the first that has all of
	// these options. A section that is added gets them.
	SectionHasValues []INIOption
	// Option is the option's name. Empty means the section itself.
	Option string
	// Value is the option's value, and Values gives it a line for each of several. Give at most
	// one of them. From Go, an empty value is Values: []string{""}.
	Value  string
	Values []string
	// State is Present, the default, or Absent.
	State State `arg:"state,choices=absent|present"`
	// Exclusive, which is true if nil, replaces or removes the option's lines that have other values too.
	Exclusive *bool
	// AllowNoValue lets the value be missing or empty, and then writes the name alone.
	AllowNoValue bool
	// NoExtraSpaces writes no spaces around the equals sign. IgnoreSpaces leaves a line that differs only in those.
	NoExtraSpaces, IgnoreSpaces bool
	// ModifyInactiveOption, which is true if nil, takes a line that is commented out for one of the option's.
	ModifyInactiveOption *bool
	// Create, which is true if nil, makes the file and its directories if need be.
	Create *bool
	// Follow changes the file that a link leads to. Otherwise an edited copy replaces the link.
	Follow       bool
	Mode         Mode
	Owner, Group string
	Backup       bool
	UnsafeWrites bool
	SELinuxLabel

	record
}

// An INIOption is an option that a section must have, if only in a comment.
type INIOption struct {
	Option string `arg:"option,required"`
	// Value, or one of Values, is what it must be set to. Give at most one of them. With neither, any value will do.
	Value  *string  `json:"value,omitempty"`
	Values []string `json:"values,omitempty"`
}

// INIFileResult is what [INIFile] registers. Its FileStatus describes a link itself.
type INIFileResult struct {
	result.Verdict
	// Path is the file's name, after expansion.
	Path string `json:"path"`
	FileStatus
	// Msg says what was done, such as "option added", or is "OK".
	Msg string `json:"msg"`
	// BackupFile is the backup's name, if one was made.
	BackupFile string `json:"backup_file"`
	// RC is 257 for a file that does not exist and may not be made.
	RC int `json:"rc,omitempty"`
}

// Info implements [action.ActionPlugin].
func (INIFile) Info() action.Info { return action.Info{Name: "ini_file", Check: true} }

// Batches implements [action.Batcher].
func (INIFile) Batches() bool { return true }

// Returns implements [action.Typed].
func (INIFile) Returns() INIFileResult { return INIFileResult{} }

// Run implements [action.ActionPlugin].
func (n INIFile) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := n.refuseIfNeeded(ctx, req, n); err != nil {
		return result.Outcome{}, err
	}
	attrs, err := wantedAttrs(n, n.Mode, n.Owner, n.Group, n.UnsafeWrites)
	if err != nil {
		return result.Outcome{}, err
	}
	change, err := n.options()
	if err != nil {
		return result.Outcome{}, err
	}
	file := textedit.File{Path: n.Path, Attrs: attrs, Create: option.OrTrue(n.Create), Backup: n.Backup}
	out, report, err := change.Apply(ctx, req, file)
	if err != nil {
		if report.RC != 0 {
			out.Data = map[string]any{"rc": report.RC}
		}
		return out, err
	}
	res := INIFileResult{Path: report.File.Path, Msg: report.Msg}
	unused := "backup_file"
	if report.BackupFile != nil {
		res.BackupFile = *report.BackupFile
		unused = ""
	}
	if report.File.Exists {
		res.FileStatus = statusOf(report.File)
	}
	out.Data = dataWithout(res.trim(res), unused)
	return out, nil
}

func (n INIFile) options() (textedit.INI, error) {
	values, err := iniValues(given(n.record, "value", n.Value), n.Values)
	if err != nil {
		return textedit.INI{}, err
	}
	var needed []textedit.INIOption
	for _, o := range n.SectionHasValues {
		if o.Option == "" {
			return textedit.INI{}, errors.New("missing required arguments: option found in section_has_values")
		}
		accepted, err := iniValues(o.Value, o.Values)
		if err != nil {
			return textedit.INI{}, fmt.Errorf("%w found in section_has_values", err)
		}
		needed = append(needed, textedit.INIOption{Name: o.Option, Values: accepted})
	}
	return textedit.INI{
		Section:              n.Section,
		SectionHasValues:     needed,
		Option:               n.Option,
		Values:               values,
		State:                option.State(n.State),
		Exclusive:            option.OrTrue(n.Exclusive),
		AllowNoValue:         n.AllowNoValue,
		NoExtraSpaces:        n.NoExtraSpaces,
		IgnoreSpaces:         n.IgnoreSpaces,
		ModifyInactiveOption: option.OrTrue(n.ModifyInactiveOption),
		Follow:               n.Follow,
	}, nil
}

func iniValues(one *string, several []string) ([]string, error) {
	switch {
	case one == nil:
		return several, nil
	case several != nil:
		return nil, errors.New("parameters are mutually exclusive: value|values")
	}
	return []string{*one}, nil
}
