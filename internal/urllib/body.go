package urllib

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

var compressed = regexp.MustCompile(`gzip|deflate|compress`)

// frame returns a reader of the body that follows in r, and whether the server marks its end.
func (resp *Response) frame(r *bufio.Reader, method string) (body io.Reader, sized bool) {
	codings := strings.ToLower(strings.Join(resp.Header["transfer-encoding"], ","))
	size, err := strconv.ParseInt(strings.TrimSpace(resp.Header.Get("content-length")), 10, 64)
	switch {
	case method == http.MethodHead, resp.Status < http.StatusOK, resp.Status == http.StatusNoContent, resp.Status == http.StatusNotModified:
		return http.NoBody, true
	case compressed.MatchString(codings):
		// The bytes would pass for the content.
		return &chunkReader{err: fmt.Errorf("the Transfer-Encoding %.80q is not implemented", codings)}, true
	case strings.Contains(codings, "chunked"):
		return &chunkReader{r: r}, true
	case err == nil && size >= 0:
		return Exactly(r, size), true
	}
	return r, false
}

// Exactly returns a reader of the next size bytes of r, which fails if r ends before them.
func Exactly(r io.Reader, size int64) io.Reader { return &exactReader{r, size} }

type exactReader struct {
	r    io.Reader
	left int64
}

func (e *exactReader) Read(p []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.r.Read(p[:min(int64(len(p)), e.left)])
	e.left -= int64(n)
	switch {
	case e.left == 0:
		return n, nil
	case err == io.EOF:
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

// A chunkReader undoes the chunked encoding. Unlike net/http's, it takes bare line feeds and padded sizes.
type chunkReader struct {
	r *bufio.Reader
	// chunk is the rest of the current one. Its r is nil before the first.
	chunk exactReader
	err   error
}

func (c *chunkReader) Read(p []byte) (n int, err error) {
	if c.err == nil && c.chunk.left == 0 {
		c.err = c.next()
	}
	if c.err == nil {
		n, c.err = c.chunk.Read(p)
	}
	return n, c.err
}

// next moves to the next chunk, or returns io.EOF at the last. What follows that is of no use.
func (c *chunkReader) next() error {
	if c.chunk.r != nil {
		if end, err := c.line(); err != nil || end != "" {
			return cmp.Or(err, errors.New("a chunk of the response is longer than its size"))
		}
	}
	line, err := c.line()
	if err != nil {
		return err
	}
	digits, _, _ := strings.Cut(strings.ToLower(line), ";")
	size, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(digits), "0x"), 16, 64)
	switch {
	case err != nil, size < 0:
		return fmt.Errorf("a chunk of the response has the size %.80q", line)
	case size == 0:
		return io.EOF
	}
	c.chunk = exactReader{c.r, size}
	return nil
}

// line fails for a line that has no end, since "0" may be the start of a longer size.
func (c *chunkReader) line() (string, error) {
	line, err := c.r.ReadSlice('\n')
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return strings.TrimRight(string(line), "\r\n"), err
}
