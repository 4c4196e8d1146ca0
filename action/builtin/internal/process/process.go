// Package process runs a task's own command, for command, shell, raw and script.
//
// A [Guard] says whether the command is to run, and its answer is a verdict. Usually one
// script judges, expands and runs, in one round trip, with the verdict ahead of the
// command's output. A connection that is an ability.Launcher gets the bare command.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// A Process is the user's command, as the task gave it.
type Process struct {
	Guard
	Argv []string
	// Shown is the result's cmd.
	Shown any
	// Line is the text that Argv was made from, if it was, and Interpreter the shell that was chosen for it.
	Line, Interpreter string
	Stdin             string
	// Expand replaces ~ and $NAME in Argv.
	Expand       bool
	KeepNewlines bool
}

// Run runs the command if its guard allows. In check mode it only judges.
func (p *Process) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	asWritten, err := hasLauncher(ctx, req)
	if err != nil {
		return result.Outcome{}, err
	}
	if req.Check || asWritten {
		if v, err := p.judge(ctx, req); err != nil {
			return result.Outcome{}, err
		} else if v.kind() != mayRun || req.Check {
			return p.notRun(v, req.Check), nil
		}
	}
	var (
		cmd  connection.Cmd
		gate *verdictGate
	)
	if !asWritten && (p.predicts() || p.expands()) {
		cmd = p.scripted(p.script() + "printf Y\n")
		gate = new(verdictGate)
	} else if cmd, err = p.unguarded(ctx, req); err != nil {
		return result.Outcome{}, err
	}
	ran, err := p.exec(ctx, req, cmd, gate)
	if err != nil {
		return result.Outcome{}, err
	}
	v := gate.verdict()
	if !asWritten && v.kind() == mayRun && (ran.RC == 126 || ran.RC == 127) && len(ran.Stdout) == 0 {
		if v, err = p.diagnose(ctx, req); err != nil {
			return result.Outcome{}, err
		}
	}
	if v.kind() != mayRun {
		return p.notRun(v, false), nil
	}
	out := ran.Outcome()
	out.Data.(*value.Dict).Set("cmd", value.Of(p.Shown))
	return out, nil
}

// Detach judges the guard, and returns the command for an async job.
func (p *Process) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	v, err := p.judge(ctx, req)
	if err != nil {
		return nil, err
	}
	if v.kind() != mayRun {
		out := p.notRun(v, false)
		if out.Failed {
			return nil, errors.New(out.Msg)
		}
		data := value.Map(out.Data.(*value.Dict))
		data["msg"] = out.Msg
		return &action.Detached{Data: data}, nil
	}
	asWritten, err := hasLauncher(ctx, req)
	if err != nil {
		return nil, err
	}
	var cmd connection.Cmd
	if !asWritten && p.expands() {
		cmd = p.scripted(Guard{Chdir: p.Chdir}.script())
	} else if cmd, err = p.unguarded(ctx, req); err != nil {
		return nil, err
	}
	return &action.Detached{Cmd: cmd, KeepNewlines: p.KeepNewlines, Data: map[string]any{"cmd": p.Shown}}, nil
}

// Raw runs argv with nothing around it, and reports its status and its output as it came.
func Raw(ctx context.Context, req *action.Request, argv []string) (result.Outcome, error) {
	p := Process{Argv: argv, KeepNewlines: true}
	ran, err := p.exec(ctx, req, p.plain(), nil)
	if err != nil {
		return result.Outcome{}, err
	}
	return untimed(ran), nil
}

func (p *Process) expands() bool {
	return quote.Expands(p.Chdir) || p.Expand && quote.Expands(p.Argv...)
}

func (p *Process) plain() connection.Cmd {
	cmd := connection.Cmd{Argv: p.Argv, Dir: p.Chdir}
	if p.Stdin != "" {
		cmd.Stdin = strings.NewReader(p.Stdin)
	}
	return cmd
}

// unguarded is the command for when there is nothing to expand or to judge.
func (p *Process) unguarded(ctx context.Context, req *action.Request) (connection.Cmd, error) {
	kept, err := hasKeptShells(ctx, req)
	if kept && p.Chdir == "" {
		return p.scripted(""), nil
	}
	return p.plain(), err
}

// scripted runs the command after prelude, which takes care of chdir.
func (p *Process) scripted(prelude string) connection.Cmd {
	text := prelude
	args := p.Argv
	if p.Expand && quote.Expands(p.Argv...) {
		words := make([]string, len(p.Argv))
		for i, arg := range p.Argv {
			words[i] = quote.Expanded(arg)
		}
		text += "set -- " + strings.Join(words, " ") + "\n"
		args = nil
	}
	if strings.HasPrefix(p.Argv[0], "-") { // Some shells' exec has options, and others' has no "--".
		text += script.TaskEnv + `exec env -- "$@"`
	} else {
		text += script.TaskEnv + `exec "$@"`
	}
	if p.Chdir == "" {
		text = inReadableDir(text)
	}
	cmd := probe.Cmd(text, args...)
	cmd.Stdin = p.plain().Stdin
	return cmd
}

// exec runs cmd with its output both published and captured.
func (p *Process) exec(ctx context.Context, req *action.Request, cmd connection.Cmd, gate *verdictGate) (printed.Command, error) {
	limit := printed.LimitOf(ctx, req.MaxOutput)
	stdout := limit.Capture()
	stderr := limit.Capture()
	if limit.Excess == printed.Fail {
		// The task fails whatever comes after, and the output may never end.
		var stop context.CancelFunc
		ctx, stop = context.WithCancel(ctx)
		defer stop()
		stdout.Full = stop
		stderr.Full = stop
	}
	cmd.Stdout = io.MultiWriter(stdout, req.Stdout)
	cmd.Stderr = io.MultiWriter(stderr, req.Stderr)
	if gate != nil {
		gate.next = cmd.Stdout
		cmd.Stdout = gate
	}
	start := time.Now()
	exit, err := req.Conn.Exec(ctx, &cmd)
	if limit.Excess == printed.Fail && (stdout.Exceeded() || stderr.Exceeded()) {
		stream := "stderr"
		if stdout.Exceeded() {
			stream = "stdout"
		}
		return printed.Command{}, fmt.Errorf("the command was stopped: %w", printed.TooLong(stream, limit.Max))
	}
	if err == nil && gate != nil && gate.verdict() == "" {
		// The status is not the command's, and must not be judged as if it were.
		err = fmt.Errorf("the command did not start: %s (exit status %d)", shell.Printable(strings.TrimSpace(stderr.String())), exit.Code)
	}
	return printed.Command{
		RC: exit.Code, Stdout: stdout.String(), Stderr: stderr.String(), Start: start, End: time.Now(),
		KeepNewlines: p.KeepNewlines, Limit: limit, StdoutCut: stdout.Exceeded(), StderrCut: stderr.Exceeded(),
	}, err
}

// diagnose tells a command that never started from one that chose the same exit status.
func (p *Process) diagnose(ctx context.Context, req *action.Request) (verdict, error) {
	program := quote.Word(p.Argv[0])
	if p.Expand {
		program = quote.Expanded(p.Argv[0])
	}
	return askVerdict(ctx, req, Guard{Chdir: p.Chdir}.script()+"_p="+program+`
_verdict=P _search="`+script.Value("PATH", "")+`"
_try() { [ -f "$1" ] && [ -x "$1" ] && { printf Y; exit; }; [ ! -e "$1" ] || _verdict=X; }
case $_p in
*/*) _try "$_p" ;;
*) set -f; IFS=:; for _d in $_search; do _try "${_d:-.}/$_p"; done ;;
esac
printf %s "$_verdict$_p"; exit
`)
}

// notRun is the outcome of a command that v stopped or, in check mode, only judged.
func (p *Process) notRun(v verdict, check bool) result.Outcome {
	data := value.NewDict("rc", 0, "cmd", value.Of(p.Shown), "stdout", "", "stderr", "", "start", nil, "end", nil, "delta", nil)
	out := result.Outcome{Data: data}
	did := "Did"
	if check {
		did = "Would"
	}
	fail := func(rc any, format string) {
		data.Set("rc", rc)
		out.Failed = true
		out.Msg = fmt.Sprintf(format, v.path())
	}
	switch v.kind() {
	case mayRun:
		out.Changed = p.predicts()
		out.Skipped = !p.predicts()
		out.Msg = "Command would have run if not in check mode"
		out.Prediction = p.prediction(p.described())
	case alreadyCreated, alreadyRemoved:
		state := map[byte]string{alreadyCreated: "exists", alreadyRemoved: "does not exist"}[v.kind()]
		out.Msg = fmt.Sprintf("%s not run command since '%s' %s", did, v.path(), state)
		data.Set("stdout", fmt.Sprintf("skipped, since %s %s", v.path(), state))
	case noDirectory:
		fail(nil, "Unable to change directory before execution: cannot enter %q")
	case noProgram:
		fail(2, "Error executing command: No such file or directory: %q")
	case notExecutable:
		fail(13, "Error executing command: Permission denied: %q")
	default:
		fail(nil, "the target's shell printed %q in place of a verdict")
	}
	return out
}

// described returns the command as a prediction tells it.
func (p *Process) described() result.Command {
	cmd := result.Command{Line: strings.TrimSpace(p.Line), Interpreter: p.Interpreter, Dir: p.Chdir, Stdin: p.Stdin != ""}
	if cmd.Line == "" {
		cmd.Args = p.Argv
	}
	return cmd
}

// untimed is the outcome of raw and script, which report only the status and output.
func untimed(ran printed.Command) result.Outcome {
	out := ran.Outcome()
	for _, key := range []string{"start", "end", "delta", "msg"} {
		out.Data.(*value.Dict).Delete(key)
	}
	return out
}

// A verdictGate takes a guard's verdict off the front of a command's output.
type verdictGate struct {
	next io.Writer
	seen []byte
}

func (g *verdictGate) Write(p []byte) (int, error) {
	const maxVerdict = 8 << 10
	rest := p
	if len(g.seen) == 0 && len(p) > 0 {
		g.seen = []byte{p[0]}
		rest = p[1:]
	}
	switch {
	case len(rest) == 0:
	case g.seen[0] == mayRun:
		if _, err := g.next.Write(rest); err != nil {
			return 0, err
		}
	case len(g.seen) < maxVerdict:
		g.seen = append(g.seen, rest...)
	}
	return len(p), nil
}

func (g *verdictGate) verdict() verdict {
	if g == nil {
		return ""
	}
	return verdict(g.seen)
}

// ShellArgv runs text in the given shell, or in /bin/sh if that is empty.
func ShellArgv(executable, text string) []string {
	return []string{cmp.Or(executable, "/bin/sh"), "-c", text}
}
