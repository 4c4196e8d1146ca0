package machine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/format/dpkg"
	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/internal/run/ability"
)

const debianArch = "amd64"

// ListPackages implements [ability.Packages].
func (s Session) ListPackages(ctx context.Context, managers []string) (ability.PackageList, error) {
	list := ability.PackageList{Installed: map[string][]ability.InstalledPackage{}}
	t, err := s.begin(ctx)
	if err != nil {
		return list, err
	}
	defer t.end()
	for _, name := range t.packages.names() {
		switch have := t.packages.present(name); {
		case have == nil:
		case t.family == Debian && slices.Contains(managers, "apt"):
			list.Installed["apt"] = append(list.Installed["apt"], ability.InstalledPackage{
				Name: name, Version: have.Version, Arch: debianArch, Category: cmp.Or(have.Section, "misc"), Origin: "Debian",
			})
		case t.family == RedHat && slices.Contains(managers, "rpm"):
			list.Installed["rpm"] = append(list.Installed["rpm"], rpmOf(have.Package))
		}
	}
	return list, nil
}

// beginApt is begin for a machine that must have apt.
func (s Session) beginApt(ctx context.Context) (*turn, error) {
	if s.Machine.family != Debian {
		return nil, cmp.Or(s.Live(ctx), errors.New("cannot examine the target: it has no apt-get"))
	}
	return s.begin(ctx)
}

// ReadPackages implements [ability.Packages].
func (s Session) ReadPackages(ctx context.Context, q ability.PackageQuery) (ability.PackageState, error) {
	t, err := s.beginApt(ctx)
	if err != nil {
		return ability.PackageState{}, err
	}
	defer t.end()
	state := ability.PackageState{
		Arch: debianArch, HasLists: true,
		Updated: t.packages.listsUpdated.Unix(), Now: time.Now().Unix(), Stamp: fmt.Sprint(t.packages.updates),
	}
	for _, name := range t.packages.names() {
		if have := t.packages.installed[name]; have != nil {
			state.System.Packages = append(state.System.Packages, have.status())
			if have.automatic {
				state.Automatic = append(state.Automatic, name)
			}
		}
	}
	if q.Policies && len(q.Specs) > 0 {
		if err := t.checkRelease(q.Release); err != nil {
			return ability.PackageState{}, fmt.Errorf("E: %w", err)
		}
		state.System.Policies = t.packages.policies(q.Specs)
	}
	return state, nil
}

// status is what dpkg knows of an installation, which may be nil.
func (i *installation) status() dpkg.Package {
	if i == nil {
		return dpkg.Package{}
	}
	state := map[bool]byte{true: 'c', false: 'i'}[i.removed]
	return dpkg.Package{Name: i.Name, Arch: debianArch, Version: i.Version, Section: i.Section, State: state}
}

func (s *packageState) policies(specs []dpkg.Spec) map[string]dpkg.Policy {
	policies := map[string]dpkg.Policy{}
	for _, spec := range specs {
		spec = spec.Native(debianArch)
		names := []string{spec.Name}
		if glob.HasWildcard(spec.Name) {
			names = slices.DeleteFunc(s.names(), func(name string) bool { return !glob.Match(spec.Name, name) })
		}
		for _, name := range names {
			var versions []string
			for _, p := range s.offers(name, spec.Version) {
				versions = append(versions, p.Version)
			}
			if versions != nil {
				policies[name] = dpkg.Policy{Candidate: versions[0], Versions: versions}
			}
		}
	}
	return policies
}

// ReadPackageFile implements [ability.Packages].
func (s Session) ReadPackageFile(ctx context.Context, name string) (ability.PackageFile, error) {
	t, err := s.beginApt(ctx)
	if err != nil {
		return ability.PackageFile{}, err
	}
	defer t.end()
	file, p, err := t.readPackageFile(name)
	return ability.PackageFile{Path: file, Version: p.Version, Have: t.packages.installed[p.Name].status()}, err
}

var controlField = regexp.MustCompile(`(?m)^(Package|Version): *(\S+)`)

// readPackageFile takes a file for the control file alone. What the package brings comes from the catalogue.
func (t *turn) readPackageFile(name string) (file string, p Package, _ error) {
	f := t.own().Stat(remote.Query{Path: name, Expand: true, Follow: true, Read: math.MaxInt64})
	if !f.Exists || f.Err != nil {
		return "", p, reject(2, "dpkg-deb: error: failed to read archive '%s': %v", f.Path, cmp.Or(f.Err, errors.New("No such file or directory")))
	}
	fields := map[string]string{}
	for _, field := range controlField.FindAllStringSubmatch(string(f.Content), -1) {
		fields[field[1]] = field[2]
	}
	if len(fields) != 2 {
		return "", p, reject(2, `'%s' is no package: on a simulated machine, one is a text with the lines "Package: NAME" and "Version: VERSION"`, f.Path)
	}
	p, offered := t.packages.find(fields["Package"], fields["Version"])
	if !offered {
		p, _ = t.packages.find(fields["Package"], "")
	}
	p.Name = fields["Package"]
	p.Version = fields["Version"]
	if !strings.HasPrefix(f.Path, "/") {
		f.Path = t.user.Dir + "/" + f.Path
	}
	return f.Path, p, nil
}

// MakeDownloadDir implements [ability.Packages].
func (s Session) MakeDownloadDir(ctx context.Context) (string, func(), error) {
	t, err := s.beginApt(ctx)
	if err != nil {
		return "", nil, err
	}
	defer t.end()
	dir := "/tmp/.drover-" + rand.Text()
	files := t.own()
	remove := func() { _ = files.Remove(dir) } // Its maker can.
	return dir, remove, files.Apply(remote.Change{Op: remote.Mkdir, Path: dir})
}
