package report

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/drover/drover/result"
)

// Slog logs events: failures as errors, warnings and retries as warnings, plays,
// results and the recap as information, and the rest for debugging. Result data
// and live output are left out. The records of a replayed task have replayed=true.
type Slog struct {
	// Logger takes the records. Nil means [slog.Default].
	Logger *slog.Logger
}

// Handle implements [result.Handler].
func (s *Slog) Handle(ctx context.Context, e result.Event) error {
	at, level, attrs := describe(e)
	h := cmp.Or(s.Logger, slog.Default()).Handler()
	if attrs == nil || !h.Enabled(ctx, level) {
		return nil
	}
	r := slog.NewRecord(at, level, strings.ReplaceAll(typeName(e), "_", " "), 0)
	for i := 0; i < len(attrs); i += 2 {
		// Not every slog handler escapes what it prints.
		if text, ok := attrs[i+1].(string); !ok {
			r.Add(attrs[i], attrs[i+1])
		} else if text != "" {
			r.Add(attrs[i], line(text))
		}
	}
	return h.Handle(ctx, r)
}

// describe returns an event's time, level, and alternating keys and values.
func describe(e result.Event) (time.Time, slog.Level, []any) {
	from := func(o result.Origin, level slog.Level, attrs ...any) (time.Time, slog.Level, []any) {
		if o.Task.Replayed {
			attrs = append(attrs, "replayed", true)
		}
		return o.Time, level, append([]any{"host", o.Host, "delegate", o.Delegate, "task", o.Task.Name}, attrs...)
	}
	switch e := e.(type) {
	case *result.PlayStart:
		return e.Time, slog.LevelInfo, []any{"play", e.Name, "hosts", len(e.Hosts)}
	case *result.TaskStart:
		return from(e.Origin, slog.LevelDebug, "action", e.Task.Action)
	case *result.ItemResult:
		return from(e.Origin, min(levelOf(e.Status), slog.LevelWarn), "item", e.Label, "status", string(e.Status), "via", e.Via, "detail", e.Msg)
	case *result.Retry:
		return from(e.Origin, slog.LevelWarn, "attempt", e.Attempt, "left", e.Left, "detail", e.Msg)
	case *result.AsyncPoll:
		return from(e.Origin, slog.LevelDebug, "job", e.JobID)
	case *result.AsyncDone:
		return from(e.Origin, slog.LevelDebug, "job", e.JobID, "failed", e.Failed)
	case *result.FileDiff:
		return from(e.Origin, slog.LevelDebug, "file", cmp.Or(e.BeforeName, e.AfterName))
	case *result.Notified:
		return from(e.Origin, slog.LevelDebug, "handler", e.Handler)
	case *result.Included:
		return from(e.Origin, slog.LevelDebug, "name", e.Name, "item", e.Label)
	case *result.Warning:
		return from(e.Origin, slog.LevelWarn, "detail", e.Msg)
	case *result.TaskResult:
		level := levelOf(e.Status)
		if e.Ignored || e.Rescued {
			level = slog.LevelWarn
		}
		return from(e.Origin, level, "status", string(e.Status), "via", e.Via, "duration", e.Duration, "detail", e.Msg)
	case *result.HostDone:
		return e.Time, slog.LevelDebug, []any{"host", e.Host, "play", e.Play, "status", string(e.Status)}
	case *result.Recap:
		return e.Time, slog.LevelInfo, []any{
			"hosts", len(e.Hosts), "failed", len(e.Failed), "unreachable", len(e.Unreachable), "unfinished", len(e.Unfinished), "aborted", e.Aborted,
		}
	}
	return time.Time{}, 0, nil
}

func levelOf(status result.Status) slog.Level {
	switch status {
	case result.Failed, result.Unreachable:
		return slog.LevelError
	case result.Cancelled:
		return slog.LevelWarn
	}
	return slog.LevelInfo
}
