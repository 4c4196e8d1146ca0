package remote

import (
	"crypto/rand"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/files"
	"github.com/drover/drover/internal/quote"
)

// stageable counts the leading changes that are plain writes of small files.
// One alone is cheaper to stream.
func stageable(changes []Change) int {
	n, total := 0, 0
	for ; n < len(changes) && total < maxScript; n++ {
		c := &changes[n]
		content, ok := c.Content.(sized)
		if c.Op != Write || !ok || content.Len() > files.Small || c.Backup != "" || len(c.Validate) > 0 {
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
func (s *script) admits(changes []Change) bool {
	if s.stdin != nil {
		return len(changes) <= 4 && !slices.ContainsFunc(changes, func(c Change) bool { return c.Content != nil })
	}
	streams := changes[0].Content != nil && stageable(changes) == 0 && !s.inlines(&changes[0])
	return !streams || !s.private && s.Len() < maxArgument
}

// maxInline is the longest content that travels in a script's environment.
const maxInline = 16 << 10

// inlines reports whether the shell can write c's content by itself, which saves starting two programs.
func (s *script) inlines(c *Change) bool {
	content, ok := c.Content.(sized)
	return ok && content.Len() <= maxInline && s.env == nil
}

// addChanges adds the first of the changes, with any that can be made together
// with it, and returns how many that is.
func (s *script) addChanges(changes []Change) (int, error) {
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

func (s *script) together(run []Change) {
	words := make([]string, len(run))
	for i := range run {
		words[i] = word(run[i].Path)
	}
	switch run[0].Op {
	case Remove:
		s.each("rm -rf", words)
	case Rename:
		s.rename(run)
	case Mkdir:
		s.mkdir(run, words)
	default:
		s.setAttrs(run, words)
	}
}

func (s *script) mkdir(run []Change, words []string) {
	// With nothing else to set, mkdir can give one directory its mode.
	if _, absolute := run[0].Mode.octal(); len(run) == 1 && absolute && run[0].Attrs == (Attrs{Mode: run[0].Mode}) {
		s.must(s.use("_mkdir"), run[0].Mode.operand(), words[0])
		return
	}
	s.each("mkdir -p", words)
	s.setAttrs(run, words)
}

// fill makes the temporary file tmp, with c's content.
func (s *script) fill(c *Change, tmp string, last bool) error {
	function := "_begin"
	if _, absolute := c.Mode.octal(); last && absolute && len(c.Validate) == 0 && s.inlines(c) {
		function = "_begin_last"
	}
	begin := s.use(function) + " " + quote.Word(tmp) + " " + word(c.Path)
	switch content, isSized := c.Content.(sized); {
	case c.Content == nil && c.From != "":
		s.line(begin, "exec cat", word(c.From))
	case c.Content == nil:
		s.line(begin, ":")
	case s.inlines(c):
		text, err := escaped(c)
		s.env = map[string]string{"DROVER_CONTENT": text}
		s.line(begin, s.use("_print_content"))
		return err
	case isSized:
		s.content = &contentReader{r: content}
		s.stdin = sizedReader{s.content, content}
		s.line(begin, "exec cat;", s.use("_check_size"), strconv.Itoa(content.Len()))
	default:
		trailer := rand.Text()
		s.content = &contentReader{r: io.MultiReader(c.Content, strings.NewReader(trailer))}
		s.stdin = s.content
		s.line(begin, "exec cat;", s.use("_check_trailer"), trailer)
	}
	return nil
}

func (s *script) write(c *Change, last bool) error {
	dest, tmp := word(c.Path), operand(sibling(c.Path))
	if err := s.fill(c, tmp, last); err != nil {
		return err
	}
	s.inherit(c, `"$_tmp"`, `chmod =rw "$_tmp" || exit`)
	s.setAttrs([]Change{*c}, []string{`"$_tmp"`})
	if len(c.Validate) > 0 {
		s.line(s.use("_validate"), quote.Words(c.validator(tmp)...))
	}
	if c.Backup != "" {
		s.must("[ ! -f", dest, "] || cp -p", dest, word(c.Backup), "|| { rm -f", word(c.Backup), "; false; }")
	}
	s.line(s.use("_finish"), dest)
	return nil
}

// inherit hands the old file's attributes to draft. If there is no old file and
// c's mode needs one to start from, it runs orElse.
func (s *script) inherit(c *Change, draft, orElse string) {
	if _, absolute := c.Mode.octal(); absolute {
		s.line(s.use("_inherit"), draft, word(c.Path), "''")
	} else {
		s.line(s.use("_inherit"), draft, word(c.Path), "mode ||", orElse)
	}
}

func (s *script) link(c *Change) {
	command := "ln " + word(c.From)
	if c.Op == Symlink {
		command = "ln -s -- " + quote.Word(c.From)
	} else {
		// Renaming one name of a file to another does nothing, and leaves both.
		s.line("if [ -L", word(c.Path), "] || [ !", word(c.From), "-ef", word(c.Path), "]; then")
	}
	s.line("_tmp=" + word(sibling(c.Path)))
	s.must(command, `"$_tmp"`)
	s.line(s.use("_finish"), word(c.Path))
	if c.Op == Link {
		s.line("fi")
	}
	s.setAttrs([]Change{*c}, []string{word(c.Path)})
}

// rename moves files that keep their names with one mv for each directory.
func (s *script) rename(run []Change) {
	into := map[string][]string{}
	for _, c := range run {
		if dir, base := path.Split(c.Path); base == path.Base(c.From) {
			s.line(s.use("_refuse_dir"), word(c.Path))
			into[dir] = append(into[dir], word(c.From))
		} else {
			s.line(s.use("_move"), word(c.From), word(c.Path))
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(into)) {
		s.each("mv -f", into[dir], word(dir))
	}
}

// stage writes small files with the shell's own printf, under their final names
// in a private directory beside them, so that a few programs serve them all.
func (s *script) stage(run []Change) error {
	s.private = true
	name := ".drover-" + rand.Text()
	stages, drafts, moves := map[string]bool{}, make([]string, len(run)), make([]Change, len(run))
	dests := make([]string, len(run))
	for i, c := range run {
		dir, base := path.Split(c.Path)
		stages[word(dir+name)] = true
		moves[i] = Change{From: dir + name + "/" + base, Path: c.Path}
		drafts[i], dests[i] = word(moves[i].From), word(c.Path)
	}
	dirs := slices.Sorted(maps.Keys(stages))
	s.line("_sweep() {")
	s.each("rm -rf", dirs)
	s.line("}")
	s.each("(umask 077; exec mkdir", dirs, ")")
	s.line("_plain=1") // One look for ACLs spares a look for each file.
	s.each("! "+s.use("_any_acl"), slices.Concat(dirs, dests), "|| _plain=")
	// A default ACL takes the umask's place. A symbolic mode keeps an inherited set-group-id bit.
	s.each(`[ "$_plain" ] || chmod u+rwx,go-rwx`, dirs)
	for i := range run {
		text, err := escaped(&run[i])
		if err != nil {
			return err
		}
		s.line(s.use("_print"), "'"+text+"'", ">"+drafts[i], "|| {", s.use("_explain"), ">>"+drafts[i]+";", s.use("_unwritten"), word(run[i].Path), "; }")
		s.inherit(&run[i], drafts[i], ":")
	}
	s.setAttrs(run, drafts)
	s.rename(moves)
	s.line("_sweep; _sweep() { :; }; _plain=")
	return nil
}

// setAttrs gives each of the words its change's attributes. Owners go first,
// because chown clears set-id bits.
func (s *script) setAttrs(run []Change, words []string) {
	for _, command := range []func(*Attrs) string{chown, chmod, touchAccess, touchModify} {
		groups := map[string][]string{}
		for i := range run {
			if text := command(&run[i].Attrs); text != "" {
				groups[text] = append(groups[text], words[i])
			}
		}
		for _, text := range slices.Sorted(maps.Keys(groups)) {
			s.each(text, groups[text])
		}
	}
}

func chown(a *Attrs) string {
	owner := quote.Word(a.Owner)
	if strings.Contains(a.Owner, ".") { // BusyBox would read a group after the dot.
		owner = `"$(id -u -- ` + owner + ` || echo no-such-user)"`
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
