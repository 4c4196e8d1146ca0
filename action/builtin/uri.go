package builtin

import (
	"context"
	"io/fs"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/webtask"
	"github.com/drover/drover/internal/value"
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
	result.Verdict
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

// Returns implements [action.Typed].
func (URI) Returns() URIResult { return URIResult{} }

// Run implements [action.ActionPlugin].
func (u URI) Run(ctx context.Context, req *action.Request) (out result.Outcome, err error) {
	u.declareSecrets(req, u.URL)
	if req.Check {
		return notInCheckMode(u), nil
	}
	work := u.options()
	if work.Attrs, err = wantedAttrs(u, u.Mode, u.Owner, u.Group, u.UnsafeWrites); err != nil {
		return out, err
	}
	out, err = work.Run(ctx, req)
	if answer, ok := out.Data.(webtask.Answer); ok {
		if answer.File != nil {
			answer.Data.Update(value.Of(statusOf(answer.File)).(*value.Dict))
		}
		answer.Data.Set("elapsed", answer.Elapsed)
		out.Data = answer.Data
	}
	return out, err
}

func (u URI) options() webtask.Call {
	return webtask.Call{
		URL:             u.URL,
		Method:          u.Method,
		Body:            u.Body,
		BodyFormat:      u.BodyFormat,
		Src:             u.Src,
		RemoteSrc:       u.RemoteSrc,
		FS:              u.FS,
		StatusCode:      u.StatusCode,
		ReturnContent:   u.ReturnContent,
		FollowRedirects: u.FollowRedirects,
		Dest:            u.Dest,
		Force:           u.Force,
		Creates:         u.Creates,
		Removes:         u.Removes,
		CAPath:          u.CAPath,
		UnixSocket:      u.UnixSocket,
		Options:         u.shared(),
	}
}
