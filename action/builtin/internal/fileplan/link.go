package fileplan

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
)

// ObserveWhole returns what is at name itself, and what that leads to, with its content.
// The two differ only for a link. It fails if what is there cannot be read whole.
func ObserveWhole(ctx context.Context, req *action.Request, name string, expand bool) (own, file *remote.File, err error) {
	found, err := remote.Observe(ctx, req.Conn,
		remote.Query{Path: name, Expand: expand},
		remote.Query{Path: name, Expand: expand, Follow: true, Read: MaxWhole + 1})
	if err != nil {
		return nil, nil, err
	}
	own = &found[0]
	file = &found[1]
	if file.Exists {
		return own, file, CheckWhole(file)
	}
	return own, file, file.Err
}

// ReplaceLink turns the link through which f was observed into a copy of f, or into an empty
// file if it leads nowhere. No write can state what it read of a link, so an edit that is not
// to follow one does this first. On success the error is [remote.ErrChanged], to start it again.
func ReplaceLink(ctx context.Context, req *action.Request, f *remote.File, want remote.Attrs) error {
	change := remote.Change{Op: remote.Write, Path: f.Path, Attrs: want}
	if f.Exists {
		change.From = f.Path
	}
	if err := remote.Apply(ctx, req.Conn, change); err != nil {
		return err
	}
	return remote.ErrChanged
}
