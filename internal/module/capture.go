package module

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

	// end has at least the last keepEnd of the bytes that came after the pieces.
	keepEnd int
	end     []byte
}

// pieceSize is the size past which a Capture starts a new piece.
const pieceSize = 64 << 10

func (c *Capture) Write(p []byte) (int, error) {
	kept := p
	room := c.Max - c.size
	if len(p) > room {
		kept = p[:room+1]
	}
	if c.keepEnd > 0 {
		c.end = append(c.end, p[len(kept):]...)
		if len(c.end) > 2*c.keepEnd {
			c.end = slices.Delete(c.end, 0, len(c.end)-c.keepEnd)
		}
	}
	if len(kept) == 0 {
		return len(p), nil
	}
	if last := len(c.pieces) - 1; last >= 0 && len(c.pieces[last])+len(kept) <= pieceSize {
		c.pieces[last] = append(c.pieces[last], kept...)
	} else {
		c.pieces = append(c.pieces, slices.Clone(kept))
	}
	c.size += len(kept)
	if c.Exceeded() && c.Full != nil {
		c.Full()
	}
	return len(p), nil
}

// Exceeded reports whether more than Max bytes were written.
func (c *Capture) Exceeded() bool { return c.size > c.Max }

// Bytes returns a copy of what was kept.
func (c *Capture) Bytes() []byte { return slices.Concat(c.pieces...) }

// String returns what was kept. If that includes the stream's end, there may be a gap before it.
func (c *Capture) String() string {
	var text strings.Builder
	text.Grow(c.size + len(c.end))
	for _, piece := range c.pieces {
		text.Write(piece)
	}
	text.Write(c.end)
	return text.String()
}
