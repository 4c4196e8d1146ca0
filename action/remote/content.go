package remote

import (
	"errors"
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
