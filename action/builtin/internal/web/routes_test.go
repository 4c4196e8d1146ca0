package web_test

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/urllib"
)

// A route is one way for a target to make requests. As a Connection it gives commands
// a task's environment, keeps their arguments, and cannot dial.
type route struct {
	*testing.T
	connection.Connection
	// dialer is nil if requests must go through a tool.
	dialer connection.NetDialer
	// dir is the task's TMPDIR, and has the files that the test writes.
	dir       string
	env       map[string]string
	arguments []string
}

func (r *route) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	r.arguments = append(r.arguments, cmd.Argv...)
	own := *cmd
	own.Env = script.WithTask(cmd.Env, r.env)
	return r.Connection.Exec(ctx, &own)
}

// newRoute keeps this machine's proxies and passwords out of the requests.
func newRoute(t *testing.T, d connection.Dialer) *route {
	conn, err := d.Dial(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	dir := t.TempDir()
	env := map[string]string{"http_proxy": "", "https_proxy": "", "no_proxy": "", "NETRC": dir + "/netrc", "TMPDIR": dir}
	return &route{T: t, Connection: conn, dir: dir, env: env}
}

func dialing(t *testing.T, d connection.Dialer) *route {
	r := newRoute(t, d)
	r.dialer = r.Connection.(connection.NetDialer)
	return r
}

// withTool returns a route on whose PATH is only program, under the given name.
func withTool(t *testing.T, name, program string) *route {
	path, err := exec.LookPath(program)
	if err != nil {
		testenv.Integration(t)
		t.Fatal(err)
	}
	r := newRoute(t, local.Dialer{})
	r.env["PATH"] = t.TempDir()
	require.NoError(t, os.Symlink(path, filepath.Join(r.env["PATH"], name)))
	return r
}

// onEachRoute runs test on the routes that can make every kind of request.
func onEachRoute(t *testing.T, test func(r *route)) {
	t.Parallel()
	t.Run("dialed", func(t *testing.T) { test(dialing(t, local.Dialer{})) })
	t.Run("curl", func(t *testing.T) { test(withTool(t, "curl", "curl")) })
	for name, allow := range map[string]string{"forwarded": "yes", "forwarding refused": "no"} {
		t.Run(name, func(t *testing.T) {
			server := testenv.SSHD(t, testenv.Options{Config: []string{"AllowTcpForwarding " + allow, "AllowStreamLocalForwarding " + allow}})
			test(dialing(t, server.Dialer()))
		})
	}
}

func onEachWget(t *testing.T, test func(r *route)) {
	t.Run("GNU wget", func(t *testing.T) { test(withTool(t, "wget", "wget")) })
	t.Run("BusyBox wget", func(t *testing.T) { test(withTool(t, "wget", "busybox")) })
}

func (r *route) write(name, content string) string {
	name = filepath.Join(r.dir, name)
	require.NoError(r, os.WriteFile(name, []byte(content), 0o600))
	return name
}

// A reply is a response whose body has been read.
type reply struct {
	*urllib.Response
	text string
}

// try makes one request. Its error may be that of reading the body.
func (r *route) try(o web.Options, req urllib.Request) (reply, error) {
	return r.tryUntil(r.Context(), o, req)
}

func (r *route) tryUntil(ctx context.Context, o web.Options, req urllib.Request) (reply, error) {
	var conn connection.Connection = r
	if r.dialer != nil {
		conn = struct {
			connection.Connection
			connection.NetDialer
		}{r, r.dialer}
	}
	o.Timeout = cmp.Or(o.Timeout, time.Minute)
	o.Env = maps.Clone(r.env)
	client, err := web.New(r.Context(), conn, o)
	require.NoError(r, err)
	resp, err := client.Do(ctx, req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return reply{resp, string(text)}, err
}

func (r *route) do(o web.Options, req urllib.Request) reply {
	r.Helper()
	got, err := r.try(o, req)
	require.NoError(r, err)
	return got
}

func get(url string) urllib.Request {
	return urllib.Request{Method: http.MethodGet, URL: urllib.Split(url)}
}

func send(method, url, body string) urllib.Request {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	return urllib.Request{Method: method, URL: urllib.Split(url), Body: open, Size: int64(len(body))}
}
