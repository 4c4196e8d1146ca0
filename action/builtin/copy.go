package builtin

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
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Copy puts content, a file or a tree on the target. Files are streamed, and
// each is replaced in one step. Its result is a [CopyResult].
type Copy struct {
	// Src is a file or directory on the controller. A directory goes inside Dest;
	// with a trailing slash, only what it holds does.
	Src string
	// FS, if not nil, is where Src is.
	FS fs.FS `arg:"-"`
	// RemoteSrc says that Src is on the target.
	RemoteSrc bool
	// Content is given in place of Src: a string, a []byte, an [action.Template],
	// or a map or slice to be written as JSON.
	Content any `arg:"content,ordered"`
	// Dest is a file or a directory. With a trailing slash, it is made if need be.
	Dest string `arg:"dest,required"`
	// Mode may be [Preserve]. If it is empty, an existing file keeps its own, unless
	// RemoteSrc replaces it: then it takes the source's. For a directory with RemoteSrc,
	// Mode is that directory's, and what it holds keeps its modes.
	Mode         Mode
	Owner, Group string
	// DirectoryMode is for the directories that are made, and for those of Src that hold no file.
	DirectoryMode Mode
	// Force replaces a file that differs. Nil means true.
	Force *bool
	// Backup keeps the old file, under a name with the time in it.
	Backup bool
	// Validate is a command that must accept the new file, for which %s stands.
	Validate string
	// Checksum is the SHA-1 that the content must have.
	Checksum string
	// Follow writes through a link at Dest instead of replacing it.
	Follow bool
	// LocalFollow copies what the links in a tree lead to. Nil means true, or false with RemoteSrc.
	LocalFollow *bool
	// Decrypt opens sources that are vaults. Nil means true.
	Decrypt *bool
	// UnsafeWrites is refused if it is set.
	UnsafeWrites bool
	SELinuxLabel
}

// Info implements [action.ActionPlugin].
func (Copy) Info() action.Info { return action.Info{Name: "copy", Check: true} }

// Run implements [action.ActionPlugin].
func (c Copy) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := c.refuseIfNeeded(ctx, req, c); err != nil {
		return result.Outcome{}, err
	}
	p := &placement{
		dest: c.Dest, src: c.Src, dirAttrs: remote.Attrs{Mode: c.DirectoryMode},
		keep: !option.OrTrue(c.Force), follow: c.Follow, backup: c.Backup,
	}
	switch err := p.check(c, c.Mode, c.Owner, c.Group, c.UnsafeWrites, c.Validate); {
	case err != nil:
		return result.Outcome{}, err
	case c.Content != nil && c.Src != "":
		return result.Outcome{}, errors.New("src and content are mutually exclusive")
	case c.Content != nil:
		return c.copyContent(ctx, req, p)
	case c.Src == "":
		return result.Outcome{}, errors.New("src (or content) is required")
	}
	if p.name = path.Base(c.Src); c.RemoteSrc {
		return fileplan.UntilUnchanged(ctx, c.Dest, func() (result.Outcome, error) { return c.copyRemote(ctx, req, p) })
	}
	return c.copyLocal(ctx, req, p)
}

func (c Copy) copyContent(ctx context.Context, req *action.Request, p *placement) (result.Outcome, error) {
	if p.preserve {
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

func (c Copy) copyLocal(ctx context.Context, req *action.Request, p *placement) (result.Outcome, error) {
	local := source.ControllerOf(req, c.FS, c.Decrypt)
	found, err := local.Locate(c.Src)
	if err != nil {
		return result.Outcome{}, err
	}
	if local.IsDir(found) {
		t := tree{placement: p, root: c.topDirectory()}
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

func (c Copy) copyRemote(ctx context.Context, req *action.Request, p *placement) (result.Outcome, error) {
	q := remote.Query{Path: c.Src, Expand: true, Follow: true, Hash: "sha1"}
	if req.Diff {
		q.Read = fileplan.MaxDiff + 1
	}
	found, err := remote.Observe(ctx, req.Conn, append([]remote.Query{q}, p.queries(req, nil)...)...)
	if err != nil {
		return result.Outcome{}, err
	}
	from := &found[0]
	switch p.src = from.Path; {
	case from.Err != nil:
		return result.Outcome{}, from.Err
	case !from.Exists:
		return result.Outcome{}, fmt.Errorf("Source %s not found", from.Path)
	case from.IsDir():
		t := tree{placement: p, root: c.topDirectory()}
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

func (c Copy) putChecked(ctx context.Context, req *action.Request, p *placement, src *source.Content) (result.Outcome, error) {
	if err := c.verify(ctx, src); err != nil {
		return result.Outcome{}, err
	}
	return p.put(ctx, req, src)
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
