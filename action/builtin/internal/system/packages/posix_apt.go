package packages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/dpkg"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/run/ability"
)

// posix is the [ability.Packages] of a target with a shell. Each method takes one round trip.
type posix struct {
	conn connection.Connection
	// arch is the native architecture, once a read has found it.
	arch string
}

// aptFunction defines "unattended COMMAND...", which runs one of apt's programs so that it asks no questions.
const aptFunction = `unattended() {
theirs LC_ALL=C.UTF-8 LANGUAGE= DEBIAN_FRONTEND=noninteractive DEBIAN_PRIORITY=critical APT_LISTCHANGES_FRONTEND=none "$@"
}
`

// aptPrelude adds "installed NAME...", which prints what dpkg knows of those packages, or of all.
// A name that it does not know gives status 1, as may a failure, so its complaint is needed too.
const aptPrelude = aptFunction + `dpkg_query() { plain ` + dpkg.Query + ` "$@" 2>&1; }
installed() {
ask dpkg_query "$@"
case $?,$_found in
0,?* | 1,*'o packages found matching'*) printf %s "$_found" ;;
*) give_up "dpkg-query failed: $_found" ;;
esac
}
`

// aptObserve describes the package lists, and prints which of its arguments were installed automatically.
const aptObserve = aptPrelude + `has apt-get && has dpkg-query || give_up 'it has no apt-get'
_stamp=/var/lib/apt/periodic/update-success-stamp; [ -e $_stamp ] || _stamp=/var/lib/apt/lists
say stamp; [ ! -e $_stamp ] || need stat -c '%Y %y' $_stamp
say now; need date +%s
for _f in /var/lib/apt/lists/*Packages*; do [ ! -e "$_f" ] || say lists; break; done
for _f in /var/cache/apt/archives/*.deb /var/cache/apt/archives/partial/*; do [ ! -e "$_f" ] || { say archives; break; }; done
_states=/var/lib/apt/extended_states
say auto; [ ! -r $_states ] || for _p; do printf 'Package: %s\n' "${_p%:*}"; done |
{ ask grep -x -F -A 2 -f - $_states; [ $? -lt 2 ] && printf %s "$_found"; } || exit
` + dpkg.ArchScript

// ReadPackages implements [ability.Packages].
func (p *posix) ReadPackages(ctx context.Context, q ability.PackageQuery) (ability.PackageState, error) {
	var names []string
	for _, spec := range q.Specs {
		names = append(names, spec.Name)
	}
	text := aptObserve
	switch {
	case len(names) == 0:
	case q.Policies:
		argv := system.Flags{"apt-cache"}
		argv.Text("-t", q.Release)
		text += "say installed; installed\nsay policy; ask unattended " + quote.Words(argv...) + ` policy -- "$@" || exit; printf %s "$_found"`
	default:
		text += `say installed; for _p; do shift; set -- "$@" "${_p%:*}"; done; installed "$@"`
	}
	said, err := probe.Run(ctx, p.conn, text, names...)
	state := ability.PackageState{
		Arch: said.Text("arch"), Automatic: automatic(said["auto"]),
		HasLists: said.Has("lists"), HasArchives: said.Has("archives"), Stamp: said.Text("stamp"),
	}
	p.arch = state.Arch
	state.System.Packages = dpkg.ParseQuery(said["installed"], state.Arch)
	if said.Has("policy") {
		state.System.Policies = dpkg.ParsePolicies(said["policy"])
	}
	seconds, _, _ := strings.Cut(state.Stamp, " ")
	state.Updated, _ = strconv.ParseInt(seconds, 10, 64)
	state.Now, _ = strconv.ParseInt(said.Text("now"), 10, 64)
	return state, err
}

// automatic reads entries of apt's extended_states.
func automatic(entries string) (names []string) {
	for entry := range strings.SplitSeq(entries, "Package: ") {
		if name, fields, _ := strings.Cut(entry, "\n"); strings.Contains(fields, "Auto-Installed: 1") {
			names = append(names, name)
		}
	}
	return names
}

// aptPolicyScript puts a policy-rc.d in place while its arguments run. If it is
// killed outright, the one left behind defers to the target's own, which the next run puts back.
const aptPolicyScript = `_p=/usr/sbin/policy-rc.d
restore() {
_second=
[ ! -f $_p ] || { read -r _first; read -r _second; } <$_p
case $_second in '# Written by drover'*) rm -f $_p ;; esac
if [ -e $_p.drover ] || [ -L $_p.drover ]; then [ -e $_p ] || mv $_p.drover $_p; fi
}
restore; trap restore EXIT; trap 'exit 1' HUP INT TERM PIPE
if [ -e $_p ] || [ -L $_p ]; then mv $_p $_p.drover || exit; fi
printf '%%s\n' '#!/bin/sh' '# Written by drover for one run of apt-get.' '[ "${DROVER_POLICY-}" != on ] || exit %d' \
"[ ! -x $_p.drover ] || exec $_p.drover \"\$@\"" >$_p && chmod 755 $_p || exit
export DROVER_POLICY=on
`

// RunApt implements [ability.Packages].
func (p *posix) RunApt(ctx context.Context, c ability.AptCommand) (ability.AptOutput, error) {
	text := script.Tools + script.Theirs + aptFunction
	if c.PolicyRcD != nil && !c.Simulate {
		text += fmt.Sprintf(aptPolicyScript, *c.PolicyRcD)
	}
	cmd := probe.Cmd(text+`unattended "$@"`, commandLine(c)...)
	cmd.Stdout = c.Stdout
	cmd.Stderr = c.Stderr
	ran, err := remote.Run(ctx, p.conn, cmd)
	return ability.AptOutput{Status: ran.Code, Stdout: string(ran.Stdout), Stderr: string(ran.Stderr)}, err
}

// commandLine is how c is written for a shell, and in a message.
func commandLine(c ability.AptCommand) []string {
	argv := system.Flags{"apt-get", "-y", "-o", "quiet=1"}
	switch c.Verb {
	case "update":
		return []string{"apt-get", "-q", "update"}
	case "clean":
		return []string{"apt-get", "clean"}
	case "manual":
		return append([]string{"apt-mark", "manual", "--"}, c.Operands...)
	case "autoclean":
		argv = append(argv, "autoclean")
		argv.When(c.Simulate, "--simulate")
		return argv
	}
	argv.Text("-o", fmt.Sprint("DPkg::Lock::Timeout=", int(c.LockTimeout.Seconds())))
	for _, option := range c.DpkgOptions {
		argv.Text("-o", "Dpkg::Options::=--"+option)
	}
	if c.Recommends != nil {
		argv.Text("-o", fmt.Sprint("APT::Install-Recommends=", *c.Recommends))
	}
	argv.Text("-t", c.Release)
	argv.When(c.Simulate, "--simulate")
	argv.When(c.Verb == "upgrade", "--with-new-pkgs")
	argv.When(c.FixBroken, "--fix-broken")
	argv.When(c.AutoRemove, "--auto-remove")
	argv.When(c.Purge, "--purge")
	argv.When(c.NoRemove, "--no-remove")
	argv.When(c.OnlyUpgrade, "--only-upgrade")
	argv.When(c.AllowDowngrades, "--allow-downgrades")
	argv.When(c.AllowUnauthenticated, "--allow-unauthenticated")
	argv.When(c.AllowChangeHeld, "--allow-change-held-packages")
	argv.When(c.AllowRemoveEssential, "--allow-remove-essential")
	return slices.Concat(argv, []string{c.Verb, "--"}, c.Operands)
}

// ReadPackageFile implements [ability.Packages].
func (p *posix) ReadPackageFile(ctx context.Context, path string) (ability.PackageFile, error) {
	text := aptPrelude
	if p.arch == "" {
		text += dpkg.ArchScript
	}
	said, err := probe.Run(ctx, p.conn, text+"_f="+quote.Expanded(path)+`
case $_f in /*) ;; *) _f=$PWD/$_f ;; esac
say path; printf %s "$_f"
_whole unattended dpkg-deb -W --showformat '${Package} ${Architecture} ${Version}\n' "$_f" || stop
say fields; printf %s "$_answer"; say installed; installed "${_answer%% *}"`)
	if err != nil {
		return ability.PackageFile{}, err
	}
	fields := strings.Fields(said["fields"])
	if len(fields) != 3 {
		return ability.PackageFile{}, &ability.Rejection{Status: said.Status(), Stderr: said.Text("stderr")}
	}
	native := cmp.Or(p.arch, said.Text("arch"))
	have := dpkg.System{Packages: dpkg.ParseQuery(said["installed"], native)}.Find(dpkg.Qualify(fields[0], fields[1], native))
	return ability.PackageFile{Path: said["path"], Version: fields[2], Have: have}, nil
}

// MakeDownloadDir implements [ability.Packages].
func (p *posix) MakeDownloadDir(ctx context.Context) (string, func(), error) {
	// apt reads a file as an unprivileged user.
	folder, err := scratch.Make(ctx, p.conn, `chmod 755 "$_scratch"`)
	if err != nil {
		return "", nil, err
	}
	return folder.Path, func() { folder.Remove(ctx) }, nil
}
