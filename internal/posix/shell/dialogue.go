package shell

import (
	"bytes"
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/drover/drover/internal/posix/quote"
)

var (
	// anyPrompt matches a password prompt in any language: an unfinished line that ends in a colon.
	anyPrompt = regexp.MustCompile(`[^\n]*\p{L}[^\n]*[:：] ?$`)
	// messagePrefix matches what looks like a prompt but starts a message that is written in pieces.
	messagePrefix = regexp.MustCompile(`^\S*(su|doas|sh): ?$|^sudo(-rs)?:`)
	// plainPrompt matches those of anyPrompt's lines that leave no doubt. sudo's starts alike in every language.
	plainPrompt = regexp.MustCompile(`(?i)^\s*\[sudo|password( for \S+)? ?: ?$`)
)

// A dialogue gives the password once, when it is asked for.
type dialogue struct {
	*escalator
	prompt   string      // that sudo was told to use
	fromRoot atomic.Bool // root runs su
	asked    atomic.Bool
}

// answer replies on w if noise ends in a prompt, which it then removes.
// onTerminal says that noise is from the terminal, which is not where a profile prints.
func (d *dialogue) answer(noise *[]byte, w io.Writer, onTerminal bool) error {
	switch {
	case !d.isPrompt(*noise, onTerminal):
		return nil
	case d.Password == "":
		return d.refusal("Missing")
	case d.asked.Swap(true):
		return d.refusal("Incorrect")
	}
	*noise = nil                              // The lecture explains no later failure.
	_, _ = io.WriteString(w, d.Password+"\n") // A failure shows in the next read.
	return nil
}

func (d *dialogue) isPrompt(noise []byte, onTerminal bool) bool {
	if bytes.Contains(noise, []byte(d.prompt)) {
		return true
	}
	if !d.othersMayAsk() {
		return false
	}
	line := anyPrompt.Find(noise)
	if line == nil || messagePrefix.Match(line) {
		return false
	}
	return onTerminal || plainPrompt.Match(line) || d.promptIsDue()
}

// promptIsDue reports whether the method is still to ask, so that text which is
// shaped like a prompt cannot come from the user's profile. su never asks root.
func (d *dialogue) promptIsDue() bool {
	switch d.Method {
	case "doas":
		return true // It runs no profile.
	case "su":
		return !d.asked.Load() && !d.fromRoot.Load() && !leadsToRoot(d.Exe)
	}
	return false
}

// othersMayAsk reports whether a prompt can come that drover has not chosen. Of
// "sudo -u app sudo", only the second program is told which to use.
func (b Become) othersMayAsk() bool { return b.Method != "sudo" || !quote.IsPlain(b.Exe) }

// leadsToRoot reports whether exe runs the method as root, as "sudo su -" does.
func leadsToRoot(exe string) bool {
	words := strings.Fields(exe)
	namesUser := func(word string) bool { return strings.HasPrefix(word, "-u") || strings.HasPrefix(word, "--user") }
	return len(words) > 1 && slices.Contains([]string{"sudo", "doas"}, path.Base(words[0])) && !slices.ContainsFunc(words, namesUser)
}

// watch answers prompts on a terminal while ctx lasts, and then just drains it.
func (d *dialogue) watch(ctx context.Context, tty *Stream, fail func(error)) {
	var noise []byte
	buf := make([]byte, 512)
	for {
		n, err := tty.Stdout.Read(buf)
		if err != nil {
			return
		}
		if ctx.Err() == nil {
			noise = append(noise[max(0, len(noise)-maxNoise):], buf[:n]...)
			if err := d.answer(&noise, tty.Stdin, true); err != nil {
				fail(err)
			}
		}
	}
}
