package module

import (
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// Command is a finished command, to be reported as Ansible's command module does.
type Command struct {
	RC             int
	Stdout, Stderr string
	Start, End     time.Time
	KeepNewlines   bool
	// Limit is how much of each stream is kept. Anything more is reported as cut off,
	// so the caller must have refused it if it had to be whole.
	Limit Limit
	// EndsKept reports that streams past the limit still end as they really did.
	EndsKept bool
}

// TimeLayout is how modules print a time.
const TimeLayout = "2006-01-02 15:04:05.000000"

// Outcome returns the command's result. Its Data is a *value.Dict.
func (c Command) Outcome() result.Outcome {
	data := value.NewDict("rc", c.RC, "msg", "",
		"start", c.Start.Format(TimeLayout), "end", c.End.Format(TimeLayout), "delta", delta(c.End.Sub(c.Start)))
	out := result.Outcome{Changed: true, Failed: c.RC != 0, Data: data}
	if out.Failed {
		out.Msg = "non-zero return code"
	}
	c.addStream(&out, "stdout", c.Stdout)
	c.addStream(&out, "stderr", c.Stderr)
	return out
}

func (c Command) addStream(out *result.Outcome, name, text string) {
	data := out.Data.(*value.Dict)
	if limit := c.Limit.Max; limit > 0 && len(text) > limit {
		data.Set(name+"_truncated", true)
		if c.Limit.Excess == Flag {
			text = c.excerpt(text)
		} else {
			text = text[:limit]
			out.Warnings = append(out.Warnings, fmt.Sprintf("%s was cut off after %d bytes", name, limit))
		}
	}
	if !c.KeepNewlines {
		text = strings.TrimRight(text, "\r\n")
	}
	data.Set(name, text)
}

// excerpt returns the start of text and, if it is known, the end, where a command
// usually says what went wrong. It cuts between lines where there are any.
func (c Command) excerpt(text string) string {
	size := min(excerptSize, len(text)/2)
	start := text[:size]
	if i := strings.LastIndexByte(start, '\n'); i >= 0 {
		start = start[:i]
	}
	end := ""
	if c.EndsKept {
		end = text[len(text)-size:]
	}
	if _, rest, _ := strings.Cut(end, "\n"); rest != "" {
		end = rest
	}
	return start + "\n[output left out: register the task to keep it whole]\n" + end
}

func delta(d time.Duration) string {
	return fmt.Sprintf("%d:%02d:%02d.%06d", int(d.Hours()), int(d.Minutes())%60, int(d.Seconds())%60, d.Microseconds()%1e6)
}
