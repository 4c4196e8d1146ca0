// Package unpack does the work of the unarchive action. It reads the archive on the
// controller, chooses and renames its members, compares them with the target's files,
// and plans the changes in an order that keeps them inside the destination. Of an
// archive that lies on the target it reads only the headers: see workshop.
package unpack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

const actionName = "unarchive"

// Options are those of builtin.Unarchive.
type Options struct {
	Src                    string
	RemoteSrc              bool
	Copy                   *bool
	FS                     fs.FS
	Dest                   string
	Creates                string
	Include, Exclude       []string
	ExtraOpts              []string
	KeepNewer              bool
	ValidateCerts, Decrypt *bool
	// Attrs has the mode, which has been checked, and the owners for every member.
	Attrs remote.Attrs
}

// A Report is the Data of the outcome of an archive that was unpacked, or would be.
type Report struct {
	Dest   remote.File
	Format archive.Format
	// Members are the names within Dest. That of a directory ends in a slash.
	Members []string
}

// Run unpacks what differs.
func Run(ctx context.Context, req *action.Request, o Options) (out result.Outcome, err error) {
	ctx, closeFiles := context.WithCancel(ctx)
	defer closeFiles()
	job := unpacking{Options: o, req: req}
	if err := job.prepare(); err != nil {
		return out, err
	}
	if why, err := job.observe(ctx); err != nil || why != "" {
		return result.Outcome{Skipped: err == nil, Msg: why, Prediction: &result.Prediction{}}, err
	}
	defer job.closeShop(ctx)
	todo, err := job.plan(ctx)
	if err == nil && job.staysOnTarget && !req.Check {
		err = job.shop.installNew(ctx, &todo, job.entries)
	}
	if err != nil {
		return out, err
	}
	if out, err = todo.CarryOut(ctx, req, &job.top); err == nil {
		out.Data = Report{Dest: job.top, Format: job.format, Members: job.listed}
	}
	return out, err
}

type unpacking struct {
	Options
	req  *action.Request
	opts tarOptions
	// top is Dest. from is Src, if that is a file on the target or has been downloaded there.
	top, from remote.File
	format    archive.Format
	archive   *archive.Archive
	// shop is nil unless the target has one. staysOnTarget reports that it stands in for archive.
	shop          *workshop
	staysOnTarget bool
	// entries has each directory before what it holds.
	entries []*entry
	listed  []string
}

func (j *unpacking) prepare() (err error) {
	switch {
	case j.Copy != nil && j.RemoteSrc:
		return errors.New("parameters are mutually exclusive: ('copy', 'remote_src')")
	case len(j.Include) > 0 && len(j.Exclude) > 0:
		return errors.New("parameters are mutually exclusive: include|exclude")
	}
	j.RemoteSrc = j.RemoteSrc || !option.OrTrue(j.Copy)
	j.opts, err = j.parseOptions()
	return err
}

// plan decides on the changes, and leaves an archive on the target if it can.
func (j *unpacking) plan(ctx context.Context) (todo fileplan.Plan, err error) {
	if j.staysOnTarget, err = j.liesAcrossALink(ctx); err != nil {
		return todo, err
	}
	if j.staysOnTarget {
		if err = j.readOnTarget(ctx); err == nil {
			todo, err = j.decide(ctx)
		}
		if _, gaveUp := errors.AsType[workshopError](err); !gaveUp {
			return todo, err
		}
		// What the workshop holds is of no more use, but for a download.
		if !j.isURL() || !j.from.IsRegular() {
			j.closeShop(ctx)
		}
		j.staysOnTarget = false
		j.entries = nil
		j.listed = nil
	}
	if err := j.read(ctx); err != nil {
		return todo, err
	}
	// Dest may need its room.
	j.closeShop(ctx)
	return j.decide(ctx)
}

func (j *unpacking) closeShop(ctx context.Context) {
	if j.shop != nil {
		j.shop.Remove(ctx)
		j.shop = nil
	}
}

func (j *unpacking) isURL() bool { return j.RemoteSrc && strings.Contains(j.Src, "://") }

// observe returns the reason to skip the task, if there is one.
func (j *unpacking) observe(ctx context.Context) (why string, err error) {
	names := []string{fileplan.Within(j.Dest, ""), cmp.Or(j.Creates, j.Dest), j.Dest}
	if j.RemoteSrc && !j.isURL() {
		names[2] = j.Src
	}
	queries := make([]remote.Query, len(names))
	for i, name := range names {
		queries[i] = remote.Query{Path: name, Expand: true, Follow: true}
	}
	if j.RemoteSrc && !j.isURL() {
		queries[2].Read = archive.BlockSize
	}
	found, err := remote.Observe(ctx, j.req.Conn, queries...)
	if err != nil {
		return "", err
	}
	j.top = found[0]
	j.from = found[2]
	switch {
	case j.Creates != "" && found[1].Exists:
		return "skipped, since " + found[1].Path + " exists", nil
	case errors.Is(j.top.Err, fs.ErrPermission):
		return "", j.top.Err
	case !j.top.IsDir():
		return "", fmt.Errorf("dest '%s' must be an existing dir", j.Dest)
	}
	return "", nil
}
