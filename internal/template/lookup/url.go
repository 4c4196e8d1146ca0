package lookup

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/urllib/certs"
)

func fetchURL(r *Request, o *options) ([]any, error) {
	return r.eachText(func(address string) ([]any, error) {
		body, err := r.download(address, o)
		if err == nil && o.flag("split_lines", true) {
			return splitLines(body)
		}
		return []any{body}, err
	})
}

func (r *Request) httpClient(o *options) *urllib.Client {
	seconds, err := strconv.ParseFloat(o.text("timeout", "10"), 64)
	if err != nil || seconds <= 0 {
		o.failf("option 'timeout' must be a positive number")
	}
	direct := urllib.Direct{
		Dial: func(ctx context.Context, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		},
		Timeout: time.Duration(seconds * float64(time.Second)),
	}
	if trust := r.authorities(o); o.flag("validate_certs", true) {
		direct.Trust = trust
	}
	client := &urllib.Client{Exchange: directOrByCurl(direct), Options: urllib.Options{
		Username: o.text("username", ""), Password: o.text("password", ""), ForceBasicAuth: o.flag("force_basic_auth", false),
		Redirects: "none", Header: map[string]string{},
	}}
	if followsRedirects(o) {
		client.Redirects = "all"
	}
	for name, v := range o.dict("headers").All() {
		client.Header[jinja.Str(name)] = jinja.Str(v)
	}
	if o.flag("use_proxy", true) {
		client.Proxies = urllib.Proxies{HTTP: proxySetting("http_proxy"), HTTPS: proxySetting("https_proxy"), Except: proxySetting("no_proxy")}
	}
	return client
}

// proxySetting prefers the variable in lower case, even if that is empty.
func proxySetting(name string) string {
	if text, ok := os.LookupEnv(name); ok {
		return text
	}
	if name == "http_proxy" && os.Getenv("REQUEST_METHOD") != "" {
		return "" // Under CGI, a visitor's Proxy header sets HTTP_PROXY.
	}
	return os.Getenv(strings.ToUpper(name))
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

func (r *Request) authorities(o *options) certs.Store {
	if !o.has("ca_path") {
		return certs.Local
	}
	pem, err := r.read(o.text("ca_path", ""))
	if err != nil {
		o.failf("ca_path: %w", err)
	} else if !strings.Contains(string(pem), "CERTIFICATE-----") {
		o.failf("ca_path holds no PEM certificate")
	}
	return func(context.Context, bool) ([]byte, error) { return pem, nil }
}

func (r *Request) download(address string, o *options) (string, error) {
	client := r.httpClient(o)
	// The server may echo these, in its answer or its status line.
	r.Secrets.AddURL(address)
	r.Secrets.AddLogin(client.Username, client.Password)
	for name, text := range client.Header {
		r.Secrets.AddHeader(name, text)
	}

	req := urllib.Request{Method: http.MethodGet, URL: urllib.Split(strings.TrimSpace(address)), Header: urllib.Header{}}
	req.Header.Set("User-Agent", o.text("http_agent", "ansible-httpget"))
	if o.flag("force", false) {
		req.Header.Set("Cache-Control", "no-cache")
	}
	if *o.err != nil {
		return "", *o.err
	}
	if req.URL.Scheme == "file" {
		return "", errors.New("a file: URL is not implemented: use the file lookup")
	}
	if err := req.URL.Check(); err != nil {
		return "", fmt.Errorf("the URL is not valid: %w", err) // Any part of it may be a password.
	}
	resp, err := client.Do(r.jinja().Ctx, req)
	if err != nil {
		return "", fmt.Errorf("%s: %w", req.URL.Public(), err)
	}
	defer resp.Body.Close()
	if resp.Status < http.StatusOK || resp.Status >= http.StatusMultipleChoices {
		return "", fmt.Errorf("Received HTTP error for %s: HTTP Error %d: %s", resp.URL.Public(), resp.Status, resp.Reason)
	}
	if resp.Cut {
		return "", fmt.Errorf("%s: %w", resp.URL.Public(), urllib.ErrCut)
	}
	body, err := files.ReadAll(resp.Body, maxInput, r.Call.Reserve)
	if err != nil {
		return "", fmt.Errorf("the response: %w", err)
	}
	return r.held(string(body))
}
