package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/wait"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Drained is the state of a port, on Linux, that has no connections left.
const Drained State = "drained"

// WaitFor waits for a port or a path, as the target sees it, or else for the whole
// of Timeout. It is skipped in check mode. Its result is a [WaitResult].
type WaitFor struct {
	// Host is 127.0.0.1 by default.
	Host string
	Port int
	Path string
	// State is [Started], the default, or [Present]; [Stopped] or [Absent]; or [Drained].
	State State `arg:"state,choices=started|present|stopped|absent|drained"`
	// SearchRegex must be found in the file, or in what the port sends. ^ and $ match at each line.
	SearchRegex string
	// Timeout includes Delay. The default is 5 minutes; a negative one allows a single look.
	Timeout, Delay time.Duration
	// Sleep is the pause between looks. The default is a second.
	Sleep time.Duration
	// ConnectTimeout is 5 seconds by default.
	ConnectTimeout time.Duration
	// ActiveConnectionStates are the TCP states that count in draining, such as "ESTABLISHED".
	ActiveConnectionStates []string
	// ExcludeHosts are the addresses of peers that do not count.
	ExcludeHosts []string
	// Msg replaces the message of a timeout.
	Msg string

	record
}

// WaitResult is what [WaitFor] registers. For a path that exists, it has a [FileStatus] too.
type WaitResult struct {
	// Elapsed is in seconds.
	Elapsed     int     `json:"elapsed"`
	State       State   `json:"state"`
	Port        *int    `json:"port"`
	Path        *string `json:"path"`
	SearchRegex *string `json:"search_regex"`
	// MatchGroups and MatchGroupdict hold the groups of SearchRegex. One that took no part is nil.
	MatchGroups    []*string          `json:"match_groups"`
	MatchGroupdict map[string]*string `json:"match_groupdict"`
}

// Info implements [action.ActionPlugin].
func (WaitFor) Info() action.Info { return action.Info{Name: "wait_for"} }

// Run implements [action.ActionPlugin].
func (w WaitFor) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if req.Check {
		return notInCheckMode(w), nil
	}
	start := time.Now()
	w.Host = cmp.Or(w.Host, "127.0.0.1")
	w.State = cmp.Or(w.State, Started)
	if w.Timeout == 0 && !decode.Recorded(w.record, "timeout") {
		w.Timeout = 5 * time.Minute
	}
	job := waitJob{WaitFor: w, req: req, deadline: start.Add(w.Timeout)}
	if err := job.prepare(); err != nil {
		return result.Outcome{}, err
	}
	if err := job.wait(ctx); err != nil {
		return result.Outcome{Data: map[string]any{"elapsed": wait.SecondsSince(start)}}, err
	}
	return result.Outcome{Data: job.result(wait.SecondsSince(start))}, nil
}

type waitJob struct {
	WaitFor
	req      *action.Request
	deadline time.Time
	re       *pyre.Regexp
	match    *pyre.Match
	file     remote.File
	// byTool reports that the target has refused to forward.
	byTool bool
}

func (j *waitJob) wantsGone() bool { return j.State == Absent || j.State == Stopped }

func (j *waitJob) address() string { return net.JoinHostPort(j.Host, strconv.Itoa(j.Port)) }

func (j *waitJob) prepare() (err error) {
	switch {
	case j.Port != 0 && j.Path != "":
		return errors.New("port and path parameter can not both be passed to wait_for")
	case j.Port < 0 || j.Port > 65535:
		return fmt.Errorf("%d is not a port", j.Port)
	case j.Path != "" && j.State == Stopped, j.Port == 0 && j.State == Drained:
		return fmt.Errorf("state=%s should only be used for checking a port in the wait_for module", j.State)
	case len(j.ExcludeHosts) > 0 && j.State != Drained:
		return errors.New("exclude_hosts should only be with state=drained")
	case j.SearchRegex != "":
		j.re, err = option.Compile("search_regex", j.SearchRegex, pyre.Multiline)
	}
	return err
}

func (j *waitJob) wait(ctx context.Context) error {
	if err := wait.Sleep(ctx, j.Delay); err != nil {
		return err
	}
	look := j.lookAtPort
	switch {
	case j.Path != "":
		look = j.lookAtPath
	case j.Port == 0:
		return wait.Sleep(ctx, j.Timeout)
	case j.State == Drained:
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

func (j *waitJob) timeoutText() string {
	const lead = "Timeout when waiting for "
	subject := cmp.Or(j.Path, j.Host+":"+strconv.Itoa(j.Port))
	switch {
	case j.State == Drained:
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

func (j *waitJob) lookAtPath(ctx context.Context) (done bool, err error) {
	q := remote.Query{Path: j.Path, Expand: true, Follow: true}
	if j.re != nil && !j.wantsGone() {
		q.Read = MaxFileSize + 1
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

func (j *waitJob) result(elapsed int) *value.Dict {
	res := WaitResult{Elapsed: elapsed, State: j.State, MatchGroups: []*string{}, MatchGroupdict: map[string]*string{}}
	if j.Port != 0 {
		res.Port = &j.Port
	}
	if j.Path != "" {
		res.Path = &j.file.Path
	}
	if j.re != nil {
		res.SearchRegex = &j.SearchRegex
	}
	if j.match != nil {
		res.addGroups(j.re, j.match)
	}
	data := value.Of(res).(*value.Dict)
	if j.file.Exists {
		data.Update(value.Of(statusOf(&j.file)).(*value.Dict))
	}
	return data
}

func (r *WaitResult) addGroups(re *pyre.Regexp, m *pyre.Match) {
	r.MatchGroups = make([]*string, re.Groups())
	for i := range r.MatchGroups {
		if text, ok := m.Group(i + 1); ok {
			r.MatchGroups[i] = &text
		}
	}
	for _, rest := range strings.Split(re.String(), "(?P<")[1:] {
		if name, _, _ := strings.Cut(rest, ">"); re.GroupIndex(name) > 0 {
			r.MatchGroupdict[name] = r.MatchGroups[re.GroupIndex(name)-1]
		}
	}
}
