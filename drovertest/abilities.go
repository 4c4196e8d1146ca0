package drovertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/internal/run/ability"
)

// With these, the built-in actions send none of their own scripts to a host's rules.
var _ interface {
	ability.BootSource
	ability.FactSource
	ability.Launcher
	ability.LinkChecker
	ability.NetworkSource
	ability.OwnerSource
	ability.ProgramSource
	ability.TempMaker
	ability.ZoneSource
} = (*fakeConn)(nil)

func (c *fakeConn) CheckLink(ctx context.Context) error { return c.live(ctx) }

func (c *fakeConn) StateFacts(ctx context.Context, _ []string, _ string) (ability.StatedFacts, error) {
	return ability.StatedFacts{Facts: c.host.statedFacts()}, c.live(ctx)
}

// statedFacts returns Facts, whose names may have been written with the prefix of their variables.
func (h *Host) statedFacts() map[string]any {
	facts := map[string]any{}
	for name, fact := range h.Facts {
		facts[strings.TrimPrefix(name, "ansible_")] = fact
	}
	return facts
}

// AdmitCommand does not look for the working directory, so a test need not make it.
func (c *fakeConn) AdmitCommand(ctx context.Context, g ability.Guard) (ability.Admission, error) {
	if g.Creates != "" {
		if found, err := c.matches(ctx, g, g.Creates); found || err != nil {
			return ability.AlreadyCreated, err
		}
	}
	if g.Removes != "" {
		if found, err := c.matches(ctx, g, g.Removes); !found || err != nil {
			return ability.AlreadyRemoved, err
		}
	}
	return ability.Admitted, nil
}

// matches reports whether any path fits one of g's patterns. It lists the directory above the first wildcard.
func (c *fakeConn) matches(ctx context.Context, g ability.Guard, pattern string) (bool, error) {
	if g.Literal {
		return c.exists(ctx, remote.Query{Path: pattern, Follow: true})
	}
	if !path.IsAbs(pattern) && pattern[0] != '~' {
		pattern = path.Join(g.Dir, pattern)
	}
	wild := strings.IndexAny(pattern, "*?[")
	if wild < 0 {
		return c.exists(ctx, remote.Query{Path: pattern, Expand: true})
	}
	dir, _ := path.Split(pattern[:wild])
	rest := pattern[len(dir):]
	depth := strings.Count(rest, "/") + 1
	found, err := remote.Observe(ctx, c, remote.Query{Path: dir + ".", Expand: true, Follow: true, Depth: depth})
	if err != nil {
		return false, err
	}
	for _, entry := range found[0].Entries {
		name := strings.TrimPrefix(entry.Path, found[0].Path+"/")
		if glob.MatchPath(rest, name) || entry.IsDir() && glob.MatchPath(rest, name+"/") {
			return true, nil
		}
	}
	return false, nil
}

func (c *fakeConn) exists(ctx context.Context, q remote.Query) (bool, error) {
	found, err := remote.Observe(ctx, c, q)
	return err == nil && found[0].Exists, err
}

func (c *fakeConn) MakeTemp(ctx context.Context, t ability.Temp) (string, error) {
	dir, err := remote.Stat(ctx, c, remote.Query{Path: cmp.Or(t.Dir, "/tmp"), Expand: true, Follow: true})
	if err != nil {
		return "", err
	}
	switch {
	case !dir.Exists:
		return "", fmt.Errorf("%s: No such file or directory", dir.Path)
	case !dir.IsDir():
		return "", fmt.Errorf("%s: Not a directory", dir.Path)
	}
	change := remote.Change{Op: remote.Write, Path: path.Join(dir.Path, t.Name), Attrs: remote.Attrs{Mode: "0600"}}
	if t.Directory {
		change.Op = remote.Mkdir
		change.Mode = "go-rwx" // That keeps an inherited set-group-id bit.
	}
	return change.Path, remote.Apply(ctx, c, change)
}

func (c *fakeConn) TargetZone(ctx context.Context) (*time.Location, error) {
	return time.UTC, c.live(ctx)
}

// PossibleOwners knows every name: a host has no list of accounts.
func (c *fakeConn) PossibleOwners(ctx context.Context, wanted ability.Owners) (ability.Owners, bool, error) {
	return wanted, true, c.live(ctx)
}

// ProvidesProgram has every program: whether one is expected is for the rules to say.
func (c *fakeConn) ProvidesProgram(ctx context.Context, _ string) (bool, error) {
	return true, c.live(ctx)
}

// TargetBootID asks the rules, with the command that builtin.Reboot documents, so that a test decides when the id changes.
func (c *fakeConn) TargetBootID(ctx context.Context) (string, error) {
	if err := c.live(ctx); err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	argv := []string{"/bin/sh", "-c", "cat /proc/sys/kernel/random/boot_id || sysctl -n kern.boottime"}
	code, err := c.run(ctx, &connection.Cmd{Argv: argv, Stdout: &stdout, Stderr: &stderr})
	if errors.Is(err, errCut) {
		return "", c.cutError()
	}
	return strings.TrimSpace(stdout.String()), cmp.Or(err, remote.Output{Code: code, Stderr: []byte(stderr.String())}.Err())
}

// TargetNetwork has no tools: nothing leaves a host.
func (c *fakeConn) TargetNetwork(ctx context.Context) (ability.Network, error) {
	return ability.Network{}, c.live(ctx)
}
