package urllib

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http/httputil"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Request is what one exchange sends.
type Request struct {
	Method string
	URL    URL
	Header Header
	// Body, if not nil, opens Size bytes. It may be called more than once.
	Body func() (io.ReadCloser, error)
	Size int64
	// Proxy is set by a [Client] for each exchange. Nil means none.
	Proxy *Proxy
}

var (
	validMethod     = regexp.MustCompile(`^[!-~]+$`)
	validHeaderName = regexp.MustCompile(`^[!-9;-~][ -9;-~]*$`)
	letters         = regexp.MustCompile(`[a-z]+`)
)

// check reports what would let r be read as another request.
func (r *Request) check() error {
	if !validMethod.MatchString(r.Method) {
		return fmt.Errorf("the method %q is not valid", r.Method)
	}
	for name := range r.Header {
		if strings.ContainsAny(name+r.Header.Get(name), "\r\n\x00") {
			return fmt.Errorf("the header %q holds a line break or NUL", Titled(name))
		}
		if !validHeaderName.MatchString(name) {
			return fmt.Errorf("Invalid header name %q", Titled(name))
		}
	}
	return nil
}

// Titled returns a header's name in lower case as Python sends it, with a capital for each run of letters.
func Titled(name string) string {
	return letters.ReplaceAllStringFunc(name, func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
}

func (r *Request) chunked() bool {
	return r.Body != nil && strings.EqualFold(r.Header.Get("transfer-encoding"), "chunked")
}

// Lines returns the name and value of each header, as they are sent.
func (r *Request) Lines() [][2]string {
	header := Header{}
	maps.Copy(header, r.Header)
	header.Set("Connection", "close")
	// Where the body ends is never left to the task.
	delete(header, "content-length")
	if !r.chunked() {
		delete(header, "transfer-encoding")
		if r.Body != nil || r.Header["content-length"] != nil || slices.Contains([]string{"POST", "PUT", "PATCH"}, r.Method) {
			header.Set("Content-Length", strconv.FormatInt(r.Size, 10))
		}
	}
	lines := [][2]string{{"Host", cmp.Or(header.Get("host"), r.URL.authority())}}
	delete(header, "host")
	if r.tunneled() {
		delete(header, "proxy-authorization")
	} else if login := r.ProxyLogin(); login != "" {
		header.Set("Proxy-Authorization", login)
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		lines = append(lines, [2]string{Titled(name), header.Get(name)})
	}
	return lines
}

// Target returns what the request line asks for.
func (r *Request) Target() string {
	if r.Proxy != nil && !r.tunneled() {
		return r.URL.Absolute()
	}
	return r.URL.Target()
}

// tunneled reports whether the proxy is only asked to connect to the server.
func (r *Request) tunneled() bool {
	return r.Proxy != nil && (r.URL.Scheme == "https" || r.Proxy.IsSOCKS())
}

// ProxyLogin returns the value of Proxy-Authorization, or "".
func (r *Request) ProxyLogin() string {
	if r.Proxy != nil && r.Proxy.user != "" {
		return basic(r.Proxy.user, r.Proxy.password)
	}
	return r.Header.Get("proxy-authorization")
}

// write sends r, with the content of body if r has a Body.
func (r *Request) write(conn io.Writer, body io.Reader) error {
	w := bufio.NewWriterSize(conn, 32<<10) // It keeps its first error for Flush.
	fmt.Fprintf(w, "%s %s HTTP/1.1\r\n", r.Method, r.Target())
	for _, line := range r.Lines() {
		fmt.Fprintf(w, "%s: %s\r\n", line[0], line[1])
	}
	fmt.Fprint(w, "\r\n")
	if r.Body == nil {
		return w.Flush()
	}

	content := io.Writer(w)
	if r.chunked() {
		content = httputil.NewChunkedWriter(w)
	}
	if n, err := io.CopyN(content, body, r.Size); err != nil {
		return fmt.Errorf("sending the body, after %d of %d bytes: %w", n, r.Size, err)
	}
	if n, err := io.CopyN(io.Discard, body, 1); n > 0 {
		return fmt.Errorf("the body has grown beyond %d bytes", r.Size)
	} else if err != io.EOF { //nolint:errorlint // A failure that wraps io.EOF is not the end.
		return err
	}
	if r.chunked() {
		fmt.Fprint(w, "0\r\n\r\n")
	}
	return w.Flush()
}
