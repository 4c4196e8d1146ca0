package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/urllib"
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

// checkWgetTunnel reports an https_proxy that wget would not use as it is written.
func (c *Client) checkWgetTunnel(req *urllib.Request) error {
	switch {
	case req.Proxy == nil, req.URL.Scheme != "https":
	case c.site.tool != "gnu-wget":
		return errors.New("the target has no curl, and its wget would go round https_proxy")
	case req.Proxy.Scheme == "https" && req.ProxyLogin() != "":
		return errors.New("the target has no curl, and its wget would send the proxy's password without TLS: if the proxy has none, begin https_proxy with http://")
	}
	return nil
}

// Both scripts follow wget's arguments. They print the log, then the exit status and a file's size between NULs, and that file.
const (
	// gnuScript's file is an archive with the reply as it came. What wget
	// itself saves of malformed chunks, or of a cut head, passes for a whole body.
	gnuScript = ` --timeout=$_limit --warc-file="$_scratch/reply" --warc-tempdir="$_scratch" --no-warc-compression --no-warc-keep-log -O - 2>&1 >/dev/null &
wait $!; _code=$?
[ ! -f "$_scratch/reply.warc" ] || _file=$_scratch/reply.warc
` + wgetEnding
	// busyBoxScript's file is the body. Not every BusyBox has a timeout, so the loop keeps that, in tenths of a second.
	busyBoxScript = ` -O "$_file" 2>&1 &
_wget=$! _had=0 _idle=0
while kill -0 $_wget 2>/dev/null; do
	sleep 0.1 2>/dev/null || { sleep 1; _idle=$((_idle + 9)); }
	_has=$(wc -c <"$_file")
	[ $_has = $_had ] && _idle=$((_idle + 1)) || _idle=0 _had=$_has
	[ $_idle -lt ${_limit}0 ] || { kill $_wget; printf '\ntimed out\n'; break; }
done
wait $_wget; _code=$?
` + wgetEnding
	wgetEnding = `{ _whole wc -c; } <"$_file" || exit
printf '\0%s %s\0' $_code $_answer
cat "$_file"`
)

func (c *Client) byWget(ctx context.Context, req *urllib.Request) (*urllib.Response, error) {
	if option := c.wgetLacks(req); option != "" {
		return nil, &urllib.UnableError{Option: option, Err: errors.New("the connection cannot dial from the target, which has wget but no curl")}
	}
	if err := c.checkWgetTunnel(req); err != nil {
		return nil, &urllib.UnableError{Option: "use_proxy", Err: err}
	}
	env := map[string]string{"LC_ALL": "C", "http_proxy": "", "https_proxy": "", "no_proxy": ""}
	if req.Proxy != nil {
		env[req.URL.Scheme+"_proxy"] = req.Proxy.URL()
	}
	stderr := &printed.Capture{Max: 4 << 10}
	cmd := connection.Cmd{Env: script.WithTask(script.Env(), env), Stderr: stderr}
	cmd.Env["DROVER_URL"] = req.URL.Absolute()
	if cookies := req.Header.Get("cookie"); cookies != "" {
		cmd.Env["DROVER_WGET"] = "header = Cookie: " + cookies
	}

	// GNU wget passes over interim responses in silence, and for ever. This
	// leaves it the time to find the server, to connect and to be answered.
	ctx, stop := context.WithCancelCause(ctx)
	patience := time.AfterFunc(3*c.Timeout+5*time.Second, func() { stop(&urllib.NetworkError{Sent: true, Err: os.ErrDeadlineExceeded}) })
	out := c.output(ctx, c.wgetScript(req), cmd, func(code int) error { return remote.Output{Code: code, Stderr: stderr.Bytes()}.Err() })
	finish := func() error {
		defer stop(nil)
		patience.Stop()
		return out.Close()
	}
	resp, err := c.readWget(urllib.ReadCloser(out, finish), req, func() { patience.Stop() })
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		_ = finish()
	}
	return resp, err
}

func (c *Client) wgetScript(req *urllib.Request) string {
	args := []string{"wget", "-S"}
	if c.Insecure {
		args = append(args, "--no-check-certificate")
	}
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		if name != "cookie" {
			args = append(args, "--header", urllib.Titled(name)+": "+req.Header.Get(name))
		}
	}
	text := "_url=$DROVER_URL _settings=$DROVER_WGET; unset DROVER_URL DROVER_WGET\n" +
		script.Whole + scratch.File("body", 0) + fmt.Sprintf("_limit=%.0f\n", math.Ceil(c.Timeout.Seconds()))
	if c.site.tool != "gnu-wget" {
		return text + "exec_theirs " + quote.Words(args...) + ` "$_url"` + busyBoxScript
	}

	args = append(args, "-nv", "--max-redirect=0", "--no-cookies", "--no-netrc", "--no-hsts", "--no-http-keep-alive", "--tries=1", "--content-on-error")
	// A URL may hold a token, so it stays out of the process list. So do cookies.
	text += `printf '%s\n' "$_url" >"$_scratch/url" && printf '%s\n' "$_settings" >"$_scratch/settings" || exit` + "\n"
	files := ` --config="$_scratch/settings" -i "$_scratch/url"`
	// Built with GnuTLS, it does not read the two variables.
	if c.verifies(req) {
		text += c.gatherAuthorities()
		files += ` --ca-certificate="$_scratch/authorities" --ca-directory=/dev/null`
	}
	return text + "exec_theirs " + quote.Words(args...) + files + gnuScript
}
