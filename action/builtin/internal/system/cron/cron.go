// Package cron manages a job or a variable in a user's crontab, or in a file such as those
// of /etc/cron.d. The text is read whole, edited in Go, and stored only if nobody has changed it meanwhile.
package cron

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/filestate"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

func of(ctx context.Context, conn connection.Connection) (ability.Crontabs, error) {
	return system.AbilityOr[ability.Crontabs](ctx, conn, newProgram(conn))
}

// A Report is the Data of an outcome that is no failure. Its fields are those of builtin.CronResult.
type Report struct {
	Jobs, Envs       []string
	File, BackupFile string
	// Removed reports that File went with its last job.
	Removed bool
}

// A crontab is the text of one as it was read, and the ways to change it.
type crontab struct {
	text string
	// title names it in a diff, and file in the result.
	title, file string
	warnings    []string
	// store and remove fail with [remote.ErrChanged] if it is no longer as it was read. Only a file has remove.
	store  func(text string) error
	remove func() error
}

// A task is one run of the action, over all of its attempts.
type task struct {
	Entry
	req        *action.Request
	crontabs   ability.Crontabs
	backupFile string
}

// Converge makes the entry so or, in check mode, predicts that.
func (e Entry) Converge(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := e.validate(); err != nil {
		return result.Outcome{}, err
	}
	crontabs, err := of(ctx, req.Conn)
	if err != nil {
		return result.Outcome{}, err
	}
	// All users' crontabs share a queue, since one of them goes by two names.
	subject := cmp.Or(e.File, "the crontab")
	done, err := fileplan.AwaitTurn(ctx, req, subject)
	if err != nil {
		return result.Outcome{}, err
	}
	defer done()
	t := task{Entry: e, req: req, crontabs: crontabs}
	return fileplan.UntilUnchanged(ctx, subject, func() (result.Outcome, error) { return t.attempt(ctx) })
}

func (t *task) attempt(ctx context.Context) (result.Outcome, error) {
	open := t.openUser
	if t.File != "" {
		open = t.openFile
	}
	tab, err := open(ctx)
	if err != nil {
		return result.Outcome{}, err
	}
	out, err := t.change(ctx, tab)
	out.Warnings = tab.warnings
	if t.State != option.Absent && hasLineBreak(t.command()) {
		out.Warnings = append(out.Warnings, "Job should not contain line breaks")
	}
	return out, err
}

func (t *task) change(ctx context.Context, tab crontab) (result.Outcome, error) {
	edited, changed, err := t.edit(parse(tab.text))
	if err != nil {
		return result.Outcome{}, err
	}
	report := Report{Jobs: edited.jobNames(), Envs: edited.variableNames(), File: tab.file}
	report.Removed = changed && tab.remove != nil && !t.Env && edited.isBlank()
	// cron does not take a last line that has no ending.
	unended := tab.text != "" && !strings.HasSuffix(tab.text, "\n")
	if !changed && !unended {
		return result.Outcome{Data: report}, nil
	}
	if !t.req.Check {
		if err := t.save(ctx, tab, edited, report.Removed); err != nil {
			return failure(err)
		}
	}
	report.BackupFile = t.backupFile
	diff := fileplan.ContentDiff(tab.title, []byte(tab.text), []byte(edited.String()))
	if report.Removed {
		diff.AfterName = "/dev/null"
		diff.After = ""
	}
	return result.Outcome{Changed: true, Data: report, Diffs: []result.Diff{diff}}, nil
}

func (t *task) save(ctx context.Context, tab crontab, edited table, remove bool) error {
	if t.Backup {
		if err := t.backUp(ctx, tab.text); err != nil {
			return err
		}
	}
	if remove {
		return tab.remove()
	}
	return tab.store(edited.String())
}

// backUp writes to a private temporary file, since cron might run a copy beside the original.
func (t *task) backUp(ctx context.Context, text string) (err error) {
	if t.backupFile == "" {
		name := "crontab" + strings.ToLower(rand.Text()[:8])
		t.backupFile, err = filestate.MakeTemp(ctx, t.req.Conn, ability.Temp{Name: name})
		if err != nil {
			return err
		}
	}
	return remote.Apply(ctx, t.req.Conn, remote.Change{Op: remote.Write, Path: t.backupFile, Content: strings.NewReader(text)})
}
