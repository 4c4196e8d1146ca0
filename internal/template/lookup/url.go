package lookup

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/template/jinja"
)

func fetchURL(r *Request, o *options) ([]any, error) {
	client := r.httpClient(o)
	defer client.CloseIdleConnections()
	return r.eachText(func(address string) ([]any, error) {
		body, err := r.download(client, address, o)
		if err == nil && o.flag("split_lines", true) {
			return splitLines(body)
		}
		return []any{body}, err
	})
}

func (r *Request) httpClient(o *options) *http.Client {
	seconds, err := strconv.ParseFloat(o.text("timeout", "10"), 64)
	if err != nil || seconds <= 0 {
		o.failf("option 'timeout' must be a positive number")
	}
	timeout := time.Duration(seconds * float64(time.Second))
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return idleConn{conn, timeout}, nil
		},
		TLSClientConfig: &tls.Config{InsecureSkipVerify: !o.flag("validate_certs", true), RootCAs: r.authorities(o)},
	}
	if o.flag("use_proxy", true) {
		transport.Proxy = http.ProxyFromEnvironment
	}
	client := &http.Client{Transport: transport}
	if !followsRedirects(o) {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	return client
}

func followsRedirects(o *options) bool {
	switch o.text("follow_redirects", "all") {
	case "all", "safe", "urllib2": // the same for a GET
		return true
	case "none":
		return false
	}
	return o.flag("follow_redirects", true)
}

// idleConn gives up on a server that stays silent, but not on a long download.
type idleConn struct {
	net.Conn
	timeout time.Duration
}

func (c idleConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (r *Request) authorities(o *options) *x509.CertPool {
	if !o.has("ca_path") {
		return nil
	}
	pool := x509.NewCertPool()
	if pem, err := r.read(o.text("ca_path", "")); err != nil {
		o.failf("ca_path: %w", err)
	} else if !pool.AppendCertsFromPEM(pem) {
		o.failf("ca_path holds no PEM certificate")
	}
	return pool
}

func (r *Request) download(client *http.Client, address string, o *options) (string, error) {
	// The server may echo these, in its answer or its status line.
	r.Secrets.AddURL(address)
	r.Secrets.AddLogin(o.text("username", ""), o.text("password", ""))
	for name, v := range o.dict("headers").All() {
		r.Secrets.AddHeader(jinja.Str(name), jinja.Str(v))
	}

	ctx := r.jinja().Ctx
	eager := o.flag("force_basic_auth", false)
	resp, err := get(ctx, client, address, o, eager)
	if err == nil && resp.StatusCode == http.StatusUnauthorized && !eager && o.has("username") {
		resp.Body.Close()
		resp, err = get(ctx, client, address, o, true)
	}
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("Received HTTP error for %s: %s", withoutCredentials(resp.Request.URL), resp.Status)
	}
	body, err := files.ReadAll(resp.Body, maxInput, r.Call.Reserve)
	if err != nil {
		return "", fmt.Errorf("the response: %w", err)
	}
	return r.held(string(body))
}

func get(ctx context.Context, client *http.Client, address string, o *options, login bool) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the URL is not valid") // the parser's error quotes it, password and all
	}
	req.Header.Set("User-Agent", o.text("http_agent", "ansible-httpget"))
	if o.flag("force", false) {
		req.Header.Set("Cache-Control", "no-cache")
	}
	if login && o.has("username") {
		req.SetBasicAuth(o.text("username", ""), o.text("password", ""))
	}
	for name, v := range o.dict("headers").All() {
		req.Header.Set(jinja.Str(name), jinja.Str(v))
	}
	if *o.err != nil {
		return nil, *o.err
	}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", withoutCredentials(req.URL), failed.Err)
	}
	return resp, err
}

// withoutCredentials leaves out the parts of u where passwords and tokens are put.
func withoutCredentials(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
