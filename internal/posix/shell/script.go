package shell

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/posix/quote"
)

var (
	//go:embed scripts/common.sh
	commonScript string
	//go:embed scripts/worker.sh
	workerScript string
	//go:embed scripts/guard.sh
	guardScript string
	//go:embed scripts/kill.sh
	killScript string
	//go:embed scripts/leader.sh
	leaderScript string
	//go:embed scripts/stream.sh
	streamScript string
)

const (
	sh = "/bin/sh"
	// evalLine runs one line made by [line]. Unlike a shell that parses its
	// input, it reads nothing beyond that line.
	evalLine = `read -r _dv_x && ` + evalRead
	evalRead = `eval "$(printf "$_dv_x")"`
	// detach evaluates the next line in a new session, if the target can make one.
	// From here on stderr is descriptor 4, since shells report killed children on their own.
	detach = `exec 4>&2 2>/dev/null; if command -v setsid >/dev/null; then setsid /bin/sh -c '` + evalLine + `'; exit; fi; ` + evalLine
)

// A nonce makes markers that a command's output cannot hold by accident.
type nonce string

func newNonce() nonce { return nonce(rand.Text()) }

// prefix is how a marker starts on the wire.
func (n nonce) prefix() []byte { return []byte("\x1e" + n + " ") }

// format is the quoted printf format of a marker.
func (n nonce) format() string { return `'\036` + string(n) + ` %s\n'` }

// announce is shell text that writes a marker holding word to both streams.
func (n nonce) announce(word string) string {
	say := "printf " + n.format() + " " + word
	return say + "; " + say + " >&2"
}

// launcher is the program that a stream starts with. Its marker tells how the
// shell copes with input inside a request. One word is split so that "pgrep -f
// sleep" does not find the launcher.
func (n nonce) launcher() []string {
	return []string{sh, "-c", `[ -c /dev/null ] || { echo "the target has no /dev/null" >&2; exit 1; }; ` +
		`for _dv_x in cat dd sl""eep; do command -v $_dv_x >/dev/null || { echo "the target has no $_dv_x" >&2; exit 1; }; done; ` +
		makeBlocking + `_dv_x=${BASH_VERSION:+slow}; PATH=/ printf "" 2>/dev/null || _dv_x=none; ` +
		n.announce(`"${_dv_x:-fast}"`) + "; " +
		`read -r _dv_x && case $_dv_x in "` + portableStart + `"*) read -r _dv_x ;; esac && ` + evalRead}
}

// inlineLimit returns how much input a request may carry, given a launcher's
// marker. Bash reads requests a byte at a time, and a printf that is not built
// in would show the input in its argv.
func inlineLimit(trait string) int {
	switch trait {
	case "fast":
		return maxInline
	case "slow":
		return 32 << 10
	}
	return 0
}

// maxInline is the most input that any shell takes inside a request.
const maxInline = 128 << 10

// prelude defines what a shell needs to run commands.
func (n nonce) prelude(useProc bool) string {
	return "_dv_mark=" + n.format() + " _dv_proc=" + truth(useProc) + "\n" + compact(commonScript)
}

// truth returns the value of a shell variable that a script tests for being set.
func truth(on bool) string {
	if on {
		return "1"
	}
	return ""
}

// keptBoot is the input that turns a launcher into a kept shell.
func (n nonce) keptBoot(useProc bool) []byte {
	// The guard's text stays out of its argv, where a task's "pgrep -f" might match it.
	main := "_dv_main() { _dv_x=" + quote.Word(compact(guardScript+killScript)) + ` /bin/sh -c 'eval "$_dv_x"' drover $$ 4>&- | ` +
		`{ trap : TERM; /bin/sh; _dv_x="L $?"; exec 2>&4; ` + n.announce(`"$_dv_x"`) + "; }; }\n"
	return slices.Concat(line(detach), line(main+compact(leaderScript)), []byte(n.prelude(useProc)+compact(workerScript)))
}

// streamBoot is the input that makes a launcher run job on the input that follows.
// With drain, the shell stays until that input ends. droppers is that of the [Stream].
func (n nonce) streamBoot(useProc, drain bool, droppers int, job string) []byte {
	main := "_dv_main() { " + quote.Words(sh, "-c", "_dv_top=$1 _dv_relayed=$2; "+evalLine, sh) + " $$ $1; }\n"
	run := n.prelude(useProc) + "_dv_drain=" + truth(drain) + " _dv_droppers=" + strconv.Itoa(droppers) +
		" _dv_kill=" + quote.Word(compact(killScript)) + "\n" + job + "\n" + compact(streamScript)
	return slices.Concat(line(detach), line(main+compact(leaderScript)), line(run))
}

// compact drops a script's comments and indentation.
func compact(script string) string {
	var b strings.Builder
	for l := range strings.Lines(script) {
		if l = strings.TrimLeft(l, "\t"); l != "\n" && l[0] != '#' {
			b.WriteString(l)
		}
	}
	return b.String()
}

// line encodes script for [evalLine].
func line(script string) []byte {
	return append(appendFormat(nil, []byte(script), "\n"), '\n')
}

// appendFormat appends a printf format that prints data, safe inside single
// quotes. The bytes of also are escaped too.
func appendFormat(dst, data []byte, also string) []byte {
	for i, c := range data {
		plain := c == '\n' || ' ' <= c && c <= '~' && c != '%' && c != '\\' && c != '\'' && (c != '-' || i > 0)
		if plain && strings.IndexByte(also, c) < 0 {
			dst = append(dst, c)
		} else {
			dst = append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		}
	}
	return dst
}

// request asks a kept shell to run job. The braces keep a request that was cut
// short from running.
func request(job, gate string, stdin []byte) []byte {
	b := make([]byte, 0, len(job)+len(gate)+len(stdin)+32)
	b = append(append(append(b, "{ "...), job...), "; "+gate+"_dv_run"...)
	if len(stdin) > 0 {
		b = append(appendFormat(append(b, " '"...), stdin, ""), '\'')
	}
	return append(b, "; }\n"...)
}

// job returns the definition of _dv_job, which a subshell calls to become cmd.
func (cmd *Cmd) job() (string, error) {
	if len(cmd.Argv) == 0 || cmd.Argv[0] == "" {
		return "", errors.New("the command names no program")
	}
	var b strings.Builder
	b.WriteString("_dv_job() { ")
	if dir := cmd.Dir; dir != "" {
		if dir[0] != '/' {
			dir = "./" + dir // Neither an option nor subject to CDPATH.
		}
		b.WriteString("cd -P " + quote.Word(dir) + " || exit 126; ")
	}
	for _, name := range slices.Sorted(maps.Keys(cmd.Env)) {
		if !isName(name) {
			return "", fmt.Errorf("%q cannot be the name of an environment variable", name)
		}
		b.WriteString("export " + name + "=" + quote.Word(cmd.Env[name]) + "; ")
	}
	b.WriteString(cmd.invocation() + "; }")
	if strings.Contains(b.String(), "\x00") {
		return "", errors.New("a command's arguments, directory and environment cannot hold a NUL byte")
	}
	return b.String(), nil
}

// TidyScript is the $0 of a script of the library's that starts no daemon and none of
// a user's programs, and never asks which process it is. Such a script needs no shell
// of its own, and no search for processes left behind, which on a busy target costs
// more than a fork.
const TidyScript = "drover-tidy"

func (cmd *Cmd) tidy() bool {
	return len(cmd.Argv) == 4 && cmd.Argv[1] == "-c" && cmd.Argv[3] == TidyScript
}

func (cmd *Cmd) invocation() string {
	switch argv := cmd.Argv; {
	case cmd.evaluable():
		return "set -- " + quote.Words(argv[4:]...) + "; eval " + quote.Word(argv[2])
	case argv[0][0] == '-': // Some shells' exec has options, and others' has no "--".
		return "exec env -- " + quote.Words(argv...)
	default:
		return "exec " + quote.Words(argv...)
	}
}

// evaluable reports whether cmd is a script that the subshell can run itself,
// which saves starting a shell. Only scripts given a $0 qualify, as the
// library's are: a bare "sh -c" is a user's, who would see "eval" in the shell's
// messages. So would a script that asks which process it is.
func (cmd *Cmd) evaluable() bool {
	argv := cmd.Argv
	if len(argv) < 4 || argv[0] != sh || argv[1] != "-c" || strings.HasPrefix(argv[2], "-") || strings.HasPrefix(argv[2], "+") {
		return false
	}
	return cmd.tidy() || !slices.ContainsFunc([]string{"$$", "${$", "$0", "${0", "$-", "PPID", "LINENO"}, func(s string) bool {
		return strings.Contains(argv[2], s)
	})
}

func isName(s string) bool {
	for i, c := range s {
		if c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9' || i == 0) {
			return false
		}
	}
	return s != ""
}
