package builtin

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/watch"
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
	result.Verdict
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

// Returns implements [action.Typed].
func (WaitFor) Returns() WaitResult { return WaitResult{} }

// Run implements [action.ActionPlugin].
func (w WaitFor) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if req.Check {
		return notInCheckMode(w), nil
	}
	w.Host = cmp.Or(w.Host, "127.0.0.1")
	w.State = cmp.Or(w.State, Started)
	if w.Timeout == 0 && !decode.Recorded(w.record, "timeout") {
		w.Timeout = 5 * time.Minute
	}
	seen, err := watch.Run(ctx, req, w.options())
	switch {
	case seen == nil:
		return result.Outcome{}, err
	case err != nil:
		return result.Outcome{Data: map[string]any{"elapsed": seen.Elapsed}}, err
	}
	return result.Outcome{Data: w.resultOf(seen)}, nil
}

func (w WaitFor) options() watch.Options {
	return watch.Options{
		Host:                   w.Host,
		Port:                   w.Port,
		Path:                   w.Path,
		State:                  option.State(w.State),
		SearchRegex:            w.SearchRegex,
		Timeout:                w.Timeout,
		Delay:                  w.Delay,
		Sleep:                  w.Sleep,
		ConnectTimeout:         w.ConnectTimeout,
		ActiveConnectionStates: w.ActiveConnectionStates,
		ExcludeHosts:           w.ExcludeHosts,
		Msg:                    w.Msg,
	}
}

func (w WaitFor) resultOf(seen *watch.Seen) *value.Dict {
	res := WaitResult{Elapsed: seen.Elapsed, State: w.State, MatchGroups: []*string{}, MatchGroupdict: map[string]*string{}}
	if w.Port != 0 {
		res.Port = &w.Port
	}
	if w.Path != "" {
		res.Path = &seen.File.Path
	}
	if seen.Regexp != nil {
		res.SearchRegex = &w.SearchRegex
	}
	if seen.Match != nil {
		res.addGroups(seen.Regexp, seen.Match)
	}
	data := value.Of(res).(*value.Dict)
	if seen.File.Exists {
		data.Update(value.Of(statusOf(&seen.File)).(*value.Dict))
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
