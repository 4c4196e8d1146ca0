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
	"github.com/drover/drover/internal/run/job"
)

// runningJob is an async job on a Host.
type runningJob struct {
	kill context.CancelFunc
	done chan struct{}
}

func jobPath(dir, id string) string {
	if !path.IsAbs(dir) {
		dir = path.Join(memfs.Home, strings.TrimPrefix(dir, "~"))
	}
	return path.Join(dir, id)
}

func (c *fakeConn) StartJob(ctx context.Context, dir, id string, spec job.Spec) (job.File, error) {
	h := c.host
	file := job.File{Path: jobPath(dir, id), Content: spec.Running(id)}
	if err := c.live(ctx); err != nil {
		return file, err
	}
	if err := h.files.WriteFile(file.Path, file.Content, 0o600); err != nil {
		return file, err
	}
	life, kill := context.WithTimeout(h.life, spec.Limit+job.Grace)
	running := &runningJob{kill: kill, done: make(chan struct{})}
	h.mu.Lock()
	h.running[file.Path] = running
	h.mu.Unlock()
	h.jobs.Go(func() {
		defer close(running.done)
		defer kill()
		ending := c.runJob(life, spec)
		if h.files.Lstat(file.Path).Exists {
			h.WriteFile(file.Path, string(spec.Finished(id, ending)), 0o600)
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
	file := job.File{Path: jobPath(dir, id)}
	content, err := c.host.files.ReadFile(file.Path)
	file.Content = content
	if errors.Is(err, fs.ErrNotExist) {
		err = job.ErrMissing
	}
	return file, cmp.Or(c.live(ctx), err)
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
	return file, remote.Apply(ctx, c, remote.Change{Op: remote.Remove, Path: file.Path})
}
