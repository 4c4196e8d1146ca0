// Package helper runs a project's Python plugins on the controller, on the user's own ansible-core.
//
// A run has one helper process for a [Project], from the first call of a [Plugin] until it ends.
// The helper imports Ansible, and forks the workers that run the plugins, one call at a
// time each. So a slow plugin keeps no other call waiting, and a crash fails one task. During a
// call the worker asks for what only drover has: variables, templates, vaults and the host.
//
// No goroutine runs between calls, which would keep a fake clock from advancing.
package helper

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/value"
)

// Project is what the plugins of one load have in common. Nothing in it may change once it is used.
type Project struct {
	// Installed finds ansible-core. Its Tree has the project's files.
	Installed *catalog.Library
	// ConfigFile is the ansible.cfg from which plugins take their options, or empty.
	ConfigFile string
	// Collections and Configured are the full paths of the folders that the settings name.
	Collections []string
	Configured  map[Kind][]string
	// Timeout is how long a plugin may go without a word. Zero means a default for its kind, and less means for ever.
	Timeout time.Duration
	// YAML parses what plugins load, and has the keys of vaults.
	YAML *yaml.Loader

	names sync.Map // a file of filters or tests, by Plugin, to the []string that it has
}

// helper is a run's helper process and its workers.
type helper struct {
	project *Project
	// forking is full while a call has the parent process, which guards parent and dir.
	forking chan struct{}
	parent  *process
	dir     string
	// mirror is where the project's mounted files are copied, since Python cannot read them. It may be empty.
	mirror string

	shared *pool // the workers that any task may use

	unlisted sync.Map // as Project.names, to the error of a file that could not be imported

	mu      sync.Mutex
	workers map[*process]bool
	ended   []any // the ids of the workers that have been closed since the last fork
}

func (p *Project) newHelper() *helper {
	h := &helper{project: p, forking: make(chan struct{}, 1), workers: map[*process]bool{}}
	h.shared = h.newPool()
	return h
}

// fork returns a new worker for a plugin.
func (h *helper) fork(ctx context.Context, plugin Plugin, limit time.Duration) (*process, error) {
	select {
	case h.forking <- struct{}{}:
		defer func() { <-h.forking }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if h.parent == nil {
		if err := h.start(); err != nil {
			return nil, err
		}
	}
	worker, theirs, err := newProcess()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	h.mu.Lock()
	request := h.parent.request(plugin, value.NewDict("ended", h.ended))
	h.ended = nil
	h.mu.Unlock()

	c := &conversation{helper: h, process: h.parent, limit: limit}
	c.process.sendFile(theirs)
	pid, err := c.converse(ctx, request)
	if err != nil {
		worker.close()
		h.stopParent()
		return nil, fmt.Errorf("starting Python: %w", err)
	}
	worker.pid, _ = pid.(int)
	worker.log = filepath.Join(h.dir, strconv.Itoa(worker.pid)+".log")
	h.mu.Lock()
	defer h.mu.Unlock()
	h.workers[worker] = true
	return worker, nil
}

func (h *helper) start() error {
	installed := h.project.Installed
	core, err := installed.Core()
	if err != nil {
		return err
	}
	if err := h.makeFolder(); err != nil {
		return fmt.Errorf("preparing for Python: %w", err)
	}
	log, err := os.Create(filepath.Join(h.dir, "helper.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	parent, theirs, err := newProcess()
	if err != nil {
		return err
	}
	defer theirs.Close()
	parent.log = log.Name()
	// -B keeps Python from writing its caches into the project.
	parent.cmd = exec.Command(installed.Python(), "-B", filepath.Join(h.dir, "drover_helper.py"), h.dir, path.Dir(core.Dir)) //nolint:noctx // Close ends it.
	parent.cmd.Env = append(os.Environ(), h.environment()...)
	parent.cmd.Stdout = log
	parent.cmd.Stderr = log
	parent.cmd.ExtraFiles = []*os.File{theirs}
	// Ctrl-C is for drover, whose cleanup may still need plugins.
	parent.cmd.SysProcAttr = ownSession()
	if err := shell.Start(parent.cmd); err != nil {
		parent.close()
		return fmt.Errorf("starting ansible-core's Python: %w", err)
	}
	parent.pid = parent.cmd.Process.Pid
	h.parent = parent
	return nil
}

// retire closes a worker, which then exits.
func (h *helper) retire(worker *process) {
	worker.close()
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.workers, worker)
	h.ended = append(h.ended, worker.pid)
}

// stopParent waits for a parent process that has been killed, or whose socket is closed.
func (h *helper) stopParent() {
	h.parent.close()
	_ = h.parent.cmd.Wait() // Its reply, or its log, has said how it went.
	h.parent = nil
}

// Close ends the helper and its workers, and removes its folder.
func (h *helper) Close() {
	h.forking <- struct{}{}
	defer func() { <-h.forking }()
	h.mu.Lock()
	for worker := range h.workers {
		worker.close()
	}
	h.mu.Unlock()
	if h.parent != nil {
		h.parent.hangUp()
		h.stopParent()
	}
	if h.dir != "" {
		_ = os.RemoveAll(h.dir) // The helper has, unless it was killed.
		h.dir = ""
	}
}
