package shell

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// greetTimeout bounds the wait for a program that neither starts nor fails.
	greetTimeout = time.Minute
	// maxNoise is how much of what precedes a greeting is kept for error messages.
	maxNoise = 2048
)

// A startError reports a program that did not get as far as its greeting.
type startError struct {
	said     string // what it printed instead
	timedOut bool
}

func (e *startError) Error() string {
	switch {
	case e.timedOut:
		return strings.TrimSuffix("no answer within "+greetTimeout.String()+": "+e.said, ": ")
	case e.said == "":
		return "it ended without a message"
	}
	return e.said
}

// errSilent marks a shell that ended without a word, which is worth another try.
var errSilent = errors.New("silent end")

// noShell turns the failed start of a shell into an unreachable target.
func noShell(err error) error {
	failure, ok := errors.AsType[*startError](err)
	if !ok {
		return err
	}
	err = NotStarted(errors.New("cannot start a shell: " + failure.Error()))
	if failure.said == "" && !failure.timedOut {
		return &marked{err, []error{errSilent}}
	}
	return err
}

// A greeting waits for a marker on both outputs of a stream and discards what
// precedes it: banners, lectures and whatever rc files print.
type greeting struct {
	nonce nonce
	// listen, if not nil, sees the text so far after each read. Its error ends the wait.
	listen func(noise *[]byte) error

	mu    sync.Mutex
	noise [2][]byte
}

type greeted struct {
	word string
	err  error
}

// await returns the marker's text. On failure it closes s, in the background of bg.
func (g *greeting) await(ctx context.Context, s *Stream, bg *sync.WaitGroup) (string, error) {
	results := make(chan greeted, 2)
	for i, r := range []*io.Reader{&s.Stdout, &s.Stderr} {
		bg.Go(func() { results <- g.read(r, &g.noise[i]) })
	}
	word, err := g.collect(ctx, results)
	if err != nil {
		bg.Go(s.Close)
	}
	return word, err
}

func (g *greeting) collect(ctx context.Context, results <-chan greeted) (word string, err error) {
	timeout := time.NewTimer(greetTimeout)
	defer timeout.Stop()
	ended := false
	for range 2 {
		select {
		case r := <-results:
			if r.err != nil && r.err != io.EOF { //nolint:errorlint // read returns io.EOF itself.
				return "", r.err
			}
			word, ended = r.word, ended || r.err != nil
		case <-timeout.C:
			return "", &startError{said: g.said(), timedOut: true}
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	if ended {
		return "", &startError{said: g.said()}
	}
	return word, nil
}

// read consumes *r up to the marker and leaves *r just after it.
func (g *greeting) read(r *io.Reader, noise *[]byte) (result greeted) {
	markers := splitter{prefix: g.nonce.prefix()}
	buf := make([]byte, 512)
	for found := false; ; {
		n, err := (*r).Read(buf)
		rest := markers.split(buf[:n], func(p []byte) { result.err = g.hear(noise, p) }, func(word string) bool {
			result.word, found = word, true
			return false
		})
		switch {
		case found:
			*r = io.MultiReader(bytes.NewReader(rest), *r)
			return greeted{word: result.word}
		case result.err != nil:
			return result
		case err != nil:
			return greeted{err: readFailure(err)}
		}
	}
}

// readFailure keeps an error that tells why the link was lost; any other is just the end.
func readFailure(err error) error {
	if _, ok := err.(*marked); ok { //nolint:errorlint // Streams return it unwrapped.
		return err
	}
	return io.EOF
}

func (g *greeting) hear(noise *[]byte, p []byte) error {
	g.mu.Lock()
	text := append(bytes.Clone(*noise), p...)
	g.mu.Unlock()
	text = text[max(0, len(text)-maxNoise):]
	var err error
	if g.listen != nil {
		err = g.listen(&text)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	*noise = text
	return err
}

func (g *greeting) said() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Printable(string(g.noise[0]) + "\n" + string(g.noise[1]))
}

// Printable makes a host's text fit for an error message: one line, without control characters.
func Printable(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r)
	}), " ")
}
