package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/scope"
)

// HTTPOptions are the options that [GetURL] and [URI] share. Their requests leave
// from the target and use its proxies, authorities and files. They go over the
// connection if that is a connection.NetDialer, and otherwise through curl or wget.
type HTTPOptions struct {
	Headers map[string]string
	// UnredirectedHeaders are not sent after a redirect. Authorization never follows one to another server.
	UnredirectedHeaders []string
	// HTTPAgent is "ansible-httpget" by default.
	HTTPAgent string `arg:"http_agent"`
	// Username and Password answer a demand for Basic or Digest authentication.
	Username string `arg:"url_username,alias=user|username"`
	Password string `arg:"url_password,secret,alias=password"`
	// ForceBasicAuth sends them without waiting for one.
	ForceBasicAuth bool
	// ClientCert and ClientKey are PEM files. The first may hold the key too.
	ClientCert, ClientKey string
	// Nil means true for each of these. Decompress undoes a gzip Content-Encoding.
	ValidateCerts, UseProxy, UseNetrc, Decompress *bool
	// Timeout bounds each wait for the server. The default is 10 seconds for GetURL and 30 for URI.
	Timeout time.Duration
}

// declareSecrets has the run mask the request's credentials, which a result holds in
// its URL and a server may echo. The tag on Password does not cover a direct call of Run.
func (o HTTPOptions) declareSecrets(req *action.Request, urls ...string) {
	secrets := scope.Of(req.Vars).Task().Secrets
	secrets.AddLogin(o.Username, o.Password)
	for _, address := range urls {
		secrets.AddURL(address)
	}
	for name, text := range o.Headers {
		secrets.AddHeader(name, text)
	}
}

func (o HTTPOptions) forWeb(req *action.Request, timeout time.Duration) web.Options {
	return web.Options{
		Header: o.Headers, Unredirected: o.UnredirectedHeaders, Redirects: "urllib2",
		Username: o.Username, Password: o.Password, ForceBasicAuth: o.ForceBasicAuth,
		ClientCert: o.ClientCert, ClientKey: o.ClientKey, Timeout: cmp.Or(max(o.Timeout, 0), timeout),
		Insecure: !option.OrTrue(o.ValidateCerts), NoProxy: !option.OrTrue(o.UseProxy), NoNetrc: !option.OrTrue(o.UseNetrc),
		KeepEncoded: !option.OrTrue(o.Decompress), Secret: req.NoLog, Env: req.Env,
		OnLogin: scope.Of(req.Vars).Task().Secrets.AddLogin,
	}
}

// request returns a GET that asks for a fresh copy if force is set, or else only for one newer than have.
func (o HTTPOptions) request(url string, force bool, have *remote.File) web.Request {
	header := http.Header{"User-Agent": {cmp.Or(o.HTTPAgent, "ansible-httpget")}}
	if force {
		header.Set("Cache-Control", "no-cache")
	} else if have != nil && have.IsRegular() {
		header.Set("If-Modified-Since", have.Mtime.UTC().Format(http.TimeFormat))
	}
	return web.Request{Method: http.MethodGet, URL: url, Header: header}
}

// requestError words a request's failure, or refuses the option that is to blame.
func requestError(a action.ActionPlugin, err error) error {
	if refused, ok := errors.AsType[*web.UnsupportedError](err); ok {
		return unsupported(a, refused.Option, refused.Reason)
	}
	return fmt.Errorf("Request failed: %w", err)
}

// statusText sums up a response.
func statusText(resp *http.Response) string {
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Sprintf("HTTP Error %d: %s", resp.StatusCode, strings.TrimSpace(strings.TrimPrefix(resp.Status, strconv.Itoa(resp.StatusCode))))
	}
	return "OK (" + cmp.Or(resp.Header.Get("Content-Length"), "unknown") + " bytes)"
}

// offeredName is the name under which a response goes into a directory. It never leads out of it.
func offeredName(resp *http.Response) string {
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition")) // none if it is malformed
	for _, name := range []string{params["filename"], resp.Request.URL.EscapedPath()} {
		if _, base := path.Split(name); base != "" && base != "." && base != ".." {
			return base
		}
	}
	return "index.html"
}
