package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/remote"
)

// FindCrontabProgram implements [ability.Crontabs].
func (s Session) FindCrontabProgram(ctx context.Context) error {
	_, err := s.ReadCrontab(ctx, "")
	return err
}

// ReadCrontab implements [ability.Crontabs].
func (s Session) ReadCrontab(ctx context.Context, user string) (string, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return "", err
	}
	defer t.end()
	return t.crontab(cmp.Or(user, s.User))
}

func (t *turn) crontab(user string) (string, error) {
	switch {
	case !t.exists("/usr/bin/crontab"):
		return "", errors.New(`Failed to find required executable "crontab" in paths: /usr/sbin:/usr/bin`)
	case readAccounts(t.root).users.named(user) == nil:
		return "", nil
	case user != t.user.Name && !t.user.IsRoot():
		return "", errors.New("cannot read the crontab: must be privileged to use -u")
	}
	return t.text(t.crontabFile(user)), nil
}

func (t *turn) crontabFile(user string) string {
	return forFamily(t.family, "/var/spool/cron/crontabs/", "/var/spool/cron/") + user
}

// InstallCrontab implements [ability.Crontabs].
func (s Session) InstallCrontab(ctx context.Context, user, was, text string) error {
	t, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer t.end()
	user = cmp.Or(user, s.User)
	now, err := t.crontab(user)
	switch {
	case err != nil:
		return err
	case now != was:
		return remote.ErrChanged
	case readAccounts(t.root).users.named(user) == nil:
		return reject(1, "crontab:  user `%s' unknown", user)
	case text != "" && !strings.HasSuffix(text, "\n"):
		return reject(1, "new crontab file is missing newline before EOF, can't install.")
	}
	for i, line := range strings.Split(text, "\n") {
		if fault := crontabFault(line); fault != "" {
			return reject(1, "\"-\":%d: bad %s\nerrors in crontab file, can't install.", i, fault)
		}
	}
	if err := t.root.WriteFile(t.crontabFile(user), text, remote.Attrs{Owner: user, Group: forFamily(t.family, "crontab", ""), Mode: "0600"}); err != nil {
		return fmt.Errorf("cannot store the crontab: %w", err)
	}
	t.record("crontab", user)
	return nil
}

// A cronField is one of the five that say when a job runs.
type cronField struct {
	name            string
	lowest, highest int
	words           string
}

var cronFields = []cronField{
	{"minute", 0, 59, ""},
	{"hour", 0, 23, ""},
	{"day-of-month", 1, 31, ""},
	{"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
	{"day-of-week", 0, 7, "sun mon tue wed thu fri sat"},
}

var (
	cronVariable = regexp.MustCompile(`^\s*[^\s=]+\s*=`)
	cronRange    = regexp.MustCompile(`^(?:\*(?:/0*[1-9]\d*)?|(\w+)(?:-(\w+)(?:/0*[1-9]\d*)?)?)$`)
)

// crontabFault names the part of a line that cron would not take, or returns "".
func crontabFault(line string) string {
	words := strings.Fields(line)
	switch {
	case len(words) == 0, words[0][0] == '#', cronVariable.MatchString(line):
		return ""
	case words[0][0] == '@':
		if slices.Contains(strings.Fields("@reboot @yearly @annually @monthly @weekly @daily @midnight @hourly"), words[0]) {
			return ""
		}
		return "time specifier"
	}
	for i, field := range cronFields {
		if i >= len(words) || !field.takes(words[i]) {
			return field.name
		}
	}
	return ""
}

func (f cronField) takes(list string) bool {
	for item := range strings.SplitSeq(list, ",") {
		ends := cronRange.FindStringSubmatch(item)
		if ends == nil || !f.has(ends[1]) || !f.has(ends[2]) {
			return false
		}
	}
	return true
}

// has reports whether text is empty, or one of the field's values.
func (f cronField) has(text string) bool {
	if n, err := strconv.Atoi(text); err == nil {
		return f.lowest <= n && n <= f.highest
	}
	return text == "" || slices.Contains(strings.Fields(f.words), strings.ToLower(text))
}
