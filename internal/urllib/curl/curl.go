// Package curl makes an exchange through the curl program, wherever its caller runs that.
package curl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/urllib/certs"
)

// Args are the first arguments of each [Run]. They have curl read the request from standard input, so that no secret is
// among them, and print the response as it came. Its length is left to [urllib.ReadResponse], which takes forms that curl
// refuses. Only -v tells why a connection failed.
const Args = "-q -sSv -g -i -N --raw --ignore-content-length --http1.1 --suppress-connect-headers -K -"

// Trusting returns the arguments by which curl trusts the authorities in file and no others, for a server and for a proxy.
func Trusting(file string) []string {
	return []string{"--cacert", file, "--capath", "/dev/null", "--proxy-cacert", file}
}

// A Run is one run of curl.
type Run struct {
	// Config is its standard input.
	Config string
	// Body, if not nil, has Size bytes for --data-binary.
	Body   io.Reader
	Size   int64
	Stderr io.Writer
	// Failed returns the error for an exit status other than 0, once all of Stderr is written.
	Failed func(code int) error
}

// A Client has curl make exchanges.
type Client struct {
	// Start returns curl's output, which ends with an error if it fails. Closing that stops it.
	// The arguments for authorities, client certificates and sockets are its own to add.
	Start func(ctx context.Context, run Run) io.ReadCloser
	// Timeout bounds each wait for the server.
	Timeout  time.Duration
	Insecure bool
}

// Exchange sends req at most once.
func (c Client) Exchange(ctx context.Context, req *urllib.Request) (resp *urllib.Response, err error) {
	var pin string
	if req.URL.Scheme == "https" && !c.Insecure && net.ParseIP(req.URL.Hostname()) != nil {
		if pin, err = c.vetAddress(ctx, req); err != nil {
			return nil, err
		}
	}
	log := &trace{}
	run := Run{Config: c.config(req, pin), Size: req.Size, Stderr: log, Failed: log.exit}
	if req.Body != nil {
		body, err := req.Body()
		if err != nil {
			return nil, err
		}
		defer body.Close()
		run.Body = body
	}
	out := c.Start(ctx, run)
	resp, err = urllib.ReadResponse(out, req)
	if err == nil && resp.Cut {
		err = urllib.ErrCut // It may be curl's output that was cut.
	}
	// curl writes a small body before it reads.
	if err == nil && req.Size > 64<<10 && !resp.Declines() && !log.uploaded.Load() {
		err = awaitUpload(resp, out, log)
	}
	if err != nil {
		out.Close()
		return nil, failure(req, err)
	}
	return resp, nil
}

// awaitUpload lets the curl that writes out run to its end, and fails if that did not send the whole body.
// An early answer is no success until then. It leaves resp as it was.
func awaitUpload(resp *urllib.Response, out io.Reader, log *trace) error {
	const maxAhead = 16 << 20
	body := resp.Body
	ahead, _ := io.ReadAll(io.LimitReader(body, maxAhead)) // The body repeats its error.
	resp.Body = urllib.ReadCloser(io.MultiReader(bytes.NewReader(ahead), body), body.Close)
	if log.uploaded.Load() {
		return nil
	}
	if len(ahead) == maxAhead {
		return fmt.Errorf("the server sent more than %d bytes before it had the whole request", maxAhead)
	}
	_, err := io.Copy(io.Discard, out)
	switch {
	case log.uploaded.Load():
		return nil
	case err == nil && log.gaveUp:
		return errors.New("the server hung up before it had the whole request")
	}
	return err
}

// vetAddress refuses a certificate that has the IP address only as its common name, which
// curl takes and Python does not. It returns the hash of the key that it has seen, if curl tells it.
func (c Client) vetAddress(ctx context.Context, req *urllib.Request) (pin string, err error) {
	probe := &urllib.Request{
		Method: http.MethodHead, URL: req.URL.Join("/"),
		Proxy: req.Proxy, Header: urllib.Header{"proxy-authorization": {req.ProxyLogin()}},
	}
	log := &trace{}
	// With a pin that no key has, curl checks the certificate and stops before any request.
	out := c.Start(ctx, Run{Config: c.config(probe, "sha256//none"), Stderr: log, Failed: log.exit})
	_, err = io.Copy(io.Discard, out)
	out.Close()
	if exit, ok := errors.AsType[*exitError](err); err != nil && (!ok || exit.code != exitWrongKey) {
		return "", failure(req, err)
	}
	if log.byCommonName && !log.byGnuTLS {
		return "", &urllib.NetworkError{Err: certs.AddressMismatch(req.URL.Hostname())}
	}
	return log.keyHash, nil
}

// config returns req in the form of curl's configuration file. pin, if not empty, is the hash of the only key that the server may have.
func (c Client) config(req *urllib.Request, pin string) string {
	var b strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	set := func(name, text string) { fmt.Fprintf(&b, "%s = \"%s\"\n", name, escape.Replace(text)) }
	seconds := strconv.Itoa(int(math.Ceil(c.Timeout.Seconds())))
	set("url", req.URL.Join("/").Absolute())
	set("request-target", req.Target())
	set("connect-timeout", seconds)
	set("speed-time", seconds)
	set("speed-limit", "1")
	for _, own := range []string{"Accept", "Content-Type", "Expect", "Proxy-Connection", "User-Agent"} {
		if req.Header[strings.ToLower(own)] == nil {
			set("header", own+":")
		}
	}
	for _, line := range req.Lines() {
		if strings.TrimSpace(line[1]) == "" {
			set("header", line[0]+";")
		} else {
			set("header", line[0]+": "+line[1])
		}
	}
	if req.Method == http.MethodHead {
		b.WriteString("head\n")
	} else {
		set("request", req.Method)
	}
	if c.Insecure {
		b.WriteString("insecure\nproxy-insecure\n")
	}
	if pin != "" {
		set("pinnedpubkey", pin)
	}
	if req.Proxy == nil {
		set("noproxy", "*")
		return b.String()
	}
	set("noproxy", "")
	if req.Proxy.IsSOCKS() {
		set("proxy", req.Proxy.URL())
		return b.String()
	}
	set("proxy", req.Proxy.Scheme+"://"+req.Proxy.Address)
	if login := req.ProxyLogin(); login != "" && req.URL.Scheme == "https" {
		set("proxy-header", "Proxy-Authorization: "+login)
	}
	return b.String()
}
