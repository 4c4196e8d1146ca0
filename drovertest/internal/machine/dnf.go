package machine

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/internal/run/ability"
)

// rpmOf splits a version of the form [EPOCH:]VERSION[-RELEASE].
func rpmOf(p Package) ability.InstalledPackage {
	rpm := ability.InstalledPackage{Name: p.Name, Version: p.Version, Release: "1.el9", Arch: "x86_64"}
	if epoch, rest, hasEpoch := strings.Cut(rpm.Version, ":"); hasEpoch {
		rpm.Epoch = new(number(epoch))
		rpm.Version = rest
	}
	if version, release, hasRelease := strings.Cut(rpm.Version, "-"); hasRelease {
		rpm.Version = version
		rpm.Release = release
	}
	return rpm
}

// rpmName is how dnf reports a package.
func rpmName(p Package) string {
	rpm := rpmOf(p)
	return rpm.Name + "-" + rpm.Version + "-" + rpm.Release + "." + rpm.Arch
}

// ChangeRPMs implements [ability.RPMInstaller].
func (s Session) ChangeRPMs(ctx context.Context, names []string, state string, simulate bool) (done []string, _ error) {
	if s.Machine.family != RedHat {
		return nil, errors.New("the target has no dnf")
	}
	t, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer t.end()
	if !t.user.IsRoot() {
		return nil, &ability.Rejection{Status: 1, Stderr: "This command has to be run under the root user."}
	}
	x := &transaction{packageState: &t.packages}
	for _, spec := range names {
		if err := x.planRPM(x.plainRPM(strings.TrimSpace(spec)), state); err != nil {
			return nil, &ability.Rejection{Status: 1, Stderr: "Failed to install some of the specified packages: " + err.Error()}
		}
	}
	if x.removesEssential() {
		return nil, &ability.Rejection{Status: 1, Stderr: "The operation would result in removing protected packages"}
	}
	for _, p := range x.installs {
		done = append(done, "Installed: "+rpmName(p))
	}
	for _, name := range x.removals {
		done = append(done, "Removed: "+rpmName(x.installed[name].Package))
	}
	if simulate {
		return done, nil
	}
	// Red Hat's packages leave their units off, and restart one that runs.
	return done, t.commit(x, installOptions{purge: true, starts: true})
}

func (x *transaction) planRPM(spec, state string) error {
	if spec == "*" && state == "latest" {
		return x.upgradeAll()
	}
	meant := x.rpmsMeant(spec)
	if meant == nil && state != "absent" {
		return errors.New("No package " + spec + " available.")
	}
	for _, p := range meant {
		switch have := x.present(p.Name); {
		case state == "absent":
			x.remove(p.Name)
		case have != nil && state == "present" && glob.Match(spec, p.Name): // Any version will do.
		default:
			if err := x.install(p); err != nil {
				return err
			}
			x.named = append(x.named, p.Name)
		}
	}
	return nil
}

// rpmsMeant returns the newest version of each package that fits NAME or NAME-VERSION, which may be a pattern.
func (x *transaction) rpmsMeant(spec string) (meant []Package) {
	for _, name := range x.names() {
		offers := x.offers(name, "")
		i := slices.IndexFunc(offers, func(p Package) bool {
			return glob.Match(spec, name) || glob.Match(spec, name+"-"+rpmOf(p).Version) || glob.Match(spec+".*", rpmName(p))
		})
		if i >= 0 {
			meant = append(meant, offers[i])
		}
	}
	if p, offered := x.find(spec, ""); meant == nil && offered {
		return []Package{p}
	}
	return meant
}

// These are other ways to name a package: a file or a URL, and a name with a comparison or a pattern of versions.
var (
	rpmFile    = regexp.MustCompile(`([^/]+?)(-latest)?(-\d[^/]*)?(\.noarch|\.x86_64)?\.rpm$`)
	rpmCompare = regexp.MustCompile(`^([\w+.-]+?)( *[<>=].*|-\d[^-]*\*)$`)
)

// plainRPM returns the name alone where spec says more than the simulation can tell apart. A group counts as a package.
func (x *transaction) plainRPM(spec string) string {
	if group, isGroup := strings.CutPrefix(spec, "@"); isGroup {
		return strings.NewReplacer(" ", "-", ":", "-", "/", "-").Replace(strings.ToLower(group))
	}
	if match := rpmFile.FindStringSubmatch(spec); match != nil {
		return match[1]
	}
	if match := rpmCompare.FindStringSubmatch(spec); match != nil && (!x.closed || !strings.HasSuffix(spec, "*")) {
		return match[1]
	}
	return spec
}
