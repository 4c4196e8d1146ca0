package web

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"regexp"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/urllib/certs"
)

// Exit statuses of GNU wget.
const (
	wgetUntrusted = 5
	// wgetNoSuccess is for any status but a success, such as a redirect that it has left to us.
	wgetNoSuccess = 8
)

// readWget reads what a script of wget prints. It calls answered as soon as the log shows a response.
func (c *Client) readWget(out io.ReadCloser, req *urllib.Request, answered func()) (*urllib.Response, error) {
	r := bufio.NewReader(out)
	log, err := readWgetLog(r, answered)
	if err != nil {
		return nil, err
	}
	ending, err := r.ReadSlice(0)
	if err != nil {
		return nil, err
	}
	var code, size int64
	if _, err := fmt.Sscanf(string(ending), "%d %d", &code, &size); err != nil {
		return nil, fmt.Errorf("reading how wget ended: %w", err)
	}
	resp, complaint := c.parseWgetLog(log, req.URL)
	// GNU wget does not log why a body stopped.
	complaint = cmp.Or(complaint, "the response broke off or timed out")
	switch {
	case code == wgetUntrusted:
		return nil, &urllib.NetworkError{Err: &certs.Error{Reason: "wget failed: " + complaint}}
	case resp == nil, code != 0 && code != wgetNoSuccess && resp.Status < http.StatusNotModified:
		return nil, &urllib.NetworkError{Err: errors.New("wget failed: " + complaint)}
	case resp.URL.Scheme == "https" && !c.Insecure && c.site.tool != "gnu-wget":
		return nil, errors.New("the server redirects to HTTPS, and the target's wget does not check certificates")
	}

	body := urllib.Exactly(r, size)
	hasBody := resp.Status != http.StatusNoContent && resp.Status != http.StatusNotModified
	chunked := resp.Header["transfer-encoding"] != nil
	announced, badLength := strconv.ParseInt(strings.TrimSpace(resp.Header.Get("content-length")), 10, 64)
	switch {
	case !hasBody:
		body = http.NoBody
	case !chunked && resp.Header["content-length"] != nil && badLength != nil:
		return nil, errors.New("wget cannot read a response whose Content-Length is not a number")
	case c.site.tool == "gnu-wget":
		return readArchive(urllib.ReadCloser(body, out.Close), req, complaint)
	case code != 0:
		// BusyBox saves nothing of an HTTP error.
	case chunked && size == 0:
		// It takes a size that is no number for the last chunk's.
		return nil, errors.New("the target's wget cannot tell an empty chunked response from a malformed one")
	case !chunked && announced > 0:
		body = urllib.Exactly(r, announced)
	}
	resp.Body = urllib.ReadCloser(body, out.Close)
	return resp, nil
}

// readWgetLog returns what r has before its first NUL. It calls answered at each status line.
func readWgetLog(r *bufio.Reader, answered func()) (string, error) {
	var log []byte
	for len(log) < urllib.MaxHead {
		next, err := r.ReadByte()
		if err != nil || next == 0 {
			return string(log), err
		}
		log = append(log, next)
		if bytes.HasSuffix(log, []byte("  HTTP/")) {
			answered()
		}
	}
	return "", &urllib.NetworkError{Sent: true, Err: urllib.ErrLongHead}
}

// readArchive returns the response in a WARC file. wget puts none there if it could not read all of it.
func readArchive(archive io.ReadCloser, req *urllib.Request, complaint string) (*urllib.Response, error) {
	records := textproto.NewReader(bufio.NewReader(archive))
	for {
		version, err := records.ReadLine()
		if err == io.EOF { //nolint:errorlint // A failure that wraps io.EOF is not the end.
			return nil, &urllib.NetworkError{Sent: true, Err: errors.New("wget failed: " + complaint)}
		} else if err != nil {
			return nil, err
		}
		if version == "" {
			continue // Empty lines part the records.
		}
		fields, err := records.ReadMIMEHeader()
		size, badSize := strconv.ParseInt(fields.Get("Content-Length"), 10, 64)
		if err = cmp.Or(err, badSize); err != nil {
			return nil, fmt.Errorf("reading wget's archive: %w", err)
		}
		content := urllib.Exactly(records.R, size)
		if fields.Get("WARC-Type") == "response" {
			return urllib.ReadResponse(urllib.ReadCloser(content, archive.Close), req)
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return nil, err
		}
	}
}

// gnuEscape matches how GNU wget logs a backslash, and a byte that it does not print.
var gnuEscape = regexp.MustCompile(`\\(?:[0-3][0-7]{2}|[\\abfnrtv])`)

// parseWgetLog returns the last response, if any, to a request for at, since BusyBox follows redirects itself,
// and the last line that is wget's own.
func (c *Client) parseWgetLog(log string, at urllib.URL) (resp *urllib.Response, complaint string) {
	var head []string
	for line := range strings.Lines(log) {
		text, isServers := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "  ")
		if isServers && c.site.tool == "gnu-wget" {
			text = gnuEscape.ReplaceAllStringFunc(text, func(escape string) string {
				plain, _ := strconv.Unquote(`"` + escape + `"`) // The pattern has checked it.
				return plain
			})
		}
		next, isStatus := urllib.ParseStatus(text)
		switch {
		case !isServers:
			complaint = cmp.Or(strings.TrimSpace(text), complaint)
		case !isStatus:
			head = append(head, text)
		default:
			if resp != nil {
				resp.Header = urllib.ParseHeader(head)
				if to, ok := resp.Location(); ok {
					at = to
				}
			}
			resp = next
			resp.URL = at
			head = nil
		}
	}
	if resp != nil {
		resp.Header = urllib.ParseHeader(head)
	}
	return resp, complaint
}
