package builtin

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

// File makes or removes a directory, link or empty file, or sets a path's attributes.
// Its result is a [FileResult].
type File struct {
	Path string `arg:"path,required,alias=dest|name"`
	// State is Absent, Directory, RegularFile (which creates nothing), Touched,
	// Symlink or HardLink. The default is whatever is there.
	State State `arg:"state,choices=absent|directory|file|hard|link|touch"`
	// Src is what a link leads to.
	Src          string
	Mode         Mode
	Owner, Group string
	// Recurse sets the attributes of all that is in a directory too.
	Recurse bool
	// Force makes a link in place of a file or an empty directory, or to nothing.
	Force bool
	// Follow sets the attributes of what a link leads to. Nil means true.
	Follow *bool
	// AccessTime and ModificationTime are "now", "preserve", or a time in the
	// target's zone. The default is "now" for Touched and otherwise "preserve".
	AccessTime, ModificationTime string
	// The formats are strptime's. The default is "%Y%m%d%H%M.%S".
	AccessTimeFormat, ModificationTimeFormat string
	// UnsafeWrites is refused if it is set.
	UnsafeWrites bool
	SELinuxLabel
}

// FileResult is what [File] and [Tempfile] register.
type FileResult struct {
	// Dest stands in for Path with the states Touched, Symlink and HardLink.
	Path string `json:"path,omitempty"`
	Dest string `json:"dest,omitempty"`
	Src  string `json:"src,omitempty"`
	FileStatus
}

// Info implements [action.ActionPlugin].
func (File) Info() action.Info { return action.Info{Name: "file", Check: true} }

// Run implements [action.ActionPlugin].
func (f File) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := f.refuseIfNeeded(ctx, req, f); err != nil {
		return result.Outcome{}, err
	}
	return fileplan.UntilUnchanged(ctx, f.Path, func() (result.Outcome, error) { return f.attempt(ctx, req) })
}

func (f File) attempt(ctx context.Context, req *action.Request) (result.Outcome, error) {
	job := fileJob{File: f, req: req}
	if err := job.prepare(ctx); err != nil {
		return result.Outcome{}, err
	}
	found, err := remote.Observe(ctx, req.Conn, job.queries()...)
	if err != nil {
		return result.Outcome{}, err
	}
	if job.found = &found[0]; f.State == HardLink && f.Src != "" && job.found.IsDir() && found[1].Exists && !found[1].IsDir() {
		f.Path = fileplan.Within(f.Path, path.Base(found[1].Path)) // as ln does
		return f.attempt(ctx, req)
	}
	var out result.Outcome
	if err = job.decide(ctx, found[1:]); err == nil {
		out, err = job.CarryOut(ctx, req, job.found)
	}
	res := FileResult{Path: job.found.Path, Src: job.Src, FileStatus: statusOf(job.found)}
	switch {
	case err != nil:
	case f.State == Absent:
		res.FileStatus = FileStatus{State: Absent}
	case f.State == "" && job.found.Target != "" && !f.Recurse:
		res.Path, res.Dest, res.Src, res.State = "", res.Path, job.found.Target, Symlink
	case f.State == Touched, f.State == Symlink, f.State == HardLink:
		res.Path, res.Dest = "", res.Path
	case job.found.Target != "":
		res.Path = fileplan.RealPath(job.found)
	default:
		res.Path += f.Path[len(job.Path):] // any trailing slash
	}
	out.Data = res.trim(res)
	return out, err
}

type fileJob struct {
	File
	fileplan.Plan
	req   *action.Request
	want  remote.Attrs
	found *remote.File
	// slash reports that Path ended in one, and so can only mean a directory.
	slash bool
}

func (j *fileJob) prepare(ctx context.Context) (err error) {
	if j.Recurse {
		j.State = cmp.Or(j.State, Directory)
	}
	switch {
	case j.Recurse && j.State != Directory:
		return errors.New("recurse option requires state to be 'directory'")
	case j.Src != "" && j.State != Symlink && j.State != HardLink && j.State != "":
		return errors.New("src option requires state to be 'link' or 'hard'")
	}
	// With a trailing slash, tools would follow a link.
	j.slash, j.Path = strings.HasSuffix(j.Path, "/"), cmp.Or(strings.TrimRight(j.Path, "/"), j.Path)
	if j.want, err = wantedAttrs(j.File, j.Mode, j.Owner, j.Group, j.UnsafeWrites); err != nil {
		return err
	}
	if j.want.Atime, err = j.parseTime(ctx, j.AccessTime, j.AccessTimeFormat); err != nil {
		return err
	}
	j.want.Mtime, err = j.parseTime(ctx, j.ModificationTime, j.ModificationTimeFormat)
	return err
}

// queries ask about the path and, for a link, its source.
func (j *fileJob) queries() []remote.Query {
	q := remote.Query{Path: j.Path, Expand: true}
	switch {
	case j.Src != "" && j.State == HardLink:
		return []remote.Query{q, {Path: j.Src, Expand: true}}
	case j.Src != "":
		src := j.Src
		if !strings.ContainsAny(src[:1], "/~$") {
			dir, _ := path.Split(j.Path)
			src = dir + src
		}
		return []remote.Query{q, {Path: src, Expand: true, Follow: true}}
	case j.State == Symlink:
		return []remote.Query{q, {Path: j.Path, Expand: true, Follow: true}}
	case j.Recurse:
		q.Depth = -1
	}
	if q.Follow = option.OrTrue(j.Follow); j.State == Absent {
		q.Follow = j.slash
	}
	return []remote.Query{q}
}

func (j *fileJob) decide(ctx context.Context, source []remote.File) error {
	f := j.found
	switch {
	case j.State == Absent:
		return j.remove()
	case f.Err != nil:
		return f.Err
	case j.State == "" && j.Src != "" && !f.IsLink():
		return errors.New("src option requires state to be 'link' or 'hard'")
	case j.State == Symlink, j.State == "" && j.Src != "":
		return j.symlink(ctx, &source[0])
	case j.State == HardLink:
		return j.hardLink(ctx, source)
	case j.State == Directory:
		return j.directory(ctx)
	case j.State == Touched && j.slash && !f.Exists && !j.req.Check:
		return fmt.Errorf("could not touch %s/: it names a directory, which does not exist", f.Path)
	case j.State == Touched && fileplan.LacksParent(f) && !j.req.Check:
		return fmt.Errorf("could not touch %s: its directory does not exist", f.Path)
	case j.State == Touched && !f.Exists:
		j.create(remote.Change{Op: remote.Write, Path: fileplan.RealPath(f), Attrs: fileplan.Replacing(f, j.want), IfUnchanged: f}, Touched)
	case j.State == "" && !f.Exists && f.Target != "":
		// A link to nothing has no attributes to set.
	case !f.Exists, j.State == RegularFile && (f.IsDir() || f.IsLink()):
		return fmt.Errorf("file (%s) is %s, cannot continue", f.Path, fileplan.StateOf(f))
	default:
		j.Adjust(f, j.want)
	}
	return nil
}

// create plans a change that gives the path another state.
func (j *fileJob) create(c remote.Change, state State) {
	j.Add(c)
	j.describeState(state)
}

func (j *fileJob) describeState(state State) {
	j.Describe(j.found.Path, "state: "+string(fileplan.StateOf(j.found))+"\n", "state: "+string(state)+"\n")
}

func (j *fileJob) remove() error {
	f := j.found
	switch {
	case f.Err != nil && !errors.Is(f.Err, syscall.ENOTDIR):
		return f.Err
	case f.Exists && path.Clean(f.Path) == "/":
		return errors.New("refusing to remove the root directory")
	case f.IsDir(), f.Exists && !j.slash:
		j.create(remote.Change{Op: remote.Remove, Path: f.Path}, Absent)
	}
	return nil
}

func (j *fileJob) directory(ctx context.Context) error {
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
	j.describeState(Directory)
	return nil
}

// recurse adjusts the entries and, if links are followed, all that they lead to.
func (j *fileJob) recurse(ctx context.Context, entries []remote.File, seen map[[2]uint64]bool) error {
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
		if f.Path, f.Target = fileplan.RealPath(&f), ""; f.IsDir() && !seen[[2]uint64{f.Device, f.Inode}] {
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
