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
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/urllib/certs"
)

// wgetLacks returns an option that wget cannot honour, or only by showing a secret in its arguments.
func (c *Client) wgetLacks(req *urllib.Request) string {
	for name := range req.Header {
		if name == "cookie" && c.site.tool == "gnu-wget" {
			continue
		}
		if !slices.Contains([]string{"accept", "accept-encoding", "cache-control", "if-modified-since", "user-agent"}, name) {
			return map[bool]string{true: "url_password", false: "headers"}[name == "authorization"]
		}
	}
	for _, option := range []struct {
		name string
		used bool
	}{
		{"method", req.Method != http.MethodGet}, {"body", req.Body != nil}, {"url_username", c.Username != "" || req.URL.HasLogin()},
		{"no_log", c.Secret}, {"follow_redirects", c.Redirects == "none"}, {"unredirected_headers", len(c.Unredirected) > 0},
		{"ca_path", c.CAPath != ""}, {"client_cert", c.ClientCert != ""}, {"unix_socket", c.UnixSocket != ""},
		{"validate_certs", c.verifies(req) && c.site.tool != "gnu-wget"},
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

func (c *Client) byWget(ctx context.Context, req *urllib.Request) (*urllib.Response, error) {
	if option := c.wgetLacks(req); option != "" {
		return nil, &urllib.UnableError{Option: option, Err: errors.New("the connection cannot dial from the target, which has wget but no curl")}
	}
	args := []string{"wget", "-S"}
	if c.site.tool == "gnu-wget" {
		args = append(args, "-nv", "--max-redirect=0", "--no-cookies", "--no-netrc", "--no-hsts", "--no-http-keep-alive", "--tries=1", "--content-on-error")
	}
	if c.Insecure {
		args = append(args, "--no-check-certificate")
	}
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		if name != "cookie" {
			args = append(args, "--header", urllib.Titled(name)+": "+req.Header.Get(name))
		}
	}
	env := map[string]string{"LC_ALL": "C", "http_proxy": "", "https_proxy": "", "no_proxy": ""}
	if req.Proxy != nil {
		env[req.URL.Scheme+"_proxy"] = req.Proxy.URL()
	}
	// A URL may hold a token, so it stays out of the process list wherever wget can read it from a file. So do cookies.
	text := "_url=$DROVER_URL _settings=$DROVER_WGET; unset DROVER_URL DROVER_WGET\n" +
		script.Whole + scratch.File("body", 0) + fmt.Sprintf("_limit=%.0f\n", math.Ceil(c.Timeout.Seconds()))
	source := `"$_url"`
	if c.site.tool == "gnu-wget" {
		text += `printf '%s\n' "$_url" >"$_scratch/url" && printf '%s\n' "$_settings" >"$_scratch/settings" || exit` + "\n"
		source = `--config="$_scratch/settings" -i "$_scratch/url"`
		// Built with GnuTLS, it does not read the two variables.
		if c.verifies(req) {
			text += c.gatherAuthorities()
			source += ` --ca-certificate="$_scratch/authorities" --ca-directory=/dev/null`
		}
	}
	text += "exec_theirs " + quote.Words(args...) + " " + source + wgetScript
	stderr := &printed.Capture{Max: 4 << 10}
	cmd := connection.Cmd{Env: script.WithTask(script.Env(), env), Stderr: stderr}
	cmd.Env["DROVER_URL"] = req.URL.Absolute()
	if cookies := req.Header.Get("cookie"); cookies != "" {
		cmd.Env["DROVER_WGET"] = "header = Cookie: " + cookies
	}
	out := c.output(ctx, text, cmd, func(code int) error { return remote.Output{Code: code, Stderr: stderr.Bytes()}.Err() })
	resp, err := c.readWget(out, req)
	if err != nil {
		out.Close()
	}
	return resp, err
}

// Exit statuses of GNU wget.
const (
	wgetUntrusted = 5
	// wgetNoSuccess is for any status but a success, such as a redirect that it has left to us.
	wgetNoSuccess = 8
)

func (c *Client) readWget(out io.ReadCloser, req *urllib.Request) (*urllib.Response, error) {
	r := bufio.NewReaderSize(out, urllib.MaxHead)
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
	resp, complaint := c.parseWgetLog(log, req.URL)
	switch {
	case code == wgetUntrusted:
		return nil, &urllib.NetworkError{Err: &certs.Error{Reason: "wget failed: " + complaint}}
	case resp == nil, code != 0 && code != wgetNoSuccess && resp.Status < http.StatusNotModified:
		return nil, &urllib.NetworkError{Err: errors.New("wget failed: " + complaint)}
	case resp.URL.Scheme == "https" && !c.Insecure && c.site.tool != "gnu-wget":
		return nil, errors.New("the server redirects to HTTPS, and the target's wget does not check certificates")
	}
	if resp.Status == http.StatusOK && resp.Header["content-length"] != nil && resp.Header["transfer-encoding"] == nil {
		// Each wget has its own way with an odd length, and GNU's saves nothing and reports success.
		announced, err := strconv.ParseInt(strings.TrimSpace(resp.Header.Get("content-length")), 10, 64)
		if err != nil && size == 0 {
			return nil, errors.New("wget has saved nothing of a response whose Content-Length is not a number")
		} else if err == nil && announced >= 0 {
			size = announced
		}
	}
	resp.Body = urllib.ReadCloser(urllib.Exactly(r, size), out.Close)
	return resp, nil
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
