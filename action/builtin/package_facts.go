package builtin

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/dpkg"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// PackageFacts sets the fact packages, which maps the name of each installed
// package to a list of [PackageFact]. Its result is a [FactsResult].
type PackageFacts struct {
	// Manager lists the managers to ask: "apt", "rpm" or "apk". The default, "auto", is all three.
	Manager []string
	// Strategy is "first", the default, to stop at a manager that has packages, or "all".
	Strategy string `arg:"strategy,choices=first|all"`
}

// PackageFact describes one installed package.
type PackageFact struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Source is the manager.
	Source string `json:"source"`
	// Arch is set by apt and rpm, Release by rpm and apk, Epoch by rpm, and Category and Origin by apt.
	Arch     string `json:"arch"`
	Release  string `json:"release"`
	Epoch    *int   `json:"epoch"`
	Category string `json:"category"`
	Origin   string `json:"origin"`
}

// Info implements [action.ActionPlugin].
func (PackageFacts) Info() action.Info { return action.Info{Name: "package_facts", Check: true} }

// A packageLister asks one manager for its packages.
type packageLister struct {
	script string
	read   func(probe.Answers) []PackageFact
	// unused are the members that it does not set.
	unused string
}

// reportFunction defines "report COMMAND...", which prints a manager's list. One that
// fails with nothing to say is not in use here, but part of a list must not pass for all of it.
const reportFunction = `report() { ask plain "$@" || [ ! "$_found" ] || give_up "$1 failed"; printf %s "$_found"; }` + "\n"

func packageListers() map[string]packageLister {
	return map[string]packageLister{
		"apt": {`if has dpkg-query && [ -s "${DPKG_ADMINDIR:-/var/lib/dpkg}/status" ]; then ` + dpkg.ArchScript + `say installed; need plain ` + dpkg.Query + `
if has apt-cache; then
say sources; need plain apt-cache policy
ask plain dpkg-query -W -f '${binary:Package}\n' || exit
[ "$_found" ] || give_up "dpkg-query gave no answer"
set -f; say policy; need plain apt-cache policy -- $_found
fi; fi`, aptPackageFacts, "release epoch"},
		"rpm": {`! has rpm || { say rpm; report rpm -qa --qf '%{NAME} %{VERSION} %{RELEASE} %{EPOCH} %{ARCH}\n'; }`, rpmPackageFacts, "category origin"},
		"apk": {`! has apk || { say apk; report apk info -v; }`, apkPackageFacts, "arch epoch category origin"},
	}
}

// Run implements [action.ActionPlugin].
func (p PackageFacts) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	managers, err := p.managers()
	if err != nil {
		return result.Outcome{}, err
	}
	listers, script := packageListers(), reportFunction
	for _, manager := range managers {
		script += listers[manager].script + "\n"
	}
	said, err := probe.Run(ctx, req.Conn, script)
	if err != nil {
		return result.Outcome{}, err
	}
	packages := map[string][]*value.Dict{}
	for _, manager := range managers {
		if len(packages) > 0 && p.Strategy != "all" {
			break
		}
		for _, fact := range listers[manager].read(said) {
			fact.Source = manager
			packages[fact.Name] = append(packages[fact.Name], sysData(fact, listers[manager].unused))
		}
	}
	switch {
	case len(packages) > 0:
		return factsOutcome(map[string]any{"packages": packages}), nil
	case len(p.Manager) == 0 || slices.Contains(p.Manager, "auto"):
		return result.Outcome{}, unsupported(p, "manager", "none of apt, rpm and apk lists any package")
	}
	return result.Outcome{}, fmt.Errorf("Could not detect a supported package manager from the following list: %s. %s",
		strings.Join(managers, ", "), said.Text("stderr"))
}

func (p PackageFacts) managers() ([]string, error) {
	var managers []string
	for name := range strings.FieldsSeq(cmp.Or(strings.ToLower(strings.Join(p.Manager, " ")), "auto")) {
		switch name {
		case "auto":
			managers = append(managers, "apt", "rpm", "apk")
		case "apt", "apk":
			managers = append(managers, name)
		case "rpm", "dnf", "dnf5", "yum", "zypper":
			managers = append(managers, "rpm")
		case "pacman", "portage", "pkg", "pkg5", "pkgng", "pkg_info", "openbsd_pkg":
			return nil, unsupported(p, "manager", "for "+name)
		default:
			return nil, fmt.Errorf("Unsupported package managers requested: %s", name)
		}
	}
	var unique []string
	for _, name := range managers {
		if !slices.Contains(unique, name) {
			unique = append(unique, name)
		}
	}
	return unique, nil
}

func aptPackageFacts(said probe.Answers) (facts []PackageFact) {
	policies, origins := dpkg.ParsePolicies(said["policy"]), dpkg.ParseOrigins(said["sources"])
	for _, p := range dpkg.ParseQuery(said["installed"], said.Text("arch")) {
		if p.HasFiles() {
			facts = append(facts, PackageFact{
				Name: p.Name, Version: p.Version, Arch: p.Arch, Category: p.Section, Origin: origins[policies[p.Name].InstalledFrom],
			})
		}
	}
	return facts
}

func rpmPackageFacts(said probe.Answers) (facts []PackageFact) {
	for _, line := range said.Lines("rpm") {
		if words := strings.Fields(line); len(words) == 5 {
			fact := PackageFact{Name: words[0], Version: words[1], Release: words[2], Arch: strings.TrimPrefix(words[4], "(none)")}
			if words[3] != "(none)" {
				fact.Epoch = new(accountID(words[3]))
			}
			facts = append(facts, fact)
		}
	}
	return facts
}

var apkListed = regexp.MustCompile(`^(\S+)-(\d[^-]*)-(r\d+)$`)

func apkPackageFacts(said probe.Answers) (facts []PackageFact) {
	for _, line := range said.Lines("apk") {
		if m := apkListed.FindStringSubmatch(line); m != nil {
			facts = append(facts, PackageFact{Name: m[1], Version: m[2], Release: m[3]})
		}
	}
	return facts
}
