package drovertest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/drovertest/internal/memfs"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/job"
)

// runningJob is an async job on a Host.
type runningJob struct {
	kill context.CancelFunc
	done chan struct{}
}

// jobFile returns the files as the job's user has them, and the path of the job's among them.
func (c *fakeConn) jobFile(ctx context.Context, dir, id string) (memfs.View, job.File, error) {
	files, err := c.unloggedFiles()
	if !path.IsAbs(dir) {
		dir = path.Join(files.Home, strings.TrimPrefix(dir, "~"))
	}
	return files, job.File{Path: path.Join(dir, id)}, cmp.Or(c.live(ctx), err)
}

func (c *fakeConn) StartJob(ctx context.Context, dir, id string, spec job.Spec) (job.File, error) {
	h := c.host
	files, file, err := c.jobFile(ctx, dir, id)
	if err != nil {
		return file, err
	}
	file.Content = spec.Running(id)
	private := remote.Attrs{Mode: "0600"}
	if err := files.WriteFile(file.Path, string(file.Content), private); err != nil {
		return file, err
	}
	life, kill := context.WithTimeout(ability.WithCaller(h.life, ability.CallerOf(ctx)), spec.Limit+job.Grace)
	running := &runningJob{kill: kill, done: make(chan struct{})}
	h.mu.Lock()
	h.running[file.Path] = running
	h.mu.Unlock()
	h.jobs.Go(func() {
		defer close(running.done)
		defer kill()
		ending := c.runJob(life, spec)
		if files.Lstat(file.Path).Exists {
			h.report(files.WriteFile(file.Path, string(spec.Finished(id, ending)), private))
		}
	})
	return file, nil
}

func (c *fakeConn) runJob(ctx context.Context, spec job.Spec) job.Ending {
	e := job.Ending{Ended: job.Exited, Start: time.Now().Unix()}
	var stdout, stderr bytes.Buffer
	if cmd := spec.Cmd; len(cmd.Argv) > 0 {
		cmd.Stdout = &stdout
		cmd.Stderr = &stderr
		var err error
		switch e.RC, err = c.run(ctx, &cmd); {
		case errors.Is(err, context.DeadlineExceeded):
			e.Ended = job.TimedOut
			e.RC = 137
		case err != nil:
			e.Ended = job.Killed
			e.RC = 137
		}
	}
	e.End = time.Now().Unix()
	e.Stdout = hex.EncodeToString(stdout.Bytes())
	e.Stderr = hex.EncodeToString(stderr.Bytes())
	return e
}

func (c *fakeConn) ReadJob(ctx context.Context, dir, id string) (job.File, error) {
	files, file, err := c.jobFile(ctx, dir, id)
	if err != nil {
		return file, err
	}
	content, err := files.ReadFile(file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, job.ErrMissing
	}
	file.Content = []byte(content)
	return file, err
}

func (c *fakeConn) KillJob(ctx context.Context, dir, id string) (job.File, error) {
	file, err := c.ReadJob(ctx, dir, id)
	c.host.mu.Lock()
	running := c.host.running[file.Path]
	c.host.mu.Unlock()
	if err == nil && running != nil {
		running.kill()
		<-running.done
	}
	return file, err
}

func (c *fakeConn) RemoveJob(ctx context.Context, dir, id string) (job.File, error) {
	file, err := c.ReadJob(ctx, dir, id)
	if err != nil {
		return file, err
	}
	return file, c.host.files.AsRoot().Remove(file.Path)
}
