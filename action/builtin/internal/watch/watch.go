// Package watch does the work of the wait_for action: it looks at a path, a port or
// a port's connections, as the target sees them, until they are as wanted.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"syscall"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/wait"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/template/pyre"
)

const actionName = "wait_for"

// Options are those of builtin.WaitFor. Host, State and Timeout have no defaults here.
type Options struct {
	Host                   string
	Port                   int
	Path                   string
	State                  option.State
	SearchRegex            string
	Timeout, Delay         time.Duration
	Sleep                  time.Duration
	ConnectTimeout         time.Duration
	ActiveConnectionStates []string
	ExcludeHosts           []string
	Msg                    string
}

// Seen is what the last look found.
type Seen struct {
	File remote.File
	// Regexp is SearchRegex, or nil. Match is where it was found, or nil.
	Regexp *pyre.Regexp
	Match  *pyre.Match
	// Elapsed is in seconds.
	Elapsed int
}

// Run waits until the state is reached. It returns no [Seen] if the options are wrong.
func Run(ctx context.Context, req *action.Request, o Options) (*Seen, error) {
	start := time.Now()
	j := watcher{Options: o, req: req, deadline: start.Add(o.Timeout)}
	if err := j.prepare(); err != nil {
		return nil, err
	}
	err := j.wait(ctx)
	return &Seen{File: j.file, Regexp: j.re, Match: j.match, Elapsed: wait.SecondsSince(start)}, err
}

type watcher struct {
	Options
	req      *action.Request
	deadline time.Time
	re       *pyre.Regexp
	match    *pyre.Match
	file     remote.File
	// byTool reports that the target has refused to forward.
	byTool bool
}

func (j *watcher) wantsGone() bool { return j.State == option.Absent || j.State == option.Stopped }

func (j *watcher) address() string { return net.JoinHostPort(j.Host, strconv.Itoa(j.Port)) }

func (j *watcher) prepare() (err error) {
	switch {
	case j.Port != 0 && j.Path != "":
		return errors.New("port and path parameter can not both be passed to wait_for")
	case j.Port < 0 || j.Port > 65535:
		return fmt.Errorf("%d is not a port", j.Port)
	case j.Path != "" && j.State == option.Stopped, j.Port == 0 && j.State == option.Drained:
		return fmt.Errorf("state=%s should only be used for checking a port in the wait_for module", j.State)
	case len(j.ExcludeHosts) > 0 && j.State != option.Drained:
		return errors.New("exclude_hosts should only be with state=drained")
	case j.SearchRegex != "":
		j.re, err = option.Compile("search_regex", j.SearchRegex, pyre.Multiline)
	}
	return err
}

func (j *watcher) wait(ctx context.Context) error {
	if err := wait.Sleep(ctx, j.Delay); err != nil {
		return err
	}
	look := j.lookAtPort
	switch {
	case j.Path != "":
		look = j.lookAtPath
	case j.Port == 0:
		return wait.Sleep(ctx, j.Timeout)
	case j.State == option.Drained:
		look = j.lookAtConnections
	}
	for {
		done, err := look(ctx)
		left := time.Until(j.deadline)
		switch {
		case done || err != nil:
			return err
		case left <= 0:
			return errors.New(cmp.Or(j.Msg, j.timeoutText()))
		}
		if err := wait.Sleep(ctx, min(cmp.Or(j.Sleep, time.Second), left)); err != nil {
			return err
		}
	}
}

func (j *watcher) timeoutText() string {
	const lead = "Timeout when waiting for "
	subject := cmp.Or(j.Path, j.Host+":"+strconv.Itoa(j.Port))
	switch {
	case j.State == option.Drained:
		return lead + subject + " to drain"
	case j.wantsGone() && j.Path != "":
		return lead + subject + " to be absent."
	case j.wantsGone():
		return lead + subject + " to stop."
	case j.re != nil:
		return lead + "search string " + j.SearchRegex + " in " + subject
	case j.Path != "":
		return lead + "file " + subject
	}
	return lead + subject
}

func (j *watcher) lookAtPath(ctx context.Context) (done bool, err error) {
	q := remote.Query{Path: j.Path, Expand: true, Follow: true}
	if j.re != nil && !j.wantsGone() {
		q.Read = fileplan.MaxWhole + 1
	}
	j.file, err = remote.Stat(ctx, j.req.Conn, q)
	switch {
	case errors.Is(err, syscall.ENOTDIR), j.file.Exists && errors.Is(err, fs.ErrPermission):
		return j.wantsGone(), nil // Either may yet change.
	case err != nil:
		return false, err
	case q.Read == 0 || !j.file.Exists:
		return j.file.Exists != j.wantsGone(), nil
	}
	if err := fileplan.CheckWhole(&j.file); err != nil {
		return false, err
	}
	j.match, err = j.re.Search(string(j.file.Content))
	return j.match != nil, err
}
