package printed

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
	// StdoutCut and StderrCut report that a [Capture] of the stream was exceeded.
	StdoutCut, StderrCut bool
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
	c.addStream(&out, "stdout", c.Stdout, c.StdoutCut)
	c.addStream(&out, "stderr", c.Stderr, c.StderrCut)
	return out
}

func (c Command) addStream(out *result.Outcome, name, text string, cut bool) {
	data := out.Data.(*value.Dict)
	long := c.Limit.Max > 0 && len(text) > c.Limit.Max
	if cut || long {
		data.Set(name+"_truncated", true)
	}
	switch {
	case long && c.Limit.Excess == Flag:
		text = excerpt(text, "")
	case long:
		text = text[:c.Limit.Max]
		out.Warnings = append(out.Warnings, fmt.Sprintf("%s was cut off after %d bytes", name, c.Limit.Max))
	}
	if !c.KeepNewlines {
		text = strings.TrimRight(text, "\r\n")
	}
	data.Set(name, text)
}

func delta(d time.Duration) string {
	return fmt.Sprintf("%d:%02d:%02d.%06d", int(d.Hours()), int(d.Minutes())%60, int(d.Seconds())%60, d.Microseconds()%1e6)
}
