package builtin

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

// Script runs one of the controller's files on the target, from a private
// temporary directory. Its result is a [CommandResult] with no Cmd or times.
// In check mode it is skipped, unless Creates or Removes predicts the outcome.
type Script struct {
	// Cmd is the file's name, quoted if need be. Whatever follows is shell text.
	Cmd string `arg:"cmd,freeform,required"`
	// Args are further arguments, passed as they are.
	Args []string `arg:"-"`
	// FS, if not nil, holds the file.
	FS fs.FS `arg:"-"`
	// Executable is the interpreter, with any options, in place of the file's own.
	Executable string
	Chdir      string
	// The task is skipped if Creates exists or Removes does not. Unlike a
	// [Command]'s, they are plain names: no pattern, ~ or variable is expanded.
	Creates, Removes string
	// Decrypt opens a file that is a vault. Nil means true.
	Decrypt *bool
}

// Info implements [action.ActionPlugin].
func (Script) Info() action.Info { return action.Info{Name: "script", Check: true} }

// Run implements [action.ActionPlugin].
func (s Script) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	ctx, closeFiles := context.WithCancel(ctx)
	defer closeFiles()
	job := scriptJob{Script: s, guard: guard{creates: s.Creates, removes: s.Removes, literal: true}}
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
	v, err := job.judge(ctx, req)
	switch {
	case err != nil:
		return result.Outcome{}, err
	case v.kind() != mayRun:
		return scriptNotRun(v), nil
	case !req.Check:
		return job.runByChanges(ctx, req)
	case job.predicts():
		return result.Outcome{Changed: true}, nil
	}
	return result.Outcome{Skipped: true, Msg: "Check mode is not supported for this task."}, nil
}

type scriptJob struct {
	Script
	guard
	src *source.Content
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
	interpreter, err := kv.Split(j.Executable)
	if err != nil {
		return fmt.Errorf("executable: %w", err)
	}
	j.name, j.before, j.after = path.Base(words[0]), quote.Words(interpreter...), line[len(first):]+" "+quote.Words(j.Args...)
	j.src, err = source.ControllerOf(req, j.FS, j.Decrypt).LocateAndLoad(ctx, words[0])
	return err
}

// line is the command that runs the file at the given shell word.
func (j *scriptJob) line(word string) string {
	return strings.TrimSpace(j.before + " " + word + j.after)
}

// runByShell sends, runs and removes the file in one round trip.
func (j *scriptJob) runByShell(ctx context.Context, req *action.Request) (result.Outcome, error) {
	text := j.script() + guard{chdir: j.Chdir}.script() + script.Tools + script.AsTask + scratch.File(j.name, j.src.Size) +
		`printf Y; (_as_task /bin/sh -c "$1" "$_file") </dev/null`
	cmd := probe.Cmd(text, j.line(`"$0"`))
	cmd.Stdin = j.src.Reader(ctx)
	p, gate := process{keepNewlines: true}, new(verdictGate)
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
	file, private := fileplan.Within(dir, j.name), remote.Attrs{Mode: "0700"}
	if err := remote.Apply(ctx, req.Conn, remote.Change{Op: remote.Mkdir, Path: dir, Attrs: private}, j.src.Write(ctx, file, private)); err != nil {
		return result.Outcome{}, err
	}
	p := process{keepNewlines: true}
	ran, err := p.exec(ctx, req, connection.Cmd{Argv: shellArgv("", j.line(quote.Word(file))), Dir: j.Chdir}, nil)
	if err = errors.Join(err, remote.Apply(context.WithoutCancel(ctx), req.Conn, remote.Change{Op: remote.Remove, Path: dir})); err != nil {
		return result.Outcome{}, err
	}
	return untimed(ran), nil
}

func scriptNotRun(v verdict) result.Outcome {
	switch v.kind() {
	case alreadyCreated:
		return result.Outcome{Skipped: true, Msg: v.path() + " exists, matching creates option"}
	case alreadyRemoved:
		return result.Outcome{Skipped: true, Msg: v.path() + " does not exist, matching removes option"}
	}
	return result.Outcome{Failed: true, Msg: new(process).notRun(v, false).Msg}
}
