package remote

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/posix/quote"
)

// stageable counts the leading changes that are plain writes of small files.
// One alone is cheaper to stream.
func stageable(changes []Change) int {
	n := 0
	total := 0
	for ; n < len(changes) && total < maxScript; n++ {
		c := &changes[n]
		content, ok := c.Content.(sized)
		if c.Op != Write || !ok || content.Len() > files.Small || c.Backup != "" || len(c.Validate) > 0 || c.IfUnchanged != nil {
			break
		}
		total += content.Len() + 4*len(c.Path)
	}
	if n == 1 {
		return 0
	}
	return n
}

// admits reports whether the script can take the next of the changes. Its input
// is either one file's content or, if it is long or private, its own text.
func (s *trip) admits(changes []Change) bool {
	if s.stdin != nil {
		return len(changes) <= 4 && !slices.ContainsFunc(changes, func(c Change) bool { return c.Content != nil })
	}
	streams := changes[0].Content != nil && stageable(changes) == 0 && !s.inlines(&changes[0])
	return !streams || !s.private && s.Len() < maxArgument
}

// maxInline is the longest content that travels in a script's environment.
const maxInline = 16 << 10

// inlines reports whether the shell can write c's content by itself, which saves starting two programs.
func (s *trip) inlines(c *Change) bool {
	content, ok := c.Content.(sized)
	return ok && (s.shared || content.Len() <= maxInline && s.inlined == nil)
}

// addChanges adds the first of the changes, with any that can be made together
// with it, and returns how many that is.
func (s *trip) addChanges(changes []Change) (int, error) {
	if !s.changes {
		s.changes = true
		s.line(s.use("_arm"))
	}
	if n := stageable(changes); n > 0 {
		return n, s.stage(changes[:n])
	}
	switch c := &changes[0]; c.Op {
	case Write:
		return 1, s.write(c, len(changes) == 1)
	case Symlink, Link:
		s.link(c)
		return 1, nil
	}
	n := 1
	for n < len(changes) && changes[n].Op == changes[0].Op {
		n++
	}
	s.together(changes[:n])
	return n, nil
}

func (s *trip) together(run []Change) {
	words := make([]string, len(run))
	for i := range run {
		words[i] = word(run[i].Path)
	}
	switch run[0].Op {
	case Remove:
		s.each(s.use("_remove"), words)
	case Rename:
		s.rename(run)
	case Mkdir:
		s.mkdir(run, words)
	default:
		s.setAttrs(run, words)
	}
}

func (s *trip) mkdir(run []Change, words []string) {
	// With nothing else to set, mkdir can give one directory its mode.
	if _, absolute := run[0].Mode.octal(); len(run) == 1 && absolute && run[0].Attrs == (Attrs{Mode: run[0].Mode}) {
		s.must(s.use("_mkdir"), run[0].Mode.operand(), words[0])
		return
	}
	s.each(s.use("_mkdirs"), words)
	s.setAttrs(run, words)
}

func (s *trip) link(c *Change) {
	command := "ln " + word(c.From)
	if c.Op == Symlink {
		command = "ln -s -- " + quote.Word(c.From)
	} else {
		// In a sticky directory, a draft that is a link to another user's file could be neither renamed nor removed.
		s.line("if", s.use("_is_absent"), word(c.Path)+"; then")
		s.must(command, word(c.Path))
		// Renaming one name of a file to another does nothing, and leaves both.
		s.line("elif [ -L", word(c.Path), "] || [ !", word(c.From), "-ef", word(c.Path), "]; then")
	}
	s.line("_tmp=" + word(sibling(c.Path)))
	s.must(command, `"$_tmp"`)
	s.line(s.use("_move"), `"$_tmp"`, word(c.Path)+"; _tmp=")
	if c.Op == Link {
		s.line("fi")
	}
	s.setAttrs([]Change{*c}, []string{word(c.Path)})
}

// rename moves files that keep their names with one mv for each directory.
func (s *trip) rename(run []Change) {
	into := map[string][]string{}
	for _, c := range run {
		if dir, base := path.Split(c.Path); base == path.Base(c.From) {
			into[dir] = append(into[dir], word(c.From))
		} else {
			s.line(s.use("_move"), word(c.From), word(c.Path))
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(into)) {
		s.each(s.use("_move_into")+" "+word(dir), into[dir])
	}
}

// setAttrs gives each of the words its change's attributes. Owners go first,
// because chown clears set-id bits.
func (s *trip) setAttrs(run []Change, words []string) {
	s.setEach(run, words, chown, chmod, touchAccess, touchModify)
}

// setEach runs each command that a change needs, once for all the words that need the same.
func (s *trip) setEach(run []Change, words []string, commands ...func(*Attrs) string) {
	for _, command := range commands {
		groups := map[string][]string{}
		for i := range run {
			if text := command(&run[i].Attrs); text != "" {
				groups[text] = append(groups[text], words[i])
			}
		}
		for _, text := range slices.Sorted(maps.Keys(groups)) {
			if strings.Contains(text, "_whole") {
				s.use("_whole")
			}
			s.each(text, groups[text])
		}
	}
}

func chown(a *Attrs) string {
	owner := quote.Word(a.Owner)
	if strings.Contains(a.Owner, ".") { // BusyBox would read a group after the dot.
		owner = `"$(_whole id -u -- ` + owner + ` && echo "$_answer" || echo no-such-user)"`
	}
	switch {
	case a.Owner != "" && a.Group != "":
		return "chown -h -- " + owner + ":" + quote.Word(a.Group)
	case a.Owner != "":
		return "chown -h -- " + owner
	case a.Group != "":
		return "chgrp -h -- " + quote.Word(a.Group)
	}
	return ""
}

func chmod(a *Attrs) string {
	if a.Mode == "" {
		return ""
	}
	return "chmod -- " + quote.Word(a.Mode.operand())
}

func touchAccess(a *Attrs) string {
	if isNow(a.Atime) && isNow(a.Mtime) {
		return "" // One touch sets both, which needs no more than write access.
	}
	return touch("-a", a.Atime)
}

func touchModify(a *Attrs) string {
	if isNow(a.Atime) && isNow(a.Mtime) {
		return "touch -c"
	}
	return touch("-m", a.Mtime)
}

func isNow(t *time.Time) bool { return t != nil && t.IsZero() }

func touch(flag string, t *time.Time) string {
	switch {
	case t == nil:
		return ""
	case t.IsZero():
		return "touch -c " + flag
	}
	return "TZ=UTC0 touch -c " + flag + " -t " + t.UTC().Format("200601021504.05")
}
