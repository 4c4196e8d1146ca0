package web

import (
	"context"
	"io"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/urllib/curl"
)

func (c *Client) byCurl(ctx context.Context, req *urllib.Request) (*urllib.Response, error) {
	if !c.verifies(req) || c.CAPath != "" {
		return c.curl(false).Exchange(ctx, req)
	}
	// curl's own authorities are the system's, and mostly enough. Its versions differ in how they read the two variables.
	if c.site.certFile == "" && c.site.certDir == "" {
		if resp, err := c.curl(false).Exchange(ctx, req); !curl.Distrusts(err) {
			return resp, err
		}
	}
	return c.curl(true).Exchange(ctx, req)
}

// curl returns the target's. With gather, it trusts what Ansible would, and nothing else.
func (c *Client) curl(gather bool) curl.Client {
	start := func(ctx context.Context, run curl.Run) io.ReadCloser {
		cmd := connection.Cmd{Env: script.Env(), Stdin: run.Body, Stderr: run.Stderr}
		cmd.Env["DROVER_CURL"] = run.Config
		return c.output(ctx, c.curlScript(run, gather), cmd, run.Failed)
	}
	return curl.Client{Start: start, Timeout: c.Timeout, Insecure: c.Insecure}
}

func (c *Client) curlScript(run curl.Run, gather bool) string {
	command := "theirs CURL_CA_BUNDLE= curl " + curl.Args
	for _, option := range [][2]string{{"cert", c.ClientCert}, {"key", c.ClientKey}, {"unix-socket", c.UnixSocket}} {
		if option[1] != "" {
			command += " --" + option[0] + " " + quote.Expanded(option[1])
		}
	}
	if c.CAPath != "" {
		command += " " + strings.Join(curl.Trusting(quote.Expanded(c.CAPath)), " ")
	}
	text := "_config=$DROVER_CURL; unset DROVER_CURL\n"
	if run.Body != nil || gather {
		text += scratch.File("body", run.Size)
	}
	if run.Body != nil {
		command += ` --data-binary @"$_file"`
	}
	if gather {
		text += c.gatherAuthorities()
		command += " " + strings.Join(curl.Trusting(`"$_scratch/authorities"`), " ")
	}
	// A here-document might be written to a file, but only to a private one.
	return text + command + " <<EOF\n$_config\nEOF"
}
