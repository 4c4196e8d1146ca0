// Package webtask does the work of get_url and uri: it builds the request, judges
// the response, and streams a body into a file. Package web carries the exchange.
package webtask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/urllib"
)

// Options are those of builtin.HTTPOptions.
type Options struct {
	Headers                                       map[string]string
	UnredirectedHeaders                           []string
	HTTPAgent                                     string
	Username                                      string
	Password                                      string
	ForceBasicAuth                                bool
	ClientCert, ClientKey                         string
	ValidateCerts, UseProxy, UseNetrc, Decompress *bool
	Timeout                                       time.Duration
}

func (o Options) forWeb(req *action.Request, timeout time.Duration) web.Options {
	return web.Options{
		Options: urllib.Options{
			Header: o.Headers, Unredirected: o.UnredirectedHeaders, Redirects: "urllib2",
			Username: o.Username, Password: o.Password, ForceBasicAuth: o.ForceBasicAuth,
			KeepEncoded: !option.OrTrue(o.Decompress), OnLogin: scope.Of(req.Vars).Task().Secrets.AddLogin,
		},
		ClientCert: o.ClientCert, ClientKey: o.ClientKey, Timeout: cmp.Or(max(o.Timeout, 0), timeout),
		Insecure: !option.OrTrue(o.ValidateCerts), NoProxy: !option.OrTrue(o.UseProxy), NoNetrc: !option.OrTrue(o.UseNetrc),
		Secret: req.NoLog, Env: req.Env,
	}
}

// request returns a GET that asks for a fresh copy if force is set, or else only for one newer than have.
func (o Options) request(url string, force bool, have *remote.File) urllib.Request {
	header := urllib.Header{"user-agent": {cmp.Or(o.HTTPAgent, "ansible-httpget")}}
	if force {
		header.Set("Cache-Control", "no-cache")
	} else if have != nil && have.IsRegular() {
		header.Set("If-Modified-Since", have.Mtime.UTC().Format(http.TimeFormat))
	}
	return urllib.Request{Method: http.MethodGet, URL: urllib.Split(strings.TrimSpace(url)), Header: header}
}

// requestError words a request's failure, or refuses the option that is to blame.
func requestError(actionName string, err error) error {
	if refused, ok := errors.AsType[*urllib.UnableError](err); ok {
		return option.Refuse(actionName, refused.Option, refused.Error())
	}
	if failure, ok := errors.AsType[*urllib.NetworkError](err); ok && failure.Sent {
		return err
	}
	return fmt.Errorf("Request failed: %w", err)
}

// statusText sums up a response.
func statusText(resp *urllib.Response) string {
	if resp.Status < http.StatusOK || resp.Status >= http.StatusMultipleChoices {
		return fmt.Sprintf("HTTP Error %d: %s", resp.Status, resp.Reason)
	}
	if resp.Header["content-length"] == nil {
		return "OK (unknown bytes)"
	}
	return "OK (" + urllib.Text(resp.Header.Get("content-length")) + " bytes)"
}

// offeredName is the name under which a response goes into a directory: the server's, or
// else the last part of urlPath. It never leads out of the directory.
func offeredName(resp *urllib.Response, urlPath string) string {
	for _, name := range []string{urllib.Param(resp.Header.Get("content-disposition"), "filename"), urlPath} {
		if _, base := path.Split(name); base != "" && base != "." && base != ".." && !strings.Contains(base, "\x00") {
			return base
		}
	}
	return "index.html"
}

// Stream writes the body at a URL to w, as it is sent, for the named action.
func Stream(ctx context.Context, req *action.Request, actionName, url string, validateCerts *bool, w io.Writer) error {
	o := Options{ValidateCerts: validateCerts, Decompress: new(false)}
	client, err := web.New(ctx, req.Conn, o.forWeb(req, 10*time.Second))
	if err != nil {
		return err
	}
	resp, err := client.Do(ctx, o.request(url, false, nil))
	if err != nil {
		return requestError(actionName, err)
	}
	defer resp.Body.Close()
	if resp.Status != http.StatusOK {
		return fmt.Errorf("Failure downloading %s, %s", resp.URL, statusText(resp))
	}
	if resp.Cut {
		return urllib.ErrCut
	}
	_, err = io.Copy(w, resp.Body)
	return err
}
