package rsync

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/python/printed"
)

// clientScript runs its arguments, and leaves its own input and output to the bridge, as descriptors
// 3 and 4. On standard error it prints rsync's output as it comes, and then a NUL and rsync's errors.
const clientScript = `exec 3<&0 4>&1 5>&2
_errors=$(exec_theirs "$@" 2>&1 >&5 5>&- </dev/null)
_status=$?
printf '\000' >&2
[ -z "$_errors" ] || printf '%s\n' "$_errors" >&2
exit $_status
`

// bridge is the client's remote shell, which is given a host's name and the server's command.
// It prints each word of the command and then an empty one, each with a NUL after it, and then
// relays both ways. It ends when the server has, since the client waits for that.
// rsync splits this text into words by itself, and knows no backslash.
const bridge = `/bin/sh -c 'exec 2>/dev/null 6<&0; shift; printf "%s\000" "$@" "" >&4; cat <&6 >&4 & exec cat <&3 4>&- 6<&-' drover`

const (
	// serverGrace is how long a server has to say why it failed, after the client has ended.
	serverGrace = 2 * time.Second
	// maxCommand bounds the server's command, in bytes.
	maxCommand = 256 << 10
)

// ending is how the two rsyncs ended.
type ending struct {
	client, server int
	serverErrors   string
}

// run runs the client, and the server if the client asks for one.
func (t *transfer) run(ctx context.Context, out *clientOutput) (ending, error) {
	var through []string
	if t.server != nil {
		// Without --blocking-io, cat would fail whenever the client falls behind.
		through = []string{"--blocking-io", quote.Word("--rsh=" + bridge)}
	}
	text := script.Theirs + "set -- " + strings.Join(t.words(quote.Expanded, through...), " ") + "\n" + clientScript
	client := &connection.Cmd{Argv: script.Argv(text), Env: script.Env(), Stderr: out}
	if t.server == nil {
		exit, err := t.client.conn.Exec(ctx, client)
		return ending{client: exit.Code}, err
	}
	return t.runBoth(ctx, client)
}

func (t *transfer) runBoth(parent context.Context, client *connection.Cmd) (ending, error) {
	// The first error of either side ends the other, and is the transfer's.
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	toServer, toClient := newStream(), newStream()
	// A command cannot be cancelled while its output waits for a reader.
	defer context.AfterFunc(ctx, func() {
		toServer.abandon()
		toClient.abandon()
	})()

	var ended ending
	served := make(chan struct{})
	serverCtx, dismiss := context.WithCancel(ctx)
	defer dismiss()
	go func() {
		defer close(served)
		complaints := &printed.Capture{Max: maxErrors}
		code, err := t.serve(serverCtx, toServer.reader, toClient, complaints)
		if err != nil && serverCtx.Err() == nil {
			stop(err)
		}
		ended.server = code
		ended.serverErrors = complaints.String()
		toServer.abandon()
		toClient.end()
	}()

	client.Stdin = toClient.reader
	client.Stdout = toServer
	exit, err := t.client.conn.Exec(ctx, client)
	if err != nil {
		stop(err)
	}
	toClient.abandon()
	toServer.end()
	// A client that succeeds has waited for the server. One that has timed out may leave it hanging.
	defer time.AfterFunc(serverGrace, dismiss).Stop()
	<-served
	ended.client = exit.Code
	return ended, cmp.Or(parent.Err(), context.Cause(ctx))
}

// serve runs the server that the bridge asks for, and returns its exit status. That is 0 if the client ends without asking.
func (t *transfer) serve(ctx context.Context, fromClient io.Reader, toClient, complaints io.Writer) (int, error) {
	input := bufio.NewReaderSize(fromClient, maxCommand)
	words, err := readCommand(input)
	if errors.Is(err, io.EOF) {
		return 0, nil
	}
	t.escapePath(words)
	if err == nil && !t.client.onController() {
		err = t.vet(words)
	}
	if err != nil {
		return 0, fmt.Errorf("rsync on %s asked for a command on %s that is not the task's: %w", t.client.name, t.server.name, err)
	}
	// rsync has escaped the words for a shell, to which ssh would hand them in this way.
	exit, err := t.server.conn.Exec(ctx, &connection.Cmd{
		Argv: script.Argv(strings.Join(words, " ")), Env: script.Env(), Dir: t.serverDir,
		Stdin: input, Stdout: toClient, Stderr: complaints,
	})
	if err != nil {
		return 0, err
	}
	return exit.Code, nil
}

// special matches what a shell would not leave alone in a path, but for wildcards, and a wildcard that is escaped.
var special = regexp.MustCompile(`\\[*?\[\]]|[ \t!"#$&'();<>\\{|}` + "`]")

// escapePath escapes the path that ends the server's command, if the client has not. None before 3.2.4 does.
func (t *transfer) escapePath(words []string) {
	last := len(words) - 1
	if last < 0 || words[last] != *t.hostPath() || slices.Contains(t.extra, "--old-args") {
		return
	}
	words[last] = special.ReplaceAllStringFunc(words[last], func(s string) string { return `\` + s[len(s)-1:] })
}

// readCommand reads the words that the bridge starts with.
func readCommand(input *bufio.Reader) ([]string, error) {
	var words []string
	for size := 0; size <= maxCommand; {
		word, err := input.ReadSlice(0)
		if err != nil || len(word) == 1 {
			return words, err
		}
		words = append(words, string(word[:len(word)-1]))
		size += len(word)
	}
	return nil, bufio.ErrBufferFull
}

// A stream carries one command's output to the other's input.
type stream struct {
	reader *io.PipeReader
	writer *io.PipeWriter
}

func newStream() stream {
	reader, writer := io.Pipe()
	return stream{reader, writer}
}

// Write drops what nobody reads any more, so that the writer lives to report its own error.
func (s stream) Write(p []byte) (int, error) {
	_, _ = s.writer.Write(p)
	return len(p), nil
}

// end tells the reader that there is no more.
func (s stream) end() { s.writer.Close() }

// abandon says that nothing more is read.
func (s stream) abandon() { s.reader.Close() }
