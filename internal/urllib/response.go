package urllib

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// MaxHead bounds the bytes of a response's status lines and headers.
const MaxHead = 1 << 20

// maxHeadLines bounds the lines of one response's headers, and so its cookies. Python stops at 100.
const maxHeadLines = 1000

// A Response is a server's answer to one request.
type Response struct {
	Status int
	// Reason is the text after the status.
	Reason string
	Header Header
	// Body ends with an error other than io.EOF if the server did not send all that it announced.
	Body io.ReadCloser
	// Sized reports that the server marks the body's end by more than closing the connection.
	Sized bool
	// Cut reports that the reply ended among its headers. Tiny servers answer so, and so does one that dies.
	Cut bool
	// URL is the one that was asked for, and Redirected reports that a redirect led to it.
	URL        URL
	Redirected bool
}

var statusLine = regexp.MustCompile(`^\s*HTTP/(?:0\.9|1\.\S*)\s+([1-9]\d\d)(?:\s+(.*?))?\s*$`)

// ReadResponse reads the answer to req, passing over interim ones. Closing its Body closes source.
func ReadResponse(source io.ReadCloser, req *Request) (*Response, error) {
	lines := &lineReader{Reader: bufio.NewReaderSize(source, 64<<10), left: MaxHead}
	for {
		resp, err := readHead(lines)
		if err != nil {
			return nil, err
		}
		if resp.Status < http.StatusOK && resp.Status != http.StatusSwitchingProtocols {
			continue
		}
		resp.URL = req.URL
		var body io.Reader
		body, resp.Sized = resp.frame(lines.Reader, req.Method)
		resp.Body = ReadCloser(body, source.Close)
		return resp, nil
	}
}

// A lineReader reads lines that end in LF or CRLF, up to a number of bytes in all.
type lineReader struct {
	*bufio.Reader
	left int
}

// line returns the next line without its end. It returns io.EOF only if no byte was left.
func (r *lineReader) line() (string, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		line = append(line, part...)
		r.left -= len(part)
		switch {
		case r.left < 0:
			return "", ErrLongHead
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil, err == io.EOF && len(line) > 0: //nolint:errorlint // A failure that wraps io.EOF is not the end.
			return strings.TrimSuffix(strings.TrimSuffix(string(line), "\n"), "\r"), nil
		default:
			return "", err
		}
	}
}

func readHead(r *lineReader) (*Response, error) {
	first, err := r.line()
	if err == io.EOF { //nolint:errorlint // A failure that wraps io.EOF is not the end.
		return nil, ErrNoResponse
	} else if err != nil {
		return nil, err
	}
	resp, ok := ParseStatus(first)
	if !ok {
		return nil, fmt.Errorf("connection was closed before a valid response was received: %.80q", first)
	}
	var lines []string
	for {
		line, err := r.line()
		resp.Cut = err == io.EOF //nolint:errorlint // As above.
		if err != nil && !resp.Cut {
			return nil, err
		}
		if line == "" {
			break
		}
		if len(lines) == maxHeadLines {
			return nil, ErrLongHead
		}
		lines = append(lines, line)
	}
	resp.Header = ParseHeader(lines)
	return resp, nil
}

// ParseStatus returns a response with the Status and Reason of line, if that is a status line.
func ParseStatus(line string) (resp *Response, ok bool) {
	m := statusLine.FindStringSubmatch(line)
	if m == nil {
		return nil, false
	}
	status, _ := strconv.Atoi(m[1]) // The pattern has checked it.
	return &Response{Status: status, Reason: Text(m[2])}, true
}

var headerName = regexp.MustCompile(`^([!-9;-~]+)[ \t]*:[ \t]*`)

// ParseHeader reads header lines that have no ends. It passes over those that are no header.
func ParseHeader(lines []string) Header {
	header := Header{}
	for len(lines) > 0 {
		end := 1
		for end < len(lines) && strings.IndexAny(lines[end], " \t") == 0 {
			end++
		}
		folded := strings.Join(lines[:end], "\r\n")
		lines = lines[end:]
		if m := headerName.FindStringSubmatch(folded); m != nil {
			name := strings.ToLower(m[1])
			header[name] = append(header[name], folded[len(m[0]):])
		}
	}
	return header
}
