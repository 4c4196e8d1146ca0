package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/journal"
	"github.com/drover/drover/result"
)

// Extra is what a replay needs to know of work, beside its result.
type Extra struct {
	// Register and Fatal are the task's Register and AnyErrorsFatal, as a wrapper has left them.
	Register string `json:"register,omitempty"`
	Fatal    bool   `json:"fatal,omitempty"`
	// Rules are a loop item's.
	Rules verdict.Rules `json:"rules,omitzero"`
	// Repeats says that the judge of a retried block has started another attempt.
	Repeats bool `json:"repeats,omitempty"`
	// Notifies is as [Work.Notifies] says.
	Notifies bool `json:"notifies,omitempty"`
	// Lacks says why a step's result cannot be given to its function as a type of its own.
	Lacks string `json:"lacks,omitempty"`
	// Notices are the host's pending notifications, after a task that ran steps.
	Notices []string `json:"notices,omitempty"`
}

// stored is a result as a journal has it.
type stored struct {
	Extra
	Status     result.Status      `json:"status"`
	Changed    bool               `json:"changed,omitempty"`
	Ignored    bool               `json:"ignored,omitempty"`
	NoLog      bool               `json:"no_log,omitempty"`
	Check      bool               `json:"check,omitempty"`
	Show       bool               `json:"show,omitempty"`
	Action     string             `json:"action,omitempty"`
	Delegate   string             `json:"delegate,omitempty"`
	Via        string             `json:"via,omitempty"`
	Msg        string             `json:"msg,omitempty"`
	Data       json.RawMessage    `json:"data,omitempty"`
	Effects    []storedEffect     `json:"effects,omitempty"`
	Prediction *result.Prediction `json:"prediction,omitempty"`
	Err        *storedError       `json:"error,omitempty"`

	// Item is the value of the loop item that it is of.
	Item json.RawMessage `json:"item,omitempty"`
	// Reloads says that its action is called again, and that there is no data and no effect.
	Reloads bool `json:"reloads,omitempty"`
	// Calls says that it, or an item of it, has called a function of steps.
	Calls bool `json:"calls,omitempty"`
	// Unregistered is what a step's result type has beyond its data.
	Unregistered json.RawMessage `json:"unregistered,omitempty"`
	// Unsure says that it ended with no answer from its action, which may have done anything.
	Unsure bool `json:"unsure,omitempty"`
	// Learned is as [Work.Learned] says.
	Learned bool `json:"learned,omitempty"`
	// Blames is the step whose error its function returned.
	Blames string `json:"blames,omitempty"`
}

// storedEffect is any of the effects. Kind says which, and so which members count.
type storedEffect struct {
	Kind string `json:"kind"`
	// Name is the host, the group or the control.
	Name string `json:"name,omitempty"`
	// Names are the groups, the parents or the handlers.
	Names     []string        `json:"names,omitempty"`
	Values    json.RawMessage `json:"values,omitempty"`
	Weak      bool            `json:"weak,omitempty"`
	Dialer    bool            `json:"dialer,omitempty"`
	PerHost   bool            `json:"per_host,omitempty"`
	Aggregate bool            `json:"aggregate,omitempty"`
}

const (
	effectVars    = "vars"
	effectFacts   = "facts"
	effectHost    = "host"
	effectGroup   = "group"
	effectStats   = "stats"
	effectNotify  = "notify"
	effectControl = "control"
)

func (s *stored) succeeded() bool { return s.Status == result.OK || s.Status == result.Changed }

// wentWell reports whether nothing is left to do about it.
func (s *stored) wentWell() bool { return s.succeeded() || s.Status == result.Skipped || s.Ignored }

// A storer makes stored results.
type storer struct {
	// secrets is nil if the journal is sealed. hides says that all of the result is a secret.
	secrets *secret.Set
	hides   bool
	vaults  jinja.Vaults
}

// store returns res without its data and effects.
func (s storer) store(res *result.TaskResult) *stored {
	own := &stored{
		Status: res.Status, Changed: res.Changed, Ignored: res.Ignored, NoLog: res.Task.NoLog, Check: res.Task.Check, Show: res.Show,
		Action: res.Task.Action, Delegate: res.Delegate, Via: res.Via, Prediction: s.prediction(res.Prediction),
		Err: s.storeError(res.Err),
	}
	if !s.hides {
		own.Msg = s.secrets.Text(res.Msg)
	}
	return own
}

// prediction returns p, which may be nil, or only whether it is unknown if the rest must not be stored.
func (s storer) prediction(p *result.Prediction) *result.Prediction {
	if p == nil {
		return nil
	}
	text, _ := json.Marshal(p) // It has only text and flags.
	if s.hides || s.secrets.Text(string(text)) != string(text) {
		return &result.Prediction{Unknown: p.Unknown}
	}
	return p
}

// data packs a result's data.
func (s storer) data(data map[string]any) json.RawMessage {
	for _, stream := range [...]string{"stdout", "stderr"} {
		// What is left of a secret where a stream was cut cannot be found.
		if data[stream+"_truncated"] == true && !s.secrets.Empty() {
			data = maps.Clone(data)
			data[stream] = value.Missing{Err: journal.ErrKey}
			data[stream+"_lines"] = value.Missing{Err: journal.ErrKey}
		}
	}
	return s.members(data, verdictKeys...)
}

// verdictKeys are the members that tell no more than an event does under no_log.
var verdictKeys = []string{"changed", "failed", "skipped", "unreachable", "attempts"}

// members packs a map whose names are no secrets. Of what no_log hides it keeps only those, and the
// members in shown. So a test for a member cannot take one that is withheld for one that was never there.
func (s storer) members(members map[string]any, shown ...string) json.RawMessage {
	packed := append(make([]any, 0, 1+2*len(members)), tagDict)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var member any = []any{tagWithheld}
		v := value.Of(members[name])
		if !s.hides || slices.Contains(shown, name) && isFlagOrCount(v) {
			member = packer{s.secrets, s.vaults}.pack(v)
		}
		packed = append(packed, packer{}.pack(s.secrets.Member(name)), member)
	}
	text, _ := json.Marshal(packed) // A packed value always encodes.
	return text
}

// item packs a loop's item.
func (s storer) item(item any) json.RawMessage {
	if s.hides {
		item = value.Missing{Err: journal.ErrKey}
	}
	text, _ := json.Marshal(packer{s.secrets, s.vaults}.pack(item)) // A packed value always encodes.
	return text
}

func isFlagOrCount(v any) bool {
	switch v.(type) {
	case bool, int:
		return true
	}
	return false
}

// effects leaves out those that are the engine's own.
func (s storer) effects(effects []result.Effect) (all []storedEffect) {
	for _, effect := range effects {
		switch e := effect.(type) {
		case result.SetVars:
			all = append(all, storedEffect{Kind: effectVars, Name: e.Host, Values: s.members(e.Vars), Weak: e.Weak})
		case result.SetFacts:
			all = append(all, storedEffect{Kind: effectFacts, Name: e.Host, Values: s.members(e.Facts)})
		case result.AddHost:
			all = append(all, storedEffect{Kind: effectHost, Name: e.Name, Names: e.Groups, Values: s.members(e.Vars), Dialer: e.Dialer != nil})
		case result.JoinGroup:
			all = append(all, storedEffect{Kind: effectGroup, Name: e.Group, Names: e.Parents})
		case result.SetStats:
			all = append(all, storedEffect{Kind: effectStats, Values: s.members(e.Stats), PerHost: e.PerHost, Aggregate: e.Aggregate})
		case result.Notify:
			all = append(all, storedEffect{Kind: effectNotify, Names: e.Handlers})
		case result.Control:
			all = append(all, storedEffect{Kind: effectControl, Name: string(e)})
		}
	}
	return all
}

// Past is the result that work had in an earlier run.
type Past struct {
	*result.TaskResult
	Extra
	// Unregistered is as in [Ending].
	Unregistered map[string]any
	// Lacking is the error of a member that the data should have, or nil if it is whole.
	Lacking error
}

// restore returns s as a result of the task that origin describes.
func (s *stored) restore(origin result.Origin, vaults jinja.Vaults) (*Past, error) {
	u := &unpacker{task: origin.Task.Name, vaults: vaults}
	res := &result.TaskResult{Origin: origin, Ignored: s.Ignored, Err: s.Err.restore(s.Msg), Report: result.Report{
		Status: s.Status, Changed: s.Changed, Msg: s.Msg, Data: u.members(s.Data), Show: s.Show, Via: s.Via,
	}}
	if s.Prediction != nil {
		res.Prediction = new(*s.Prediction)
	}
	res.Delegate = s.Delegate
	res.Task.Action = s.Action
	res.Task.NoLog = res.Task.NoLog || s.NoLog
	res.Task.Check = s.Check
	res.Task.Replayed = true
	past := &Past{TaskResult: res, Extra: s.Extra, Unregistered: u.members(s.Unregistered)}
	past.Lacking = u.lacking
	for _, e := range s.Effects {
		res.Effects = append(res.Effects, u.effect(e))
	}
	return past, u.err
}

func (u *unpacker) members(text json.RawMessage) map[string]any {
	members, _ := u.unpackJSON(text).(*value.Dict)
	return value.Map(members)
}

func (u *unpacker) effect(e storedEffect) result.Effect {
	switch e.Kind {
	case effectVars:
		return result.SetVars{Host: e.Name, Vars: u.members(e.Values), Weak: e.Weak}
	case effectFacts:
		return result.SetFacts{Host: e.Name, Facts: u.members(e.Values)}
	case effectHost:
		add := result.AddHost{Name: e.Name, Groups: e.Names, Vars: u.members(e.Values)}
		if e.Dialer {
			add.Dialer = lostDialer{u.task}
		}
		return add
	case effectGroup:
		return result.JoinGroup{Group: e.Name, Parents: e.Names}
	case effectStats:
		return result.SetStats{Stats: u.members(e.Values), PerHost: e.PerHost, Aggregate: e.Aggregate}
	case effectNotify:
		return result.Notify{Handlers: e.Names}
	case effectControl:
		return result.Control(e.Name)
	}
	u.err = fmt.Errorf("the journal has the unknown effect %q in the result of the task %q", e.Kind, u.task)
	return result.Noop
}

// lostDialer stands for the Dialer that a replayed action gave to a host.
type lostDialer struct{ task string }

func (d lostDialer) Dial(context.Context) (connection.Connection, error) {
	return nil, errors.New("a journal cannot hold the Dialer that the task " + d.task +
		" gave this host in an earlier run: add the host with builtin.AddHost, as a task or a step of its own")
}
