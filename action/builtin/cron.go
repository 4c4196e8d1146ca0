package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system/cron"
	"github.com/drover/drover/result"
)

// Cron manages a job or a variable in a crontab, on Linux with cron installed. It finds
// a job by the comment "#Ansible: NAME" above it, so it shares crontabs with Ansible.
// Its result is a [CronResult].
type Cron struct {
	// Name is the job's, and should be unique. With Env it is the variable's.
	Name string `arg:"name,required"`
	// State is [Present], the default, or [Absent].
	State State `arg:"state,choices=present|absent"`
	// Job is the command, in which cron takes a bare % for a line break. With Env it is
	// the value. An empty one, as for MAILTO, must be given in the task's Args.
	Job string `arg:"job,alias=value"`
	// Minute, Hour, Day, Month and Weekday are in cron's notation. Each defaults to "*".
	// One that is given as empty or null is an error, since the job would run more often than was meant.
	Minute  string `arg:"minute,ordered"` // The tag "ordered" keeps a null from counting as not given.
	Hour    string `arg:"hour,ordered"`
	Day     string `arg:"day,alias=dom,ordered"`
	Month   string `arg:"month,ordered"`
	Weekday string `arg:"weekday,alias=dow,ordered"`
	// SpecialTime stands in for those five.
	SpecialTime string `arg:"special_time,choices=reboot|yearly|annually|monthly|weekly|daily|hourly"`
	// Disabled writes the job as a comment.
	Disabled bool
	// Env manages a variable, not a job.
	Env bool
	// InsertAfter or InsertBefore names the variable beside which a new one goes. The default is the top.
	InsertAfter  string `arg:"insertafter"`
	InsertBefore string `arg:"insertbefore"`
	// User is whose crontab it is, by default the task's user. With CronFile it is who runs the job, and is required to add anything.
	User string
	// CronFile is a file to edit instead, relative to /etc/cron.d. It is removed with its last job, if nothing else is in it.
	CronFile string
	// Backup first copies a crontab that changes to a private temporary file.
	Backup bool

	record
}

// CronResult is what [Cron] registers.
type CronResult struct {
	result.Verdict
	// Jobs and Envs name the jobs and variables that the crontab has after the task.
	Jobs []string `json:"jobs"`
	Envs []string `json:"envs"`
	// CronFile is the option, with ~ and $NAME expanded.
	CronFile   string `json:"cron_file,omitempty"`
	BackupFile string `json:"backup_file,omitempty"`
	// State is [Absent] if the task removed CronFile, and otherwise empty.
	State State `json:"state,omitempty"`
	// RC, Stdout and Stderr are those of the crontab program, if it rejected the new text.
	RC     int    `json:"rc,omitempty"`
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// Info implements [action.ActionPlugin].
func (Cron) Info() action.Info { return action.Info{Name: "cron", Check: true} }

// Returns implements [action.Typed].
func (Cron) Returns() CronResult { return CronResult{} }

// Run implements [action.ActionPlugin].
func (c Cron) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	out, err := c.options().Converge(ctx, req)
	if report, ok := out.Data.(cron.Report); ok {
		res := CronResult{Jobs: report.Jobs, Envs: report.Envs, CronFile: report.File, BackupFile: report.BackupFile}
		out.Data = res
		if report.Removed {
			res.State = Absent
			out.Data = dataWithout(res, "jobs envs")
		}
	}
	return out, err
}

func (c Cron) options() cron.Entry {
	return cron.Entry{
		Name:  c.Name,
		State: option.State(c.State),
		Job:   given(c.record, "job", c.Job),
		Times: [5]*string{
			given(c.record, "minute", c.Minute),
			given(c.record, "hour", c.Hour),
			given(c.record, "day", c.Day),
			given(c.record, "month", c.Month),
			given(c.record, "weekday", c.Weekday),
		},
		SpecialTime:  c.SpecialTime,
		Disabled:     c.Disabled,
		Env:          c.Env,
		InsertAfter:  c.InsertAfter,
		InsertBefore: c.InsertBefore,
		User:         c.User,
		File:         c.CronFile,
		Backup:       c.Backup,
	}
}
