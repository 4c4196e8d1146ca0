package packages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action/builtin/internal/dpkg"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/action/builtin/internal/wait"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/result"
)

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

// look asks dpkg about the named packages. With policy it asks about all, and asks apt too, which is slower.
func (j *aptJob) look(ctx context.Context, policy bool) (err error) {
	var names []string
	for _, spec := range j.specs {
		names = append(names, spec.Name)
	}
	text := aptObserve
	switch {
	case len(names) == 0:
	case policy:
		argv := system.Flags{"apt-cache"}
		argv.Text("-t", j.DefaultRelease)
		text += "say installed; installed\nsay policy; ask unattended " + quote.Words(argv...) + ` policy -- "$@" || exit; printf %s "$_found"`
	default:
		text += `say installed; for _p; do shift; set -- "$@" "${_p%:*}"; done; installed "$@"`
	}
	if j.said, err = probe.Run(ctx, j.req.Conn, text, names...); err == nil {
		seconds, _, _ := strings.Cut(j.said.Text("stamp"), " ")
		j.res.CacheUpdateTime, _ = strconv.ParseInt(seconds, 10, 64)
	}
	return err
}

func (j *aptJob) cacheIsDue() bool {
	if j.CacheValidTime <= 0 {
		return j.UpdateCache
	}
	now, _ := strconv.ParseInt(j.said.Text("now"), 10, 64)
	return float64(now-j.res.CacheUpdateTime) > j.CacheValidTime.Seconds() || !j.said.Has("lists")
}

func (j *aptJob) update(ctx context.Context) error {
	if j.req.Check {
		j.res.CacheUpdated = true
		return nil
	}
	tries := cmp.Or(j.UpdateCacheRetries, 5)
	pause := time.Second
	for try := 1; ; try, pause = try+1, min(2*pause, time.Hour) {
		ran, err := j.exec(ctx, "", "apt-get", "-q", "update")
		if err != nil {
			return err
		}
		// apt-get only warns of a source that it cannot reach.
		if ran.Code == 0 && !strings.Contains(string(ran.Stderr), "Some index files failed to download") {
			break
		}
		if try >= tries {
			return fmt.Errorf("Failed to update apt cache after %d retries: %s", tries, strings.TrimSpace(string(ran.Stderr)))
		}
		if err := wait.Sleep(ctx, min(pause, cmp.Or(j.UpdateCacheRetryMaxDelay, 12*time.Second))); err != nil {
			return err
		}
	}
	before := j.said["stamp"]
	err := j.look(ctx, j.State == option.Latest)
	j.res.CacheUpdated = j.said["stamp"] != before
	return err
}

func (j *aptJob) clean(ctx context.Context) error {
	if !j.Clean {
		return nil
	}
	j.out.Changed = j.said.Has("archives")
	if j.req.Check {
		return nil
	}
	return j.must(ctx, "", "apt-get", "clean")
}

func (j *aptJob) autoclean(ctx context.Context) error {
	argv := system.Flags{"apt-get", "-y", "-o", "quiet=1", "autoclean"}
	argv.When(j.req.Check, "--simulate")
	before := len(j.res.Stdout)
	err := j.must(ctx, "", argv...)
	j.out.Changed = j.out.Changed || strings.Contains("\n"+j.res.Stdout[before:], "\nDel ")
	return err
}

// markManual keeps a package that the task names from being removed as unused.
func (j *aptJob) markManual(ctx context.Context) error {
	var names []string
	for _, spec := range j.nativeSpecs() {
		name, _, _ := strings.Cut(spec.Name, ":")
		_, entry, listed := strings.Cut(j.said["auto"], "Package: "+name+"\n")
		entry, _, _ = strings.Cut(entry, "Package: ")
		if listed && strings.Contains(entry, "Auto-Installed: 1") && j.system().Find(spec.Name).Installed() {
			names = append(names, spec.Name)
		}
	}
	if names == nil || j.req.Check || j.OnlyUpgrade {
		return nil
	}
	ran, err := j.exec(ctx, "", append([]string{"apt-mark", "manual", "--"}, names...)...)
	if err == nil && ran.Code != 0 {
		j.out.Warnings = append(j.out.Warnings, "cannot mark packages as wanted: "+ran.Err().Error())
	}
	return err
}

// change runs or simulates an apt-get command that installs or removes.
func (j *aptJob) change(ctx context.Context, verb string, operands ...string) error {
	wrapper := ""
	if j.PolicyRcD != nil && !j.req.Check {
		wrapper = fmt.Sprintf(aptPolicyScript, *j.PolicyRcD)
	}
	before := len(j.res.Stdout)
	if err := j.must(ctx, wrapper, slices.Concat(j.command(verb), []string{verb, "--"}, operands)...); err != nil {
		return err
	}
	if listing, changed := dpkg.Summary(j.res.Stdout[before:]); changed {
		j.out.Changed = true
		j.out.Diffs = append(j.out.Diffs, result.Diff{Note: listing})
	}
	return nil
}

func (j *aptJob) lockTimeout() time.Duration { return *cmp.Or(j.LockTimeout, new(time.Minute)) }

func (j *aptJob) command(verb string) []string {
	argv := system.Flags{"apt-get", "-y", "-o", "quiet=1", "-o", fmt.Sprint("DPkg::Lock::Timeout=", int(j.lockTimeout().Seconds()))}
	for option := range strings.SplitSeq(*cmp.Or(j.DpkgOptions, new("force-confdef,force-confold")), ",") {
		argv.When(strings.TrimSpace(option) != "", "-o", "Dpkg::Options::=--"+strings.TrimSpace(option))
	}
	if j.InstallRecommends != nil {
		argv.Text("-o", fmt.Sprint("APT::Install-Recommends=", *j.InstallRecommends))
	}
	removes := verb == "remove" || verb == "autoremove"
	argv.Text("-t", j.DefaultRelease)
	argv.When(j.req.Check, "--simulate")
	argv.When(verb == "upgrade", "--with-new-pkgs")
	argv.When(j.State == option.Fixed, "--fix-broken")
	argv.When(j.Autoremove && verb != "build-dep", "--auto-remove")
	argv.When(j.Purge && (removes || j.Autoremove), "--purge")
	argv.When(j.FailOnAutoremove && !removes, "--no-remove")
	argv.When(j.OnlyUpgrade && verb == "install", "--only-upgrade")
	argv.When(j.AllowDowngrade || j.Force, "--allow-downgrades")
	argv.When(j.AllowUnauthenticated || j.Force, "--allow-unauthenticated")
	argv.When(j.AllowChangeHeldPackages || j.Force, "--allow-change-held-packages")
	argv.When(j.Force, "--allow-remove-essential")
	return argv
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

// must runs a command whose output belongs in the result, and whose failure is the task's.
func (j *aptJob) must(ctx context.Context, wrapper string, argv ...string) error {
	ran, err := j.exec(ctx, wrapper, argv...)
	if err != nil {
		return err
	}
	lines := func(text string) (all []string) {
		for line := range strings.Lines(text) {
			all = append(all, strings.TrimRight(line, "\r\n"))
		}
		return all
	}
	j.res.Ran = true
	j.res.RC = ran.Code
	j.res.Stdout = j.res.Stdout + string(ran.Stdout)
	j.res.Stderr = j.res.Stderr + string(ran.Stderr)
	j.res.StdoutLines = lines(j.res.Stdout)
	j.res.StderrLines = lines(j.res.Stderr)
	if ran.Code != 0 {
		return fmt.Errorf("%s failed: %s", strings.Join(argv, " "), ran.Stderr)
	}
	return nil
}

// exec runs a command after wrapper, and again while another program holds a lock that it needs.
func (j *aptJob) exec(ctx context.Context, wrapper string, argv ...string) (remote.Output, error) {
	cmd := probe.Cmd(script.Tools+script.Theirs+aptFunction+wrapper+`unattended "$@"`, argv...)
	cmd.Stdout = j.req.Stdout
	cmd.Stderr = j.req.Stderr
	for deadline := time.Now().Add(j.lockTimeout()); ; {
		ran, err := remote.Run(ctx, j.req.Conn, cmd)
		if err != nil || ran.Code == 0 || !strings.Contains(string(ran.Stderr), "Could not get lock") || !time.Now().Before(deadline) {
			return ran, err
		}
		if err := wait.Sleep(ctx, time.Second); err != nil {
			return ran, err
		}
	}
}
