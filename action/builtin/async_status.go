package builtin

import (
	"cmp"
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/run/job"
	"github.com/drover/drover/result"
)

// AsyncStatus reports on a job that an async task started, as the same user and
// with the same ansible_async_dir. Once the job is finished, its result is this task's.
type AsyncStatus struct {
	JobID string  `arg:"jid,required"`
	Mode  JobMode `arg:"mode,choices=status|cleanup|kill"`
}

// JobMode is what [AsyncStatus] does with a job.
type JobMode string

// The modes.
const (
	JobStatus  JobMode = "status"  // report on the job; the default
	JobCleanup JobMode = "cleanup" // remove its file
	JobKill    JobMode = "kill"    // stop it and all that it started
)

// JobResult is what an async task and [AsyncStatus] register, beside the job's own result.
type JobResult struct {
	result.Verdict
	JobID       string `json:"ansible_job_id" arg:"ansible_job_id,required"`
	ResultsFile string `json:"results_file"`
	Started     bool   `json:"started"`
	Finished    bool   `json:"finished"`
	// Killed and Lost tell a job that was stopped from one whose process vanished.
	Killed bool `json:"killed,omitempty"`
	Lost   bool `json:"lost,omitempty"`
	// Erased is the file that [JobCleanup] removed.
	Erased string `json:"erased,omitempty"`
	RC     int    `json:"rc"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
}

// Info implements [action.ActionPlugin].
func (AsyncStatus) Info() action.Info { return action.Info{Name: "async_status", Check: true} }

// Returns implements [action.Typed].
func (AsyncStatus) Returns() JobResult { return JobResult{} }

// Run implements [action.ActionPlugin].
func (a AsyncStatus) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	dir, warning, err := job.Dir(req)
	if err != nil {
		return result.Outcome{}, err
	}
	j, err := job.Open(job.KeeperOf(req, a.JobID), dir, a.JobID)
	if err != nil {
		return result.Outcome{}, err
	}
	var out result.Outcome
	switch a.Mode {
	case JobCleanup:
		out, err = cleanUpJob(ctx, j, req.Check)
	case JobKill:
		out, err = killJob(ctx, j, req.Check)
	default:
		var st job.Status
		st, err = j.Status(ctx)
		out = st.Outcome
		err = cmp.Or(err, st.Err)
	}
	if warning != "" {
		out.Warnings = append(out.Warnings, warning)
	}
	return out, err
}

func cleanUpJob(ctx context.Context, j *job.Job, check bool) (result.Outcome, error) {
	remove := j.Remove
	if check {
		remove = j.Locate
	}
	path, err := remove(ctx)
	if shell.NoAnswer(err) {
		return result.Outcome{}, err
	}
	if err != nil {
		return j.Failure(path, err).Outcome, nil
	}
	return j.Erased(path).Outcome, nil
}

// killJob succeeds if the job is over, whatever the job's own verdict.
func killJob(ctx context.Context, j *job.Job, check bool) (result.Outcome, error) {
	st, err := j.Status(ctx)
	if err != nil || st.Missing {
		return st.Outcome, err
	}
	running := !st.Finished
	if running && !check {
		if err := j.Kill(ctx); err != nil {
			return st.Outcome, err
		}
		if st, err = j.Status(ctx); err != nil {
			return result.Outcome{}, err
		}
	}
	return result.Outcome{Changed: running, Msg: st.Msg, Data: st.Data}, nil
}
