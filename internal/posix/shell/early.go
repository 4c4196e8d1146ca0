package shell

import (
	"context"
	"errors"
	"io"

	"github.com/drover/drover/internal/posix/quote"
)

// portableStart begins what [portable] returns. A launcher passes over a first line that begins so.
const portableStart = "exec /bin/sh"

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
	// A ForceCommand may ignore the command and run a shell, which then reads this.
	const ignored = "I"
	_, _ = io.WriteString(s.Stdin, portable(g.nonce.announce(ignored)+"; exec "+sh)+"\n") // A failure shows in the next read.
	word, err := g.await(ctx, s, &c.link.bg)
	if failure, ok := errors.AsType[*startError](err); ok && !failure.timedOut {
		c.plainOnly.Store(true)
		return c.config.Open(ctx, argv)
	}
	if err != nil {
		return nil, noShell(err)
	}
	if word == ignored {
		c.plainOnly.Store(true)
		_, _ = io.WriteString(s.Stdin, "exec "+quote.Words(argv...)+"\n")
	}
	return s, nil
}

// portable returns a command that runs script in /bin/sh. Its quoted words
// hold no quote, newline or "!", so csh and fish read them as sh does.
func portable(script string) string {
	return portableStart + ` -c 'eval "$(printf "$1")"' sh '` + string(appendFormat(nil, []byte(script), "!\n")) + "'"
}
