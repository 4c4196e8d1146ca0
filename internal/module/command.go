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
	Stdout, Stderr []byte
	Start, End     time.Time
	KeepNewlines   bool
	// MaxOutput is how much of each stream is kept. Anything more is reported as cut off.
	MaxOutput int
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

func (c Command) addStream(out *result.Outcome, name string, content []byte) {
	data := out.Data.(*value.Dict)
	if c.MaxOutput > 0 && len(content) > c.MaxOutput {
		content = content[:c.MaxOutput]
		data.Set(name+"_truncated", true)
		out.Warnings = append(out.Warnings, fmt.Sprintf("%s was cut off after %d bytes", name, c.MaxOutput))
	}
	text := string(content)
	if !c.KeepNewlines {
		text = strings.TrimRight(text, "\r\n")
	}
	data.Set(name, text)
}

func delta(d time.Duration) string {
	return fmt.Sprintf("%d:%02d:%02d.%06d", int(d.Hours()), int(d.Minutes())%60, int(d.Seconds())%60, d.Microseconds()%1e6)
}

// Capture is a writer that keeps the first Max+1 bytes, one more than a result
// holds, so that the excess shows.
type Capture struct {
	Max  int
	kept []byte
}

func (c *Capture) Write(p []byte) (int, error) {
	c.kept = append(c.kept, p[:min(len(p), max(c.Max+1-len(c.kept), 0))]...)
	return len(p), nil
}

// Bytes returns what was kept.
func (c *Capture) Bytes() []byte { return c.kept }
