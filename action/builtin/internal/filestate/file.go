// Package filestate makes a path a directory, a link, an empty file or nothing, and
// sets its attributes, for the file action. It also makes tempfile's new paths.
package filestate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"syscall"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// Options are those of builtin.File.
type Options struct {
	Path                                     string
	State                                    option.State
	Src                                      string
	Recurse                                  bool
	Force                                    bool
	Follow                                   *bool
	AccessTime, ModificationTime             string
	AccessTimeFormat, ModificationTimeFormat string
	// Attrs has the mode, which has been checked, and the owners.
	Attrs remote.Attrs
}

// A Report is the Data of an outcome, once the path has been observed.
type Report struct {
	// Dest stands in for Path with links and touched files.
	Path, Dest string
	Src        string
	Status     fileplan.Status
}

// Run brings the path to its wanted state.
func Run(ctx context.Context, req *action.Request, f Options) (result.Outcome, error) {
	return fileplan.UntilUnchanged(ctx, f.Path, func() (result.Outcome, error) { return f.attempt(ctx, req) })
}

func (f Options) attempt(ctx context.Context, req *action.Request) (result.Outcome, error) {
	j := job{Options: f, want: f.Attrs, req: req}
	if err := j.prepare(ctx); err != nil {
		return result.Outcome{}, err
	}
	found, err := remote.Observe(ctx, req.Conn, j.queries()...)
	if err != nil {
		return result.Outcome{}, err
	}
	j.found = &found[0]
	if f.State == option.HardLink && f.Src != "" && j.found.IsDir() && found[1].Exists && !found[1].IsDir() {
		f.Path = fileplan.Within(f.Path, path.Base(found[1].Path)) // as ln does
		return f.attempt(ctx, req)
	}
	var out result.Outcome
	if err = j.decide(ctx, found[1:]); err == nil {
		out, err = j.CarryOut(ctx, req, j.found)
	}
	res := Report{Path: j.found.Path, Src: j.Src, Status: fileplan.StatusOf(j.found)}
	switch {
	case err != nil:
	case f.State == option.Absent:
		res.Status = fileplan.Status{State: option.Absent}
	case f.State == "" && j.found.Target != "" && !f.Recurse:
		res.Dest = res.Path
		res.Path = ""
		res.Src = j.found.Target
		res.Status.State = option.Symlink
	case f.State == option.Touched, f.State == option.Symlink, f.State == option.HardLink:
		res.Dest = res.Path
		res.Path = ""
	case j.found.Target != "":
		res.Path = fileplan.RealPath(j.found)
	default:
		res.Path += f.Path[len(j.Path):] // any trailing slash
	}
	out.Data = res
	return out, err
}

type job struct {
	Options
	fileplan.Plan
	req   *action.Request
	want  remote.Attrs
	found *remote.File
	// slash reports that Path ended in one, and so can only mean a directory.
	slash bool
}

func (j *job) prepare(ctx context.Context) (err error) {
	if j.Recurse {
		j.State = cmp.Or(j.State, option.Directory)
	}
	switch {
	case j.Recurse && j.State != option.Directory:
		return errors.New("recurse option requires state to be 'directory'")
	case j.Src != "" && j.State != option.Symlink && j.State != option.HardLink && j.State != "":
		return errors.New("src option requires state to be 'link' or 'hard'")
	}
	// With a trailing slash, tools would follow a link.
	j.slash = strings.HasSuffix(j.Path, "/")
	j.Path = cmp.Or(strings.TrimRight(j.Path, "/"), j.Path)
	if j.want.Atime, err = j.parseTime(ctx, j.AccessTime, j.AccessTimeFormat); err != nil {
		return err
	}
	j.want.Mtime, err = j.parseTime(ctx, j.ModificationTime, j.ModificationTimeFormat)
	return err
}

// queries ask about the path and, for a link, its source.
func (j *job) queries() []remote.Query {
	q := remote.Query{Path: j.Path, Expand: true}
	switch {
	case j.Src != "" && j.State == option.HardLink:
		return []remote.Query{q, {Path: j.Src, Expand: true}}
	case j.Src != "":
		src := j.Src
		if !strings.ContainsAny(src[:1], "/~$") {
			dir, _ := path.Split(j.Path)
			src = dir + src
		}
		return []remote.Query{q, {Path: src, Expand: true, Follow: true}}
	case j.State == option.Symlink:
		return []remote.Query{q, {Path: j.Path, Expand: true, Follow: true}}
	case j.Recurse:
		q.Depth = -1
	}
	q.Follow = option.OrTrue(j.Follow)
	if j.State == option.Absent {
		q.Follow = j.slash
	}
	return []remote.Query{q}
}

func (j *job) decide(ctx context.Context, source []remote.File) error {
	f := j.found
	switch {
	case j.State == option.Absent:
		return j.remove()
	case f.Err != nil:
		return f.Err
	case j.State == "" && j.Src != "" && !f.IsLink():
		return errors.New("src option requires state to be 'link' or 'hard'")
	case j.State == option.Symlink, j.State == "" && j.Src != "":
		return j.symlink(ctx, &source[0])
	case j.State == option.HardLink:
		return j.hardLink(ctx, source)
	case j.State == option.Directory:
		return j.directory(ctx)
	case j.State == option.Touched && j.slash && !f.Exists && !j.req.Check:
		return fmt.Errorf("could not touch %s/: it names a directory, which does not exist", f.Path)
	case j.State == option.Touched && fileplan.LacksParent(f) && !j.req.Check:
		return fmt.Errorf("could not touch %s: its directory does not exist", f.Path)
	case j.State == option.Touched && !f.Exists:
		j.create(remote.Change{Op: remote.Write, Path: fileplan.RealPath(f), Attrs: fileplan.Replacing(f, j.want), IfUnchanged: f}, option.Touched)
	case j.State == "" && !f.Exists && f.Target != "":
		// A link to nothing has no attributes to set.
	case !f.Exists, j.State == option.RegularFile && (f.IsDir() || f.IsLink()):
		return fmt.Errorf("file (%s) is %s, cannot continue", f.Path, fileplan.StateOf(f))
	default:
		j.Adjust(f, j.want)
	}
	return nil
}

// create plans a change that gives the path another state.
func (j *job) create(c remote.Change, state option.State) {
	j.Add(c)
	j.describeState(state)
}

func (j *job) describeState(state option.State) {
	j.Describe(j.found.Path, "state: "+string(fileplan.StateOf(j.found))+"\n", "state: "+string(state)+"\n")
}

func (j *job) remove() error {
	f := j.found
	switch {
	case f.Err != nil && !errors.Is(f.Err, syscall.ENOTDIR):
		return f.Err
	case f.Exists && path.Clean(f.Path) == "/":
		return errors.New("refusing to remove the root directory")
	case f.IsDir(), f.Exists && !j.slash:
		j.create(remote.Change{Op: remote.Remove, Path: f.Path}, option.Absent)
	}
	return nil
}

func (j *job) directory(ctx context.Context) error {
	f := j.found
	switch {
	case !f.Exists && f.Target != "":
		j.MakeDirs(f.Resolved, fileplan.ParentOf(f.Resolved), f.Umask, j.want)
	case !f.Exists:
		j.MakeDirs(f.Path, f.Ancestor, f.Umask, j.want)
	case !f.IsDir():
		return fmt.Errorf("%s already exists as a %s", f.Path, fileplan.StateOf(f))
	default:
		j.Adjust(f, j.want)
		return j.recurse(ctx, f.Entries, map[[2]uint64]bool{{f.Device, f.Inode}: true})
	}
	j.describeState(option.Directory)
	return nil
}

// recurse adjusts the entries and, if links are followed, all that they lead to.
func (j *job) recurse(ctx context.Context, entries []remote.File, seen map[[2]uint64]bool) error {
	var links []remote.File
	for i := range entries {
		f := &entries[i]
		if id := [2]uint64{f.Device, f.Inode}; f.Exists && !seen[id] {
			seen[id] = true
			j.Adjust(f, j.want)
			if f.IsLink() && option.OrTrue(j.Follow) {
				links = append(links, *f)
			}
		}
	}
	if len(links) == 0 {
		return nil
	}
	targets, err := fileplan.ObserveEntries(ctx, j.req, links, remote.Query{Follow: true})
	if err != nil {
		return err
	}
	var next, dirs []remote.File
	for _, f := range targets {
		f.Path = fileplan.RealPath(&f)
		f.Target = ""
		if f.IsDir() && !seen[[2]uint64{f.Device, f.Inode}] {
			dirs = append(dirs, f)
		}
		next = append(next, f)
	}
	if dirs, err = fileplan.ObserveEntries(ctx, j.req, dirs, remote.Query{Depth: -1}); err != nil {
		return err
	}
	for _, dir := range dirs {
		if dir.Err != nil {
			return dir.Err
		}
		next = append(next, dir.Entries...)
	}
	return j.recurse(ctx, next, seen)
}
