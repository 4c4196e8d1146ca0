package remote

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"
)

type sized interface {
	io.Reader
	Len() int
}

// A contentReader ends early where its source fails, and keeps the error. The
// script then finds the copy short and tidies up, which it might not if it were killed.
type contentReader struct {
	r   io.Reader
	err atomic.Pointer[error]
}

func (c *contentReader) Read(p []byte) (int, error) {
	if c.failure() != nil {
		return 0, io.EOF
	}
	n, err := c.r.Read(p)
	if err != nil && err != io.EOF {
		c.err.Store(&err)
		return n, io.EOF
	}
	return n, err
}

func (c *contentReader) failure() error {
	if c == nil || c.err.Load() == nil {
		return nil
	}
	return *c.err.Load()
}

// A sizedReader passes on its source's length and, so that a request that never left can be sent again, its Seek.
type sizedReader struct {
	*contentReader
	source sized
}

func (s sizedReader) Len() int { return s.source.Len() }

func (s sizedReader) Seek(offset int64, whence int) (int64, error) {
	if seeker, ok := s.source.(io.Seeker); ok {
		return seeker.Seek(offset, whence)
	}
	return 0, errors.ErrUnsupported
}

// escaped reads c's content, and returns it as ASCII with no quotes for the shell's _print.
func escaped(c *Change) (string, error) {
	content, err := io.ReadAll(c.Content)
	if err != nil {
		return "", fmt.Errorf("reading the content of %s: %w", c.Path, err)
	}
	text := make([]byte, 0, len(content))
	for _, b := range content {
		if b == '\n' || ' ' <= b && b <= '~' && b != '\\' && b != '\'' {
			text = append(text, b)
		} else {
			text = append(text, '\\', '0', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		}
	}
	return string(text), nil
}
