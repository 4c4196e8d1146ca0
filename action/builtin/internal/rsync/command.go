package rsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/scope"
)

var (
	// otherMachine matches what rsync takes for HOST:PATH.
	otherMachine = regexp.MustCompile(`^[^/]*:`)
	// bare matches a word that is easier to read without quotes.
	bare = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	// remoteShell matches --rsh, and -e unless it is the value of a short option before it.
	remoteShell = regexp.MustCompile(`^(--rsh($|=)|-[0-9a-dg-zAC-LN-SU-Z]*e)`)
)

func isURL(s string) bool { return strings.HasPrefix(strings.ToLower(s), "rsync://") }

// newTransfer checks the options, as far as that takes no connection.
func (o Options) newTransfer(req *action.Request) (*transfer, error) {
	for _, p := range []struct{ option, path string }{{"src", o.Src}, {"dest", o.Dest}} {
		switch {
		case p.path == "":
			return nil, fmt.Errorf("%s is empty", p.option)
		case otherMachine.MatchString(p.path) && !isURL(p.path):
			return nil, refuse(p.option, fmt.Sprintf("%q names a machine: give a path, and choose the machines by the task's host "+
				"and delegate_to, or put ./ before a name that has a colon", p.path))
		}
	}
	if o.RsyncTimeout < 0 {
		return nil, errors.New("rsync_timeout is negative")
	}
	program, err := scope.Of(req.Vars).Setting(req.Host, "ansible_rsync_path")
	if err != nil {
		return nil, err
	}
	words, err := kv.Split(strings.Join(o.RsyncOpts, " "))
	if err != nil {
		return nil, fmt.Errorf("rsync_opts: %w", err)
	}

	t := &transfer{Options: o, req: req, program: cmp.Or(program, "rsync")}
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "":
			// rsync would take it for a further source: the working directory.
			return nil, errors.New("rsync_opts has an empty word")
		case strings.HasPrefix(word, "--rsync-path="):
			t.RsyncPath = strings.TrimPrefix(word, "--rsync-path=")
		case word == "--rsync-path" && i+1 < len(words):
			i++
			t.RsyncPath = words[i]
		default:
			t.extra = append(t.extra, word)
		}
	}
	return t, nil
}

// placePaths settles what relative paths mean, once the ends are known.
func (t *transfer) placePaths(ctx context.Context) error {
	s := scope.Of(t.req.Vars)
	search := s.Task().Files
	role, err := s.Setting(t.req.Host, "role_path")
	if err != nil {
		return err
	}
	for _, p := range []*string{&t.Src, &t.Dest} {
		if t.server != nil && p == t.hostPath() || isURL(*p) {
			continue
		}
		*p = locate(search, role, *p)
		if !search.OnDisk(*p) {
			return refuse("src, dest", "rsync reaches only files on disk, and not those of an fs.FS: use copy")
		}
	}
	if t.server == nil {
		return nil
	}
	if slices.ContainsFunc(t.extra, remoteShell.MatchString) {
		return refuse("rsync_opts", "--rsh and -e would replace the host's own connection, which rsync goes through")
	}
	if strings.Contains(*t.hostPath(), "\n") {
		return fmt.Errorf("%q has a line break, which rsync cannot hand to the host", *t.hostPath())
	}
	return t.startFromLogin(ctx)
}

// isRelative reports whether p depends on the working directory, as far as can be told before it is expanded.
func isRelative(p string) bool {
	return !files.IsAbs(p) && !quote.Expands(p[:strings.IndexByte(p+"/", '/')])
}

// locate returns the absolute name of a path on the client's side. It looks in the task's
// own role, if it has one, and then beside the playbook, where a path that is not found is too.
func locate(search files.Search, role, p string) string {
	playbook := playbookDir(search)
	switch {
	case !isRelative(p):
		return p
	case len(search.Dirs) == 0:
		return playbook + "/" + p
	}
	// As in Ansible, only the first place keeps a "." in the path, to which rsync gives a meaning.
	places := []string{cmp.Or(role, playbook) + "/files/" + p}
	if role != "" {
		places = append(places, path.Join(role, "files", p), path.Join(role, "tasks", p), path.Join(role, p))
	}
	places = append(places, path.Join(playbook, "files", p))
	found := path.Join(playbook, p)
	for _, place := range places {
		if _, err := search.Stat(place); err == nil {
			found = place
			break
		}
	}
	if strings.HasSuffix(p, "/") {
		return strings.TrimSuffix(found, "/") + "/"
	}
	return found
}

func playbookDir(search files.Search) string {
	if n := len(search.Dirs); n > 0 {
		return search.Dirs[n-1]
	}
	return search.Abs(".")
}

// startFromLogin has ~ and a relative path on the host mean the login's folders, also under become.
func (t *transfer) startFromLogin(ctx context.Context) error {
	p := t.hostPath()
	if t.server.become == nil || path.IsAbs(*p) {
		return nil
	}
	login, err := t.lease(t.server.login())
	if err != nil {
		return err
	}
	answers, err := probe.Run(ctx, login, `say home; printf %s ~; say dir; printf %s "$PWD"`)
	if err != nil {
		return err
	}
	if *p == "~" || strings.HasPrefix(*p, "~/") {
		*p = answers["home"] + (*p)[1:]
	} else if isRelative(*p) {
		t.serverDir = answers["dir"]
	}
	return nil
}

// flags returns the client's options, but for those of LinkDest and of the bridge.
func (t *transfer) flags() []string {
	var flags []string
	add := func(wanted bool, words ...string) {
		if wanted {
			flags = append(flags, words...)
		}
	}
	// -F reads the .rsync-filter files in the source. In Ansible too, it comes and goes with the other.
	add(option.OrTrue(t.DelayUpdates), "--delay-updates", "-F")
	add(option.OrTrue(t.Compress), "--compress")
	add(t.RsyncTimeout > 0, fmt.Sprintf("--timeout=%.0f", math.Ceil(t.RsyncTimeout.Seconds())))
	add(t.req.Check, "--dry-run")
	add(t.Delete, "--delete-after")
	add(t.ExistingOnly, "--existing")
	add(t.Checksum, "--checksum")
	add(t.CopyLinks, "--copy-links")
	archive := option.OrTrue(t.Archive)
	add(archive, "--archive")
	for _, part := range []struct {
		name   string
		wanted *bool
	}{{"recursive", t.Recursive}, {"links", t.Links}, {"perms", t.Perms}, {"times", t.Times}, {"owner", t.Owner}, {"group", t.Group}} {
		if part.wanted != nil {
			add(archive && !*part.wanted, "--no-"+part.name)
			add(!archive && *part.wanted, "--"+part.name)
		}
	}
	add(t.Dirs, "--dirs")
	add(true, t.extra...)
	add(t.Partial, "--partial")
	// Only a very verbose rsync lists a file that it has linked.
	add(len(t.LinkDest) > 0, "-H", "-vv")
	return flags
}

// words returns the client's command as shell words, each path and option quoted by word. bridge goes after the options.
func (t *transfer) words(word func(string) string, bridge ...string) []string {
	words := []string{word(t.program)}
	for _, flag := range t.flags() {
		words = append(words, word(flag))
	}
	for _, dir := range t.LinkDest {
		start := ""
		if isRelative(dir) {
			start = `"$PWD"/`
		}
		words = append(words, "--link-dest="+start+word(dir))
	}
	if t.RsyncPath != "" {
		words = append(words, quote.Word("--rsync-path="+t.RsyncPath))
	}
	words = append(words, bridge...)
	words = append(words, quote.Word("--out-format="+itemMark+"%i %n%L"))
	for _, p := range []*string{&t.Src, &t.Dest} {
		if t.server != nil && p == t.hostPath() {
			// The bridge leads to one host, whatever the name. Behind it, ~ is left for that host to expand.
			words = append(words, word("host:"+*p))
		} else {
			words = append(words, word(*p))
		}
	}
	return words
}

// shown returns the result's cmd.
func (t *transfer) shown() string {
	return strings.Join(t.words(func(word string) string {
		if bare.MatchString(word) {
			return word
		}
		return quote.Word(word)
	}), " ")
}
