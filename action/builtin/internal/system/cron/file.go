package cron

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
)

const cronDir = "/etc/cron.d/"

// usualName matches the names of the files that Debian's cron reads.
var usualName = regexp.MustCompile(`^[\w-]+$`)

func (t *task) openFile(ctx context.Context) (crontab, error) {
	if err := t.crontabs.FindCrontabProgram(ctx); err != nil {
		return crontab{}, err
	}
	f, name, err := t.readFile(ctx)
	if path.Clean(f.Path) == "/etc/crontab" {
		err = errors.New("Will not manage /etc/crontab via cron_file, see documentation.")
	}
	if err != nil {
		return crontab{}, err
	}
	tab := crontab{
		text:   string(f.Content),
		title:  f.Path,
		file:   name,
		store:  func(text string) error { return fileplan.WriteText(ctx, t.req, f, text) },
		remove: func() error { return t.removeFile(ctx, f) },
	}
	if base := path.Base(f.Path); !usualName.MatchString(base) {
		tab.warnings = []string{fmt.Sprintf(`Filename portion of cron_file ("%s") should consist solely of `+
			"upper- and lower-case letters, digits, underscores, and hyphens", base)}
	}
	return tab, nil
}

// readFile also returns the option with ~ and $NAME expanded.
func (t *task) readFile(ctx context.Context) (f *remote.File, name string, err error) {
	name = t.File
	// Only the target knows whether such a name comes to be absolute.
	if strings.IndexAny(name, "/~$") == 0 {
		f, err = fileplan.ReadText(ctx, t.req, name)
		if f.Path == "" || path.IsAbs(f.Path) {
			return f, f.Path, err
		}
	}
	f, err = fileplan.ReadText(ctx, t.req, cronDir+name)
	return f, strings.TrimPrefix(f.Path, cronDir), err
}

func (t *task) removeFile(ctx context.Context, f *remote.File) error {
	var todo fileplan.Plan
	// A removal cannot state what was read, but a write just before it can. What a link leads to is left alone.
	if f.Target == "" {
		if err := todo.ReplaceText(f, ""); err != nil {
			return err
		}
	}
	todo.Add(remote.Change{Op: remote.Remove, Path: f.Path})
	_, err := todo.CarryOut(ctx, t.req, nil)
	return err
}
