package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// What stands in events for things that no_log hides.
const (
	censoredData  = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"
	censoredLabel = "(censored due to no_log)"
)

func warning(origin result.Origin, msg string) *result.Warning {
	origin.Time = time.Now()
	return &result.Warning{Origin: origin, Msg: msg}
}

func (r *run) warn(origin result.Origin, msg string) { r.publish(warning(origin, msg)) }

// warnAlone warns of something that concerns no host or task.
func (r *run) warnAlone(msg string) { r.warn(result.Origin{}, msg) }

func (r *run) publish(e result.Event) { r.send(e, false) }

// send is the one way into the queue. It reports false if it dropped live output.
func (r *run) send(e result.Event, noLog bool) bool {
	if len(r.Callbacks) == 0 {
		return true
	}
	masked := masker{&r.secrets}.event(snapshot(e, noLog, r.skimming))
	switch e := masked.(type) {
	case nil:
		// no_log hides all of it.
	case *result.Output:
		// A slow handler must not stall a command, so output may be dropped. The report of a drop may not.
		if len(e.Data) > 0 {
			return r.queue.Offer(e)
		}
		r.queue.Publish(e)
	default:
		r.backlog.add()
		r.queue.Publish(e)
	}
	return true
}

// snapshot returns a copy of e that shares nothing with the run, less what
// no_log hides. It returns nil if that is all of it.
func snapshot(e result.Event, noLog bool, skims result.Skimming) result.Event {
	hides := func(o *result.Origin) bool {
		o.Task.NoLog = o.Task.NoLog || noLog
		return o.Task.NoLog
	}
	switch e := e.(type) {
	case *result.TaskResult:
		own := *e
		own.Effects = nil
		own.Err = nil
		own.Report = snapshotReport(skimmed(e.Report, skims.TaskResults), hides(&own.Origin))
		return &own
	case *result.Retry:
		own := *e
		own.Report = snapshotReport(e.Report, hides(&own.Origin))
		return &own
	case *result.ItemResult:
		own := *e
		own.Report = snapshotReport(skimmed(e.Report, skims.ItemResults), hides(&own.Origin))
		own.Label = censor(e.Label, own.Task.NoLog)
		return &own
	case *result.Included:
		own := *e
		own.Label = censor(e.Label, hides(&own.Origin) && e.Label != "")
		return &own
	case *result.Warning:
		own := *e
		own.Msg = censor(e.Msg, hides(&own.Origin))
		return &own
	case *result.Output:
		if hides(&e.Origin) {
			return nil
		}
	case *result.FileDiff:
		if hides(&e.Origin) {
			return nil
		}
	}
	return e
}

func censor(text string, hidden bool) string {
	if hidden {
		return censoredLabel
	}
	return text
}

// snapshotReport copies a report. A hidden one keeps only what is listed here.
func snapshotReport(r result.Report, hidden bool) result.Report {
	if !hidden {
		data := make(map[string]any, len(r.Data))
		for k, v := range r.Data {
			data[k] = value.Plain(value.Of(v))
		}
		r.Data = data
		r.Prediction = snapshotPrediction(r.Prediction, false)
		return r
	}
	data := map[string]any{"censored": censoredData, "changed": r.Changed}
	if attempts, ok := r.Data["attempts"].(int); ok {
		data["attempts"] = attempts
	}
	return result.Report{Status: r.Status, Changed: r.Changed, Via: r.Via, Data: data, Prediction: snapshotPrediction(r.Prediction, true)}
}

// snapshotPrediction copies a prediction, which may be nil. A hidden one keeps only what is listed here.
func snapshotPrediction(p *result.Prediction, hidden bool) *result.Prediction {
	if p == nil {
		return nil
	}
	if hidden {
		return &result.Prediction{
			Unknown: p.Unknown, Question: censor("", p.Question != ""), Regroups: p.Regroups,
			Notifies: slices.Clone(p.Notifies), DependsOn: slices.Clone(p.DependsOn),
		}
	}
	own := *p
	own.Settings = maps.Clone(p.Settings)
	own.Notifies = slices.Clone(p.Notifies)
	own.DependsOn = slices.Clone(p.DependsOn)
	own.Commands = slices.Clone(p.Commands)
	for i := range own.Commands {
		own.Commands[i].Args = slices.Clone(own.Commands[i].Args)
	}
	return &own
}
