package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// Status is a job as its file shows it. A job that cannot be read is finished and failed.
type Status struct {
	result.Outcome
	Finished bool
	// Missing reports that there is no job file.
	Missing bool
	// Err, if not nil, is why a finished job has no result that a task may judge.
	Err error
}

const (
	readRetries = 4
	readPause   = 200 * time.Millisecond
)

// Status reads the job file, with a few retries if it is missing or empty. It
// returns an error only if the target could not be asked, or ctx ended.
func (j *Job) Status(ctx context.Context) (Status, error) {
	for try := 1; ; try++ {
		file, err := j.call(ctx, Host.ReadJob)
		if shell.NoAnswer(err) || ctx.Err() != nil {
			return Status{}, errors.Join(err, ctx.Err())
		}
		if err == nil && len(bytes.TrimSpace(file.Content)) == 0 {
			err = fmt.Errorf("the job file %s is empty", file.Path)
		}
		if err == nil {
			return j.describe(file.Path, interpret(file)), nil
		}
		if try > readRetries {
			return j.Failure(file.Path, err), nil
		}
		select {
		case <-time.After(time.Duration(try) * readPause):
		case <-ctx.Done():
			return Status{}, ctx.Err()
		}
	}
}

// Failure is the status of a job whose file could not be used.
func (j *Job) Failure(path string, err error) Status {
	st := failed(err.Error())
	st.Missing = errors.Is(err, ErrMissing)
	if st.Missing {
		st.Msg += ": " + path
	}
	return j.describe(path, st)
}

// Erased is the status of a job whose file was just removed.
func (j *Job) Erased(path string) Status {
	return j.describe(path, Status{Finished: true, Outcome: result.Outcome{Data: value.NewDict("erased", path)}})
}

func failed(msg string) Status {
	return Status{Finished: true, Outcome: result.Outcome{Failed: true, Msg: msg}}
}

// describe adds the keys that every status carries.
func (j *Job) describe(path string, st Status) Status {
	data := value.NewDict("stdout", "", "stderr", "")
	if own, ok := value.Of(st.Data).(*value.Dict); ok {
		data.Update(own)
	}
	data.Update(value.NewDict("ansible_job_id", j.ID, "results_file", path, "started", true, "finished", st.Finished))
	st.Data = data
	return st
}
