package job

import (
	"bytes"
	"context"
	_ "embed" // for the scripts
	"fmt"
	"io"
	"math"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/python/printed"
)

var (
	//go:embed launch.sh
	launchScript string
	//go:embed supervise.sh
	superviseScript string
	//go:embed inspect.sh
	inspectScript string
)

// Exit codes of the scripts.
const (
	exitMissing = 70
	exitGone    = 71
)

// maxFileSize bounds what a host can make the controller hold.
const maxFileSize = 1 << 30

// shellHost keeps jobs on a real target, with nothing but a POSIX shell.
type shellHost struct{ conn connection.Connection }

func (h shellHost) StartJob(ctx context.Context, dir, id string, spec Spec) (File, error) {
	var stdin []byte
	if spec.Cmd.Stdin != nil {
		var err error
		stdin, err = io.ReadAll(spec.Cmd.Stdin)
		if err != nil {
			return File{}, fmt.Errorf("reading the job's input: %w", err)
		}
	}
	supervisor := spec.settings(id) + script.Whole + superviseScript
	text := fmt.Sprintf("_size=%d _supervisor=%s\n", len(stdin), quote.Word(supervisor)) + script.Whole + scratch.Functions + launchScript
	// The command's own variables are held back from the scripts, like the task's.
	cmd := &connection.Cmd{Env: script.WithTask(script.Env(), spec.Cmd.Env), Stdin: bytes.NewReader(stdin)}
	file, err := h.run(ctx, dir, id, text, cmd)
	if err != nil {
		return file, fmt.Errorf("starting the async job: %w", err)
	}
	return file, nil
}

// settings defines what supervise.sh needs to know.
func (s Spec) settings(id string) string {
	environment := script.TaskEnv
	if script.Is(s.Cmd.Env) {
		environment = script.LoginEnv // The script sets the task's variables when it is ready.
	}
	work := environment + "exec " + quote.Words(s.Cmd.Argv...)
	ended := Exited
	if len(s.Cmd.Argv) == 0 {
		work = ":"
		ended = nothing
	} else if s.Cmd.Dir != "" {
		work = "cd -- " + quote.Word(s.Cmd.Dir) + " || exit 126; " + work
	}
	return fmt.Sprintf("_opening=%s _limit=%d _keep=%d _ended=%s\n_work() { %s; }\n",
		quote.Word(s.opening(id)), int64(math.Ceil((s.Limit + Grace).Seconds())), s.MaxOutput+1, ended, work)
}

func (h shellHost) ReadJob(ctx context.Context, dir, id string) (File, error) {
	return h.run(ctx, dir, id, inspectScript+"show", &connection.Cmd{Env: script.Env()})
}

func (h shellHost) KillJob(ctx context.Context, dir, id string) (File, error) {
	return h.run(ctx, dir, id, inspectScript+"stop", &connection.Cmd{Env: script.Env()})
}

func (h shellHost) RemoveJob(ctx context.Context, dir, id string) (File, error) {
	return h.run(ctx, dir, id, inspectScript+`rm -f -- "$_file" && [ ! -e "$_file" ]`, &connection.Cmd{Env: script.Env()})
}

// run runs a script that has $_dir, $_id and $_file, and whose output is the job file.
func (h shellHost) run(ctx context.Context, dir, id, text string, cmd *connection.Cmd) (File, error) {
	stdout := &printed.Capture{Max: maxFileSize}
	stderr := &printed.Capture{Max: 4096}
	head := fmt.Sprintf(`_dir=%s _id=%s
case $_dir in /*) ;; *) _dir=$PWD/$_dir ;; esac
_file=${_dir%%/}/$_id
printf '%%s\0' "$_file"
`, quote.Expanded(dir), quote.Word(id))
	cmd.Argv = []string{"/bin/sh", "-c", head + script.Tools + text}
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	exit, err := h.conn.Exec(ctx, cmd)
	if err != nil {
		return File{}, err
	}
	path, content, framed := bytes.Cut(stdout.Bytes(), []byte{0})
	if !framed {
		// The script never got as far as printing the path.
		content = path
		path = nil
	}
	file := File{Path: string(path), Content: content, Gone: exit.Code == exitGone}
	switch exit.Code {
	case 0, exitGone:
		return file, nil
	case exitMissing:
		return file, ErrMissing
	}
	return file, fmt.Errorf("job file %s: %s (exit status %d)", path, bytes.TrimSpace(stderr.Bytes()), exit.Code)
}
