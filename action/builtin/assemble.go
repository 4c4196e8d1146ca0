package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/result"
)

// Assemble joins the files of a directory, in the order of their names, into one
// of at most [MaxFileSize] bytes. The options that it shares with [Copy] mean the
// same, and its result is a [CopyResult].
type Assemble struct {
	Src string `arg:"src,required"`
	// RemoteSrc says that Src is on the target. Nil means true, unless FS is set.
	RemoteSrc *bool
	// FS, if not nil, is where Src is.
	FS   fs.FS  `arg:"-"`
	Dest string `arg:"dest,required"`
	// Regexp keeps only the files whose names it is found in.
	Regexp       string
	IgnoreHidden bool
	// Delimiter is a line to put between the files. It may hold backslash escapes.
	Delimiter    string
	Mode         Mode
	Owner, Group string
	Backup       bool
	Validate     string
	Decrypt      *bool
	UnsafeWrites bool
	SELinuxLabel
}

// Info implements [action.ActionPlugin].
func (Assemble) Info() action.Info { return action.Info{Name: "assemble", Check: true} }

// Run implements [action.ActionPlugin].
func (a Assemble) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := a.refuseIfNeeded(ctx, req, a); err != nil {
		return result.Outcome{}, err
	}
	p := &placement{dest: a.Dest, src: a.Src, backup: a.Backup}
	if err := p.check(a, a.Mode, a.Owner, a.Group, a.UnsafeWrites, a.Validate); err != nil {
		return result.Outcome{}, err
	}
	if p.preserve {
		return result.Outcome{}, errors.New("mode=preserve needs a single source")
	}
	re, err := option.Compile("regexp", a.Regexp, 0)
	if err != nil {
		return result.Outcome{}, err
	}
	job := assembly{Assemble: a, re: re}
	gather := job.gatherLocal
	if a.FS == nil && option.OrTrue(a.RemoteSrc) {
		gather = job.gatherRemote
	}
	if err := gather(ctx, req); err != nil {
		return result.Outcome{}, err
	}
	out, err := p.put(ctx, req, source.FromData(job.data))
	if err == nil {
		out.Msg = "OK"
	}
	return out, err
}

type assembly struct {
	Assemble
	re   *pyre.Regexp
	data []byte
	// begun reports that a fragment has been added, and open that the last one did not end its line.
	begun, open bool
}

func (a *assembly) wants(name string) (bool, error) {
	m, err := a.re.Search(name)
	return m != nil && (!a.IgnoreHidden || !strings.HasPrefix(name, ".")), err
}

func (a *assembly) add(fragment []byte) error {
	if a.open {
		a.data = append(a.data, '\n')
	}
	if a.begun && a.Delimiter != "" {
		a.data = append(a.data, strings.TrimSuffix(unescape(a.Delimiter), "\n")+"\n"...)
	}
	a.data, a.begun, a.open = append(a.data, fragment...), true, !bytes.HasSuffix(fragment, []byte("\n"))
	if len(a.data) > MaxFileSize {
		return fileplan.TooLarge(a.Dest)
	}
	return nil
}

// unescape replaces the backslash escapes that it knows, and keeps any other.
func unescape(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if b.WriteString(before); !found {
			return b.String()
		}
		r, _, rest, err := strconv.UnquoteChar(`\`+after, '"')
		if err != nil {
			r, rest = '\\', after
		}
		b.WriteRune(r)
		text = rest
	}
}

func (a *assembly) gatherRemote(ctx context.Context, req *action.Request) error {
	dir, err := remote.Stat(ctx, req.Conn, remote.Query{Path: a.Src, Expand: true, Follow: true, Depth: 1})
	switch {
	case err != nil:
		return err
	case !dir.Exists:
		return fmt.Errorf("Source (%s) does not exist", dir.Path)
	case !dir.IsDir():
		return fmt.Errorf("Source (%s) is not a directory", dir.Path)
	}
	var wanted []remote.File
	for _, entry := range dir.Entries {
		if ok, err := a.wants(path.Base(entry.Path)); err != nil {
			return err
		} else if ok {
			wanted = append(wanted, entry)
		}
	}
	return fileplan.ReadEach(ctx, req, wanted, func(_ int, f *remote.File) error {
		if !f.IsRegular() {
			return nil
		}
		if err := fileplan.CheckWhole(f); err != nil {
			return err
		}
		return a.add(f.Content)
	})
}

func (a *assembly) gatherLocal(ctx context.Context, req *action.Request) error {
	local := source.ControllerOf(req, a.FS, a.Decrypt)
	dir, err := local.Locate(a.Src)
	if err != nil {
		return err
	}
	if !local.IsDir(dir) {
		return fmt.Errorf("Source (%s) is not a directory", dir)
	}
	entries, err := local.ReadDir(dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		var ok bool
		if ok, err = a.wants(entries[i].Name()); ok && local.IsFile(fileplan.Within(dir, entries[i].Name())) {
			err = a.addLocal(ctx, local, fileplan.Within(dir, entries[i].Name()))
		}
	}
	return err
}

func (a *assembly) addLocal(ctx context.Context, local source.Controller, name string) error {
	src, err := local.Load(ctx, name)
	if err != nil {
		return err
	}
	fragment, err := src.Start(ctx, MaxFileSize+1)
	if err != nil {
		return err
	}
	return a.add(fragment)
}
