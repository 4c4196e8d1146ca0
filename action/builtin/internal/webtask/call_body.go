package webtask

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"path"
	"strings"

	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

const formType = "application/x-www-form-urlencoded"

// addBody gives r its body and the type of that.
func (j *callJob) addBody(ctx context.Context, r *urllib.Request) (err error) {
	var src *source.Content
	kind := formType
	switch {
	case j.Src != "" && j.Body != nil:
		return errors.New("parameters are mutually exclusive: body|src")
	case j.Src != "":
		src, err = j.openSource(ctx, j.Src)
	case j.Body != nil, j.BodyFormat == "json": // No body is JSON's null.
		src, kind, err = j.encodeBody(ctx)
	}
	if j.BodyFormat == "json" {
		r.Header.Set("Content-Type", "application/json")
	} else if src != nil {
		r.Header.Set("Content-Type", kind)
	}
	if err == nil && src != nil {
		r.Size = src.Size
		r.Body = func() (io.ReadCloser, error) { return j.stream(ctx, src), nil }
	}
	return err
}

func (j *callJob) openSource(ctx context.Context, name string) (*source.Content, error) {
	if !j.RemoteSrc {
		return source.ControllerOf(j.req, j.FS, nil).LocateAndLoad(ctx, name)
	}
	f, err := remote.Stat(ctx, j.req.Conn, remote.Query{Path: name, Expand: true, Follow: true})
	if err == nil && !f.IsRegular() {
		err = fmt.Errorf("%s is not a file on the target", f.Path)
	}
	return source.FromTarget(&f), err
}

func (j *callJob) stream(ctx context.Context, src *source.Content) io.ReadCloser {
	if src.From == "" {
		return io.NopCloser(src.Reader(ctx))
	}
	return web.Pipe(ctx, func(ctx context.Context, w io.Writer) error { return connection.Download(ctx, j.req.Conn, src.From, w) })
}

func (j *callJob) encodeBody(ctx context.Context) (src *source.Content, kind string, err error) {
	body, err := authored.Eval(scope.Of(j.req.Vars), j.Body)
	if err != nil {
		return nil, "", err
	}
	if j.BodyFormat == "form-multipart" {
		return j.encodeMultipart(ctx, body)
	}
	switch body := body.(type) {
	case []byte:
		return source.FromData(body), formType, nil
	case string:
		return source.FromData([]byte(body)), formType, nil
	}
	var text string
	switch j.BodyFormat {
	case "json":
		text = jinja.ToJSON(body, 0, false)
	case "form-urlencoded":
		text, err = encodeForm(body)
	default:
		if _, err := formFields(body); err == nil {
			return nil, "", errors.New("a body that is not text needs a body_format")
		}
		text = decode.Text(body)
	}
	return source.FromData([]byte(text)), formType, err
}

// formFields returns the names and values of a dictionary, or of a list of pairs.
func formFields(body any) (fields [][2]any, err error) {
	switch body := body.(type) {
	case *value.Dict:
		for name, v := range body.All() {
			fields = append(fields, [2]any{name, v})
		}
		return fields, nil
	case []any:
		for _, item := range body {
			pair, _ := item.([]any)
			if len(pair) != 2 {
				return nil, errors.New("each item of a form's list must be a name and a value")
			}
			fields = append(fields, [2]any(pair))
		}
		return fields, nil
	}
	return nil, errors.New("a form's body must be a dictionary or a list of pairs")
}

func encodeForm(body any) (string, error) {
	fields, err := formFields(body)
	var pairs []string
	for _, field := range fields {
		values, ok := field[1].([]any)
		if !ok {
			values = field[1:]
		}
		for _, v := range values {
			if v != nil {
				pairs = append(pairs, url.QueryEscape(decode.Text(field[0]))+"="+url.QueryEscape(decode.Text(v)))
			}
		}
	}
	return strings.Join(pairs, "&"), err
}

// A formPart is one field of a multipart body. With a Filename and no Content, it is that file.
type formPart struct {
	Content            *string
	Filename, MimeType string
	MultipartEncoding  string
}

func (j *callJob) encodeMultipart(ctx context.Context, body any) (*source.Content, string, error) {
	fields, err := formFields(body)
	if err != nil {
		return nil, "", err
	}
	var buf bytes.Buffer
	form := multipart.NewWriter(&buf)
	for _, field := range fields {
		part := formPart{Content: new(decode.Text(field[1]))}
		if _, ok := field[1].(value.Mapping); ok {
			part, err = decode.As[formPart](field[1])
		}
		if err == nil {
			err = j.writePart(ctx, form, decode.Text(field[0]), part)
		}
		if buf.Len() > fileplan.MaxWhole {
			err = fileplan.TooLarge("the body")
		}
		if err != nil {
			return nil, "", fmt.Errorf("the form's field %v: %w", field[0], err)
		}
	}
	err = form.Close()
	return source.FromData(buf.Bytes()), form.FormDataContentType(), err
}

func (j *callJob) writePart(ctx context.Context, form *multipart.Writer, name string, part formPart) error {
	content, err := j.partContent(ctx, part)
	if err != nil {
		return err
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", "%0D", "\n", "%0A").Replace
	disposition := `form-data; name="` + quoted(name) + `"`
	kind := "text/plain"
	if part.Filename != "" {
		disposition += `; filename="` + quoted(path.Base(part.Filename)) + `"`
		kind, _, _ = strings.Cut(cmp.Or(mime.TypeByExtension(path.Ext(part.Filename)), "application/octet-stream"), ";")
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}, "Content-Type": {quoted(cmp.Or(part.MimeType, kind))}}
	switch part.MultipartEncoding {
	case "", "7or8bit":
	case "base64":
		header.Set("Content-Transfer-Encoding", "base64")
		content = base64.StdEncoding.AppendEncode(nil, content)
	default:
		return fmt.Errorf("multipart_encoding must be base64 or 7or8bit, not %q", part.MultipartEncoding)
	}
	w, err := form.CreatePart(header)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

func (j *callJob) partContent(ctx context.Context, part formPart) ([]byte, error) {
	switch {
	case part.Content != nil:
		return []byte(*part.Content), nil
	case part.Filename == "":
		return nil, errors.New("at least one of filename or content must be provided")
	}
	src, err := j.openSource(ctx, part.Filename)
	if err != nil {
		return nil, err
	}
	r := j.stream(ctx, src)
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, fileplan.MaxWhole+1))
}
