package web

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/python/printed"
)

// maxHead bounds a response's headers.
const maxHead = 1 << 20

func (c *Client) byTool(req *http.Request) (*http.Response, error) {
	proxy, err := c.proxyFor(req.URL)
	switch {
	case err != nil:
		return nil, err
	case c.site.tool == "curl":
		return c.byCurl(req, proxy)
	case c.site.tool != "":
		return c.byWget(req, proxy)
	}
	return nil, &UnsupportedError{"url", "the connection cannot dial from the target, which has neither curl nor wget"}
}

// output starts a script. Its output ends with an error if the script fails.
func (c *Client) output(ctx context.Context, text string, cmd connection.Cmd) io.ReadCloser {
	out := Pipe(ctx, func(ctx context.Context, w io.Writer) error {
		stderr := &printed.Capture{Max: 4 << 10}
		cmd.Argv = []string{"/bin/sh", "-c", script.Tools + script.Theirs + text}
		cmd.Stdout = w
		cmd.Stderr = stderr
		exit, err := c.conn.Exec(ctx, &cmd)
		return cmp.Or(err, remote.Output{Code: exit.Code, Stderr: stderr.Bytes()}.Err())
	})
	return readCloser{out, func() error {
		// A script that is nearly done gets to finish, since killing it costs a shell.
		defer time.AfterFunc(time.Second, func() { out.Close() }).Stop()
		_, _ = io.CopyN(io.Discard, out, 64<<10)
		return out.Close()
	}}
}

func (c *Client) seconds() string { return strconv.Itoa(int(math.Ceil(c.Timeout.Seconds()))) }

// byCurl has curl print the response as it came. The request reaches it through a pipe, not its arguments.
func (c *Client) byCurl(req *http.Request, proxy *url.URL) (*http.Response, error) {
	text := `theirs curl -q -sS -g -i --raw --http1.1 --path-as-is --suppress-connect-headers -K -`
	for _, option := range [][2]string{{"cacert", c.CAPath}, {"cert", c.ClientCert}, {"key", c.ClientKey}, {"unix-socket", c.UnixSocket}} {
		if option[1] != "" {
			text += " --" + option[0] + " " + quote.Expanded(option[1])
		}
	}
	// A here-document might be written to a file, but only to a private one.
	text = "_curl() { " + text + " \"$@\" <<EOF\n$_config\nEOF\n}\n_config=$DROVER_CURL; unset DROVER_CURL\n"
	cmd := connection.Cmd{Env: script.Env()}
	cmd.Env["DROVER_CURL"] = c.curlConfig(req, proxy)
	if req.GetBody == nil {
		text += "_curl"
	} else {
		body, err := req.GetBody()
		if err != nil {
			return nil, err
		}
		defer body.Close()
		cmd.Stdin = body
		text += scratch.File("body", req.ContentLength) + `_curl --data-binary @"$_file"`
	}
	out := c.output(req.Context(), text, cmd)
	resp, err := readFinal(out, req)
	if err != nil {
		out.Close()
		return nil, err
	}
	resp.Body = readCloser{resp.Body, out.Close}
	return resp, nil
}

func (c *Client) curlConfig(req *http.Request, proxy *url.URL) string {
	var b strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	set := func(name, text string) { fmt.Fprintf(&b, "%s = \"%s\"\n", name, escape.Replace(text)) }
	set("url", req.URL.String())
	set("connect-timeout", c.seconds())
	set("speed-time", c.seconds())
	set("speed-limit", "1")
	set("header", "Expect:")
	set("header", "Host: "+cmp.Or(req.Host, req.URL.Host))
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		if text := req.Header.Get(name); text == "" {
			set("header", name+";")
		} else if name != "Host" {
			set("header", name+": "+text)
		}
	}
	if req.Method == http.MethodHead {
		b.WriteString("head\n")
	} else {
		set("request", req.Method)
	}
	if req.GetBody == nil && slices.Contains([]string{"POST", "PUT", "PATCH"}, req.Method) {
		set("header", "Content-Length: 0")
	}
	if c.Insecure {
		b.WriteString("insecure\n")
	}
	if proxy == nil {
		set("noproxy", "*")
	} else {
		set("proxy", proxy.String())
		set("noproxy", "")
	}
	return b.String()
}

// readFinal reads a response, passing over interim ones.
func readFinal(out io.Reader, req *http.Request) (*http.Response, error) {
	limited := &io.LimitedReader{R: out, N: maxHead}
	r := bufio.NewReader(limited)
	for {
		if _, err := r.Peek(1); err != nil {
			return nil, err
		}
		if resp, err := http.ReadResponse(r, req); err != nil || resp.StatusCode >= http.StatusOK {
			limited.N = math.MaxInt64
			return resp, err
		}
	}
}

// wgetLacks returns an option that wget cannot honour, or only by showing a secret in its arguments.
func (c *Client) wgetLacks(req *http.Request) string {
	for name := range req.Header {
		if !slices.Contains([]string{"Accept", "Accept-Encoding", "Cache-Control", "If-Modified-Since", "User-Agent"}, name) {
			return map[bool]string{true: "url_password", false: "headers"}[name == "Authorization"]
		}
	}
	for _, option := range []struct {
		name string
		used bool
	}{
		{"method", req.Method != http.MethodGet}, {"body", req.GetBody != nil}, {"url_username", c.Username != ""},
		{"no_log", c.Secret}, {"follow_redirects", c.Redirects == "none"}, {"unredirected_headers", len(c.Unredirected) > 0},
		{"ca_path", c.CAPath != ""}, {"client_cert", c.ClientCert != ""}, {"unix_socket", c.UnixSocket != ""},
		{"validate_certs", req.URL.Scheme == "https" && !c.Insecure && c.site.tool != "gnu-wget"},
	} {
		if option.used {
			return option.name
		}
	}
	return ""
}

// wgetScript follows wget's arguments. It prints the log, then the exit status and the body's
// size between NULs, and the body. Not every BusyBox has a timeout, so the loop keeps that, in tenths of a second.
const wgetScript = ` -O "$_file" 2>&1 &
_wget=$! _had=0 _idle=0
while kill -0 $_wget 2>/dev/null; do
	sleep 0.1 2>/dev/null || { sleep 1; _idle=$((_idle + 9)); }
	_has=$(wc -c <"$_file")
	[ $_has = $_had ] && _idle=$((_idle + 1)) || _idle=0 _had=$_has
	[ $_idle -lt ${_limit}0 ] || { kill $_wget; printf '\ntimed out\n'; break; }
done
wait $_wget; _code=$?
{ _whole wc -c; } <"$_file" || exit
printf '\0%s %s\0' $_code $_answer
cat "$_file"`

func (c *Client) byWget(req *http.Request, proxy *url.URL) (*http.Response, error) {
	if option := c.wgetLacks(req); option != "" {
		return nil, &UnsupportedError{option, "the connection cannot dial from the target, which has wget but no curl"}
	}
	args := []string{"wget", "-S"}
	if c.site.tool == "gnu-wget" {
		args = append(args, "-nv", "--no-config", "--no-netrc", "--no-hsts", "--no-http-keep-alive", "--tries=1", "--content-on-error")
	}
	if c.Insecure {
		args = append(args, "--no-check-certificate")
	}
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		args = append(args, "--header", name+": "+req.Header.Get(name))
	}
	env := map[string]string{"LC_ALL": "C", "http_proxy": "", "https_proxy": "", "no_proxy": ""}
	if proxy != nil {
		env[req.URL.Scheme+"_proxy"] = proxy.String()
	}
	// A URL may hold a token, so it stays out of the process list wherever wget can read it from a file.
	text := script.Whole + scratch.File("body", 0) + "_limit=" + c.seconds() + "\n_url=$DROVER_URL; unset DROVER_URL\n"
	source := `"$_url"`
	if c.site.tool == "gnu-wget" {
		text += `printf '%s\n' "$_url" >"$_scratch/url" || exit` + "\n"
		source = `-i "$_scratch/url"`
	}
	text += "exec_theirs " + quote.Words(args...) + " " + source + wgetScript
	cmd := connection.Cmd{Env: script.WithTask(script.Env(), env)}
	cmd.Env["DROVER_URL"] = req.URL.String()
	out := c.output(req.Context(), text, cmd)
	resp, err := c.readWget(out, req)
	if err != nil {
		out.Close()
	}
	return resp, err
}

func (c *Client) readWget(out io.ReadCloser, req *http.Request) (*http.Response, error) {
	r := bufio.NewReaderSize(out, maxHead)
	head, err := r.ReadSlice(0)
	if err != nil {
		return nil, err
	}
	log := strings.TrimSuffix(string(head), "\x00")
	ending, err := r.ReadSlice(0)
	if err != nil {
		return nil, err
	}
	var code, size int64
	if _, err := fmt.Sscanf(string(ending), "%d %d", &code, &size); err != nil {
		return nil, fmt.Errorf("reading how wget ended: %w", err)
	}
	resp, complaint := parseWgetLog(log, req)
	if resp == nil || code != 0 && resp.StatusCode < http.StatusNotModified {
		return nil, errors.New("wget failed: " + complaint)
	}
	if resp.Request.URL.Scheme == "https" && !c.Insecure && c.site.tool != "gnu-wget" {
		return nil, &UnsupportedError{"validate_certs", "the server redirects to HTTPS, and the target's wget does not check certificates"}
	}
	resp.Body = readCloser{&exactReader{r, size}, out.Close}
	return resp, nil
}

// An exactReader fails if its source ends before it has given so many bytes.
type exactReader struct {
	r    io.Reader
	left int64
}

func (e *exactReader) Read(p []byte) (int, error) {
	n, err := e.r.Read(p)
	e.left -= int64(n)
	if err == io.EOF && e.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// parseWgetLog returns the last response, if any, and the last line that is wget's own.
func parseWgetLog(log string, req *http.Request) (resp *http.Response, complaint string) {
	at := req.Clone(req.Context())
	for line := range strings.Lines(log) {
		text := strings.TrimSpace(line)
		switch name, rest, _ := strings.Cut(text, " "); {
		case !strings.HasPrefix(line, "  "):
			complaint = cmp.Or(text, complaint)
		case strings.HasPrefix(name, "HTTP/"):
			if resp != nil {
				if next, err := resp.Location(); err == nil {
					at.URL = next
					at.Response = resp
				}
			}
			resp = &http.Response{Status: rest, Header: http.Header{}, ContentLength: -1, Request: at}
			resp.StatusCode, _ = strconv.Atoi(rest[:min(3, len(rest))]) // 0 is no success
		case resp != nil && strings.HasSuffix(name, ":"):
			resp.Header.Add(strings.TrimSuffix(name, ":"), rest)
		}
	}
	return resp, complaint
}
