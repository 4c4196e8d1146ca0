// Package hostname names a target: through systemd, or else in the file that its system reads at boot.
package hostname

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

func of(ctx context.Context, conn connection.Connection) (ability.Hostnames, error) {
	return system.AbilityOr[ability.Hostnames](ctx, conn, programs{conn})
}

// maxLength is Linux's limit.
const maxLength = 64

// inertName matches the names that mean nothing else to the shell scripts that read them at boot.
var inertName = regexp.MustCompile(`^[\w.-]+$`)

// A Naming is a target's name as it is wanted. Its fields are those of builtin.Hostname.
type Naming struct{ Name, Use string }

// Converge names the target or, in check mode, predicts that. Unless it fails,
// it also returns the full name that the target's resolver then gives.
func (n Naming) Converge(ctx context.Context, req *action.Request) (out result.Outcome, fullName string, err error) {
	if err := n.validate(); err != nil {
		return out, "", err
	}
	names, err := of(ctx, req.Conn)
	if err != nil {
		return out, "", err
	}
	out, err = n.change(ctx, req, names)
	if rejection, ok := errors.AsType[*ability.Rejection](err); ok {
		err = fmt.Errorf("Command failed rc=%d, out=%s, err=%s", rejection.Status, rejection.Stdout, rejection.Stderr)
	}
	if err != nil {
		return result.Outcome{}, "", err
	}
	fullName, err = names.ResolveHostname(ctx)
	return out, fullName, err
}

func (n Naming) validate() error {
	switch {
	case !slices.Contains([]string{"", "alpine", "debian", "openrc", "redhat", "sles", "systemd"}, n.Use):
		return option.Refuse("hostname", "use", "only the methods of Linux are implemented")
	case strings.TrimSpace(n.Name) == "":
		return errors.New("name cannot be blank")
	case strings.ContainsAny(n.Name, "\r\n"):
		return errors.New("name cannot hold a line break")
	}
	return nil
}

func (n Naming) change(ctx context.Context, req *action.Request, names ability.Hostnames) (result.Outcome, error) {
	state, err := names.ReadHostnames(ctx)
	wantsSystemd := n.Use == "systemd" || n.Use == "debian"
	file, known := fileOf(cmp.Or(n.Use, state.Distribution))
	switch {
	case err != nil:
		return result.Outcome{}, err
	case state.Systemd && (wantsSystemd || n.Use == ""):
		return n.throughSystemd(ctx, req, names, state)
	case wantsSystemd:
		return result.Outcome{}, fmt.Errorf("use: %s needs hostnamectl, and a target that was booted with systemd", n.Use)
	case !known:
		return result.Outcome{}, option.Refuse("hostname", "name", "the target has no systemd, and its distribution is not known")
	case state.FileIsMounted && file.path == "/etc/hostname":
		return result.Outcome{}, option.Refuse("hostname", "name", file.path+" is a mount point, and cannot be replaced")
	case !inertName.MatchString(n.Name) || len(n.Name) > maxLength:
		return result.Outcome{}, fmt.Errorf("%q is no host name: it takes up to %d letters, digits, dots, hyphens and underscores", n.Name, maxLength)
	}
	return fileplan.UntilUnchanged(ctx, file.path, func() (result.Outcome, error) { return n.throughFile(ctx, req, names, file) })
}

func (n Naming) throughSystemd(ctx context.Context, req *action.Request, names ability.Hostnames, state ability.HostnameState) (result.Outcome, error) {
	before := state.Current
	if before == n.Name {
		before = state.Permanent
	}
	out := n.outcome(before)
	switch {
	case !out.Changed || req.Check:
		return out, nil
	case len(n.Name) > maxLength:
		return out, fmt.Errorf("name cannot be longer than %d characters on systemd servers, try a shorter name", maxLength)
	}
	return out, names.SetHostname(ctx, n.Name, state.Permanent != n.Name)
}

func (n Naming) throughFile(ctx context.Context, req *action.Request, names ability.Hostnames, file nameFile) (result.Outcome, error) {
	f, err := fileplan.ReadText(ctx, req, file.path)
	if err != nil {
		return result.Outcome{}, fmt.Errorf("failed to read hostname: %w", err)
	}
	before, text, err := file.rename(string(f.Content), n.Name)
	out := n.outcome(before)
	if err != nil || !out.Changed || req.Check {
		return out, err
	}
	// The file comes last, since it alone tells the next run that the work is done.
	if file.setsKernel {
		if err := names.SetKernelHostname(ctx, n.Name); err != nil {
			return out, err
		}
	}
	if err := fileplan.WriteText(ctx, req, f, text); err != nil {
		return out, fmt.Errorf("failed to update hostname: %w", err)
	}
	return out, nil
}

func (n Naming) outcome(before string) result.Outcome {
	if before == n.Name {
		return result.Outcome{}
	}
	diff := result.Diff{Before: "hostname = " + before + "\n", After: "hostname = " + n.Name + "\n"}
	return result.Outcome{Changed: true, Diffs: []result.Diff{diff}}
}
