package webtask

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"path"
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
	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/internal/value/pytext"
	"github.com/drover/drover/result"
)

// A Call is any request. Its options are those of builtin.URI.
type Call struct {
	URL              string
	Method           string
	Body             any
	BodyFormat       string
	Src              string
	RemoteSrc        bool
	FS               fs.FS
	StatusCode       []int
	ReturnContent    bool
	FollowRedirects  string
	Dest             string
	Force            bool
	Creates, Removes string
	CAPath           string
	UnixSocket       string
	// Attrs has the mode, which has been checked, and the owners of Dest.
	Attrs remote.Attrs
	Options
}

// An Answer is the Data of a [Call]'s outcome, unless no request was to be made.
type Answer struct {
	// Data has the keys of builtin.URIResult that describe the response.
	Data *value.Dict
	// File is where the body went, or nil.
	File *remote.File
	// Elapsed is in seconds.
	Elapsed int
}

// Run makes the request.
func (u Call) Run(ctx context.Context, req *action.Request) (out result.Outcome, err error) {
	ctx, closeFiles := context.WithCancel(ctx)
	defer closeFiles()
	job := callJob{Call: u, req: req, data: value.NewDict("url", u.URL, "status", -1, "redirected", false)}
	if len(u.StatusCode) == 0 {
		job.StatusCode = []int{http.StatusOK}
	}
	if why, err := job.observe(ctx); err != nil || why != "" {
		return result.Outcome{Data: map[string]any{"stdout": why}}, err
	}
	start := time.Now()
	out, err = job.call(ctx)
	out.Data = Answer{Data: job.data, File: job.stored, Elapsed: wait.SecondsSince(start)}
	return out, err
}

type callJob struct {
	Call
	req *action.Request
	// named is what is at Dest, and stored is the file that the body went to.
	named, stored *remote.File
	data          *value.Dict
}

// observe looks at the target's files, and returns the reason to make no request, if there is one.
func (j *callJob) observe(ctx context.Context) (why string, err error) {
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
		*j.named, err = remote.Stat(ctx, j.req.Conn, downloadQuery(j.Dest, true))
	}
	return "", err
}

func (j *callJob) client(ctx context.Context) (*web.Client, error) {
	o := j.forWeb(j.req, 30*time.Second)
	o.CAPath = j.CAPath
	o.UnixSocket = j.UnixSocket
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

func (j *callJob) call(ctx context.Context) (result.Outcome, error) {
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
		return j.unanswered(ctx, requestError("uri", err))
	}
	defer resp.Body.Close()
	j.describe(resp, client.Cookies())
	body, err := j.readContent(resp)
	switch {
	case err != nil:
		return result.Outcome{}, err
	case !slices.Contains(j.StatusCode, resp.Status):
		return result.Outcome{}, j.unexpected(resp.Status, errors.New(statusText(resp)))
	case j.named == nil:
		return result.Outcome{Msg: statusText(resp)}, nil
	}
	return j.store(ctx, resp, body)
}

// unanswered is the outcome of a request that got no response, which a status of -1 allows.
func (j *callJob) unanswered(ctx context.Context, err error) (result.Outcome, error) {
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

func (j *callJob) unexpected(status int, cause error) error {
	return fmt.Errorf("Status code was %d and not %s: %w", status, decode.Text(value.Of(j.StatusCode)), cause)
}

// describe registers all of resp but its body.
func (j *callJob) describe(resp *urllib.Response, cookies []urllib.Cookie) {
	// A server has no say in the keys that mean something to a playbook.
	reserved := strings.Fields("changed failed skipped unreachable msg rc results attempts content json path warnings diff")
	for _, name := range slices.Sorted(maps.Keys(resp.Header)) {
		key := strings.ReplaceAll(name, "-", "_")
		if !slices.Contains(reserved, key) && !strings.HasPrefix(strings.TrimLeft(key, "_"), "ansible_") {
			j.data.Set(key, urllib.Text(strings.Join(resp.Header[name], ", ")))
		}
	}
	if resp.Header["location"] != nil {
		j.data.Set("location", resp.URL.Join(urllib.Text(resp.Header.Get("location"))).String())
	}
	byName := value.NewDict()
	var pairs []string
	for _, cookie := range cookies {
		var content any = urllib.Text(cookie.Value)
		if cookie.Bare {
			content = nil
		}
		byName.Set(urllib.Text(cookie.Name), content)
		pairs = append(pairs, urllib.Text(cookie.Name)+"="+pytext.Str(content))
	}
	url := j.URL
	if resp.Redirected {
		url = resp.URL.String()
	}
	j.data.Update(value.NewDict("status", resp.Status, "url", url, "redirected", resp.Redirected,
		"cookies", byName, "cookies_string", strings.Join(pairs, "; ")))
}

// readContent registers the body if that is called for, and returns a reader of all of it.
func (j *callJob) readContent(resp *urllib.Response) (io.Reader, error) {
	contentType := resp.Header.Get("content-type")
	kind, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	_, subtype, _ := strings.Cut(strings.TrimSpace(kind), "/")
	isJSON := subtype == "json" || subtype == "javascript" || strings.HasSuffix(subtype, "+json")
	if !isJSON && !j.ReturnContent {
		return resp.Body, nil
	}
	content, err := io.ReadAll(io.LimitReader(resp.Body, fileplan.MaxWhole+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the response: %w", err)
	case len(content) > fileplan.MaxWhole && (j.ReturnContent || j.named == nil):
		return nil, fileplan.TooLarge("the response")
	}
	text, err := responseText(content, urllib.Param(contentType, "charset"))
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

func (j *callJob) store(ctx context.Context, resp *urllib.Response, body io.Reader) (out result.Outcome, err error) {
	if resp.Cut {
		return out, urllib.ErrCut
	}
	var d download
	// Unlike get_url, uri decodes the URL's last part, and takes it without a slash or parameters after it.
	last, _, _ := strings.Cut(path.Base(resp.URL.Path), ";")
	if err := d.locate(ctx, j.req, j.named, offeredName(resp, urllib.Unescape(last))); err != nil {
		return out, err
	}
	if resp.Status != http.StatusNotModified {
		out, _, err = d.save(ctx, j.req, body, j.Attrs, false)
	} else if d.dest.Exists {
		out, err = fileplan.AdjustOnly(ctx, j.req, d.dest, j.Attrs)
	}
	if err == nil {
		out.Msg = statusText(resp)
		j.data.Set("path", d.dest.Path)
		j.stored = d.dest
	}
	return out, err
}
