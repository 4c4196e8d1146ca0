package shell

import (
	"context"
	"errors"
	"io"

	"github.com/drover/drover/internal/posix/quote"
)

// dismissal is the first input of a stream that [Client.openEarly] has started. A launcher
// passes over it. A shell that was run in place of the command, as by ForceCommand, ends.
const dismissal = "exit"

// openEarly names argv in the command that the user's shell runs, where the transport
// offers that. If the command does not get as far as a POSIX shell, then argv has not
// run, and this and every later stream is opened in the plain way, whose errors are clearer.
func (c *Client) openEarly(ctx context.Context, argv []string) (*Stream, error) {
	if c.config.OpenCommand == nil || c.plainOnly.Load() {
		return c.config.Open(ctx, argv)
	}
	g := greeting{nonce: newNonce()}
	s, err := c.config.OpenCommand(ctx, portable(g.nonce.announce("C")+"; exec "+quote.Words(argv...)))
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(s.Stdin, dismissal+"\n") // A failure shows in the next read.
	_, err = g.await(ctx, s, &c.link.bg)
	if failure, ok := errors.AsType[*startError](err); ok && !failure.timedOut {
		c.plainOnly.Store(true)
		return c.config.Open(ctx, argv)
	}
	if err != nil {
		return nil, noShell(err)
	}
	return s, nil
}

// portable returns a command that runs script in /bin/sh. Its quoted words
// hold no quote, newline or "!", so csh and fish read them as sh does.
func portable(script string) string {
	return `exec /bin/sh -c 'eval "$(printf "$1")"' sh '` + string(appendFormat(nil, []byte(script), "!\n")) + "'"
}
