package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/drover/drover/internal/posix/quote"
)

// openWithTerminal starts argv with a controlling terminal, but with its three
// streams on named pipes that a second program relays. A terminal would merge
// the outputs and could not deliver end of input; this way it carries only prompts.
func (c *Client) openWithTerminal(ctx context.Context, argv []string) (data, tty *Stream, err error) {
	relay, terminal := greeting{nonce: newNonce()}, greeting{nonce: newNonce()}
	// Two sessions must know the folder's name, so it cannot be one of package scratch, which mktemp names.
	dir := `d=${TMPDIR:-/tmp}/drover-` + string(newNonce()) + "; "
	data, err = c.config.Open(ctx, []string{sh, "-c", dir +
		`mkdir -m 700 "$d" || exit; trap 'rm -rf "$d"' EXIT; mkfifo "$d/i" "$d/o" "$d/e" || exit; ` +
		relay.nonce.announce("T") + `; read -r x || exit; exec 3<&0; ` +
		`dd bs=65536 2>/dev/null <&3 >"$d/i" & dd bs=65536 <"$d/e" >&2 2>/dev/null & dd bs=65536 <"$d/o" 2>/dev/null; wait $!`})
	if err != nil {
		return nil, nil, err
	}
	if _, err := relay.await(ctx, data, &c.link.bg); err != nil {
		return nil, nil, terminalError(err)
	}
	tty, err = c.openTerminal(ctx, &terminal, dir+"printf "+terminal.nonce.format()+" T; "+
		`exec 3<&0 <"$d/i" >"$d/o" 2>"$d/e"; rm -rf "$d"; `+quote.Words(argv...)+" 3<&-; exit")
	if err != nil {
		c.link.bg.Go(data.Close)
		return nil, nil, terminalError(err)
	}
	_, _ = io.WriteString(data.Stdin, "\n") // A failure shows in the next read.
	closeData := data.Close
	data.Close = func() { closeData(); tty.Close() }
	return data, tty, nil
}

// openTerminal runs script on a terminal and waits for its greeting.
func (c *Client) openTerminal(ctx context.Context, g *greeting, script string) (tty *Stream, err error) {
	if c.config.OpenTerminal != nil {
		tty, err = c.config.OpenTerminal(ctx, []string{sh, "-c", armour(script)})
	} else {
		tty, err = c.config.Open(ctx, []string{sh, "-c", `exec 2>&1; case $(uname) in ` +
			`Darwin|FreeBSD) exec script -q /dev/null /bin/sh -c "$1";; esac; exec script -q -c "$2" /dev/null`,
			sh, script, sh + " -c " + quote.Word(armour(script))})
	}
	if err != nil {
		return nil, err
	}
	tty.Stderr = strings.NewReader(string(g.nonce.prefix()) + "T\n") // A terminal has only one output.
	_, err = g.await(ctx, tty, &c.link.bg)
	return tty, err
}

func terminalError(err error) error {
	if failure, ok := errors.AsType[*startError](err); ok {
		return fmt.Errorf("the become method needs a terminal, and none could be had: %s", failure.Error())
	}
	return err
}
