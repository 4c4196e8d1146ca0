package remote

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/python/printed"
)

// maxOutput is the most that [Run] keeps of each of a command's streams.
const maxOutput = 256 << 20

// Output is how a command ended and what it wrote.
type Output struct {
	Code           int
	Stdout, Stderr []byte
}

// Err returns nil if the command succeeded, and otherwise an error that quotes
// the start of its standard error.
func (o Output) Err() error {
	if o.Code == 0 {
		return nil
	}
	if text := o.complaint(); text != "" {
		return fmt.Errorf("%s (exit status %d)", text, o.Code)
	}
	return fmt.Errorf("exit status %d", o.Code)
}

func (o Output) complaint() string {
	text := strings.TrimSpace(string(o.Stderr[:min(len(o.Stderr), 1024)]))
	return shell.Printable(strings.ReplaceAll(text, "\n", "; "))
}

// Run runs cmd and captures its output, which also goes to cmd's own writers.
// A non-zero exit is not an error, but output beyond 256 MiB on a stream is.
func Run(ctx context.Context, c connection.Connection, cmd connection.Cmd) (Output, error) {
	stdout := &printed.Capture{Max: maxOutput}
	stderr := &printed.Capture{Max: maxOutput}
	cmd.Stdout = both(stdout, cmd.Stdout)
	cmd.Stderr = both(stderr, cmd.Stderr)
	exit, err := c.Exec(ctx, &cmd)
	out := Output{Code: exit.Code, Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}
	if err == nil && max(len(out.Stdout), len(out.Stderr)) > maxOutput {
		err = fmt.Errorf("the target's answer is longer than %d MiB", maxOutput>>20)
	}
	return out, err
}

func both(w, optional io.Writer) io.Writer {
	if optional == nil {
		return w
	}
	return io.MultiWriter(w, optional)
}
