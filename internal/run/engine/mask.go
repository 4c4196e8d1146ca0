package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// masker masks the known secrets in events. The names of hosts and actions are left
// alone: handlers go by them, and they are often the password of a test machine.
type masker struct{ *secret.Set }

// event returns a snapshot with its secrets masked. It changes only what snapshot has copied.
func (m masker) event(e result.Event) result.Event {
	if m.Empty() {
		return e
	}
	switch e := e.(type) {
	case *result.PlayStart:
		return edited(e, func(e *result.PlayStart) { m.texts(&e.Name, &e.Pattern) })
	case *result.TaskStart:
		return edited(e, func(e *result.TaskStart) { m.origin(&e.Origin) })
	case *result.Output:
		return edited(e, func(e *result.Output) {
			m.origin(&e.Origin)
			e.Data = []byte(m.Text(string(e.Data)))
		})
	case *result.FileDiff:
		return edited(e, func(e *result.FileDiff) {
			m.origin(&e.Origin, &e.BeforeName, &e.AfterName, &e.Before, &e.After, &e.Note)
		})
	case *result.AsyncPoll:
		return edited(e, func(e *result.AsyncPoll) { m.origin(&e.Origin) })
	case *result.AsyncDone:
		return edited(e, func(e *result.AsyncDone) { m.origin(&e.Origin) })
	case *result.Notified:
		return edited(e, func(e *result.Notified) { m.origin(&e.Origin, &e.Handler) })
	case *result.HostDone:
		return edited(e, func(e *result.HostDone) { m.texts(&e.Play) })
	case *result.Included:
		m.origin(&e.Origin, &e.Name, &e.Label)
	case *result.Warning:
		m.origin(&e.Origin, &e.Msg)
	case *result.TaskResult:
		m.origin(&e.Origin, &e.Msg)
		m.data(e.Data)
		m.prediction(e.Prediction)
	case *result.Retry:
		m.origin(&e.Origin, &e.Msg)
		m.data(e.Data)
		m.prediction(e.Prediction)
	case *result.ItemResult:
		m.origin(&e.Origin, &e.Msg, &e.Label)
		m.data(e.Data)
		m.prediction(e.Prediction)
	case *result.Recap:
		// The run makes this one for the event alone.
		for _, stats := range e.Stats {
			m.Plain(stats)
		}
	}
	return e
}

// edited returns a copy of e after edit.
func edited[E any](e *E, edit func(*E)) *E {
	own := *e
	edit(&own)
	return &own
}

func (m masker) origin(o *result.Origin, more ...*string) {
	m.texts(&o.Task.Name, &o.Task.Play)
	m.texts(more...)
}

func (m masker) texts(texts ...*string) {
	for _, text := range texts {
		*text = m.Text(*text)
	}
}

// prediction masks p, which it changes.
func (m masker) prediction(p *result.Prediction) {
	if p == nil {
		return
	}
	m.texts(&p.Question, &p.Become, &p.Login)
	m.list(p.Notifies)
	m.list(p.DependsOn)
	for name, text := range p.Settings {
		p.Settings[name] = m.Text(text)
	}
	for i := range p.Commands {
		cmd := &p.Commands[i]
		m.texts(&cmd.Line, &cmd.Interpreter, &cmd.Dir)
		m.list(cmd.Args)
	}
}

func (m masker) list(texts []string) {
	for i, text := range texts {
		texts[i] = m.Text(text)
	}
}

// data masks a result's data, which it changes.
func (m masker) data(data map[string]any) {
	m.cutStream(data, "stdout")
	m.cutStream(data, "stderr")
	items, _ := data["results"].([]any)
	for _, item := range items {
		if item, ok := item.(map[string]any); ok {
			m.cutStream(item, "stdout")
			m.cutStream(item, "stderr")
		}
	}
	for _, key := range slices.Collect(maps.Keys(data)) {
		member := m.Plain(data[key])
		masked := m.Member(key)
		if masked != key {
			delete(data, key)
		}
		data[masked] = member
	}
}

// cutStream masks what is left of a secret where a stream was cut.
func (m masker) cutStream(data map[string]any, stream string) {
	text, ok := data[stream].(string)
	if !ok || data[stream+"_truncated"] != true {
		return
	}
	const longLine = 64 << 10 // A shorter end of an excerpt starts where a line does.
	// The gap's last line end is trimmed if nothing follows it.
	gap := strings.TrimSuffix(printed.Gap, "\n")
	start, end, excerpt := strings.Cut(text, gap)
	if !excerpt {
		text = m.Cut(text)
	} else {
		// An excerpt is cut between lines, if it has any.
		if !strings.Contains(start, "\n") {
			start = m.Cut(start)
		}
		if last := strings.TrimPrefix(end, "\n"); len(last) > longLine && !strings.Contains(last, "\n") {
			end = "\n" + m.Resumed(last)
		}
		text = start + gap + end
	}
	data[stream] = text
	if data[stream+"_lines"] != nil {
		data[stream+"_lines"] = value.Lines(text)
	}
}
