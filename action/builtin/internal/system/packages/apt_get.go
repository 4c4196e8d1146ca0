package packages

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/wait"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/format/dpkg"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

// look asks dpkg about the named packages. With policies it asks about all, and asks apt too, which is slower.
func (j *aptJob) look(ctx context.Context, policies bool) (err error) {
	j.seen, err = j.packages.ReadPackages(ctx, ability.PackageQuery{Specs: j.specs, Policies: policies, Release: j.DefaultRelease})
	if err == nil {
		j.res.CacheUpdateTime = j.seen.Updated
	}
	return err
}

func (j *aptJob) cacheIsDue() bool {
	if j.CacheValidTime <= 0 {
		return j.UpdateCache
	}
	return float64(j.seen.Now-j.seen.Updated) > j.CacheValidTime.Seconds() || !j.seen.HasLists
}

var lockDenied = regexp.MustCompile(`Could not open lock file .*Permission denied`)

func (j *aptJob) update(ctx context.Context) error {
	if j.req.Check {
		j.res.CacheUpdated = true
		return nil
	}
	tries := cmp.Or(j.UpdateCacheRetries, 5)
	pause := time.Second
	for try := 1; ; try, pause = try+1, min(2*pause, time.Hour) {
		ran, err := j.exec(ctx, ability.AptCommand{Verb: "update"})
		if err != nil {
			return err
		}
		// apt-get only warns of a source that it cannot reach.
		if ran.Status == 0 && !strings.Contains(ran.Stderr, "Some index files failed to download") {
			break
		}
		if lockDenied.MatchString(ran.Stderr) { // No wait gives the user more rights.
			return fmt.Errorf("Failed to lock apt for exclusive operation: %s", strings.TrimSpace(ran.Stderr))
		}
		if try >= tries {
			return fmt.Errorf("Failed to update apt cache after %d retries: %s", tries, strings.TrimSpace(ran.Stderr))
		}
		if err := wait.Sleep(ctx, min(pause, cmp.Or(j.UpdateCacheRetryMaxDelay, 12*time.Second))); err != nil {
			return err
		}
	}
	before := j.seen.Stamp
	err := j.look(ctx, j.State == option.Latest)
	j.res.CacheUpdated = j.seen.Stamp != before
	return err
}

func (j *aptJob) clean(ctx context.Context) error {
	if !j.Clean {
		return nil
	}
	j.out.Changed = j.seen.HasArchives
	if j.req.Check {
		return nil
	}
	return j.must(ctx, ability.AptCommand{Verb: "clean"})
}

func (j *aptJob) autoclean(ctx context.Context) error {
	before := len(j.res.Stdout)
	err := j.must(ctx, ability.AptCommand{Verb: "autoclean", Simulate: j.req.Check})
	j.out.Changed = j.out.Changed || strings.Contains("\n"+j.res.Stdout[before:], "\nDel ")
	return err
}

// markManual keeps a package that the task names from being removed as unused.
func (j *aptJob) markManual(ctx context.Context) error {
	var names []string
	for _, spec := range j.nativeSpecs() {
		name, _, _ := strings.Cut(spec.Name, ":")
		if slices.Contains(j.seen.Automatic, name) && j.seen.System.Find(spec.Name).Installed() {
			names = append(names, spec.Name)
		}
	}
	if names == nil || j.req.Check || j.OnlyUpgrade {
		return nil
	}
	ran, err := j.exec(ctx, ability.AptCommand{Verb: "manual", Operands: names})
	if err == nil && ran.Status != 0 {
		failure := remote.Output{Code: ran.Status, Stderr: []byte(ran.Stderr)}.Err()
		j.out.Warnings = append(j.out.Warnings, "cannot mark packages as wanted: "+failure.Error())
	}
	return err
}

// change runs or simulates an apt-get command that installs or removes.
func (j *aptJob) change(ctx context.Context, verb string, operands ...string) error {
	before := len(j.res.Stdout)
	if err := j.must(ctx, j.command(verb, operands)); err != nil {
		return err
	}
	if listing, changed := dpkg.Summary(j.res.Stdout[before:]); changed {
		j.out.Changed = true
		j.out.Diffs = append(j.out.Diffs, result.Diff{Note: listing})
	}
	return nil
}

func (j *aptJob) lockTimeout() time.Duration { return *cmp.Or(j.LockTimeout, new(time.Minute)) }

func (j *aptJob) command(verb string, operands []string) ability.AptCommand {
	removes := verb == "remove" || verb == "autoremove"
	cmd := ability.AptCommand{
		Verb:                 verb,
		Operands:             operands,
		Simulate:             j.req.Check,
		FixBroken:            j.State == option.Fixed,
		AutoRemove:           j.Autoremove && verb != "build-dep",
		Purge:                j.Purge && (removes || j.Autoremove),
		NoRemove:             j.FailOnAutoremove && !removes,
		OnlyUpgrade:          j.OnlyUpgrade && verb == "install",
		AllowDowngrades:      j.AllowDowngrade || j.Force,
		AllowUnauthenticated: j.AllowUnauthenticated || j.Force,
		AllowChangeHeld:      j.AllowChangeHeldPackages || j.Force,
		AllowRemoveEssential: j.Force,
		Recommends:           j.InstallRecommends,
		Release:              j.DefaultRelease,
		LockTimeout:          j.lockTimeout(),
		PolicyRcD:            j.PolicyRcD,
	}
	for option := range strings.SplitSeq(*cmp.Or(j.DpkgOptions, new("force-confdef,force-confold")), ",") {
		if option = strings.TrimSpace(option); option != "" {
			cmd.DpkgOptions = append(cmd.DpkgOptions, option)
		}
	}
	return cmd
}

// must runs a command whose output belongs in the result, and whose failure is the task's.
func (j *aptJob) must(ctx context.Context, cmd ability.AptCommand) error {
	ran, err := j.exec(ctx, cmd)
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
	j.res.RC = ran.Status
	j.res.Stdout += ran.Stdout
	j.res.Stderr += ran.Stderr
	j.res.StdoutLines = lines(j.res.Stdout)
	j.res.StderrLines = lines(j.res.Stderr)
	if ran.Status != 0 {
		return fmt.Errorf("%s failed: %s", strings.Join(commandLine(cmd), " "), ran.Stderr)
	}
	return nil
}

// exec runs a command, and again while another program holds a lock that it needs.
func (j *aptJob) exec(ctx context.Context, cmd ability.AptCommand) (ability.AptOutput, error) {
	cmd.Stdout = j.req.Stdout
	cmd.Stderr = j.req.Stderr
	for deadline := time.Now().Add(j.lockTimeout()); ; {
		ran, err := j.packages.RunApt(ctx, cmd)
		if err != nil || ran.Status == 0 || !strings.Contains(ran.Stderr, "Could not get lock") || !time.Now().Before(deadline) {
			return ran, err
		}
		if err := wait.Sleep(ctx, time.Second); err != nil {
			return ran, err
		}
	}
}
