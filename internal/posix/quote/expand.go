package quote

import (
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/posix/script"
)

var (
	home     = regexp.MustCompile(`^~(?:[A-Za-z_][\w.-]*)?(?:/|$)`)
	variable = regexp.MustCompile(`\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})`)
	// shellOwn matches variables that a shell or drover's scripts set without exporting them.
	shellOwn = regexp.MustCompile(`^(?:_.*|BASH.*|PS\d|IFS|OPT(?:IND|ERR)|PPID|LINENO|S?RANDOM|SECONDS|E?UID|GROUPS|` +
		`HOSTNAME|(?:HOST|MACH|OS)TYPE|SHELLOPTS|EPOCH.*|FUNCNAME|PIPESTATUS|HISTCMD)$`)
)

// Expands reports whether expansion could change any of the texts.
func Expands(texts ...string) bool {
	return slices.ContainsFunc(texts, func(s string) bool {
		return strings.ContainsAny(s, "~$") && (home.MatchString(s) || variable.MatchString(s))
	})
}

// Expanded returns one shell word in which only a leading ~ and the names of set
// environment variables are replaced, as they are in the paths and command arguments
// of Ansible's modules. All else stays text. In one of the library's scripts it sees
// the task's variables, although those are not set yet.
func Expanded(s string) string {
	if !Expands(s) {
		return Word(s)
	}
	var b strings.Builder
	tilde := home.FindString(s)
	if owner, hasSlash := strings.CutSuffix(tilde, "/"); owner != "" {
		b.WriteString(homeOf(owner))
		if hasSlash {
			b.WriteString("/")
		}
	}
	for s = s[len(tilde):]; s != ""; {
		at := variable.FindStringIndex(s)
		if at == nil {
			b.WriteString(Word(s))
			break
		}
		if at[0] > 0 {
			b.WriteString(Word(s[:at[0]]))
		}
		b.WriteString(reference(s[at[0]:at[1]]))
		s = s[at[1]:]
	}
	return b.String()
}

// homeOf gives the folder that ~ or ~USER stands for, or that text if there is no such user.
func homeOf(tilde string) string {
	// It is expanded on its own, since BusyBox's shell drops the rest of a word that starts with an unknown user.
	lookUp := "$(printf %''s " + tilde + ")" // As in reference, there must be no %s.
	if tilde == "~" {
		return `"` + script.Value("HOME", lookUp) + `"`
	}
	return `"` + lookUp + `"`
}

// reference gives the value of $NAME or ${NAME}, or that text if it is not set.
// It holds no %s, which a validator would take for its file.
func reference(text string) string {
	name := strings.Trim(text, "${}")
	if shellOwn.MatchString(name) {
		// Such a variable counts only if exporting it changes nothing.
		exported := `[ "$(export -p)" = "$(export ` + name + `; export -p)" ]`
		login := `$(if ` + exported + `; then printf %''s "$` + name + `"; else echo '` + text + `'; fi)`
		return `"${` + script.Held(name) + `-` + login + `}"`
	}
	return `"` + script.Value(name, `$(echo '`+text+`')`) + `"`
}
