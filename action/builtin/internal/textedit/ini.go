package textedit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/accounts"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

// An INI is a change to a file of sections and options. Its fields are those of builtin.INIFile.
type INI struct {
	Section              string
	SectionHasValues     []INIOption
	Option               string
	Values               []string
	State                option.State
	Exclusive            bool
	AllowNoValue         bool
	NoExtraSpaces        bool
	IgnoreSpaces         bool
	ModifyInactiveOption bool
	Follow               bool
}

// An INIOption is an option with one of some values, or with any if there are none.
type INIOption struct {
	Name   string
	Values []string
}

// An INIReport says what an [INI] found and did.
type INIReport struct {
	// File is what is at the path afterwards, where a link to nothing counts as nothing. It is nil after a failure.
	File *remote.File
	Msg  string
	// BackupFile is nil unless a backup was due, and empty if there was no file to back up.
	BackupFile *string
	// RC is 257 if the file is missing and may not be made.
	RC int
}

// Apply makes the change or, in check mode, predicts it. The outcome has no Data.
func (n INI) Apply(ctx context.Context, req *action.Request, file File) (result.Outcome, INIReport, error) {
	var report INIReport
	if err := n.validate(); err != nil {
		return result.Outcome{}, report, err
	}
	job := iniJob{INI: n, file: file}
	out, err := fileplan.Edit(ctx, req, file.Path, func() (out result.Outcome, err error) {
		out, report, err = job.attempt(ctx, req)
		return out, err
	})
	return out, report, err
}

func (n INI) validate() error {
	startsSection := func(value string) bool { return strings.Contains(value, "\n[") }
	switch {
	case n.State == option.Absent:
	case len(n.Values) == 0 && !n.AllowNoValue:
		return errors.New("Parameter 'value(s)' must be defined if state=present and allow_no_value=False.")
	case strings.ContainsAny(n.Option, "\r\n"):
		return errors.New("option cannot hold a line break")
	case slices.ContainsFunc(n.Values, startsSection):
		return errors.New("a later line of a value cannot start with [, which would start a section; indent it")
	}
	return nil
}

// An iniJob is one run of an INI.
type iniJob struct {
	INI
	file File
	// madeEmpty reports that an attempt put an empty file in the place of a link to nothing. That needs no backup.
	madeEmpty bool
}

func (n *iniJob) attempt(ctx context.Context, req *action.Request) (result.Outcome, INIReport, error) {
	file := n.file
	own, f, err := fileplan.ObserveWhole(ctx, req, file.Path, true)
	if err != nil {
		return result.Outcome{}, INIReport{}, err
	}
	name := f.Path
	if n.Follow {
		name = fileplan.RealPath(f)
	}
	if !f.Exists && !file.Create {
		return result.Outcome{}, INIReport{RC: 257}, fmt.Errorf("Destination %s does not exist!", name)
	}
	text, msg, err := n.edited(string(f.Content))
	if err != nil {
		return result.Outcome{}, INIReport{}, err
	}

	report := INIReport{File: own, Msg: msg}
	rewrites := text != string(f.Content)
	if !own.IsLink() || !f.Exists && (!rewrites || req.Check) {
		report.File = f
	}
	var todo fileplan.Plan
	switch {
	case !rewrites:
		if own.IsLink() && !n.Follow && f.Exists {
			f = own
		}
		if f.Exists {
			todo.Adjust(f, file.Attrs)
		}
	case own.IsLink() && !n.Follow && !req.Check:
		n.madeEmpty = !f.Exists
		return result.Outcome{}, INIReport{}, replaceLink(ctx, req, own, f)
	default:
		// The backup lies beside the file that is written, and has its name.
		written := *f
		written.Path = name
		file.Backup = file.Backup && !n.madeEmpty
		backup := (&edit{File: file}).rewrite(req, &todo, &written, text)
		if n.file.Backup && !req.Check {
			report.BackupFile = &backup
		}
	}

	// The result describes a link itself, which a change to what it leads to leaves as it was.
	subject := f
	if own.IsLink() && n.Follow {
		subject = nil
	}
	out, err := todo.CarryOut(ctx, req, subject)
	if err != nil {
		return result.Outcome{}, INIReport{}, err
	}
	return out, report, nil
}

// replaceLink puts in the link's place a file that is open to nobody whom f is closed to.
func replaceLink(ctx context.Context, req *action.Request, link, f *remote.File) error {
	if !f.Exists {
		return fileplan.ReplaceLink(ctx, req, f, remote.Attrs{})
	}
	_, privileged, err := accounts.PossibleOwners(ctx, req.Conn, ability.Owners{})
	if err != nil {
		return err
	}
	mode := f.Mode.Perm()
	var want remote.Attrs
	if privileged {
		want.Owner = strconv.Itoa(f.UID)
		want.Group = strconv.Itoa(f.GID)
	} else if link.GID != f.GID {
		// The copy gets another group, which may do no more than all others.
		mode &^= 0o070 &^ (mode << 3)
	}
	want.Mode = remote.ModeOf(mode)
	return fileplan.ReplaceLink(ctx, req, f, want)
}
