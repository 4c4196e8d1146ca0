package remote

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/run/batch"
)

// An item has observed the target before the earlier items' changes were made. Three things make up for that:
//
//   - The plan takes only changes that make, rewrite, adjust or remove something that their item has observed.
//     None of those can lead a path from one existing file to another.
//   - It knows each file that is changed by its inode, and turns away an item that has seen one, under any name.
//   - The script checks, just before each item, that its paths still are or are not there. So the target's own
//     kernel says whether paths nest or alias. If they do, the item and those after it begin again.

// A plan is the changes of a round's leading members.
type plan struct {
	steps []*step
	size  int
	// closed says that no further member can know what it would find.
	closed bool
	// touched has the existing files that the steps change, and paths the names that they change.
	touched map[inode]*File
	paths   map[string]bool
	// made has the directories that they make.
	made map[string]bool
	// rewritten has, by path, the last step that has given a file new content and nothing else.
	rewritten map[string]*step
	// prunes says that a step removes a directory or a link.
	prunes bool
}

type inode struct{ device, number uint64 }

func (f *File) inode() inode { return inode{f.Device, f.Inode} }

// realPath is the path of what f describes.
func (f *File) realPath() string {
	if f.Target != "" && !f.IsLink() {
		return f.Resolved
	}
	return f.Path
}

// A step is what the script does for one member. The first has changes; a later one may only check its answers.
type step struct {
	*member
	index   int      // among the round's members
	changes []Change // each with its content in memory
	// content is that of the last change.
	content []byte
	// alone says that no other step goes with it, so that its changes may be any.
	alone bool
	// builtOn says that a later member was told that the file would keep its mode and owners.
	builtOn bool
}

func newPlan() *plan {
	return &plan{touched: map[inode]*File{}, paths: map[string]bool{}, made: map[string]bool{}, rewritten: map[string]*step{}}
}

// foresee returns what m is told for the answer f. That is f, unless the plan is certain to change it in a known way.
func (p *plan) foresee(m *member, q Query, f File) sighting {
	s := sighting{File: f, query: q, ancestor: f.Ancestor}
	if last := p.rewritten[f.realPath()]; last != nil && m.Edits && f.IsRegular() && q.Hash == "" {
		s.rewrite = last
		s.Size = int64(len(last.content))
		if q.Read > 0 {
			s.Content = last.content[:min(s.Size, q.Read)]
		}
	}
	if !f.Exists && f.Err == nil && f.Target == "" {
		// The script checks this like any other answer.
		for dir := parent(f.Path); dir != "" && s.Ancestor == f.Ancestor; dir = parent(dir) {
			if p.made[dir] {
				s.Ancestor = dir
			}
		}
	}
	return s
}

// parent drops the last element of name, and leaves the rest as it is written. It returns "" at the top.
func parent(name string) string {
	dir, _ := path.Split(strings.TrimRight(name, "/"))
	return strings.TrimRight(dir, "/")
}

// admit takes in m, which has nothing more to observe, and reports whether it could.
func (p *plan) admit(m *member, index int) bool {
	switch state := m.State(); {
	case state == batch.Waiting, state == batch.Failed:
		return false
	case state == batch.Gone:
		return true
	case slices.ContainsFunc(m.seen, p.outdates), slices.ContainsFunc(m.Files, p.outdatesSource):
		return false
	}
	s := &step{member: m, index: index}
	if q := m.question(); q != nil && !s.take(q) {
		return false
	}
	for _, seen := range m.seen {
		if seen.rewrite != nil {
			seen.rewrite.builtOn = true
		}
	}
	if len(p.steps) > 0 || len(s.changes) > 0 {
		p.add(s)
	}
	return true
}

// outdates reports whether the plan may make an answer wrong in a way that the script would not notice.
func (p *plan) outdates(s sighting) bool {
	switch {
	case len(p.steps) == 0:
		return false
	case s.rewrite != nil:
		return s.rewrite != p.rewritten[s.realPath()]
	case s.Target != "" && !s.Readable && !s.Writable && !s.Executable:
		return true // Where a broken link leads depends on what is missing.
	case p.paths[s.realPath()]:
		return true
	}
	return s.Exists && (p.touched[s.inode()] != nil || p.prunes && s.Links > 1 && !s.IsDir())
}

// outdatesSource reports whether the plan may change a file that was read on the controller. The target may have the
// same files, as a container or a file server does, and under other paths. So this goes by what they would have in common.
func (p *plan) outdatesSource(source batch.File) bool {
	if p.prunes {
		return true
	}
	if source.Info == nil {
		return p.mayMake(source.Name)
	}
	changed := source.Info.ModTime()
	for _, f := range p.touched {
		sameTime := f.Mtime.Equal(changed) || f.Mtime.Nanosecond() == 0 && f.Mtime.Unix() == changed.Unix()
		if sameTime && f.Size == source.Info.Size() {
			return true
		}
	}
	return false
}

// mayMake reports whether the plan may make a file that the controller lacks, or a directory or link on the way to it.
// If the name is relative, it is that within any directory.
func (p *plan) mayMake(missing string) bool {
	for name := range p.paths {
		name = path.Clean(name)
		for way := path.Clean(missing); way != path.Dir(way); way = path.Dir(way) {
			if path.Base(way) == path.Base(name) && mayBeOne(path.Dir(way), path.Dir(name)) {
				return true
			}
		}
	}
	return false
}

// mayBeOne reports whether a directory of the controller's may be one of the target's.
func mayBeOne(ours, theirs string) bool {
	if !path.IsAbs(ours) || !path.IsAbs(theirs) || path.Base(ours) == path.Base(theirs) {
		return true
	}
	a, _ := os.Stat(ours) // What is not there is the same as nothing.
	b, _ := os.Stat(theirs)
	return os.SameFile(a, b)
}

func isStreamed(c Change) bool {
	content, isSized := c.Content.(sized)
	return c.Content != nil && (!isSized || content.Len() > files.Small)
}

// take gives the step the changes of q, and reports whether they can go in the round's script.
func (s *step) take(q *question) bool {
	s.changes = slices.DeleteFunc(slices.Clone(q.Changes), s.isNeedless)
	if len(s.changes) == 0 || len(s.seen) == 0 || !allShared(q.Queries) || slices.ContainsFunc(s.changes, isStreamed) {
		return false
	}
	// Together, a removal and another change could replace a directory.
	mixed := slices.ContainsFunc(q.Changes, func(c Change) bool { return (c.Op == Remove) != (q.Changes[0].Op == Remove) })
	s.alone = mixed || s.OnTurn != nil || slices.ContainsFunc(s.changes, func(c Change) bool { return !s.isPlain(c) })
	if s.alone && (s.index > 0 || s.Begin() != nil) {
		return false
	}
	for i, c := range s.changes {
		s.content = nil
		if c.Content == nil {
			continue
		}
		var err error
		s.content, err = io.ReadAll(c.Content)
		if err != nil {
			s.Void() // It meets the error again by itself.
			return false
		}
		s.changes[i].Content = bytes.NewReader(s.content)
	}
	return true
}

// isNeedless reports whether c only makes a directory that the member has seen to be there.
func (m *member) isNeedless(c Change) bool {
	return c.Op == Mkdir && c.Attrs == Attrs{} && slices.ContainsFunc(m.seen, func(s sighting) bool {
		return s.Exists && strings.HasPrefix(s.Path, c.Path+"/") || !s.Exists && s.Err == nil && strings.HasPrefix(s.Ancestor+"/", c.Path+"/")
	})
}

// isPlain reports whether all that c does is known, from what the member has seen.
func (m *member) isPlain(c Change) bool {
	if len(c.Validate) > 0 {
		return false
	}
	if c.Op == Mkdir {
		return m.absence(c.Path) != nil
	}
	if m.sawLink(c.Path) {
		return c.Op == Remove
	}
	f := m.saw(c.Path)
	switch {
	case f == nil:
		return false
	case c.Op == Write:
		return (!f.Exists || f.IsRegular()) && (c.Backup == "" || parent(c.Backup) == parent(c.Path))
	case c.Op == Symlink:
		return !f.Exists
	case c.Op == Link:
		return !f.Exists && m.saw(c.From) != nil
	}
	return f.Exists && c.Op != Rename
}

// lacks reports whether s shows that name is absent, as its path or one above that.
func (s *sighting) lacks(name string) bool {
	missing := !s.Exists && s.Err == nil && s.Target == "" && (s.Ancestor == "." && name != "." || len(name) > len(s.Ancestor))
	// Past "..", a path may be back among things that exist.
	return missing && strings.HasPrefix(s.Path+"/", name+"/") && !slices.Contains(strings.Split(name, "/"), "..")
}

// saw returns what m was told of the thing at name, or nil.
func (m *member) saw(name string) *File {
	for i := range m.seen {
		if m.seen[i].realPath() == name {
			return &m.seen[i].File
		}
	}
	return nil
}

// absence returns the answer that shows name to be absent, or nil.
func (m *member) absence(name string) *sighting {
	for i := range m.seen {
		if m.seen[i].lacks(name) {
			return &m.seen[i]
		}
	}
	return nil
}

func (m *member) sawLink(name string) bool {
	return slices.ContainsFunc(m.seen, func(s sighting) bool { return s.Path == name && s.Target != "" })
}

// add makes s the plan's next step.
func (p *plan) add(s *step) {
	p.steps = append(p.steps, s)
	if s.alone {
		p.closed = true
		return
	}
	for _, c := range s.changes {
		p.paths[c.Path] = true
		delete(p.rewritten, c.Path)
		p.touch(s.saw(c.Path))
		switch c.Op {
		case Mkdir:
			p.noteMade(s.member, c.Path)
		case Link:
			p.touch(s.saw(c.From))
		case Remove:
			p.prunes = p.prunes || s.sawLink(c.Path) || s.saw(c.Path).IsDir()
		case Write:
			if content, ok := c.Content.(sized); ok {
				p.size += content.Len()
			}
		}
		// These say which names the owners of all other files have.
		namesOwners := path.Base(parent(c.Path)) == "etc" && slices.Contains([]string{"passwd", "group", "nsswitch.conf"}, path.Base(c.Path))
		p.closed = p.closed || namesOwners || p.size > batch.MaxHeld
	}
	if s.onlyRewrites() {
		p.rewritten[s.changes[0].Path] = s
	}
}

// noteMade notes dir, and those above it that are missing.
func (p *plan) noteMade(m *member, dir string) {
	for ; dir != "" && m.absence(dir) != nil; dir = parent(dir) {
		p.made[dir] = true
	}
}

func (p *plan) touch(f *File) {
	// The first sighting is the one with the size that the file really has.
	if f != nil && f.Exists && p.touched[f.inode()] == nil {
		p.touched[f.inode()] = f
	}
}

// onlyRewrites reports whether all that the step does is to edit the content of a file that has no other name.
func (s *step) onlyRewrites() bool {
	if len(s.changes) != 1 || !s.Edits || s.alone {
		return false
	}
	c := s.changes[0]
	f := s.saw(c.Path)
	if c.Op != Write || c.Content == nil || c.IfUnchanged == nil || !f.IsRegular() || f.Links != 1 || f.Mode&^fs.ModePerm != 0 {
		return false
	}
	keeps := func(want, name string, id int) bool { return want == "" || want == name || want == strconv.Itoa(id) }
	return (c.Mode == "" || c.Mode == ModeOf(f.Mode)) && keeps(c.Owner, f.Owner, f.UID) && keeps(c.Group, f.Group, f.GID)
}

// A reach says which other paths a step's changes can make a difference to.
type reach int

const (
	ownFile   reach = iota // it writes or adjusts files, or makes directories: only their own directories
	ownFolder              // it adjusts directories, which stay open: none
	anywhere
)

func (s *step) reach() reach {
	reaches := map[reach]bool{}
	for _, c := range s.changes {
		f := s.saw(c.Path)
		switch {
		case c.Op == Write, c.Op == Mkdir, c.Op == SetAttrs && !f.IsDir():
			reaches[ownFile] = true
		case c.Op == SetAttrs && staysOpen(f, c.Mode):
			reaches[ownFolder] = true
		default:
			return anywhere
		}
	}
	for _, q := range s.question().Queries {
		f := s.saw(q.Path)
		if f == nil || !slices.ContainsFunc(s.changes, func(c Change) bool { return c.Path == f.Path }) {
			return anywhere // It asks about something else.
		}
	}
	if len(reaches) > 1 {
		return anywhere
	}
	if reaches[ownFolder] {
		return ownFolder
	}
	return ownFile
}

func staysOpen(dir *File, want Mode) bool {
	mode, _ := want.Apply(dir.Mode, dir.Umask) // It has been checked.
	return mode&dir.Mode&0o100 != 0
}
