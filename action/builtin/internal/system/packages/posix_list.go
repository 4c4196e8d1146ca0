package packages

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/format/dpkg"
	"github.com/drover/drover/internal/run/ability"
)

// A packageLister asks one manager for its packages.
type packageLister struct {
	script string
	read   func(probe.Answers) []ability.InstalledPackage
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

// ListPackages implements [ability.Packages].
func (p *posix) ListPackages(ctx context.Context, managers []string) (ability.PackageList, error) {
	listers := packageListers()
	script := reportFunction
	for _, manager := range managers {
		script += listers[manager].script + "\n"
	}
	said, err := probe.Run(ctx, p.conn, script)
	list := ability.PackageList{Installed: map[string][]ability.InstalledPackage{}, Remarks: said.Text("stderr")}
	for _, manager := range managers {
		list.Installed[manager] = listers[manager].read(said)
	}
	return list, err
}

func aptPackageFacts(said probe.Answers) (facts []ability.InstalledPackage) {
	policies := dpkg.ParsePolicies(said["policy"])
	origins := dpkg.ParseOrigins(said["sources"])
	for _, p := range dpkg.ParseQuery(said["installed"], said.Text("arch")) {
		if p.HasFiles() {
			facts = append(facts, ability.InstalledPackage{
				Name: p.Name, Version: p.Version, Arch: p.Arch, Category: p.Section, Origin: origins[policies[p.Name].InstalledFrom],
			})
		}
	}
	return facts
}

func rpmPackageFacts(said probe.Answers) (facts []ability.InstalledPackage) {
	for _, line := range said.Lines("rpm") {
		if words := strings.Fields(line); len(words) == 5 {
			fact := ability.InstalledPackage{Name: words[0], Version: words[1], Release: words[2], Arch: strings.TrimPrefix(words[4], "(none)")}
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

func apkPackageFacts(said probe.Answers) (facts []ability.InstalledPackage) {
	for _, line := range said.Lines("apk") {
		if m := apkListed.FindStringSubmatch(line); m != nil {
			facts = append(facts, ability.InstalledPackage{Name: m[1], Version: m[2], Release: m[3]})
		}
	}
	return facts
}
