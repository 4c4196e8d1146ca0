package authkeys

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
)

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// A linkCheck looks at each link on the way to a path. The task mostly runs as root, and must not
// let an ordinary user's link decide what is written, or what the user is given.
type linkCheck struct {
	conn connection.Connection
	// found has what each path that was looked at leads to.
	found map[string]*remote.File
}

// walk fails if a link on the way to name is unsafe. depth counts the links that have led here.
func (c linkCheck) walk(ctx context.Context, name string, depth int) error {
	if depth > maxLinks {
		return fmt.Errorf("%s: too many levels of symbolic links", name)
	}
	steps := stepsTo(name)
	var queries []remote.Query
	for _, step := range steps {
		queries = append(queries, remote.Query{Path: step}, remote.Query{Path: step, Follow: true})
	}
	found, err := remote.Observe(ctx, c.conn, queries...)
	if err != nil {
		return err
	}
	for i, step := range steps {
		own := &found[2*i]
		target := &found[2*i+1]
		isNewLink := i > 0 && own.IsLink() && c.found[step] == nil
		c.found[step] = target
		if !isNewLink {
			continue
		}
		if err := c.judge(ctx, c.found[steps[i-1]], own, target, depth); err != nil {
			return err
		}
	}
	return nil
}

// judge checks the link in dir that leads to target.
func (c linkCheck) judge(ctx context.Context, dir, link, target *remote.File, depth int) error {
	// Whoever owns the directory can rename any link in it, even root's.
	chooser := link
	if link.UID == 0 {
		chooser = dir
	}
	switch {
	case chooser.UID == 0 && path.IsAbs(link.Target):
		return c.walk(ctx, link.Target, depth+1)
	case chooser.UID == 0:
		return c.walk(ctx, fileplan.Within(dir.Path, link.Target), depth+1)
	case target.Exists && target.UID == chooser.UID:
		return nil
	}
	return fmt.Errorf("%s is a link that %s controls, to %s, which is not that user's", link.Path, fileplan.StatusOf(chooser).Owner, link.Target)
}

// stepsTo returns the directory at which name starts, each path below that on the way, and last of all name.
func stepsTo(name string) []string {
	var steps []string
	for step := strings.TrimRight(name, "/"); step != ""; step = fileplan.ParentOf(step) {
		steps = append(steps, step)
	}
	if path.IsAbs(name) {
		steps = append(steps, "/")
	} else {
		steps = append(steps, ".")
	}
	slices.Reverse(steps)
	return steps
}
