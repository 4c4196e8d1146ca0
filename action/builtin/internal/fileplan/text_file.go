package fileplan

import (
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
)

// ReadText reads the file name whole, through any link and with ~ and $NAME expanded. It may be absent.
func ReadText(ctx context.Context, req *action.Request, name string) (*remote.File, error) {
	f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: name, Expand: true, Follow: true, Read: MaxWhole + 1})
	if err == nil && f.Exists {
		err = CheckWhole(&f)
	}
	return &f, err
}

// ReplaceText plans to give f, from [ReadText], a new content, provided that it is still as it was read.
// It makes no directory.
func (p *Plan) ReplaceText(f *remote.File, text string) error {
	if LacksParent(f) {
		return fmt.Errorf("cannot write %s: the directory %s does not exist", f.Path, ParentOf(f.Path))
	}
	p.Add(remote.Change{Op: remote.Write, Path: RealPath(f), Content: strings.NewReader(text), IfUnchanged: f})
	return nil
}

// WriteText carries out [Plan.ReplaceText] alone.
func WriteText(ctx context.Context, req *action.Request, f *remote.File, text string) error {
	var todo Plan
	if err := todo.ReplaceText(f, text); err != nil {
		return err
	}
	_, err := todo.CarryOut(ctx, req, nil)
	return err
}
