package shell

import (
	_ "embed"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/posix/quote"
)

// sudo and its like, a container's tool and the user's startup files give a shell its groups,
// limits and environment once, as it starts. Ansible starts one for each command, so a kept
// shell must notice when a new one would differ. Before each command it compares
// the times of the files that decide this, which costs no process and no round
// trip. If one has been touched it reviews them properly, and if the change
// matters it runs nothing, and the command goes to a new shell.

//go:embed scripts/watch.sh
var watchScript string

// reviewEvery bounds how long a change goes unseen that leaves no new
// modification time: one that sets the time back, or one in a network's directory.
const reviewEvery = time.Second

// WatchVariable is filled in if a streamed command's Env has it. It is for a program
// that outlives its task and keeps watch by itself. The words are a /proc folder from
// before the escalation, or "-", and the patterns of the files, in which ~ is the home.
// It stays empty if starting the program again would change nothing.
const WatchVariable = "DROVER_WATCH"

var errOutdated = errors.New("the shell is out of date")

// A watch is what a Client's shells keep an eye on.
type watch struct {
	user  string   // whom a become method sets up; empty if none does
	files []string // patterns
}

var (
	accountFiles = []string{"/etc/passwd", "/etc/group"}
	sessionFiles = []string{
		"/etc/environment", "/etc/default/locale", "/etc/locale.conf", "/etc/login.defs", "/etc/login.conf",
		"/etc/security/limits.conf", "/etc/security/limits.d/*", "/etc/security/pam_env.conf",
		"/etc/security/pam_env.conf.d/*", "/etc/security/group.conf",
		"/etc/pam.d/common-session*", "/etc/pam.d/system-auth",
	}
	methodFiles = map[string][]string{
		// Only root can list sudoers.d. To others, the folder itself shows that a file came or went.
		"sudo": {"/etc/pam.d/sudo*", "/etc/sudoers", "/etc/sudoers.d", "/etc/sudoers.d/*"},
		"su":   {"/etc/pam.d/su", "/etc/pam.d/su-l"},
		"doas": {"/etc/pam.d/doas", "/etc/doas.conf", "/etc/doas.d/*"},
	}
	// startupFiles are read by the user's shell even when it only runs one command, as for sshd.
	startupFiles = []string{
		"/etc/bash.bashrc", "/etc/bashrc", "/etc/profile.d/*", "~/.bashrc", "~/.zshenv", "~/.cshrc", "~/.tcshrc",
	}
	profileFiles = []string{"/etc/profile", "~/.pam_environment", "~/.profile", "~/.bash_profile", "~/.bash_login", "~/.zprofile", "~/.login"}
	// namesWatched matches a command that names one of those, or /etc as a whole.
	// It may be a "cp -p" or an "rsync -a", so a review follows it at once.
	namesWatched = regexp.MustCompile(`/etc/?(passwd|group|environment|default/locale|locale|login|security|pam\.d|sudoers|doas|profile|bash|[\s'";]|$)`)
)

func (b Become) watch() *watch {
	w := &watch{user: strings.TrimPrefix(b.User, "#"), files: slices.Concat(accountFiles, sessionFiles, methodFiles[b.Method])}
	for _, method := range slices.Sorted(maps.Keys(methodFiles)) {
		// An Exe such as "sudo su -" goes through a second method.
		if method != b.Method && slices.ContainsFunc(strings.Fields(b.Exe), func(word string) bool { return path.Base(word) == method }) {
			w.files = append(w.files, methodFiles[method]...)
		}
	}
	if b.throughLoginShell() {
		w.files = slices.Concat(w.files, startupFiles, profileFiles)
	}
	return w
}

// folders returns those in which a watched file can appear, vanish or be replaced.
func (w *watch) folders() []string {
	folders := map[string]bool{}
	for _, file := range w.files {
		if dir := path.Dir(file); !slices.Contains(w.files, dir) {
			folders[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// boot returns the text that makes a kept shell keep watch. It leaves what
// exists of the files and folders in the shell's own arguments.
func (w *watch) boot(origin int) []byte {
	words := func(patterns []string) string {
		return strings.ReplaceAll(strings.Join(patterns, " "), "~", `"$HOME"`)
	}
	files, folders := words(w.files), words(w.folders())
	return []byte("_dv_user=" + quote.Word(w.user) + " _dv_origin=" + procFolder(origin, "") + "\n" +
		"_dv_files() { $1 " + files + "; }\n" +
		"_dv_folders() { $1 " + folders + "; }\n" +
		compact(watchScript) +
		"for _dv_x in " + files + " " + folders + `; do [ -e "$_dv_x" ] && set -- "$@" "$_dv_x"; done` + "\n")
}

func procFolder(pid int, otherwise string) string {
	if pid <= 0 {
		return otherwise
	}
	return "/proc/" + strconv.Itoa(pid)
}

// watchOf returns what the shell on stream must watch, or nil.
func (c *Client) watchOf(stream *Stream) *watch {
	if c.watch != nil && c.watch.user != "" && stream.origin == 0 {
		// The login is that user already, so no method ran. One would for a new group.
		return &watch{files: slices.Concat(accountFiles, startupFiles)}
	}
	return c.watch
}

// gate returns the text that stands before _dv_run in the session's next request.
func (s *session) gate() string {
	if s.watch == nil {
		return ""
	}
	const hideStamp = "7<&- "
	if s.untried {
		return hideStamp // It was started for this command. That also ends any run of refusals.
	}
	depth := "quick"
	if edits := s.owner.link.edits.Load(); edits != s.edits || time.Since(s.reviewed) >= reviewEvery {
		depth = "review"
		s.edits = edits
		s.reviewed = time.Now()
	}
	return "_dv_current " + depth + ` "$@" && ` + hideStamp
}

// noteEdits has the link's shells review their files if job, which has ended, names one.
func (l *link) noteEdits(cmd *Cmd, job string) {
	if !cmd.tidy() && namesWatched.MatchString(job) {
		l.edits.Add(1)
	}
}

// watchedJob returns cmd's job with [WatchVariable] filled in, or else job.
func (s *session) watchedJob(cmd *Cmd, job string) (string, error) {
	if _, asked := cmd.Env[WatchVariable]; !asked || s.watch == nil {
		return job, nil
	}
	filled := *cmd
	filled.Env = maps.Clone(cmd.Env)
	filled.Env[WatchVariable] = procFolder(s.stream.origin, "-") + " " + strings.Join(s.watch.files, " ")
	return filled.job()
}

// renew follows a shell's word that it is out of date. So are its idle fellows, and
// the password may be too, so the next escalation is a trial again.
func (c *Client) renew() {
	c.proven.Store(false)
	for _, s := range c.link.takeIdle(func(s *session) bool { return s.owner == c }) {
		s.dismiss()
	}
}
