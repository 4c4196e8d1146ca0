package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/posix/shell"
)

const (
	// maxArgument is the longest script that travels as an argument.
	maxArgument = 24 << 10
	// maxVariable is the longest that travels in the environment, which no other user can read.
	maxVariable = 32 << 10
	// maxOperands bounds the bytes of the paths given to one program.
	maxOperands = 32 << 10
	// maxScript is the size at which a script is sent off and another begun.
	maxScript = 4 << 20
	// maxLooks is how often files are looked at that keep changing while they are read.
	maxLooks = 5
)

// A trip is the script of one round trip.
type trip struct {
	strings.Builder
	// head goes before the text, and defines the functions that it uses.
	head    strings.Builder
	defined []string
	// nonce starts each record of the output.
	nonce string
	// stdin is the content of the script's one streamed file.
	stdin   io.Reader
	content *contentReader
	// inlined is the content of its one inlined file, which travels in its environment.
	inlined *string
	// private reports that the text holds content, which no argv may show.
	private bool
	changes bool
	// shared reports that it makes several items' changes, and so has all content in its text.
	shared bool
	// screened has the new files whose directories _screen has been asked about.
	screened map[string]bool
}

func newTrip() *trip {
	s := &trip{nonce: rand.Text()}
	s.head.WriteString("_n=" + s.nonce + " _held=\n")
	s.WriteString(script.Tools)
	return s
}

func (s *trip) line(parts ...string) {
	for i, part := range parts {
		if i > 0 {
			s.WriteByte(' ')
		}
		s.WriteString(part)
	}
	s.WriteByte('\n')
}

// must adds a command whose failure ends the script.
func (s *trip) must(parts ...string) { s.line(append(parts, "|| exit")...) }

// each runs command on all the words, as few times as their length allows.
func (s *trip) each(command string, words []string, last ...string) {
	for len(words) > 0 {
		n := 1
		for size := len(words[0]); n < len(words) && size < maxOperands; n++ {
			size += len(words[n]) + 8
		}
		s.must(slices.Concat([]string{command}, words[:n], last)...)
		words = words[n:]
	}
}

func (s *trip) run(ctx context.Context, c connection.Connection) (Output, error) {
	s.line(s.use("_say"), "Z")
	text := s.head.String() + s.String()
	stdin := s.stdin
	env := script.Env()
	switch {
	case stdin != nil, !s.private && len(text) <= maxArgument:
	case len(text) <= maxVariable:
		// This saves the program that would read it. None of the others inherits it.
		env["DROVER_SCRIPT"] = "unset DROVER_SCRIPT\n" + text
		text = `eval "$DROVER_SCRIPT"`
	default:
		// The braces keep a script that was cut short from running.
		stdin = strings.NewReader("{ " + text + "}")
		text = `eval "$(PATH=$PATH:/usr/bin:/bin cat)"`
	}
	name := shell.TidyScript
	if slices.Contains(s.defined, "_validate") {
		name = "drover"
	}
	if s.inlined != nil {
		env["DROVER_CONTENT"] = *s.inlined
	}
	return Run(ctx, c, connection.Cmd{Argv: []string{"/bin/sh", "-c", text, name}, Stdin: stdin, Env: env})
}

// operand returns name in a form that no program takes for an option.
func operand(name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return "./" + name
}

func word(name string) string { return quote.Word(operand(name)) }

// byShell sends req in as few scripts as it can.
func byShell(ctx context.Context, c connection.Connection, req *Request) ([]File, error) {
	s := newTrip()
	for changes := req.Changes; len(changes) > 0; {
		if s.Len() > maxScript || !s.admits(changes) {
			if _, err := s.exchange(ctx, c, nil); err != nil {
				return nil, err
			}
			s = newTrip()
		}
		n, err := s.addChanges(changes)
		if err != nil {
			return nil, err
		}
		changes = changes[n:]
	}
	if s.stdin != nil && len(req.Queries) > 8 {
		if _, err := s.exchange(ctx, c, nil); err != nil {
			return nil, err
		}
		s = newTrip()
	}
	found, err := s.exchange(ctx, c, req.Queries)
	// The changes are made by now, and looking again does no harm.
	for look := 1; errors.Is(err, errUnsettled) && look < maxLooks; look++ {
		found, err = newTrip().exchange(ctx, c, req.Queries)
	}
	return found, err
}

// exchange completes the script with queries, runs it and reads the answers.
func (s *trip) exchange(ctx context.Context, c connection.Connection, queries []Query) ([]File, error) {
	if !s.changes && len(queries) == 0 {
		return nil, nil
	}
	s.addQueries(queries)
	out, err := s.run(ctx, c)
	if failure := s.content.failure(); failure != nil && (err != nil || out.Code != 0) && !errors.Is(err, connection.ErrUnreachable) {
		return nil, failure
	}
	if err != nil {
		return nil, err
	}
	return readAnswers(out, s.nonce, queries)
}
