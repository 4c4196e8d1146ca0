package report

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/drover/drover/result"
)

var diffHues = map[byte]hue{'+': green, '-': red, '@': cyan}

func (c *Console) diff(d result.Diff) {
	if d.Note != "" {
		c.print(plain, indent(strings.TrimSuffix(d.Note, "\n")))
	}
	label := func(side, name string) string {
		if name == "" {
			return side
		}
		return side + ": " + line(name)
	}
	unified := udiff.Unified(label("before", d.BeforeName), label("after", d.AfterName), d.Before, d.After)
	for text := range strings.Lines(unified) {
		c.print(diffHues[text[0]], inert(strings.TrimSuffix(text, "\n"), "\t"))
	}
	c.print(plain, "")
}

// liveKey names a stream whose last line may be incomplete.
type liveKey struct {
	host   string
	stream result.Stream
}

// longestLine is where output that never ends its line is broken.
const longestLine = 16 << 10

func (c *Console) output(e *result.Output) {
	if !c.Live {
		return
	}
	key := liveKey{e.Host, e.Stream}
	if e.Dropped > 0 {
		c.flushLive(e.Origin)
		c.liveLine(e.Origin, e.Stream, fmt.Appendf(nil, "(%d bytes dropped)", e.Dropped))
	}
	rest := append(c.live[key], e.Data...)
	for {
		text, after, complete := bytes.Cut(rest, []byte("\n"))
		if !complete && len(rest) < longestLine {
			break
		}
		c.liveLine(e.Origin, e.Stream, text)
		rest = after
	}
	c.live[key] = rest
}

func (c *Console) liveLine(o result.Origin, stream result.Stream, text []byte) {
	c.task(o)
	mark := " | "
	if stream == result.Stderr {
		mark = " ! "
	}
	c.print(plain, grey.paint("  "+line(o.Host)+mark, c.colored)+inert(string(bytes.TrimSuffix(text, []byte("\r"))), "\t"))
}

func (c *Console) flushLive(o result.Origin) {
	for _, stream := range []result.Stream{result.Stdout, result.Stderr} {
		key := liveKey{o.Host, stream}
		if rest := c.live[key]; len(rest) > 0 {
			c.liveLine(o, stream, rest)
		}
		delete(c.live, key)
	}
}
