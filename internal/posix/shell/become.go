package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/drover/drover/internal/posix/quote"
)

// Become has the meaning of connection.Become, once its password is known.
type Become struct {
	User     string
	Method   string
	Password string
	Exe      string
	Flags    []string
	Dir      string
}

var (
	wantsTerminal  = regexp.MustCompile(`(?i)must have a tty|tty is required|terminal is required|run from a terminal|must be a tty`)
	wantsPassword  = regexp.MustCompile(`(?i)password is required|auth\w+ (is )?required`)
	wrongPassword  = regexp.MustCompile(`(?i)authentication fail|incorrect password|sorry$`)
	nonInteractive = regexp.MustCompile(`^(-[AbEHikKPSs]*)n([AbEHikKPSs]*)$`)
)

// Become returns a Client whose shells run as another user.
func (c *Client) Become(b Become) (*Client, error) {
	b.User, b.Method = cmp.Or(b.User, "root"), cmp.Or(b.Method, "sudo")
	b.Exe = strings.TrimSpace(b.Exe)
	switch {
	case !slices.Contains([]string{"sudo", "su", "doas"}, b.Method):
		return nil, fmt.Errorf("become method %q is not supported: use sudo, su or doas; a become plugin in Python does not run in drover", b.Method)
	case b.User[0] == '-' || strings.ContainsAny(b.User, "\x00\n"):
		return nil, fmt.Errorf("become user %q is not a user name", b.User)
	case strings.ContainsAny(b.Password, "\x00\r\n"):
		return nil, errors.New("a become password cannot hold a line break or a NUL byte")
	}
	e := &escalator{Become: b, below: c}
	e.above = c.stack(e.over(c.config.Open))
	if b.readsNothing() {
		e.above.openLauncher = e.over(c.openLauncher)
	}
	e.above.watch = b.watch()
	return e.above, nil
}

// An escalator starts programs as another user.
type escalator struct {
	Become
	below, above *Client
	terminal     atomic.Bool // the method has turned out to need one
}

// readsNothing reports whether nothing on the way to the user can take input for a password.
func (b Become) readsNothing() bool { return b.Password == "" && b.Exe == "" && !b.throughLoginShell() }

// over returns an Opener that escalates on the streams of open.
func (e *escalator) over(open Opener) Opener {
	return func(ctx context.Context, argv []string) (*Stream, error) { return e.open(ctx, open, argv) }
}

func (e *escalator) open(ctx context.Context, open Opener, argv []string) (*Stream, error) {
	terminal := e.terminal.Load()
	s, err := e.attempt(ctx, open, argv, terminal)
	failure, ok := errors.AsType[*startError](err)
	if ok && !terminal && e.needsTerminal(failure.said) {
		e.terminal.Store(true)
		e.above.cost.Store(2 * e.below.cost.Load())
		return e.open(ctx, open, argv)
	}
	if ok {
		return nil, e.explain(failure)
	}
	return s, err
}

func (e *escalator) needsTerminal(said string) bool {
	return wantsTerminal.MatchString(said) || e.Method == "doas" && e.Password != "" && wantsPassword.MatchString(said)
}

func (e *escalator) explain(failure *startError) error {
	switch {
	case e.Password == "" && wantsPassword.MatchString(failure.said):
		return e.refusal("Missing")
	case e.Password != "" && wrongPassword.MatchString(failure.said):
		return e.refusal("Incorrect")
	}
	said := failure.Error()
	if e.Password != "" {
		said = strings.ReplaceAll(said, cmp.Or(Printable(e.Password), e.Password), "********")
	}
	return Refused(fmt.Errorf("cannot become %s with %s: %s", e.User, e.Method, said))
}

func (e *escalator) refusal(adjective string) error {
	return Refused(fmt.Errorf("%s %s password", adjective, e.Method))
}

func (e *escalator) attempt(ctx context.Context, open Opener, argv []string, terminal bool) (*Stream, error) {
	before, after := greeting{nonce: newNonce()}, greeting{nonce: newNonce()}
	d := &dialogue{escalator: e, prompt: "[drover " + string(newNonce()) + "] password:"}
	// Looking at the process's folder in /proc gives that the present time, for the watch.
	script := "[ -e /proc/$$ ]; " + announceOutput(before.nonce, "$$:"+e.loginID()) + "; " + e.script(argv, after.nonce, d.prompt, terminal)
	s, tty, err := e.start(ctx, open, []string{sh, "-c", script}, terminal)
	if err != nil {
		return nil, err
	}
	bg := &e.below.link.bg
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if tty != nil {
		bg.Go(func() { d.watch(ctx, tty, fail) })
	}
	// What the login prints comes before the first marker, and is never taken for a prompt.
	outside, err := before.await(ctx, s, bg)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), noShell(err))
	}
	ids, outputOutside, _ := strings.Cut(outside, " ")
	pid, uid, _ := strings.Cut(ids, ":")
	d.fromRoot.Store(uid == "0")
	after.listen = func(noise *[]byte) error { return d.answer(noise, s.Stdin, false) }
	inside, err := after.await(ctx, s, bg)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	how, outputInside, _ := strings.Cut(inside, " ")
	if how != "self" && outputInside != outputOutside {
		s.droppers++
	}
	s.origin = 0
	if how != "self" {
		s.origin, _ = strconv.Atoi(pid) // It is the shell's own $$.
	}
	if e.guesses() {
		_, _ = io.WriteString(s.Stdin, "\n"+string(after.nonce)+"\n") // A failure shows in the next read.
	}
	return s, nil
}

// loginID returns shell text for the id of the user who escalates, or nothing where that does not matter.
func (e *escalator) loginID() string {
	if e.Method != "su" {
		return ""
	}
	return "$(id -u 2>/dev/null)"
}

// announceOutput is like [nonce.announce], and adds the inode of the shell's output. One
// that differs across the escalation tells that the method stands in between, to log it.
func announceOutput(n nonce, word string) string {
	return `_dv_x=$(ls -iL /proc/$$/fd/1 2>/dev/null); ` + n.announce(`"`+word+` ${_dv_x%%/*}"`)
}

func (e *escalator) start(ctx context.Context, open Opener, argv []string, terminal bool) (s, tty *Stream, err error) {
	if terminal {
		return e.below.openWithTerminal(ctx, argv)
	}
	s, err = open(ctx, argv)
	return s, nil, err
}

// guesses reports whether the password may be sent on text that only looks like a prompt.
func (e *escalator) guesses() bool { return e.Password != "" && e.othersMayAsk() }

// script escalates, greets and runs argv.
func (e *escalator) script(argv []string, n nonce, prompt string, terminal bool) string {
	inner := makeBlocking // Here too, since argv may lead into a container that lacks the means.
	if e.guesses() {      // Throw away a password that nobody read.
		inner += `while read -r _dv_x || exit; [ "$_dv_x" != ` + string(n) + " ]; do :; done; "
	}
	inner += "exec " + quote.Words(argv...)
	script := quote.Program(cmp.Or(e.Exe, e.Method), e.arguments(announceOutput(n, "B")+"; "+inner, prompt, terminal)...)
	if e.Dir != "" {
		script = "CDPATH= cd -- " + quote.Word(e.Dir) + " || exit; " + script
	}
	if e.Exe != "" {
		return script
	}
	// As in Ansible, becoming oneself needs no program, unless there is a group to gain by it.
	lacksGroup := `_dv_lacks() { _dv_held=$(id -G); for _dv_x in $(id -G "$1"); do case " $_dv_held " in *" $_dv_x "*) ;; *) return 0;; esac; done; return 1; }; `
	self := `[ "$(id -un)" = ` + quote.Word(e.User) + " ] && ! { command -v " + e.Method + " >/dev/null && _dv_lacks " + quote.Word(e.User) + "; }"
	return lacksGroup + "{ " + self + "; } 2>/dev/null && { " + n.announce("self") + "; " + inner + "; }; " + script
}

// throughLoginShell reports whether the user's own shell may run, and read its files, on the way.
func (b Become) throughLoginShell() bool {
	return len(b.Flags) > 0 || b.Method == "su" || !quote.IsPlain(b.Exe)
}

// arguments returns what follows the method's program.
func (e *escalator) arguments(script, prompt string, terminal bool) []string {
	if e.throughLoginShell() {
		script = armour(script)
	}
	argv := e.flags()
	switch {
	case e.Method == "su":
		return append(argv, e.User, "-c", sh+" -c "+quote.Word(script))
	case e.Method == "sudo" && e.Password != "":
		argv = append(argv, "-S", "-p", prompt)
	case e.Password == "" || !terminal:
		argv = append(argv, "-n")
	}
	return append(argv, "-u", e.User, sh, "-c", script)
}

// flags returns the method's flags without -n, which follows from the password.
func (e *escalator) flags() (flags []string) {
	if e.Method == "sudo" && len(e.Flags) == 0 {
		return []string{"-H"}
	}
	for _, flag := range e.Flags {
		if e.Method != "su" && nonInteractive.MatchString(flag) {
			if flag = nonInteractive.ReplaceAllString(flag, "$1$2"); flag == "-" {
				continue
			}
		}
		if flag != "--non-interactive" {
			flags = append(flags, flag)
		}
	}
	return flags
}

// armour rewrites script to survive the user's login shell, which su and
// "sudo -i" pass it through: sudo leaves "$" unquoted, and csh minds "!" and newlines.
func armour(script string) string {
	return "eval \"`printf '" + string(appendFormat(nil, []byte(script), "$`\"!\n")) + "'`\""
}
