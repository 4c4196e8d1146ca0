package dpkg

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/format/glob"
)

// A Spec asks for packages: NAME, NAME=VERSION or NAME>=VERSION. The name, and a
// version after "=", may be glob patterns.
type Spec struct {
	Name, Version string
	AtLeast       bool
}

// ParseSpec reads a Spec.
func ParseSpec(text string) (Spec, error) {
	name, version, _ := strings.Cut(text, "=")
	name, atLeast := strings.CutSuffix(name, ">")
	s := Spec{strings.TrimSpace(name), strings.TrimSpace(version), atLeast}
	if s.Name == "" || strings.Contains(version, "=") || atLeast && s.Version == "" {
		return s, fmt.Errorf("invalid package spec: %s", text)
	}
	return s, nil
}

func (s Spec) String() string {
	switch {
	case s.Version == "":
		return s.Name
	case s.AtLeast:
		return s.Name + ">=" + s.Version
	}
	return s.Name + "=" + s.Version
}

// Native drops an architecture from the name unless it is a foreign one.
func (s Spec) Native(native string) Spec {
	name, arch, _ := strings.Cut(s.Name, ":")
	s.Name = Qualify(name, arch, native)
	return s
}

func (s Spec) isPattern() bool { return glob.HasWildcard(s.Name) }

// names reports whether s means that package. A pattern means foreign ones only if it has a colon.
func (s Spec) names(name string) bool {
	return strings.Contains(s.Name, ":") == strings.Contains(name, ":") && glob.Match(s.Name, name)
}

func (s Spec) accepts(version string) bool {
	if s.AtLeast {
		return Compare(version, s.Version) >= 0
	}
	return s.Version == "" || glob.Match(s.Version, version)
}

// A System is what is known of a target's packages.
type System struct {
	Packages []Package
	// Policies are needed only by ToInstall.
	Policies map[string]Policy
}

// Find returns the package of that name, or the zero Package.
func (sys System) Find(name string) Package {
	if i := slices.IndexFunc(sys.Packages, func(p Package) bool { return p.Name == name }); i >= 0 {
		return sys.Packages[i]
	}
	return Package{}
}

// Has reports whether dpkg alone can tell that all of specs are installed.
func (sys System) Has(specs []Spec) bool {
	return !slices.ContainsFunc(specs, func(s Spec) bool {
		p := sys.Find(s.Name)
		return !p.Installed() || !s.accepts(p.Version)
	})
}

// ToRemove names the packages that specs mean and that are there.
func (sys System) ToRemove(specs []Spec, purge bool) (names []string) {
	for _, p := range sys.Packages {
		meant := slices.ContainsFunc(specs, func(s Spec) bool { return s.names(p.Name) && s.accepts(p.Version) })
		if meant && (p.HasFiles() || purge && p.HasConfig()) {
			names = append(names, p.Name)
		}
	}
	return names
}

// Goal says how far ToInstall goes.
type Goal struct {
	// Latest upgrades what is installed, and OnlyUpgrade does nothing else.
	Latest, OnlyUpgrade bool
}

// UnknownError reports a name that no source has.
type UnknownError struct{ Spec Spec }

func (e *UnknownError) Error() string {
	if e.Spec.isPattern() {
		return fmt.Sprintf("No package(s) matching '%s' available", e.Spec.Name)
	}
	return fmt.Sprintf("No package matching '%s' is available", e.Spec.Name)
}

// ToInstall returns the arguments that "apt-get install" needs to meet specs.
// Each is a name that apt knows, so it is never taken for a pattern.
func (sys System) ToInstall(specs []Spec, goal Goal) (args []string, _ error) {
	known := slices.Sorted(maps.Keys(sys.Policies))
	for _, s := range specs {
		names := slices.DeleteFunc(slices.Clone(known), func(name string) bool {
			return !s.names(name) || s.isPattern() && sys.Policies[name].Candidate == ""
		})
		if len(names) == 0 {
			return nil, &UnknownError{s}
		}
		for _, s.Name = range names {
			arg, err := sys.argument(s, goal)
			if err != nil {
				return nil, err
			} else if arg != "" {
				args = append(args, arg)
			}
		}
	}
	return args, nil
}

// argument returns "" if the one package that s names is as it should be.
func (sys System) argument(s Spec, goal Goal) (string, error) {
	p, policy := sys.Find(s.Name), sys.Policies[s.Name]
	if !p.HasFiles() && policy.Candidate == "" && s.Version == "" { // A virtual package.
		if i := slices.IndexFunc(sys.Packages, func(p Package) bool { return p.Installed() && slices.Contains(p.Provides, s.Name) }); i >= 0 {
			return "", nil
		}
	}
	if goal.OnlyUpgrade && !p.HasFiles() {
		return "", nil
	}
	best := policy.Candidate
	if best == "" || !s.accepts(best) {
		best = cmp.Or(slices.DeleteFunc(slices.Clone(policy.Versions), func(v string) bool { return !s.accepts(v) })...)
	}
	order := Compare(best, p.Version) // A pin can make an older version the candidate.
	outdated := (goal.Latest || goal.OnlyUpgrade) && (order > 0 || order < 0 && best != "" && best == policy.Candidate)
	switch {
	case p.Installed() && s.accepts(p.Version) && !outdated:
		return "", nil
	case s.Version == "":
		return s.Name, nil
	case best == "":
		return "", fmt.Errorf("no available installation candidate for %s", s)
	}
	return s.Name + "=" + best, nil
}
