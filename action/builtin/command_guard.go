package builtin

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
)

// A guard is what must hold for a command to run.
type guard struct {
	chdir, creates, removes string
	// literal takes creates and removes for plain names, and follows links.
	literal bool
}

// A verdict is a letter that says whether a command may run, then the path at issue.
type verdict string

const (
	mayRun         = 'Y'
	alreadyCreated = 'C'
	alreadyRemoved = 'R'
	noDirectory    = 'D'
	noProgram      = 'P'
	notExecutable  = 'X'
)

func (v verdict) kind() byte {
	if v == "" {
		return mayRun
	}
	return v[0]
}

func (v verdict) path() string { return string(v[1:]) }

func (g guard) predicts() bool { return g.creates != "" || g.removes != "" }

// matchesFunction looks for the pattern $_p. It passes over what only a shell
// would find: . and .. for a wildcard, and the text of a pattern that matches nothing.
const matchesFunction = `_matches() {
case $_p in *[*?]* | *\[*\]*) ;; *) [ -e "$_p" ] || [ -L "$_p" ]; return ;; esac
IFS=
for _f in $_p; do
case /$_f/ in */./* | */../*) case /$_p/ in */./* | */../*) ;; *) continue ;; esac ;; esac
[ "$_f" != "$_p" ] || case $_f in $_p) ;; *) continue ;; esac
[ -e "$_f" ] || [ -L "$_f" ] && return
done
return 1
}
`

// script is shell text that enters the directory, or prints a verdict and exits.
func (g guard) script() string {
	var b strings.Builder
	if g.chdir != "" {
		b.WriteString("_p=" + quote.Expanded(g.chdir) + `
case $_p in /*) cd -P "$_p" ;; *) cd -P "./$_p" ;; esac 2>/dev/null || { printf D%s "$_p"; exit; }
`)
	}
	word := quote.Expanded
	if g.literal {
		word = quote.Word
		b.WriteString(`_matches() { [ -e "$_p" ]; }` + "\n")
	} else if g.predicts() {
		b.WriteString(matchesFunction)
	}
	if g.creates != "" {
		b.WriteString("_p=" + word(g.creates) + `; if _matches; then printf C%s "$_p"; exit; fi` + "\n")
	}
	if g.removes != "" {
		b.WriteString("_p=" + word(g.removes) + `; if ! _matches; then printf R%s "$_p"; exit; fi` + "\n")
	}
	return b.String()
}

// judge gives the verdict without running the command.
func (g guard) judge(ctx context.Context, req *action.Request) (verdict, error) {
	if g.chdir == "" && !g.predicts() {
		return "", nil
	}
	switch own, err := hasOwnFiles(ctx, req); {
	case err != nil:
		return "", err
	case own:
		return g.judgeByQueries(ctx, req)
	}
	return askVerdict(ctx, req, g.script())
}

// askVerdict runs text, which prints a verdict and exits if the command may not run.
func askVerdict(ctx context.Context, req *action.Request, text string) (verdict, error) {
	out, err := remote.Run(ctx, req.Conn, scriptCmd(text+"printf Y"))
	if err = cmp.Or(err, out.Err()); err == nil && len(out.Stdout) == 0 {
		err = errors.New("the target's shell gave no verdict")
	}
	return verdict(out.Stdout), err
}

// judgeByQueries leaves the directory to the connection's Exec, so that a fake
// host needs none to have been made.
func (g guard) judgeByQueries(ctx context.Context, req *action.Request) (verdict, error) {
	if g.creates != "" {
		if found, err := g.matches(ctx, req, g.creates); found || err != nil {
			return verdict(string(alreadyCreated) + g.creates), err
		}
	}
	if g.removes != "" {
		if found, err := g.matches(ctx, req, g.removes); !found || err != nil {
			return verdict(string(alreadyRemoved) + g.removes), err
		}
	}
	return "", nil
}

// matches lists the directory above the pattern's first wildcard.
func (g guard) matches(ctx context.Context, req *action.Request, pattern string) (bool, error) {
	if g.literal {
		found, err := remote.Observe(ctx, req.Conn, remote.Query{Path: pattern, Follow: true})
		return err == nil && found[0].Exists, err
	}
	if !path.IsAbs(pattern) && pattern[0] != '~' {
		pattern = path.Join(g.chdir, pattern)
	}
	wild := strings.IndexAny(pattern, "*?[")
	if wild < 0 {
		found, err := remote.Observe(ctx, req.Conn, remote.Query{Path: pattern, Expand: true})
		return err == nil && found[0].Exists, err
	}
	dir, _ := path.Split(pattern[:wild])
	rest := pattern[len(dir):]
	depth := strings.Count(rest, "/") + 1
	found, err := remote.Observe(ctx, req.Conn, remote.Query{Path: dir + ".", Expand: true, Follow: true, Depth: depth})
	if err != nil {
		return false, err
	}
	for _, entry := range found[0].Entries {
		name := below(&found[0], &entry)
		if glob.MatchPath(rest, name) || entry.IsDir() && glob.MatchPath(rest, name+"/") {
			return true, nil
		}
	}
	return false, nil
}

// hasOwnFiles reports whether the connection must be spared the library's scripts.
func hasOwnFiles(ctx context.Context, req *action.Request) (bool, error) {
	_, own, err := connection.As[remote.FileSystem](ctx, req.Conn)
	return own, err
}

// scriptCmd runs one of the library's own scripts.
func scriptCmd(text string, args ...string) connection.Cmd {
	return connection.Cmd{Argv: script.Argv(text, args...), Env: script.Env()}
}
