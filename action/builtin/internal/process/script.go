package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/result"
)

// A Script is one of the controller's files, to be run on the target. Its fields are those of builtin.Script.
type Script struct {
	Cmd              string
	Args             []string
	FS               fs.FS
	Executable       string
	Chdir            string
	Creates, Removes string
	Decrypt          *bool
}

// Run sends, runs and removes the file, if its guard allows. In check mode it only judges.
func (s Script) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	ctx, closeFiles := context.WithCancel(ctx)
	defer closeFiles()
	job := scriptJob{Script: s, guard: Guard{Creates: s.Creates, Removes: s.Removes, literal: true}}
	if err := job.prepare(ctx, req); err != nil {
		return result.Outcome{}, err
	}
	asWritten, err := hasLauncher(ctx, req)
	if err != nil {
		return result.Outcome{}, err
	}
	if !asWritten && !req.Check {
		return job.runByShell(ctx, req)
	}
	v, err := job.guard.judge(ctx, req)
	switch {
	case err != nil:
		return result.Outcome{}, err
	case v.kind() != mayRun:
		return scriptNotRun(v), nil
	case !req.Check:
		return job.runByChanges(ctx, req)
	}
	prediction := job.guard.prediction(result.Command{Line: s.Cmd, Args: s.Args, Interpreter: s.Executable, Dir: s.Chdir})
	if job.guard.predicts() {
		return result.Outcome{Changed: true, Prediction: prediction}, nil
	}
	return result.Outcome{Skipped: true, Msg: "Check mode is not supported for this task.", Prediction: prediction}, nil
}

type scriptJob struct {
	Script
	guard Guard
	src   *source.Content
	// name is the file's base name. before and after are the shell text around its path.
	name, before, after string
}

var firstShellWord = regexp.MustCompile(`^(?s:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+`)

func (j *scriptJob) prepare(ctx context.Context, req *action.Request) error {
	line := strings.TrimSpace(j.Cmd)
	first := firstShellWord.FindString(line)
	words, err := kv.Split(first)
	if err != nil || len(words) != 1 {
		return fmt.Errorf("%q does not start with a file's name", j.Cmd)
	}
	if _, err := kv.Split(j.Executable); err != nil {
		return fmt.Errorf("executable: %w", err)
	}
	j.name = path.Base(words[0])
	j.before = strings.TrimSpace(j.Executable)
	j.after = line[len(first):] + " " + quote.Words(j.Args...)
	j.src, err = source.ControllerOf(req, j.FS, j.Decrypt).LocateAndLoad(ctx, words[0])
	return err
}

// line is the command that runs the file at the given shell word.
func (j *scriptJob) line(word string) string {
	return strings.TrimSpace(j.before + " " + word + j.after)
}

// runByShell sends, runs and removes the file in one round trip.
func (j *scriptJob) runByShell(ctx context.Context, req *action.Request) (result.Outcome, error) {
	text := j.guard.script() + Guard{Chdir: j.Chdir}.script() + script.Tools + script.AsTask + scratch.File(j.name, j.src.Size) +
		`printf Y; (_as_task /bin/sh -c "$1" "$_file") </dev/null`
	cmd := probe.Cmd(text, j.line(`"$0"`))
	cmd.Stdin = j.src.Reader(ctx)
	p := Process{KeepNewlines: true}
	gate := new(verdictGate)
	ran, err := p.exec(ctx, req, cmd, gate)
	if err != nil {
		return result.Outcome{}, err
	}
	if v := gate.verdict(); v.kind() != mayRun {
		return scriptNotRun(v), nil
	}
	return untimed(ran), nil
}

// runByChanges keeps the sending and the removal out of the command, for an [ability.Launcher].
func (j *scriptJob) runByChanges(ctx context.Context, req *action.Request) (result.Outcome, error) {
	dir := "/tmp/.drover-" + rand.Text()
	file := fileplan.Within(dir, j.name)
	private := remote.Attrs{Mode: "0700"}
	if err := remote.Apply(ctx, req.Conn, remote.Change{Op: remote.Mkdir, Path: dir, Attrs: private}, j.src.Write(ctx, file, private)); err != nil {
		return result.Outcome{}, err
	}
	p := Process{KeepNewlines: true}
	ran, err := p.exec(ctx, req, connection.Cmd{Argv: ShellArgv("", j.line(quote.Word(file))), Dir: j.Chdir}, nil)
	if err = errors.Join(err, remote.Apply(context.WithoutCancel(ctx), req.Conn, remote.Change{Op: remote.Remove, Path: dir})); err != nil {
		return result.Outcome{}, err
	}
	return untimed(ran), nil
}

func scriptNotRun(v verdict) result.Outcome {
	switch v.kind() {
	case alreadyCreated:
		return result.Outcome{Skipped: true, Msg: v.path() + " exists, matching creates option", Prediction: &result.Prediction{}}
	case alreadyRemoved:
		return result.Outcome{Skipped: true, Msg: v.path() + " does not exist, matching removes option", Prediction: &result.Prediction{}}
	}
	return result.Outcome{Failed: true, Msg: new(Process).notRun(v, false).Msg}
}
