package report

import (
	"crypto/sha256"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A plan keeps its text safe to print, as lines that each start with a byte for their style.
const (
	subjectLine = 's' // the file or the item that the next lines are about
	diffLine    = 'd'
	commandLine = 'c'
	moreLine    = 'm' // a later line of a command
	noteLine    = 'n' // from a host or an action
	proseLine   = 'p'
	asideLine   = 'a'
)

// styled returns text as safe lines of one style.
func styled(style byte, text string) string {
	var b strings.Builder
	for text := range strings.Lines(text) {
		b.WriteByte(style)
		b.WriteString(inert(strings.TrimSuffix(text, "\n"), "\t"))
		b.WriteByte('\n')
		if style == commandLine {
			style = moreLine
		}
	}
	return b.String()
}

const (
	// ownName stands for a host's own name in kept text. Safe text cannot hold it.
	ownName = "\x00"
	// ownNameShown is how it is printed for several hosts.
	ownNameShown = "‹host›"
)

// withoutHost returns safe text with ownName wherever the host's name is a whole word.
func withoutHost(text, host string) string {
	name := line(host)
	if name == "" {
		return text
	}
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, name)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		if inWord(utf8.DecodeLastRuneInString(b.String())) || inWord(utf8.DecodeRuneInString(after)) {
			b.WriteString(name)
		} else {
			b.WriteString(ownName)
		}
		text = after
	}
}

// planText is the name and the lines of a finding: its pattern, with owner for ownName.
type planText struct {
	*pattern
	owner string
}

// pattern is text from which the name of its host is taken out.
type pattern struct{ name, body string }

// textSet holds each text once, and texts that differ only in their hosts' names share one pattern.
type textSet struct {
	texts    map[[sha256.Size]byte]*planText
	patterns map[pattern]*pattern
}

func newTextSet() *textSet {
	return &textSet{texts: map[[sha256.Size]byte]*planText{}, patterns: map[pattern]*pattern{}}
}

// keep returns the same pointer for the same name and styled lines.
func (s *textSet) keep(host, name, body string) *planText {
	digest := sha256.Sum256([]byte(name + "\n" + body))
	if known := s.texts[digest]; known != nil {
		return known
	}
	var general strings.Builder
	for text := range strings.Lines(body) {
		general.WriteString(text[:1] + withoutHost(text[1:], host))
	}
	p := pattern{withoutHost(name, host), general.String()}
	if s.patterns[p] == nil {
		s.patterns[p] = &p
	}
	s.texts[digest] = &planText{s.patterns[p], line(host)}
	return s.texts[digest]
}
