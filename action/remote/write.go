package remote

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/value"
)

// draftWord is the shell word for the file that is being prepared.
const draftWord = `"$_tmp"`

// write adds one Write: it fills a draft, gives it its attributes, has it
// validated, makes the backup, and renames the draft into place.
// last reports that no other change follows.
func (s *trip) write(c *Change, last bool) error {
	dest := word(c.Path)
	umask, direct := umaskFor(c)
	direct = direct && last && s.inlines(c)
	switch {
	case direct && s.screened[c.Path]:
		s.line(s.use("_draft_directly"), dest, umask, `"$_no_acl" ||`, s.use("_draft"), dest)
	case direct:
		s.line(s.use("_draft_directly"), dest, umask, "||", s.use("_draft"), dest)
	case c.Backup != "" || len(c.Validate) > 0:
		s.line(s.use("_draft"), dest, "shielded")
	default:
		s.line(s.use("_draft"), dest)
	}
	if err := s.fill(c); err != nil {
		return err
	}
	// The claim comes before the attributes are read, which another writer may be changing.
	s.claim(c)
	s.line(`if [ ! "$_direct" ]; then`)
	s.line(`if [ "$_shield" ] &&`, s.use("_is_file"), dest+"; then", s.use("_inherit"), draftWord, dest, namesGroup(c))
	if _, absolute := c.Mode.octal(); !absolute {
		s.must("else chmod =rw", draftWord)
	}
	s.line("fi")
	s.setDraftAttrs([]Change{*c}, []string{draftWord})
	s.line("fi")
	if len(c.Validate) > 0 {
		s.validate(c)
	}
	if c.Backup != "" {
		s.line(s.use("_back_up"), dest, word(c.Backup))
	}
	if c.IfUnchanged != nil {
		s.line(s.use("_verify"), dest, quote.Word(c.IfUnchanged.sha1()))
	}
	s.line(s.use("_finish"), dest, asked(c))
	return nil
}

func (s *trip) claim(c *Change) {
	if c.IfUnchanged != nil {
		s.line(s.use("_claim"), word(claimStem(c.Path)))
	}
}

// validate holds no claim meanwhile. A validator may outlast one, and two writers
// would then take it from each other for ever.
func (s *trip) validate(c *Change) {
	if c.IfUnchanged != nil {
		s.line(s.use("_release"))
	}
	s.line(s.use("_expose"), word(c.Path), word(sibling(c.Path)))
	s.line(s.use("_validate"), validatorWords(c.Validate))
	s.claim(c)
}

// umaskFor returns the shell word for the umask under which a new file needs nothing
// but c's content, if there is one. An empty word leaves the user's.
func umaskFor(c *Change) (umask string, ok bool) {
	if c.Attrs != (Attrs{Mode: c.Mode}) || c.Backup != "" || len(c.Validate) > 0 {
		return "", false
	}
	if c.Mode == "" {
		return "''", true
	}
	bits, absolute := c.Mode.octal()
	return fmt.Sprintf("%03o", 0o777&^bits), absolute && bits&^0o666 == 0
}

// fill gives the draft c's content.
func (s *trip) fill(c *Change) error {
	fill := s.use("_fill") + " " + word(c.Path)
	switch content, isSized := c.Content.(sized); {
	case c.Content == nil && c.From != "":
		s.line(s.use("_copy"), word(c.From), draftWord)
	case c.Content == nil:
		s.line(fill, "true")
	case s.inlines(c):
		text, err := escaped(c)
		if s.shared {
			s.line("_content='" + text + "'")
		} else {
			s.inlined = &text
		}
		s.line(fill, s.use("_print_content"))
		return err
	case isSized:
		s.content = &contentReader{r: content}
		s.stdin = sizedReader{s.content, content}
		s.line(fill, "cat;", s.use("_check_size"), strconv.Itoa(content.Len()))
	default:
		trailer := rand.Text()
		s.content = &contentReader{r: io.MultiReader(c.Content, strings.NewReader(trailer))}
		s.stdin = s.content
		s.line(fill, "cat;", s.use("_check_trailer"), trailer)
	}
	return nil
}

// claimStem starts the name of each writer's mark for a file. A digest keeps it short.
func claimStem(name string) string {
	dir, base := path.Split(name)
	return dir + ".drover-" + value.Digest("sha1", []byte(base))[:16] + "-"
}

// validatorWords quotes a validator, with the draft in the place of each %s.
func validatorWords(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = strings.ReplaceAll(quote.Word(arg), "%s", "'"+draftWord+"'")
	}
	return strings.Join(words, " ")
}

// namesGroup is the shell word that tells _inherit whether c chooses the file's group.
func namesGroup(c *Change) string {
	if c.Group != "" {
		return "group"
	}
	return "''"
}

// asked is the shell word that tells _put which attributes c chooses.
func asked(c *Change) string {
	switch {
	case c.Mode != "":
		return "mode"
	case c.Owner != "" || c.Group != "":
		return "owner"
	}
	return "''"
}

// setDraftAttrs is setAttrs for drafts that have taken on the attributes of the files that they replace.
func (s *trip) setDraftAttrs(run []Change, drafts []string) {
	s.setEach(run, drafts, chown)
	for i := range run {
		if chown(&run[i].Attrs) != "" {
			s.line(s.use("_restore_capabilities"), drafts[i], word(run[i].Path))
		}
	}
	s.setEach(run, drafts, chmod, touchAccess, touchModify)
}

// stage writes small files with the shell's own printf, under their final names
// in a private directory beside them, so that a few programs serve them all.
func (s *trip) stage(run []Change) error {
	s.private = true
	name := ".drover-" + rand.Text()
	stages := map[string]bool{}
	drafts := make([]string, len(run))
	// These hold the arguments of each call that serves several files.
	inherits := map[string][]string{}
	puts := map[string][]string{}
	for i := range run {
		c := &run[i]
		dir, base := path.Split(c.Path)
		stages[word(dir+name)] = true
		drafts[i] = word(dir + name + "/" + base)
		inherit := s.use("_inherit_all") + " " + namesGroup(c) + " " + word(dir+name)
		inherits[inherit] = append(inherits[inherit], word(c.Path))
		put := s.use("_put_all") + " " + asked(c) + " " + word(dir)
		puts[put] = append(puts[put], drafts[i])
	}
	dirs := slices.Sorted(maps.Keys(stages))
	s.line("_sweep() {")
	s.each("rm -rf", dirs)
	s.line("}")
	s.each("(umask 077; exec mkdir", dirs, ")")
	s.each(s.use("_make_private"), dirs)
	s.each(s.use("_check_empty"), dirs)
	for i := range run {
		text, err := escaped(&run[i])
		if err != nil {
			return err
		}
		s.line(s.use("_print"), "'"+text+"'", ">"+drafts[i], "|| {", s.use("_explain"), ">>"+drafts[i]+";", s.use("_unwritten"), word(run[i].Path), "; }")
	}
	s.eachCall(inherits)
	s.setDraftAttrs(run, drafts)
	s.eachCall(puts)
	s.line("_sweep; _sweep() { :; }")
	return nil
}

// eachCall runs each command on its words.
func (s *trip) eachCall(calls map[string][]string) {
	for _, command := range slices.Sorted(maps.Keys(calls)) {
		s.each(command, calls[command])
	}
}
