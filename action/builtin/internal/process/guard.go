package process

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

// A Guard is what must hold for a command to run.
type Guard struct {
	Chdir, Creates, Removes string
	// literal takes Creates and Removes for plain names, and follows links.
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

func (g Guard) predicts() bool { return g.Creates != "" || g.Removes != "" }

// prediction is that of a command which the guard would let run.
func (g Guard) prediction(cmd result.Command) *result.Prediction {
	return &result.Prediction{Unknown: !g.predicts(), Commands: []result.Command{cmd}}
}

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
func (g Guard) script() string {
	var b strings.Builder
	if g.Chdir != "" {
		b.WriteString("_p=" + quote.Expanded(g.Chdir) + `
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
	if g.Creates != "" {
		b.WriteString("_p=" + word(g.Creates) + `; if _matches; then printf C%s "$_p"; exit; fi` + "\n")
	}
	if g.Removes != "" {
		b.WriteString("_p=" + word(g.Removes) + `; if ! _matches; then printf R%s "$_p"; exit; fi` + "\n")
	}
	return b.String()
}

// judge gives the verdict without running the command.
func (g Guard) judge(ctx context.Context, req *action.Request) (verdict, error) {
	if g.Chdir == "" && !g.predicts() {
		return "", nil
	}
	launcher, ok, err := connection.As[ability.Launcher](ctx, req.Conn)
	if err != nil {
		return "", err
	}
	if !ok {
		return askVerdict(ctx, req, g.script())
	}
	admission, err := launcher.AdmitCommand(ctx, ability.Guard{Dir: g.Chdir, Creates: g.Creates, Removes: g.Removes, Literal: g.literal})
	switch admission {
	case ability.AlreadyCreated:
		return verdict(string(alreadyCreated) + g.Creates), err
	case ability.AlreadyRemoved:
		return verdict(string(alreadyRemoved) + g.Removes), err
	}
	return "", err
}

// hasLauncher reports whether the connection takes a command as the task wrote it.
func hasLauncher(ctx context.Context, req *action.Request) (bool, error) {
	_, ok, err := connection.As[ability.Launcher](ctx, req.Conn)
	return ok, err
}

// askVerdict runs text, which prints a verdict and exits if the command may not run.
func askVerdict(ctx context.Context, req *action.Request, text string) (verdict, error) {
	out, err := remote.Run(ctx, req.Conn, probe.Cmd(text+"printf Y"))
	if err = cmp.Or(err, out.Err()); err == nil && len(out.Stdout) == 0 {
		err = errors.New("the target's shell gave no verdict")
	}
	return verdict(out.Stdout), err
}
