package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/wait"
	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/charset"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/internal/value/pytext"
	"github.com/drover/drover/result"
)

// URI makes an HTTP request from the target. It is skipped in check mode. Its result is a [URIResult].
type URI struct {
	URL string `arg:"url,required"`
	// Method is GET by default.
	Method string
	// Body is a string, a []byte, an [action.Template], or data for BodyFormat to encode.
	Body any `arg:"body,ordered"`
	// BodyFormat is "raw", the default, "json", "form-urlencoded" or "form-multipart".
	BodyFormat string `arg:"body_format,choices=raw|json|form-urlencoded|form-multipart"`
	// Src is a file to stream in place of Body: the controller's or, with RemoteSrc, the target's.
	Src       string
	RemoteSrc bool
	// FS, if not nil, holds Src and a multipart Body's files.
	FS fs.FS `arg:"-"`
	// StatusCode lists the statuses that are a success. The default is 200.
	StatusCode []int
	// ReturnContent registers the body, of at most [MaxFileSize] bytes. JSON is always decoded.
	ReturnContent bool
	// FollowRedirects is "safe", the default, which follows them after GET and HEAD, "all", "none" or "urllib2".
	FollowRedirects string
	// Dest is a file on the target, or a directory, to stream the body to.
	Dest         string
	Mode         Mode
	Owner, Group string
	UnsafeWrites bool
	// Force asks for a copy that no cache has held.
	Force bool
	// No request is made if Creates exists or Removes does not.
	Creates, Removes string
	// CAPath is a PEM file of the only authorities to trust.
	CAPath string `arg:"ca_path"`
	// UnixSocket is connected to in place of the URL's host.
	UnixSocket string
	HTTPOptions
}

// URIResult is what [URI] registers, beside each header under its name in snake case.
type URIResult struct {
	// Status is -1 if there was no response.
	Status int `json:"status"`
	// URL is the last one, after any redirects.
	URL           string            `json:"url"`
	Redirected    bool              `json:"redirected"`
	Content       string            `json:"content"`
	JSON          any               `json:"json"`
	ContentType   string            `json:"content_type"`
	Location      string            `json:"location"`
	Cookies       map[string]string `json:"cookies"`
	CookiesString string            `json:"cookies_string"`
	// Path is the file that Dest led to.
	Path string `json:"path"`
	// Elapsed is in seconds.
	Elapsed int `json:"elapsed"`
}

// Info implements [action.ActionPlugin].
func (URI) Info() action.Info { return action.Info{Name: "uri"} }

// Run implements [action.ActionPlugin].
func (u URI) Run(ctx context.Context, req *action.Request) (out result.Outcome, err error) {
	u.declareSecrets(req, u.URL)
	if req.Check {
		return notInCheckMode(u), nil
	}
	ctx, closeFiles := context.WithCancel(ctx)
	defer closeFiles()
	job := uriJob{URI: u, req: req, data: value.NewDict("url", u.URL, "status", -1, "redirected", false)}
	if len(u.StatusCode) == 0 {
		job.StatusCode = []int{http.StatusOK}
	}
	if job.attrs, err = wantedAttrs(u, u.Mode, u.Owner, u.Group, u.UnsafeWrites); err != nil {
		return out, err
	}
	if why, err := job.observe(ctx); err != nil || why != "" {
		return result.Outcome{Data: map[string]any{"stdout": why}}, err
	}
	start := time.Now()
	out, err = job.call(ctx)
	job.data.Set("elapsed", wait.SecondsSince(start))
	out.Data = job.data
	return out, err
}

type uriJob struct {
	URI
	req   *action.Request
	attrs remote.Attrs
	// named is what is at Dest.
	named *remote.File
	data  *value.Dict
}

// observe looks at the target's files, and returns the reason to make no request, if there is one.
func (j *uriJob) observe(ctx context.Context) (why string, err error) {
	for i, name := range []string{j.Creates, j.Removes} {
		if name == "" {
			continue
		}
		f, err := remote.Stat(ctx, j.req.Conn, remote.Query{Path: name, Expand: true, Follow: true})
		if err != nil {
			return "", err
		}
		if f.Exists == (i == 0) {
			return fmt.Sprintf("skipped, since '%s' %s", f.Path, [...]string{"exists", "does not exist"}[i]), nil
		}
	}
	if j.Dest != "" {
		j.named = new(remote.File)
		*j.named, err = remote.Stat(ctx, j.req.Conn, downloadQuery(j.req, j.Dest, true))
	}
	return "", err
}

func (j *uriJob) client(ctx context.Context) (*web.Client, error) {
	o := j.forWeb(j.req, 30*time.Second)
	o.CAPath, o.UnixSocket = j.CAPath, j.UnixSocket
	switch text := cmp.Or(j.FollowRedirects, "safe"); text {
	case "safe", "urllib2", "all", "none":
		o.Redirects = text
	case "yes", "True":
		o.Redirects = "all"
	case "no", "False":
		o.Redirects = "none"
	default:
		return nil, fmt.Errorf("value of follow_redirects must be one of: all, none, safe, urllib2, got: %s", text)
	}
	return web.New(ctx, j.req.Conn, o)
}

func (j *uriJob) call(ctx context.Context) (result.Outcome, error) {
	r := j.request(j.URL, j.Force, j.named)
	r.Method = strings.ToUpper(cmp.Or(j.Method, r.Method))
	if err := j.addBody(ctx, &r); err != nil {
		return result.Outcome{}, err
	}
	client, err := j.client(ctx)
	if err != nil {
		return result.Outcome{}, err
	}
	resp, err := client.Do(ctx, r)
	if err != nil {
		return j.unanswered(ctx, requestError(j.URI, err))
	}
	defer resp.Body.Close()
	j.describe(resp, client.Cookies(resp.Request.URL))
	body, err := j.readContent(resp)
	switch {
	case err != nil:
		return result.Outcome{}, err
	case !slices.Contains(j.StatusCode, resp.StatusCode):
		return result.Outcome{}, j.unexpected(resp.StatusCode, errors.New(statusText(resp)))
	case j.named == nil:
		return result.Outcome{Msg: statusText(resp)}, nil
	}
	return j.store(ctx, resp, body)
}

// unanswered is the outcome of a request that got no response, which a status of -1 allows.
func (j *uriJob) unanswered(ctx context.Context, err error) (result.Outcome, error) {
	if j.ReturnContent {
		j.data.Set("content", "")
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, connection.ErrUnreachable), ctx.Err() != nil:
		return result.Outcome{}, err
	case slices.Contains(j.StatusCode, -1):
		return result.Outcome{Msg: err.Error()}, nil
	}
	return result.Outcome{}, j.unexpected(-1, err)
}

func (j *uriJob) unexpected(status int, cause error) error {
	return fmt.Errorf("Status code was %d and not %s: %w", status, decode.Text(value.Of(j.StatusCode)), cause)
}

// describe registers all of resp but its body.
func (j *uriJob) describe(resp *http.Response, cookies []*http.Cookie) {
	// A server has no say in the keys that mean something to a playbook.
	reserved := strings.Fields("changed failed skipped unreachable msg rc results attempts content json path warnings diff")
	for _, name := range slices.Sorted(maps.Keys(resp.Header)) {
		key := strings.ReplaceAll(strings.ToLower(name), "-", "_")
		if !slices.Contains(reserved, key) && !strings.HasPrefix(strings.TrimLeft(key, "_"), "ansible_") {
			j.data.Set(key, strings.Join(resp.Header[name], ", "))
		}
	}
	if next, err := resp.Location(); err == nil {
		j.data.Set("location", next.String())
	}
	byName, pairs := value.NewDict(), []string{}
	for _, cookie := range append(cookies, resp.Cookies()...) {
		if _, seen := byName.Get(cookie.Name); !seen {
			byName.Set(cookie.Name, cookie.Value)
			pairs = append(pairs, cookie.Name+"="+cookie.Value)
		}
	}
	url, redirected := j.URL, resp.Request.Response != nil
	if redirected {
		url = resp.Request.URL.String()
	}
	j.data.Update(value.NewDict("status", resp.StatusCode, "url", url, "redirected", redirected,
		"cookies", byName, "cookies_string", strings.Join(pairs, "; ")))
}

// readContent registers the body if that is called for, and returns a reader of all of it.
func (j *uriJob) readContent(resp *http.Response) (io.Reader, error) {
	kind, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")) // A malformed type is not JSON.
	isJSON := strings.HasSuffix(kind, "/json") || strings.HasSuffix(kind, "+json") || strings.HasSuffix(kind, "/javascript")
	if !isJSON && !j.ReturnContent {
		return resp.Body, nil
	}
	content, err := io.ReadAll(io.LimitReader(resp.Body, MaxFileSize+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the response: %w", err)
	case len(content) > MaxFileSize && (j.ReturnContent || j.named == nil):
		return nil, fileplan.TooLarge("the response")
	}
	text, err := responseText(content, params["charset"])
	if err != nil {
		return nil, fmt.Errorf("reading the response: %w", err)
	}
	if j.ReturnContent {
		j.data.Set("content", text)
	}
	if isJSON {
		if decoded, err := pytext.FromJSON([]byte(text)); err == nil {
			j.data.Set("json", decoded)
		}
	}
	return io.MultiReader(bytes.NewReader(content), resp.Body), nil
}

// responseText keeps the bytes as they are if the server names no encoding that is known.
func responseText(content []byte, encoding string) (string, error) {
	if set, err := charset.Lookup(encoding); err == nil {
		return set.Decode(content, charset.Escape)
	}
	return string(content), nil
}

func (j *uriJob) store(ctx context.Context, resp *http.Response, body io.Reader) (out result.Outcome, err error) {
	var d download
	if err := d.locate(ctx, j.req, j.named, resp); err != nil {
		return out, err
	}
	if resp.StatusCode != http.StatusNotModified {
		out, _, err = d.save(ctx, j.req, body, j.attrs, false)
	} else if d.dest.Exists {
		out, err = fileplan.AdjustOnly(ctx, j.req, d.dest, j.attrs)
	}
	if err == nil {
		out.Msg = statusText(resp)
		j.data.Set("path", d.dest.Path)
		j.data.Update(value.Of(statusOf(d.dest)).(*value.Dict))
	}
	return out, err
}
