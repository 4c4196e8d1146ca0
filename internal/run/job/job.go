// Package job runs commands detached on a target and reads their job files.
//
// A job is one file, named by its id, that is only ever replaced by rename.
// docs/async.md describes the format.
package job

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/result"
)

// Grace is how long past its limit the target lets a job run.
const Grace = 5 * time.Second

// ErrMissing reports that there is no job file.
var ErrMissing = errors.New("Could not find job file on remote")

// Spec is what to run.
type Spec struct {
	action.Detached
	Limit     time.Duration
	MaxOutput int
	Excess    printed.Excess
}

// File is a job file as it was found.
type File struct {
	Path    string
	Content []byte
	// Gone reports that the file names a process that no longer exists.
	Gone bool
}

// A Host keeps jobs. A Connection that is one, as fake hosts are, gets no shell
// scripts. dir may start with ~. Every method but StartJob returns ErrMissing,
// with the path, if there is no such file.
type Host interface {
	// StartJob returns once the job file exists.
	StartJob(ctx context.Context, dir, id string, spec Spec) (File, error)
	ReadJob(ctx context.Context, dir, id string) (File, error)
	// KillJob returns once the job has stopped.
	KillJob(ctx context.Context, dir, id string) (File, error)
	RemoveJob(ctx context.Context, dir, id string) (File, error)
}

// Job is a handle on one job.
type Job struct {
	ID   string
	dir  string
	conn connection.Connection
}

// New returns a job with a fresh id, which has not started.
func New(conn connection.Connection, dir string) *Job {
	// Ansible's ids have this shape, which playbooks match. Its second number is a process's.
	return &Job{ID: fmt.Sprintf("j%012d.%012d", twelveDigits(), twelveDigits()), dir: dir, conn: conn}
}

func twelveDigits() *big.Int {
	n, _ := rand.Int(rand.Reader, big.NewInt(1e12)) // rand.Reader never fails.
	return n
}

// Open returns the job with the given id, which may or may not exist.
func Open(conn connection.Connection, dir, id string) (*Job, error) {
	if id == "" || id == "." || id == ".." || strings.ContainsAny(id, "/\\\x00") {
		return nil, fmt.Errorf("jid %q is not a job id: it must be a file name, with no path separator", id)
	}
	return &Job{ID: id, dir: dir, conn: conn}, nil
}

// Dir returns the folder of req's job files, and a warning if it was set the old way.
func Dir(req *action.Request) (dir, warning string, err error) {
	if dir := req.Env["ANSIBLE_ASYNC_DIR"]; dir != "" {
		return dir, "Setting the async directory with ANSIBLE_ASYNC_DIR in the task's environment is deprecated; set the variable ansible_async_dir instead.", nil
	}
	if req.Target != req.Host {
		if dir, err := action.Get[string](req.Vars, "hostvars", req.Target, "ansible_async_dir"); err == nil && dir != "" {
			return dir, "", nil
		}
	}
	if req.Vars.Has("ansible_async_dir") {
		dir, err = action.Get[string](req.Vars, "ansible_async_dir")
		if err != nil || dir != "" {
			return dir, "", err
		}
	}
	return "~/.ansible_async", "", nil
}

func (j *Job) host(ctx context.Context) (Host, error) {
	host, ok, err := connection.As[Host](ctx, j.conn)
	if !ok {
		host = shellHost{j.conn}
	}
	return host, err
}

func (j *Job) call(ctx context.Context, method func(Host, context.Context, string, string) (File, error)) (File, error) {
	host, err := j.host(ctx)
	if err != nil {
		return File{}, err
	}
	return method(host, ctx, j.dir, j.ID)
}

// Start launches the job and returns what a task that does not poll reports.
func (j *Job) Start(ctx context.Context, spec Spec) (result.Outcome, error) {
	host, err := j.host(ctx)
	if err != nil {
		return result.Outcome{}, err
	}
	file, err := host.StartJob(ctx, j.dir, j.ID, spec)
	if err != nil {
		return result.Outcome{}, err
	}
	record, err := parseObject(file.Content)
	if err != nil {
		return result.Outcome{}, fmt.Errorf("the async launch returned no valid JSON: %w", err)
	}
	if id, _ := record.Get("ansible_job_id"); id != j.ID {
		return result.Outcome{}, errors.New("the async launch returned no job id")
	}
	return j.started(file.Path), nil
}

// Started returns what Start did, for a job that has been launched, or else ErrMissing.
func (j *Job) Started(ctx context.Context) (result.Outcome, error) {
	path, err := j.Locate(ctx)
	if err != nil {
		return result.Outcome{}, err
	}
	return j.started(path), nil
}

func (j *Job) started(path string) result.Outcome {
	data := map[string]any{"ansible_job_id": j.ID, "results_file": path, "started": true, "finished": false}
	return result.Outcome{Changed: true, Data: data}
}

// Over returns the job as it is reached over another connection.
func (j *Job) Over(conn connection.Connection) *Job { return &Job{ID: j.ID, dir: j.dir, conn: conn} }

// Kill stops the job and everything that it started. A finished job is left as it is.
func (j *Job) Kill(ctx context.Context) error {
	_, err := j.call(ctx, Host.KillJob)
	return err
}

// Locate returns the path of the job file, or ErrMissing.
func (j *Job) Locate(ctx context.Context) (string, error) {
	file, err := j.call(ctx, Host.ReadJob)
	return file.Path, err
}

// Remove deletes the job file and returns its path.
func (j *Job) Remove(ctx context.Context) (string, error) {
	file, err := j.call(ctx, Host.RemoveJob)
	return file.Path, err
}
