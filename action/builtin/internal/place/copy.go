package place

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/batch"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// A Copy says what to copy. Its fields are those of builtin.Copy.
type Copy struct {
	Src                  string
	FS                   fs.FS
	RemoteSrc            bool
	Content              any
	Checksum             string
	LocalFollow, Decrypt *bool
}

// Put copies it to where p says.
func (c Copy) Put(ctx context.Context, req *action.Request, p *Placement) (result.Outcome, error) {
	switch {
	case c.Content != nil && c.Src != "":
		return result.Outcome{}, errors.New("src and content are mutually exclusive")
	case c.Content != nil:
		return c.copyContent(ctx, req, p)
	case c.Src == "":
		return result.Outcome{}, errors.New("src (or content) is required")
	}
	p.Name = path.Base(c.Src)
	if c.RemoteSrc {
		return fileplan.UntilUnchanged(ctx, p.Dest, func() (result.Outcome, error) { return c.copyRemote(ctx, req, p) })
	}
	return c.copyLocal(ctx, req, p)
}

func (c Copy) copyContent(ctx context.Context, req *action.Request, p *Placement) (result.Outcome, error) {
	if p.Preserve {
		return result.Outcome{}, errors.New("mode=preserve needs a src")
	}
	content, err := authored.Eval(scope.Of(req.Vars), c.Content)
	if err != nil {
		return result.Outcome{}, err
	}
	switch content.(type) {
	case value.Mapping, []any:
		content = jinja.ToJSON(content, 0, false)
	}
	data, ok := content.([]byte)
	if !ok {
		data = []byte(decode.Text(content))
	}
	return c.putChecked(ctx, req, p, source.FromData(data))
}

func (c Copy) copyLocal(ctx context.Context, req *action.Request, p *Placement) (result.Outcome, error) {
	local := source.ControllerOf(req, c.FS, c.Decrypt)
	found, err := local.Locate(c.Src)
	if err != nil {
		return result.Outcome{}, err
	}
	if local.IsDir(found) {
		// A tree takes several steps, and shares round trips among its own files.
		if err := batch.Of(req.Conn).Await(); err != nil {
			return result.Outcome{}, err
		}
		t := tree{Placement: p, root: c.topDirectory()}
		if err := t.addLocal(ctx, local, found, t.root, option.OrTrue(c.LocalFollow), nil); err != nil {
			return result.Outcome{}, err
		}
		return c.putTree(ctx, req, &t)
	}
	src, err := local.Load(ctx, found)
	if err != nil {
		return result.Outcome{}, err
	}
	return c.putChecked(ctx, req, p, src)
}

func (c Copy) copyRemote(ctx context.Context, req *action.Request, p *Placement) (result.Outcome, error) {
	q := remote.Query{Path: c.Src, Expand: true, Follow: true, Hash: "sha1"}
	if req.Diff {
		q.Read = fileplan.MaxDiff + 1
	}
	found, err := remote.Observe(ctx, req.Conn, append([]remote.Query{q}, p.queries(req, nil)...)...)
	if err != nil {
		return result.Outcome{}, err
	}
	from := &found[0]
	p.Src = from.Path
	switch {
	case from.Err != nil:
		return result.Outcome{}, from.Err
	case !from.Exists:
		return result.Outcome{}, fmt.Errorf("Source %s not found", from.Path)
	case from.IsDir():
		t := tree{Placement: p, root: c.topDirectory()}
		if err := t.addRemote(ctx, req, from.Path, c.LocalFollow != nil && *c.LocalFollow); err != nil {
			return result.Outcome{}, err
		}
		return c.putTree(ctx, req, &t)
	case !from.IsRegular():
		return result.Outcome{}, fmt.Errorf("Source %s is not a regular file", from.Path)
	}
	src := source.FromTarget(from)
	if err := c.verify(ctx, src); err != nil {
		return result.Outcome{}, err
	}
	return p.settle(ctx, req, src, found[1:])
}

// topDirectory is the name that a source directory gets within Dest, if any.
func (c Copy) topDirectory() string {
	if base := path.Base(c.Src); !strings.HasSuffix(c.Src, "/") && base != "." && base != ".." {
		return base
	}
	return ""
}

func (c Copy) putTree(ctx context.Context, req *action.Request, t *tree) (result.Outcome, error) {
	if c.Checksum != "" {
		return result.Outcome{}, errors.New("checksum is for one file, not a directory")
	}
	return t.put(ctx, req)
}

func (c Copy) putChecked(ctx context.Context, req *action.Request, p *Placement, src *source.Content) (result.Outcome, error) {
	if err := c.verify(ctx, src); err != nil {
		return result.Outcome{}, err
	}
	return p.Put(ctx, req, src)
}

func (c Copy) verify(ctx context.Context, src *source.Content) error {
	if c.Checksum == "" {
		return nil
	}
	sum, err := src.Checksum(ctx)
	if err == nil && !strings.EqualFold(sum, c.Checksum) {
		err = fmt.Errorf("the content's checksum is %s, not the expected %s", sum, c.Checksum)
	}
	return err
}
