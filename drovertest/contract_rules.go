package drovertest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/drover/drover/connection"
)

type contractRule struct {
	name  string
	check func(*subject)
}

func contractRules() []contractRule {
	return []contractRule{
		{"late output neither hangs its command nor reaches the next", (*subject).lateOutput},
		{"cancelling kills the tree", func(s *subject) { s.cancelling(nil) }},
		{"cancelling kills the tree after the end of streamed input", func(s *subject) { s.cancelling(unsized("")) }},
		{"cancelling kills a command that leaves its input unread", func(s *subject) { s.cancelling(unsized(strings.Repeat("x", 8<<20))) }},
		{"Close ends running commands", (*subject).closing},
		{"daemons outlive later cancels and Close", (*subject).daemons},
		{"exit status and both outputs are reported", (*subject).statuses},
		{"arguments stay text", (*subject).arguments},
		{"Dir and Env apply to one command", (*subject).surroundings},
		{"input and output are binary-safe", (*subject).binary},
		{"streams are full duplex", (*subject).duplex},
		{"a failing reader or writer is an error", (*subject).brokenStreams},
		{"commands run concurrently", (*subject).concurrency},
		{"files are transferred whole", (*subject).transfers},
	}
}

const awkwardText = "a 'b' \"c\" $HOME `id` $(id) \\n %s * ! ; \n\t\x1e é \x81\xff"

func (s *subject) statuses() {
	s.expect(shellCmd("printf out; printf err >&2; exit 3"), execution{3, "out", "err"})
	s.expect(shellCmd("printf out; printf err >&2; exit 255", "sh"), execution{255, "out", "err"})
	s.expect(shellCmd("kill -KILL $$"), execution{code: 137})
	s.expect(shellCmd("kill -TERM $$", "sh"), execution{code: 143})
	s.expect(shellCmd("set -e; trap 'echo bye' EXIT; false; echo no", "sh"), execution{1, "bye\n", ""})
	s.expect(shellCmd("[ ! -e /dev/stderr ] || { echo >/dev/stdout; echo >/dev/stderr; exit; }; echo; echo >&2"), execution{0, "\n", "\n"})
	if got := s.exec(connection.Cmd{Argv: []string{"drover-no-such-program"}}); got.code != 127 {
		s.Errorf("a missing program gave status %d, want 127", got.code)
	}
	if got := s.exec(shellCmd("if ' (", "sh")); got.code == 0 || got.stderr == "" {
		s.Errorf("a syntax error gave %+v", got)
	}
	if _, err := s.conn.Exec(s.ctx, &connection.Cmd{Argv: []string{"echo", "discarded"}}); err != nil {
		s.Errorf("Exec without writers: %v", err)
	}
	s.expect(shellCmd("echo fine"), execution{stdout: "fine\n"})
}

func (s *subject) arguments() {
	s.expect(connection.Cmd{Argv: []string{"printf", "<%s>", awkwardText, "", "-n"}}, execution{stdout: "<" + awkwardText + "><><-n>"})
	s.expect(shellCmd(`printf '<%s>' $# "$@"`, "sh", awkwardText, ""), execution{stdout: "<2><" + awkwardText + "><>"})
	s.expect(shellCmd(`echo "$0"`, "name"), execution{stdout: "name\n"})
	if got := s.exec(connection.Cmd{Argv: []string{"exit", "0"}}); got.code != 127 {
		s.Errorf("a shell builtin ran as a program, with status %d", got.code)
	}
	for _, argv := range [][]string{nil, {"echo", "a\x00b"}} {
		if _, err := s.conn.Exec(s.ctx, &connection.Cmd{Argv: argv}); err == nil || errors.Is(err, connection.ErrUnreachable) {
			s.Errorf("Exec %q returned %v, want an ordinary error", argv, err)
		}
	}
}

func (s *subject) surroundings() {
	dir := s.tempDir()
	report := shellCmd(`pwd -P; umask; printf %s "$DROVER_VALUE"`, "sh")
	before := s.exec(report)
	cmd := shellCmd(`pwd -P; printf %s "$DROVER_VALUE"; umask 123; printf '#!/bin/sh\necho mine' >tool; chmod 755 tool`, "sh")
	cmd.Dir = dir
	cmd.Env = map[string]string{"DROVER_VALUE": awkwardText}
	s.expect(cmd, execution{stdout: dir + "\n" + awkwardText})
	s.expect(report, before)
	s.expect(connection.Cmd{Argv: []string{"tool"}, Env: map[string]string{"PATH": dir}}, execution{stdout: "mine\n"})
	var stdout bytes.Buffer
	exit, err := s.conn.Exec(s.ctx, &connection.Cmd{Argv: []string{"echo", "ran"}, Dir: dir + "/missing", Stdout: &stdout})
	if err == nil && exit.Code == 0 || stdout.Len() > 0 {
		s.Error("a command ran although its Dir is missing")
	}
}

func (s *subject) binary() {
	cat := func(stdin io.Reader) connection.Cmd { return connection.Cmd{Argv: []string{"cat"}, Stdin: stdin} }
	s.expect(cat(nil), execution{})
	s.expect(cat(unsized("")), execution{})
	for _, data := range []string{"-" + awkwardText + "\x00\x1e", randomText(32 << 10), randomText(3 << 20)} {
		s.expect(cat(strings.NewReader(data)), execution{stdout: data})
		toStderr := shellCmd("cat >&2")
		toStderr.Stdin = unsized(data)
		s.expect(toStderr, execution{stderr: data})
	}
	for _, unread := range []io.Reader{strings.NewReader("echo leaked\n"), unsized(strings.Repeat("echo leaked\n", 1<<18))} {
		s.expect(connection.Cmd{Argv: []string{"true"}, Stdin: unread}, execution{})
	}
	s.expect(cat(nil), execution{})
}

func (s *subject) duplex() {
	stdin, feed := io.Pipe()
	defer feed.Close()
	cmd := shellCmd(`read -r a; echo "got $a"; read -r b; [ "$b" = pong ]`)
	cmd.Stdin = stdin
	go func() { _, _ = io.WriteString(feed, "ping\n") }()
	line, wait := s.start(s.ctx, cmd)
	s.expect(shellCmd("echo meanwhile"), execution{stdout: "meanwhile\n"})
	_, _ = io.WriteString(feed, "pong\n")
	if err := wait(); line != "got ping" || err != nil {
		s.Errorf("got %q and %v, want the answer while the input was still open", line, err)
	}
}

func (s *subject) brokenStreams() {
	reading := shellCmd("cat")
	writing := shellCmd("echo hello")
	reading.Stdin = brokenIO{}
	writing.Stdout = brokenIO{}
	for _, cmd := range []*connection.Cmd{&reading, &writing} {
		if _, err := s.conn.Exec(s.ctx, cmd); !errors.Is(err, errBrokenIO) || errors.Is(err, connection.ErrUnreachable) {
			s.Errorf("Exec %q returned %v, want the stream's own error", cmd.Argv, err)
		}
	}
}

func (s *subject) concurrency() {
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() {
			var stdout bytes.Buffer
			exit, err := s.conn.Exec(s.ctx, &connection.Cmd{Argv: []string{"/bin/sh", "-c", "echo $0; exit $0", strconv.Itoa(i)}, Stdout: &stdout})
			if err != nil || exit.Code != i || stdout.String() != strconv.Itoa(i)+"\n" {
				s.Errorf("command %d gave status %d, output %q and %v", i, exit.Code, &stdout, err)
			}
		})
	}
	all.Wait()
}

// stubbornTree prints the ids of a shell, its child, an orphan, and a child that ignores TERM.
const stubbornTree = `sleep 300 & a=$!; b=$(sleep 300 >/dev/null & echo $!); trap '' TERM; sleep 300 & trap - TERM; echo $$ $a $b $!; wait`

func (s *subject) cancelling(stdin io.Reader) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	cmd := shellCmd(stubbornTree)
	cmd.Stdin = stdin
	pids, wait := s.start(ctx, cmd)
	cancel()
	if err := wait(); !errors.Is(err, context.Canceled) {
		s.Errorf("Exec returned %v, want the context's error", err)
	}
	s.awaitDeath(pids)
	if _, err := s.conn.Exec(ctx, &connection.Cmd{Argv: []string{"true"}}); !errors.Is(err, context.Canceled) {
		s.Errorf("Exec with an ended context returned %v", err)
	}
}

func (s *subject) closing() {
	streamed := shellCmd(stubbornTree)
	streamed.Stdin = unsized("")
	pids, wait := s.start(s.ctx, shellCmd(stubbornTree))
	morePids, waitMore := s.start(s.ctx, streamed)
	if err := errors.Join(s.conn.Close(), s.conn.Close()); err != nil {
		s.Errorf("Close: %v", err)
	}
	if wait() == nil || waitMore() == nil {
		s.Error("a command that Close cut off returned no error")
	}
	if _, err := s.conn.Exec(s.ctx, &connection.Cmd{Argv: []string{"true"}}); err == nil {
		s.Error("Exec worked after Close")
	}
	s.redial()
	s.awaitDeath(pids + " " + morePids)
}

func (s *subject) daemons() {
	daemon := shellCmd(`sleep 300 </dev/null >/dev/null 2>&1 & echo $!`)
	pids := s.exec(daemon).stdout
	daemon.Stdin = unsized("")
	pids += s.exec(daemon).stdout
	ctx, cancel := context.WithCancel(s.ctx)
	victim, wait := s.start(ctx, shellCmd("echo $$; exec sleep 300"))
	cancel()
	_ = wait() // Another rule checks the error.
	s.conn.Close()
	s.redial()
	s.awaitDeath(victim)
	s.exec(shellCmd("sleep 1; sleep 0.5"))
	for pid := range strings.FieldsSeq(pids) {
		if !s.alive(pid) {
			s.Errorf("the daemon %s of %q was killed", pid, pids)
		}
		s.exec(shellCmd("kill " + pid))
	}
}

func (s *subject) lateOutput() {
	dir := s.tempDir()
	for i, stdin := range []io.Reader{nil, unsized("")} {
		name := dir + "/" + strconv.Itoa(i)
		cmd := shellCmd(`(trap '' PIPE; while [ -d "$2" ] && [ ! -e "$1.go" ]; do sleep 0.1; done; echo late; echo late >&2; : >"$1.done") & echo early`, "sh", name, dir)
		cmd.Stdin = stdin
		s.expect(cmd, execution{stdout: "early\n"})
		s.expect(shellCmd(`: >"$1.go"; until [ -e "$1.done" ]; do sleep 0.1; done; echo next`, "sh", name), execution{stdout: "next\n"})
	}
}

func (s *subject) transfers() {
	dir := s.tempDir()
	name := dir + "/a 'b' $c"
	data := randomText(300 << 10)
	for _, r := range []io.Reader{strings.NewReader("old"), unsized(data)} {
		if err := connection.Upload(s.ctx, s.conn, name, r, 0o640); err != nil {
			s.Fatalf("Upload: %v", err)
		}
	}
	if err := connection.Upload(s.ctx, s.conn, name, io.MultiReader(unsized("half"), brokenIO{}), 0o600); !errors.Is(err, errBrokenIO) {
		s.Errorf("Upload from a failing reader returned %v", err)
	}
	var got bytes.Buffer
	if err := connection.Download(s.ctx, s.conn, name, &got); err != nil || got.String() != data {
		s.Errorf("Download gave %d bytes and %v, want the %d that were uploaded", got.Len(), err, len(data))
	}
	if err := connection.Download(s.ctx, s.conn, dir+"/missing", &got); !errors.Is(err, fs.ErrNotExist) {
		s.Errorf("Download of a missing file returned %v", err)
	}
	s.expect(shellCmd(`ls -A "$1"; ls -l "$2" | cut -c1-10`, "sh", dir, name), execution{stdout: "a 'b' $c\n-rw-r-----\n"})
}
