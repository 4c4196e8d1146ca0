// Package packages lists a target's installed packages, and installs and removes them
// with apt-get. It starts apt only when dpkg's own records cannot tell that all is well.
// An [ability.Packages] does the work, and the posix_ files are that of a target with a shell.
package packages

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/dpkg"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

func of(ctx context.Context, conn connection.Connection) (ability.Packages, error) {
	return system.AbilityOr[ability.Packages](ctx, conn, &posix{conn: conn})
}

// Apt is what apt-get is to bring about. Its fields are those of builtin.Apt.
type Apt struct {
	Name                                []string
	State                               option.State
	Deb                                 string
	Upgrade                             string
	UpdateCache                         bool
	CacheValidTime                      time.Duration
	UpdateCacheRetries                  int
	UpdateCacheRetryMaxDelay            time.Duration
	Purge, Autoremove, Autoclean, Clean bool
	OnlyUpgrade, FailOnAutoremove       bool
	InstallRecommends                   *bool
	DefaultRelease                      string
	AllowDowngrade                      bool
	AllowUnauthenticated                bool
	AllowChangeHeldPackages             bool
	Force                               bool
	DpkgOptions                         *string
	PolicyRcD                           *int
	LockTimeout                         *time.Duration
}

// AptResult has the fields of builtin.AptResult.
type AptResult struct {
	CacheUpdated             bool
	CacheUpdateTime          int64
	Stdout, Stderr           string
	StdoutLines, StderrLines []string
	RC                       int
}

// An AptReport says what was done, even after a failure.
type AptReport struct {
	AptResult
	// Ran and ShowsCache say whether apt-get's output and the members about the cache count.
	Ran, ShowsCache bool
}

// An aptJob is one run of an Apt.
type aptJob struct {
	Apt
	req      *action.Request
	packages ability.Packages
	specs    []dpkg.Spec
	// seen is the last look at the target.
	seen ability.PackageState
	res  AptReport
	out  result.Outcome
}

// Converge makes the packages so or, in check mode, predicts that.
func (a Apt) Converge(ctx context.Context, req *action.Request) (result.Outcome, AptReport, error) {
	j := &aptJob{Apt: a, req: req}
	err := j.prepare()
	if err == nil {
		err = j.run(ctx)
	}
	return j.out, j.res, err
}

func (j *aptJob) prepare() error {
	if j.Upgrade == "no" {
		j.Upgrade = ""
	}
	for _, text := range j.Name {
		text = strings.TrimSpace(text)
		if text == "" {
			continue
		}
		spec, err := dpkg.ParseSpec(text)
		if err != nil {
			return err
		}
		j.specs = append(j.specs, spec)
	}
	switch named := len(j.specs) > 0; {
	case named && j.Deb != "" || named && j.Upgrade != "" || j.Deb != "" && j.Upgrade != "":
		return errors.New("parameters are mutually exclusive: deb|package|upgrade")
	case j.Deb != "" && j.State != "" && j.State != option.Present:
		return errors.New("deb only supports state=present")
	case j.State == option.Latest && slices.Contains(j.specs, dpkg.Spec{Name: "*"}):
		if len(j.specs) > 1 {
			return errors.New("unable to install additional packages when upgrading all installed packages")
		}
		j.specs = nil
		j.Upgrade = "safe"
	}
	return nil
}

func (j *aptJob) run(ctx context.Context) (err error) {
	if j.packages, err = of(ctx, j.req.Conn); err != nil {
		return err
	}
	if err := j.look(ctx, j.State == option.Latest && !j.UpdateCache && j.CacheValidTime == 0); err != nil {
		return err
	}
	if err := j.clean(ctx); err != nil {
		return err
	}
	if j.cacheIsDue() {
		if err := j.update(ctx); err != nil {
			return err
		}
	}
	if err := j.converge(ctx); err != nil || !j.Autoclean {
		return err
	}
	return j.autoclean(ctx)
}

func (j *aptJob) converge(ctx context.Context) error {
	switch {
	case j.Upgrade != "":
		return j.upgrade(ctx)
	case j.Deb != "":
		return j.installFiles(ctx)
	case j.State == option.Absent && len(j.specs) > 0:
		if names := j.seen.System.ToRemove(j.nativeSpecs(), j.Purge); len(names) > 0 {
			return j.change(ctx, "remove", names...)
		}
		return nil
	case len(j.specs) > 0 || j.State == option.Fixed:
		return j.install(ctx)
	case j.Autoremove:
		return j.change(ctx, "autoremove")
	}
	j.res.ShowsCache = !j.Autoclean && (!j.Clean || j.UpdateCache)
	j.out.Changed = j.out.Changed || j.res.CacheUpdated
	return nil
}

func (j *aptJob) upgrade(ctx context.Context) error {
	verb := "dist-upgrade"
	if j.Upgrade == "safe" || j.Upgrade == "yes" {
		verb = "upgrade"
	}
	err := j.change(ctx, verb)
	if err == nil {
		j.out.Msg = j.res.Stdout
	}
	return err
}

func (j *aptJob) install(ctx context.Context) error {
	if j.State == option.BuildDep {
		j.res.ShowsCache = true
		return j.change(ctx, "build-dep", j.operands()...)
	}
	args, err := j.missing(ctx)
	if _, unknown := errors.AsType[*dpkg.UnknownError](err); unknown {
		return err
	}
	j.res.ShowsCache = true
	if err == nil && (len(args) > 0 || j.State == option.Fixed) {
		err = j.change(ctx, "install", args...)
	}
	if err != nil {
		return err
	}
	return j.markManual(ctx)
}

// operands are the specs as they were given.
func (j *aptJob) operands() (args []string) {
	for _, spec := range j.specs {
		args = append(args, spec.String())
	}
	return args
}

// missing returns apt-get's arguments. It starts apt only if dpkg cannot tell that there are none.
func (j *aptJob) missing(ctx context.Context) ([]string, error) {
	goal := dpkg.Goal{Latest: j.State == option.Latest, OnlyUpgrade: j.OnlyUpgrade}
	if goal == (dpkg.Goal{}) && j.seen.System.Has(j.nativeSpecs()) {
		return nil, nil
	}
	if !j.seen.HasLists && !j.req.Check && !j.cacheIsDue() { // A fresh image has none, so nothing could be found.
		if err := j.update(ctx); err != nil {
			return nil, err
		}
	}
	if j.seen.System.Policies == nil {
		if err := j.look(ctx, true); err != nil {
			return nil, err
		}
	}
	return j.seen.System.ToInstall(j.nativeSpecs(), goal)
}

func (j *aptJob) nativeSpecs() (specs []dpkg.Spec) {
	for _, spec := range j.specs {
		specs = append(specs, spec.Native(j.seen.Arch))
	}
	return specs
}
