package place

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/source"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/result"
)

// maxTreeDepth stops a loop of links in a file system that cannot tell its directories apart.
const maxTreeDepth = 100

// A tree is what copying a directory is to put below dest.
type tree struct {
	*Placement
	// members has each directory before what it holds.
	members []member
	// root is the name that the source directory gets within dest, if any.
	root string
	// from is that directory if it is on the target too. Members then keep their modes, and the task's is the root's.
	from *remote.File
}

// A member is a file if it has content, a link if it has a target, or else a directory.
type member struct {
	name    string
	content *source.Content
	target  string
	dirMode fs.FileMode
	// holdsFiles says that a directory of the controller's has a file somewhere below it.
	holdsFiles bool
}

// addLocal adds the controller's directory dir under name. above holds the directories that led to it.
func (t *tree) addLocal(ctx context.Context, local source.Controller, dir, name string, follow bool, above []fs.FileInfo) error {
	info, err := local.Stat(dir)
	if err != nil {
		return err
	}
	above = append(above, info)
	if len(above) > maxTreeDepth {
		return fmt.Errorf("%s is nested too deeply", dir)
	}
	self := len(t.members)
	if name != "" {
		t.members = append(t.members, member{name: name})
	}
	entries, err := local.ReadDir(dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		full := fileplan.Within(dir, entries[i].Name())
		m := member{name: path.Join(name, entries[i].Name())}
		switch {
		case entries[i].Type() == fs.ModeSymlink && (!follow || !canFollow(local, full, above)):
			m.target, err = local.ReadLink(full)
		case local.IsDir(full):
			err = t.addLocal(ctx, local, full, m.name, follow, above)
			continue
		default:
			m.content, err = local.Load(ctx, full)
		}
		t.members = append(t.members, m)
	}
	if name != "" {
		t.members[self].holdsFiles = slices.ContainsFunc(t.members[self:], func(m member) bool { return m.content != nil })
	}
	return cmp.Or(err, ctx.Err())
}

// canFollow reports whether a link leads somewhere other than back up the tree.
func canFollow(local source.Controller, link string, above []fs.FileInfo) bool {
	info, err := local.Stat(link)
	return err == nil && !slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) })
}

// addRemote adds the target's directory dir as the root.
func (t *tree) addRemote(ctx context.Context, req *action.Request, dir string, follow bool) error {
	top, err := remote.Stat(ctx, req.Conn, remote.Query{Path: dir + "/", Follow: follow, Depth: -1})
	if err != nil {
		return err
	}
	t.from = &top
	if t.Preserve {
		t.Attrs.Mode = remote.ModeOf(top.Mode)
	}
	t.members = append(t.members, member{name: t.root, dirMode: top.Mode})
	found, err := fileplan.ObserveEntries(ctx, req, top.Entries, remote.Query{Follow: follow, Hash: "sha1"})
	if err != nil {
		return err
	}
	for i := range found {
		f := &found[i]
		m := member{name: path.Join(t.root, fileplan.Below(&top, f))}
		switch {
		case f.Err != nil:
			return f.Err
		case f.IsRegular():
			m.content = source.FromTarget(f)
		case f.IsDir():
			m.dirMode = f.Mode
		case f.Target != "":
			m.target = f.Target
		default:
			return fmt.Errorf("%s is not a file, a directory or a link", f.Path)
		}
		t.members = append(t.members, m)
	}
	return nil
}

func (t *tree) put(ctx context.Context, req *action.Request) (result.Outcome, error) {
	ctx, closeFiles := context.WithCancel(ctx)
	defer closeFiles()
	top, found, err := t.observe(ctx, req)
	if err != nil {
		return result.Outcome{}, err
	}
	var todo fileplan.Plan
	if err := t.decideAll(ctx, req, &todo, &top, found); err != nil {
		return result.Outcome{}, err
	}
	todo.Sort()
	out, err := todo.CarryOut(ctx, req, nil)
	if err != nil {
		return out, err
	}
	dest := fileplan.Within(top.Path, "")
	if t.from != nil {
		dest += t.root
	}
	out.Data = map[string]any{"dest": dest, "src": t.Src}
	return out, nil
}

func (t *tree) decideAll(ctx context.Context, req *action.Request, todo *fileplan.Plan, top *remote.File, found []remote.File) (err error) {
	switch {
	case top.Exists && !top.IsDir():
		return fmt.Errorf("%s is not a directory", top.Path)
	case t.from != nil && t.Keep && found[0].Exists:
		return nil
	case top.Exists && req.Diff:
		err = t.readDiffering(ctx, req, found)
	case !top.Exists && t.from != nil && t.root == "": // The top is a member itself.
		found[0].Path = strings.TrimRight(fileplan.RealPath(top), "/")
		todo.MakeDirs(fileplan.ParentOf(found[0].Path), top.Ancestor, top.Umask, t.DirAttrs)
	case !top.Exists:
		todo.MakeDirs(fileplan.RealPath(top), top.Ancestor, top.Umask, t.DirAttrs)
	}
	for i := 0; i < len(found) && err == nil; i++ {
		err = t.decideMember(ctx, req, todo, t.members[i], &found[i])
	}
	return err
}

// observe looks at the destination and at the place of each member, in one round
// trip unless the target has to expand the destination first.
func (t *tree) observe(ctx context.Context, req *action.Request) (top remote.File, places []remote.File, err error) {
	top.Path = t.Dest
	if quote.Expands(t.Dest) {
		if top, err = remote.Stat(ctx, req.Conn, remote.Query{Path: t.Dest, Expand: true}); err != nil {
			return top, nil, err
		}
	}
	queries := []remote.Query{{Path: top.Path, Follow: true}}
	for _, m := range t.members {
		queries = append(queries, remote.Query{Path: fileplan.Within(top.Path, m.name), Follow: true, Hash: "sha1"})
	}
	found, err := remote.Observe(ctx, req.Conn, queries...)
	if err != nil {
		return top, nil, err
	}
	return found[0], found[1:], found[0].Err
}

// readDiffering adds the old content of the files whose changes are to be shown.
func (t *tree) readDiffering(ctx context.Context, req *action.Request, found []remote.File) error {
	var queries []remote.Query
	var into []*[]byte
	for i, m := range t.members {
		if m.content == nil {
			continue
		}
		if same, err := m.content.Matches(ctx, &found[i]); same || err != nil {
			continue // Any error comes up again in deciding.
		}
		queries = append(queries, remote.Query{Path: found[i].Path, Follow: true, Read: fileplan.MaxDiff + 1})
		into = append(into, &found[i].Content)
		if m.content.From != "" {
			queries = append(queries, remote.Query{Path: m.content.From, Follow: true, Read: fileplan.MaxDiff + 1})
			into = append(into, &m.content.Data)
		}
	}
	read, err := remote.Observe(ctx, req.Conn, queries...)
	for i := range read {
		*into[i] = read[i].Content
	}
	return err
}

func (t *tree) decideMember(ctx context.Context, req *action.Request, todo *fileplan.Plan, m member, dest *remote.File) error {
	switch {
	case !dest.Exists && dest.Err != nil:
		return dest.Err
	case m.content != nil:
		return t.decideFile(ctx, req, todo, m.content, dest)
	case m.target != "":
		if dest.Target != m.target && (!t.Keep || !dest.Exists && dest.Target == "") {
			owners := remote.Attrs{Owner: t.Attrs.Owner, Group: t.Attrs.Group}
			todo.Add(remote.Change{Op: remote.Symlink, Path: dest.Path, From: m.target, Attrs: owners})
		}
	case dest.Exists && !dest.IsDir():
		return fmt.Errorf("%s is not a directory", dest.Path)
	default:
		t.decideDirectory(todo, m, dest)
	}
	return nil
}

func (t *tree) decideFile(ctx context.Context, req *action.Request, todo *fileplan.Plan, src *source.Content, dest *remote.File) error {
	p := *t.Placement
	p.Follow = false // It is about dest, not what that holds.
	p.inTree = true
	if t.from != nil {
		same, err := src.Matches(ctx, dest)
		if err != nil {
			return err
		}
		p.Attrs.Mode = ""
		p.Preserve = !same
	}
	_, err := p.decide(ctx, req, todo, src, dest)
	return err
}

// decideDirectory leaves alone an existing directory that only leads to the
// controller's files, so that copying etc/app.conf to / gives /etc to nobody.
func (t *tree) decideDirectory(todo *fileplan.Plan, m member, dest *remote.File) {
	want := t.DirAttrs
	if t.from != nil {
		want.Mode = t.remoteDirMode(m, dest)
	}
	if !dest.Exists {
		todo.MakeDir(dest.Path, fileplan.Creating(fs.ModeDir|0o777, dest.Umask, want))
	} else if dest.Target == "" && !m.holdsFiles {
		todo.Adjust(dest, want)
	}
}

// remoteDirMode is the mode for the copy of a directory of the target's.
func (t *tree) remoteDirMode(m member, dest *remote.File) remote.Mode {
	switch {
	case m.name == t.root && t.Attrs.Mode != "" && dest.Exists:
		return t.Attrs.Mode
	case m.name == t.root && t.Attrs.Mode != "":
		return remote.ModeOf(fileplan.FinalMode(&remote.File{Mode: m.dirMode, Umask: dest.Umask}, t.Attrs.Mode))
	case dest.Exists:
		return ""
	case m.name == "" && strings.HasSuffix(t.Dest, "/"): // The slash makes it, not the copy.
		return t.DirAttrs.Mode
	}
	return remote.ModeOf(m.dirMode)
}
