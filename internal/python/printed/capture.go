package printed

import (
	"slices"
	"strings"
)

// Capture is a writer that keeps the first Max+1 bytes, one more than a result
// holds, so that the excess shows.
type Capture struct {
	Max int
	// Full, if not nil, is called by the write that goes past Max.
	Full func()

	// Pieces are joined once, at the end: a buffer that grows leaves several
	// times its size behind as garbage.
	pieces [][]byte
	size   int

	// With excerpt set, a stream that goes past Max loses its middle: the pieces
	// are cut down to its start, and end has its last excerptSize bytes or more.
	excerpt bool
	end     []byte
}

// pieceSize is the size past which a Capture starts a new piece.
const pieceSize = 64 << 10

func (c *Capture) Write(p []byte) (int, error) {
	if c.Exceeded() {
		c.keepEnd(p)
		return len(p), nil
	}
	kept := p
	if room := c.Max - c.size; len(p) > room {
		kept = p[:room+1]
	}
	if last := len(c.pieces) - 1; last >= 0 && len(c.pieces[last])+len(kept) <= pieceSize {
		c.pieces[last] = append(c.pieces[last], kept...)
	} else {
		c.pieces = append(c.pieces, slices.Clone(kept))
	}
	c.size += len(kept)
	if c.Exceeded() && c.excerpt {
		c.dropMiddle()
		c.keepEnd(p[len(kept):])
	}
	if c.Exceeded() && c.Full != nil {
		c.Full()
	}
	return len(p), nil
}

func (c *Capture) dropMiddle() {
	var start []byte
	for _, piece := range c.pieces {
		n := min(len(piece), excerptSize-len(start))
		start = append(start, piece[:n]...)
		c.keepEnd(piece[n:])
	}
	c.pieces = [][]byte{start}
}

func (c *Capture) keepEnd(p []byte) {
	if !c.excerpt {
		return
	}
	c.end = append(c.end, p...)
	if len(c.end) > 2*excerptSize {
		c.end = slices.Delete(c.end, 0, len(c.end)-excerptSize)
	}
}

// Exceeded reports whether more than Max bytes were written.
func (c *Capture) Exceeded() bool { return c.size > c.Max }

// Bytes returns a copy of what was kept.
func (c *Capture) Bytes() []byte { return slices.Concat(c.pieces...) }

// String returns what was kept.
func (c *Capture) String() string {
	if c.excerpt && c.Exceeded() {
		return excerpt(string(c.pieces[0]), string(c.end))
	}
	var text strings.Builder
	text.Grow(c.size)
	for _, piece := range c.pieces {
		text.Write(piece)
	}
	return text.String()
}

// excerpt joins the start of a stream to its end, where a command usually says
// what went wrong. It cuts between lines where there are any.
func excerpt(start, end string) string {
	start = start[:min(len(start), excerptSize)]
	if i := strings.LastIndexByte(start, '\n'); i >= 0 {
		start = start[:i]
	}
	end = end[max(len(end)-excerptSize, 0):]
	if _, rest, _ := strings.Cut(end, "\n"); rest != "" {
		end = rest
	}
	return start + Gap + end
}

// Gap stands for what an excerpt leaves out.
const Gap = "\n[output left out: register the task to keep it whole]\n"
