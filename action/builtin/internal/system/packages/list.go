package packages

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/dpkg"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
)

// A Fact describes one installed package. Its fields are those of builtin.PackageFact.
type Fact struct {
	Name, Version, Source string
	Arch, Release         string
	Epoch                 *int
	Category, Origin      string
}

// A packageLister asks one manager for its packages.
type packageLister struct {
	script string
	read   func(probe.Answers) []Fact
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
fi; fi`, aptPackageFacts},
		"rpm": {`! has rpm || { say rpm; report rpm -qa --qf '%{NAME} %{VERSION} %{RELEASE} %{EPOCH} %{ARCH}\n'; }`, rpmPackageFacts},
		"apk": {`! has apk || { say apk; report apk info -v; }`, apkPackageFacts},
	}
}

// List asks the named managers, or any if there are none. Unless all is set, it stops at the first that has packages.
func List(ctx context.Context, conn connection.Connection, named []string, all bool) ([]Fact, error) {
	managers, err := managersOf(named)
	if err != nil {
		return nil, err
	}
	listers := packageListers()
	script := reportFunction
	for _, manager := range managers {
		script += listers[manager].script + "\n"
	}
	said, err := probe.Run(ctx, conn, script)
	if err != nil {
		return nil, err
	}
	var facts []Fact
	for _, manager := range managers {
		if len(facts) > 0 && !all {
			break
		}
		for _, fact := range listers[manager].read(said) {
			fact.Source = manager
			facts = append(facts, fact)
		}
	}
	switch {
	case len(facts) > 0:
		return facts, nil
	case len(named) == 0 || slices.Contains(named, "auto"):
		return nil, option.Refuse("package_facts", "manager", "none of apt, rpm and apk lists any package")
	}
	return nil, fmt.Errorf("Could not detect a supported package manager from the following list: %s. %s",
		strings.Join(managers, ", "), said.Text("stderr"))
}

func managersOf(named []string) ([]string, error) {
	var managers []string
	for name := range strings.FieldsSeq(cmp.Or(strings.ToLower(strings.Join(named, " ")), "auto")) {
		switch name {
		case "auto":
			managers = append(managers, "apt", "rpm", "apk")
		case "apt", "apk":
			managers = append(managers, name)
		case "rpm", "dnf", "dnf5", "yum", "zypper":
			managers = append(managers, "rpm")
		case "pacman", "portage", "pkg", "pkg5", "pkgng", "pkg_info", "openbsd_pkg":
			return nil, option.Refuse("package_facts", "manager", "for "+name)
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

func aptPackageFacts(said probe.Answers) (facts []Fact) {
	policies := dpkg.ParsePolicies(said["policy"])
	origins := dpkg.ParseOrigins(said["sources"])
	for _, p := range dpkg.ParseQuery(said["installed"], said.Text("arch")) {
		if p.HasFiles() {
			facts = append(facts, Fact{
				Name: p.Name, Version: p.Version, Arch: p.Arch, Category: p.Section, Origin: origins[policies[p.Name].InstalledFrom],
			})
		}
	}
	return facts
}

func rpmPackageFacts(said probe.Answers) (facts []Fact) {
	for _, line := range said.Lines("rpm") {
		if words := strings.Fields(line); len(words) == 5 {
			fact := Fact{Name: words[0], Version: words[1], Release: words[2], Arch: strings.TrimPrefix(words[4], "(none)")}
			if words[3] != "(none)" {
				epoch, _ := strconv.Atoi(words[3]) // rpm prints a number or (none)
				fact.Epoch = &epoch
			}
			facts = append(facts, fact)
		}
	}
	return facts
}

var apkListed = regexp.MustCompile(`^(\S+)-(\d[^-]*)-(r\d+)$`)

func apkPackageFacts(said probe.Answers) (facts []Fact) {
	for _, line := range said.Lines("apk") {
		if m := apkListed.FindStringSubmatch(line); m != nil {
			facts = append(facts, Fact{Name: m[1], Version: m[2], Release: m[3]})
		}
	}
	return facts
}
