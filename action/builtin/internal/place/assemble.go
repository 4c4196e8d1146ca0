package place

import (
	"bytes"
	"context"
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

// An Assembly says which files to join. Its fields are those of builtin.Assemble.
type Assembly struct {
	Src          string
	FS           fs.FS
	RemoteSrc    bool
	Decrypt      *bool
	Regexp       string
	IgnoreHidden bool
	Delimiter    string
}

// Put joins them into the file that p says.
func (a Assembly) Put(ctx context.Context, req *action.Request, p *Placement) (result.Outcome, error) {
	re, err := option.Compile("regexp", a.Regexp, 0)
	if err != nil {
		return result.Outcome{}, err
	}
	job := joiner{Assembly: a, into: p.Dest, re: re}
	gather := job.gatherLocal
	if a.RemoteSrc {
		gather = job.gatherRemote
	}
	if err := gather(ctx, req); err != nil {
		return result.Outcome{}, err
	}
	out, err := p.Put(ctx, req, source.FromData(job.data))
	if err == nil {
		out.Msg = "OK"
	}
	return out, err
}

type joiner struct {
	Assembly
	into string
	re   *pyre.Regexp
	data []byte
	// begun reports that a fragment has been added, and open that the last one did not end its line.
	begun, open bool
}

func (a *joiner) wants(name string) (bool, error) {
	m, err := a.re.Search(name)
	return m != nil && (!a.IgnoreHidden || !strings.HasPrefix(name, ".")), err
}

func (a *joiner) add(fragment []byte) error {
	if a.open {
		a.data = append(a.data, '\n')
	}
	if a.begun && a.Delimiter != "" {
		a.data = append(a.data, strings.TrimSuffix(unescape(a.Delimiter), "\n")+"\n"...)
	}
	a.data = append(a.data, fragment...)
	a.begun = true
	a.open = !bytes.HasSuffix(fragment, []byte("\n"))
	if len(a.data) > fileplan.MaxWhole {
		return fileplan.TooLarge(a.into)
	}
	return nil
}

// unescape replaces the backslash escapes that it knows, and keeps any other.
func unescape(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		r, _, rest, err := strconv.UnquoteChar(`\`+after, '"')
		if err != nil {
			r = '\\'
			rest = after
		}
		b.WriteRune(r)
		text = rest
	}
}

func (a *joiner) gatherRemote(ctx context.Context, req *action.Request) error {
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

func (a *joiner) gatherLocal(ctx context.Context, req *action.Request) error {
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
		ok, err = a.wants(entries[i].Name())
		if ok && local.IsFile(fileplan.Within(dir, entries[i].Name())) {
			err = a.addLocal(ctx, local, fileplan.Within(dir, entries[i].Name()))
		}
	}
	return err
}

func (a *joiner) addLocal(ctx context.Context, local source.Controller, name string) error {
	src, err := local.Load(ctx, name)
	if err != nil {
		return err
	}
	fragment, err := src.Start(ctx, fileplan.MaxWhole+1)
	if err != nil {
		return err
	}
	return a.add(fragment)
}
