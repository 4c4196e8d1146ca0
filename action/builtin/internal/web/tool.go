package web

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/urllib"
)

func (c *Client) byTool(ctx context.Context, req *urllib.Request) (*urllib.Response, error) {
	switch c.site.tool {
	case "curl":
		return c.byCurl(ctx, req)
	case "":
		return nil, &urllib.UnableError{Option: "url", Err: errors.New("the connection cannot dial from the target, which has neither curl nor wget")}
	}
	return c.byWget(ctx, req)
}

// output starts a script. If that exits with a status other than 0, its output ends with the error that failed makes of it.
func (c *Client) output(ctx context.Context, text string, cmd connection.Cmd, failed func(code int) error) io.ReadCloser {
	out := Pipe(ctx, func(ctx context.Context, w io.Writer) error {
		cmd.Argv = []string{"/bin/sh", "-c", script.Tools + script.Theirs + text}
		cmd.Stdout = w
		exit, err := c.conn.Exec(ctx, &cmd)
		if err == nil && exit.Code != 0 {
			err = failed(exit.Code)
		}
		return err
	})
	return urllib.ReadCloser(out, func() error {
		// A script that is nearly done gets to finish, since killing it costs a shell.
		defer time.AfterFunc(time.Second, func() { out.Close() }).Stop()
		_, _ = io.CopyN(io.Discard, out, 64<<10)
		return out.Close()
	})
}

// verifies reports whether a certificate is checked for req, be it the server's or the proxy's.
func (c *Client) verifies(req *urllib.Request) bool {
	return !c.Insecure && (req.URL.Scheme == "https" || req.Proxy != nil && req.Proxy.Scheme == "https")
}
