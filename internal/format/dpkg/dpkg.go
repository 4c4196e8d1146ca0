// Package dpkg reads what Debian's package tools print, and decides what a
// request for packages leaves to do.
package dpkg

import (
	"regexp"
	"strings"
)

const (
	// Query is the command whose output [ParseQuery] reads. Patterns may follow it.
	Query = `dpkg-query -W -f '${Package}\t${Architecture}\t${db:Status-Abbrev}\t${Version}\t${Section}\t${Provides}\n' --`
	// ArchScript prints the native architecture as the section "arch" of a probe.
	ArchScript = "say arch; need plain dpkg --print-architecture\n"
)

// A Package is one that dpkg knows.
type Package struct {
	// Name has ":ARCH" after it if that is a foreign one.
	Name, Arch, Version, Section string
	Provides                     []string
	// State is the second letter of dpkg -l, such as 'i', or 'c' if only the configuration is left.
	State byte
}

// Installed reports whether the package is there and configured.
func (p Package) Installed() bool { return strings.IndexByte("iWt", p.State) >= 0 }

// HasFiles reports whether more than the package's configuration is there.
func (p Package) HasFiles() bool { return p.State != 0 && p.State != 'n' && p.State != 'c' }

// HasConfig reports whether there is anything to purge.
func (p Package) HasConfig() bool { return p.HasFiles() || p.State == 'c' }

// Qualify gives the name by which apt knows a package of some architecture.
func Qualify(name, arch, native string) string {
	if arch == "" || arch == "all" || arch == native {
		return name
	}
	return name + ":" + arch
}

// ParseQuery reads the output of [Query].
func ParseQuery(text, native string) (packages []Package) {
	for line := range strings.SplitSeq(text, "\n") {
		f := strings.Split(line, "\t")
		if len(f) != 6 || len(f[2]) < 2 {
			continue
		}
		p := Package{Name: Qualify(f[0], f[1], native), Arch: f[1], State: f[2][1], Version: f[3], Section: f[4]}
		for provided := range strings.SplitSeq(f[5], ",") {
			if words := strings.Fields(provided); len(words) > 0 {
				p.Provides = append(p.Provides, words[0])
			}
		}
		packages = append(packages, p)
	}
	return packages
}

// A Policy is what apt could install of a package. A virtual one has no versions.
type Policy struct {
	Candidate string
	// Versions are those that some source offers, the newest first.
	Versions []string
	// InstalledFrom is the first source of the installed version.
	InstalledFrom string
}

var (
	versionLine = regexp.MustCompile(`^ (\*\*\*|   ) (\S+) -?\d+`)
	sourceLine  = regexp.MustCompile(`^ +-?\d+ (.*)`)
)

// ParsePolicies reads "apt-cache policy NAME...".
func ParsePolicies(text string) map[string]Policy {
	policies := map[string]Policy{}
	name, installed := "", false
	for line := range strings.SplitSeq(text, "\n") {
		if !strings.HasPrefix(line, " ") {
			if header, ok := strings.CutSuffix(line, ":"); ok {
				name, policies[header] = header, Policy{}
			}
			continue
		}
		p := policies[name]
		if candidate, ok := strings.CutPrefix(line, "  Candidate: "); ok {
			p.Candidate = strings.TrimPrefix(candidate, "(none)")
		} else if m := versionLine.FindStringSubmatch(line); m != nil {
			p.Versions, installed = append(p.Versions, m[2]), m[1] == "***"
		} else if m := sourceLine.FindStringSubmatch(line); m != nil && installed {
			p.InstalledFrom, installed = m[1], false
		}
		policies[name] = p
	}
	return policies
}

var originField = regexp.MustCompile(`^ +release (?:.*,)?o=([^,]*)`)

// ParseOrigins reads "apt-cache policy", and returns who publishes each source.
func ParseOrigins(text string) map[string]string {
	origins, source := map[string]string{}, ""
	for line := range strings.SplitSeq(text, "\n") {
		if m := sourceLine.FindStringSubmatch(" " + line); m != nil {
			source = m[1]
		} else if m := originField.FindStringSubmatch(line); m != nil {
			origins[source] = m[1]
		}
	}
	return origins
}

var (
	summaryLine = regexp.MustCompile(`(?m)^(\d+ upgraded, .* to remove) and \d+ not upgraded\.\n(\d+ not fully installed)?`)
	planStart   = regexp.MustCompile(`(?m)^The following `)
)

// Summary reads apt-get's output. It reports whether anything was or would be
// changed, and returns the part that lists it.
func Summary(output string) (listing string, changed bool) {
	m := summaryLine.FindStringSubmatchIndex(output)
	if m == nil {
		return "", true
	}
	start := m[0]
	if first := planStart.FindStringIndex(output[:start]); first != nil {
		start = first[0]
	}
	return output[start:m[3]] + "\n", m[4] >= 0 || strings.ContainsAny(output[m[2]:m[3]], "123456789")
}
