package machine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/run/ability"
)

// RunApt implements [ability.Packages].
func (s Session) RunApt(ctx context.Context, cmd ability.AptCommand) (ability.AptOutput, error) {
	t, err := s.beginApt(ctx)
	if err != nil {
		return ability.AptOutput{}, err
	}
	stdout, err := t.apt(cmd)
	t.end()
	out := ability.AptOutput{Stdout: stdout}
	switch {
	case cmd.PolicyRcD != nil && !cmd.Simulate && !t.user.IsRoot():
		out.Status = 2
		out.Stderr = "sh: cannot create /usr/sbin/policy-rc.d: Permission denied\n"
	case err != nil:
		out.Status = 100
		out.Stderr = "E: " + err.Error() + "\n"
	}
	return out, errors.Join(echo(cmd.Stdout, out.Stdout), echo(cmd.Stderr, out.Stderr))
}

func echo(w io.Writer, text string) (err error) {
	if w != nil && text != "" {
		_, err = io.WriteString(w, text)
	}
	return err
}

// apt returns what the command prints, and why it fails.
func (t *turn) apt(cmd ability.AptCommand) (string, error) {
	if !t.user.IsRoot() && !cmd.Simulate {
		return "", lockDenied(cmd.Verb)
	}
	switch cmd.Verb {
	case "update":
		t.updateLists()
		return "Reading package lists...\n", nil
	case "clean", "autoclean": // Nothing is ever downloaded.
		return "", nil
	case "manual":
		for _, name := range cmd.Operands {
			if have := t.packages.present(name); have != nil {
				have.automatic = false
			}
		}
		return "", nil
	}
	if cmd.AutoRemove && cmd.NoRemove {
		return "We are not supposed to delete stuff, can't start AutoRemover\n", errors.New("Handler silently failed")
	}
	x, err := t.planApt(cmd)
	if _, unmet := errors.AsType[unmetError](err); unmet {
		return "The following packages have unmet dependencies:\n " + err.Error() + "\n",
			errors.New("Unable to correct problems, you have held broken packages.")
	}
	if err != nil {
		return "", err
	}
	summary := aptSummary(x, cmd.Purge)
	if err := checkConsent(x, cmd); err != nil || cmd.Simulate {
		return summary, err
	}
	return summary, t.commit(x, installOptions{
		purge: cmd.Purge, enables: true, starts: t.policyAllowsStart(cmd.PolicyRcD),
		overwrite: slices.Contains(cmd.DpkgOptions, "force-confnew"), restore: slices.Contains(cmd.DpkgOptions, "force-confmiss"),
	})
}

// lockDenied is what a command says to a user who is not root.
func lockDenied(verb string) error {
	const denied = "Could not open lock file %s - open (13: Permission denied)\nE: Unable to "
	switch verb {
	case "update":
		return fmt.Errorf(denied+"lock directory /var/lib/apt/lists/", "/var/lib/apt/lists/lock")
	case "manual":
		const states = "/var/lib/apt/extended_states"
		return errors.New("Could not create temporary file for " + states + " - mkstemp (13: Permission denied)\nE: Failed to write temporary StateFile " + states)
	case "clean", "autoclean":
		return fmt.Errorf(denied+"lock directory /var/cache/apt/archives/", "/var/cache/apt/archives/lock")
	}
	return fmt.Errorf(denied+"acquire the dpkg frontend lock (%[1]s), are you root?", "/var/lib/dpkg/lock-frontend")
}

// sources returns the text of all of apt's lists of sources.
func (t *turn) sources() string {
	text := t.text("/etc/apt/sources.list")
	for _, f := range t.root.List("/etc/apt/sources.list.d", 1) {
		text += "\n" + t.text(f.Path)
	}
	return text
}

// updateLists finds news the first time, and whenever the sources are others.
func (t *turn) updateLists() {
	if sources := t.sources(); t.packages.updates == 0 || sources != t.packages.listedSources {
		t.packages.listedSources = sources
		t.packages.listsUpdated = time.Now()
		t.packages.updates++
		t.record("update", "apt")
	}
}

// checkRelease refuses one that the sources do not have.
func (t *turn) checkRelease(release string) error {
	if release != "" && !slices.Contains(strings.Fields(t.sources()+" stable oldstable 12"), release) {
		return fmt.Errorf("The value '%s' is invalid for APT::Default-Release as such a release is not available in the sources", release)
	}
	return nil
}

func (t *turn) planApt(cmd ability.AptCommand) (*transaction, error) {
	if err := t.checkRelease(cmd.Release); err != nil {
		return nil, err
	}
	x := &transaction{packageState: &t.packages}
	var err error
	switch cmd.Verb {
	case "install":
		err = t.planInstall(x, cmd.Operands, cmd.OnlyUpgrade)
	case "remove":
		for _, name := range cmd.Operands {
			x.remove(name)
		}
	case "upgrade", "dist-upgrade":
		err = x.upgradeAll()
	case "build-dep":
		err = errors.New("You must put some 'deb-src' URIs in your sources.list: the simulated machine has no source packages")
	}
	if cmd.AutoRemove || cmd.Verb == "autoremove" {
		x.removeUnused()
	}
	return x, err
}

func (t *turn) planInstall(x *transaction, operands []string, onlyUpgrade bool) error {
	for _, operand := range operands {
		p, err := t.packageFor(operand)
		if err == nil && onlyUpgrade && x.present(p.Name) == nil {
			continue
		}
		if err == nil {
			err = x.install(p)
		}
		if err != nil {
			return err
		}
		x.named = append(x.named, p.Name)
	}
	return nil
}

func (t *turn) packageFor(operand string) (Package, error) {
	if strings.HasPrefix(operand, "/") {
		_, p, err := t.readPackageFile(operand)
		return p, err
	}
	name, version, _ := strings.Cut(operand, "=")
	p, offered := t.packages.find(name, version)
	if !offered {
		return p, fmt.Errorf("Unable to locate package %s", operand)
	}
	return p, nil
}

// checkConsent refuses what apt-get does only when it is told that it may.
func checkConsent(x *transaction, cmd ability.AptCommand) error {
	_, _, downgraded := x.sorted()
	switch {
	case cmd.NoRemove && len(x.removals) > 0:
		return errors.New("Packages need to be removed but remove is disabled.")
	case len(downgraded) > 0 && !cmd.AllowDowngrades:
		return errors.New("Packages were downgraded and -y was used without --allow-downgrades.")
	case x.removesEssential() && !cmd.AllowRemoveEssential:
		return errors.New("Essential packages were removed and -y was used without --allow-remove-essential.")
	}
	return nil
}

func aptSummary(x *transaction, purge bool) string {
	text := "Reading package lists...\nBuilding dependency tree...\n"
	list := func(heading, mark string, names []string) {
		if len(names) > 0 {
			text += "The following " + heading + ":\n  " + strings.Join(slices.Sorted(slices.Values(names)), mark+" ") + mark + "\n"
		}
	}
	added, upgraded, downgraded := x.sorted()
	list("packages will be REMOVED", map[bool]string{true: "*"}[purge], x.removals)
	list("NEW packages will be installed", "", added)
	list("packages will be upgraded", "", upgraded)
	list("packages will be DOWNGRADED", "", downgraded)
	text += fmt.Sprintf("%d upgraded, %d newly installed, ", len(upgraded), len(added))
	if len(downgraded) > 0 {
		text += fmt.Sprintf("%d downgraded, ", len(downgraded))
	}
	return text + fmt.Sprintf("%d to remove and 0 not upgraded.\n", len(x.removals))
}

var policyForbids = regexp.MustCompile(`(?m)^\s*exit 101\b`)

// policyAllowsStart goes by the task's answer, or else by the usual policy-rc.d that forbids everything.
func (t *turn) policyAllowsStart(answer *int) bool {
	if answer != nil {
		return *answer != 101
	}
	return !policyForbids.MatchString(t.text("/usr/sbin/policy-rc.d"))
}
